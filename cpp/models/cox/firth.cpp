#include "models/cox/firth.hpp"

#include <Eigen/Cholesky>

#include "linalg/secant_history.hpp"

namespace fcr {
namespace {

// A rare exposure exceeds this with fewer than 5 events. With more, Wald's test has a size of at
// most about 7% at the level 5%.
constexpr double kMaxWaldSkewness = 0.448;
// The kurtosis ratio of a balanced comparison with 3 events, whose skewness is 0.
constexpr double kMaxWaldKurtosisRatio = 0.3;
// Below this ratio of the uncentered moments, which a rare exposure has with 1,000 events, the
// shape is taken to be normal.
constexpr double kNegligibleKurtosisRatio = 1e-3;

// The step of a second difference, in standard errors. Its truncation error is below 1e-5.
constexpr double kDifferenceStep = 4e-3;
// On the squared length of a Newton step, in standard errors.
constexpr double kFirthTolerance = 1e-10;
// Rounding error grows with the weights, so below this a step that is no shorter also ends the
// search.
constexpr double kFirthStallTolerance = 1e-6;
constexpr int kFirthHistorySize = 8;
// Smaller gains are lost in the rounding error of the log likelihood, and need no line search.
constexpr double kMinSearchedGain = 1e-3;
constexpr double kMinFirthGainRatio = 0.25;
constexpr int kMaxFirthHalvings = 60;

// Returns F such that F F' is the positive semidefinite `matrix`.
Matrix compute_square_root(const Matrix& matrix) {
  const Eigen::LDLT<Matrix> factor(matrix);
  const Matrix lower = factor.matrixL();
  const Vector scales = factor.vectorD().cwiseMax(0).cwiseSqrt();
  return factor.transpositionsP().transpose() * (lower * scales.asDiagonal());
}

// The gradient of tr(V I(beta)) / 2 for a fixed V, the model's covariance. That is the gradient of
// Firth's penalty if V = I^-1, and under sampling weights it still adds half an event of the
// carriers' weight.
//
// With V = F F' and x = Z F[:, k], it is a sum over k of second derivatives of the gradient along
// x. Second differences of the gradient kernel serve every form of the risk sets and ties.
Vector compute_score_adjustment(const CoxRegression& regression, const CoxCurvature& curvature) {
  const PartialLikelihood& likelihood = regression.get_likelihood();
  const Vector& eta = curvature.eta;
  Vector gradient = eta;
  likelihood.compute_gradient({gradient.data(), gradient.size()}, {});

  Vector derivatives = Vector::Zero(eta.size());
  const auto add_differences = [&](Index, Index count, Lanes<double> x) {
    const LaneBuffer<double> values(x.length, x.width);
    for (const double step : {-kDifferenceStep, kDifferenceStep}) {
      for (Index i = 0; i < x.length; ++i) {
        const double* x_row = x.get_row(0, i);
        std::transform(x_row, x_row + x.width, values.get_row(0, i),
                       [step, center = eta[i]](double value) { return center + step * value; });
      }
      likelihood.compute_gradient(values, {});
      for (Index i = 0; i < x.length; ++i) {
        const double* row = values.get_row(0, i);
        derivatives[i] += std::accumulate(row, row + count, 0.0) - count * gradient[i];
      }
    }
  };
  regression.for_each_combination(compute_square_root(curvature.model_covariance), add_differences);
  return regression.get_weights().sum() / (2 * kDifferenceStep * kDifferenceStep) *
         regression.get_design().multiply_transposed(regression.get_columns(), derivatives);
}

// Bounds the range of a step's change in eta. The linearized penalty cannot, since it may outgrow
// the likelihood.
class FirthTrustRegion {
 public:
  // `score` is the adjusted score after the last step, and `previous_score` that before it.
  void update_radius(const Vector& step, const Vector& previous_score, const Vector& score) {
    if (step.dot(score) < -step.dot(previous_score) / 2) {
      radius_ = std::min(radius_, step_range_) / 2;
    } else if (step_range_ > radius_ && step.dot(score) > 0) {
      radius_ *= 2;
    }
  }

  Vector limit_step(const CoxRegression& regression, const Vector& step) {
    const Vector changes = regression.get_design().multiply_vector(regression.get_columns(), step);
    const Flags has_weight = regression.get_weights().array() > 0;
    step_range_ = has_weight.select(changes, -kInfinity).maxCoeff() -
                  has_weight.select(changes, kInfinity).minCoeff();
    return step * std::min(radius_ / step_range_, 1.0);
  }

 private:
  double radius_ = 4;
  double step_range_ = 0;  // of the last step, before it was limited
};

// Halves the step until it increases the likelihood plus the linearized penalty.
LikelihoodPoint search_firth_step(const CoxRegression& regression, const LikelihoodPoint& point,
                                  const Vector& adjustment, Vector step) {
  const bool needs_search = step.dot(point.score + adjustment) > kMinSearchedGain;
  for (int halving = 0; halving < kMaxFirthHalvings; ++halving) {
    LikelihoodPoint next = regression.evaluate(point.coef + step);
    const double gain = next.log_likelihood - point.log_likelihood + adjustment.dot(step);
    if (!needs_search || gain >= kMinFirthGainRatio * step.dot(point.score + adjustment))
      return next;
    step /= 2;
  }
  return point;
}

// By lane, the sum over rows of expected_events * x^4.
Vector sum_fourth_powers(const Vector& expected_events, Lanes<double> x) {
  double sums[kLanes<double>] = {};
  for (Index i = 0; i < x.length; ++i) {
    const double* row = x.get_row(0, i);
    for (int lane = 0; lane < x.width; ++lane) {
      const double square = row[lane] * row[lane];
      sums[lane] += expected_events[i] * square * square;
    }
  }
  return Eigen::Map<Vector>(sums, x.width);
}

// By lane, the third and fourth central moments of x in the risk set, summed over the events. The
// raw moments m1, m2 and m3 of a risk set follow from the Schoenfeld residuals of the powers of x.
Eigen::Matrix2Xd sum_central_moments(const CoxRegression& regression, const CoxCurvature& curvature,
                                     const LinearOperator<double>& apply_schoenfeld,
                                     Lanes<double> x) {
  const LaneBuffer<double> powers(x.length, x.width, 3);
  for (Index k = 0; k < x.get_group_size(); ++k) {
    const double value = x.data[k];
    powers.get_group(0).data[k] = value;
    powers.get_group(1).data[k] = value * value;
    powers.get_group(2).data[k] = value * value * value;
  }
  for (int power = 0; power < 3; ++power) apply_schoenfeld(powers.get_group(power));

  const Vector& weights = regression.get_weights();
  const double total_weight = weights.sum();
  Eigen::Matrix2Xd sums = Eigen::Matrix2Xd::Zero(2, x.width);
  for (Index i = 0; i < x.length; ++i) {
    const bool is_event = regression.get_outcome().event[i] && weights[i] > 0;
    const double scale = is_event ? total_weight / weights[i] : 0;
    for (int lane = 0; lane < x.width; ++lane) {
      const double value = x.get_row(0, i)[lane];
      const double cube = value * value * value;
      sums.col(lane) += curvature.expected_events[i] * Eigen::Vector2d(cube, cube * value);
      if (!is_event) continue;
      const double m1 = value - scale * powers.get_row(0, i)[lane];
      const double m2 = value * value - scale * powers.get_row(1, i)[lane];
      const double m3 = cube - scale * powers.get_row(2, i)[lane];
      sums.col(lane) +=
          weights[i] * m1 *
          Eigen::Vector2d(2 * m1 * m1 - 3 * m2, 6 * m1 * m2 - 4 * m3 - 3 * m1 * m1 * m1);
    }
  }
  return sums;
}

}  // namespace

// Newton's method on the adjusted score. The information omits the penalty's curvature, which
// secant pairs supply once the steps are shorter than a standard error.
CoxEstimate estimate_firth_coefficients(const CoxRegression& regression, const Vector& start,
                                        int max_iter) {
  LikelihoodPoint point = regression.evaluate(start);
  LikelihoodPoint origin = regression.evaluate(Vector::Zero(start.size()));
  if (!(point.log_likelihood > origin.log_likelihood)) point = std::move(origin);
  SecantHistory<Vector> history(kFirthHistorySize);
  FirthTrustRegion trust_region;
  Vector step = Vector::Zero(start.size());
  Vector previous_score = step;
  double previous_squared_length = kInfinity;
  for (int iteration = 0; iteration < max_iter; ++iteration) {
    const CoxCurvature curvature = regression.compute_curvature(point.coef);
    const Vector adjustment = compute_score_adjustment(regression, curvature);
    const Vector score = point.score + adjustment;
    trust_region.update_radius(step, previous_score, score);
    const Vector score_decrease = previous_score - score;
    if (const double secant_curvature = step.dot(score_decrease);
        secant_curvature > 0 && secant_curvature < 1) {
      history.add_pair({step, score_decrease, secant_curvature});
    }

    step = score;
    history.apply_inverse(step, [&](Vector& v) { v = curvature.inverse_information * v; });
    if (!step.allFinite()) break;
    const double squared_length = step.dot(score);
    const bool is_stalled =
        squared_length < kFirthStallTolerance && squared_length >= previous_squared_length;
    if (squared_length < kFirthTolerance || is_stalled) return {point.coef + step, true};
    previous_squared_length = squared_length;
    step = trust_region.limit_step(regression, step);
    LikelihoodPoint next = search_firth_step(regression, point, adjustment, step);
    if (next.coef == point.coef) break;
    step = next.coef - point.coef;
    previous_score = score;
    point = std::move(next);
  }
  return {point.coef, false};
}

Flags ScoreShapes::mark_sparse_coefficients() const {
  return skewness.array().abs() > kMaxWaldSkewness ||
         kurtosis_ratios.array() > kMaxWaldKurtosisRatio;
}

// An event changes coefficient j by its weight times x - xbar(t), for x = Z I^-1 e_j. That weight
// is taken to be the ratio of the coefficient's model variance to its inverse information.
ScoreShapes compute_score_shapes(const CoxRegression& regression, const CoxCurvature& curvature) {
  const Vector inverse_variances = invert_positive_values(curvature.inverse_information.diagonal());
  const Vector event_weights =
      curvature.model_covariance.diagonal().cwiseProduct(inverse_variances);
  const Matrix directions =
      curvature.inverse_information * inverse_variances.cwiseSqrt().asDiagonal();
  const LinearOperator<double> apply_schoenfeld =
      regression.get_likelihood().make_schoenfeld_operator(curvature.eta);

  Eigen::Matrix2Xd moments = Eigen::Matrix2Xd::Zero(2, regression.get_size());
  regression.for_each_combination(directions, [&](Index first, Index count, Lanes<double> x) {
    const Vector fourth_powers = sum_fourth_powers(curvature.expected_events, x).head(count);
    const Flags is_normal =
        fourth_powers.cwiseProduct(event_weights.segment(first, count)).array() <
        kNegligibleKurtosisRatio;
    if (is_normal.all()) return;
    const Eigen::Matrix2Xd sums = sum_central_moments(regression, curvature, apply_schoenfeld, x);
    for (Index lane = 0; lane < count; ++lane) {
      if (!is_normal[lane]) moments.col(first + lane) = sums.col(lane);
    }
  });
  return {moments.row(0).transpose().cwiseProduct(event_weights.cwiseMax(0).cwiseSqrt()),
          moments.row(1).transpose().cwiseProduct(event_weights)};
}

}  // namespace fcr
