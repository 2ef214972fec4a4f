// With F the error distribution, the normal score u = Phi^-1(F(e)) is standard normal. Perturb its
// density to phi(u) (1 + theta He_k(u)), where He_k is the Hermite polynomial of degree k. Since
// (He_(k-1) phi)' = -He_k phi, the score for theta of a row with u in (a, b] is
//
//   E[He_k(u) | a < u <= b] = (He_(k-1)(a) phi(a) - He_(k-1)(b) phi(b)) / (Phi(b) - Phi(a)).
//
// Degree 2 changes the scale. The test has these parameters, in this order:
//
// - nuisance: one for each degree from 1 to 4, which stand for the unknown F;
// - nuisance: a location shift of e times each column, which are the regression coefficients;
// - tested: degree 2 times each column.

#include "models/buckley_james/homoscedasticity.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.hpp"
#include "linalg/outer_products.hpp"
#include "survival/normal.hpp"
#include "survival/radix_sorter.hpp"

namespace fcr::buckley_james {
namespace {

constexpr int kHermiteDegreeCount = 4;
// A row has one perturbation score for each degree from 1, and then one for a location shift.
constexpr int kScalePerturbation = 1;
constexpr int kLocationPerturbation = kHermiteDegreeCount;
constexpr int kPerturbationCount = kHermiteDegreeCount + 1;
// The variance of those scores depends on the censoring, so it is estimated within bins of rows.
constexpr double kMinObservationsPerBin = 60;
constexpr double kMaxCensoringBinCount = 10;
constexpr double kPredictionTieTolerance = 1e-9;
// The variance is this mixture of the rows' own squared scores and the pooled ones. With the pooled
// variance alone the statistic has the skewness s of the score, and with the empirical one -2 s.
constexpr double kEmpiricalFraction = 1.0 / 3;
// Limits on |u|: for a bound, at which phi(u) underflows to 0, and for an atom.
constexpr double kMaxBoundNormalScore = 40;
constexpr double kMaxAtomNormalScore = 8;

using HermiteVector = Eigen::Vector<double, kHermiteDegreeCount>;

HermiteVector evaluate_hermite_0_to_3(double x) { return {1, x, x * x - 1, x * (x * x - 3)}; }

HermiteVector evaluate_hermite_1_to_4(double x) {
  return {x, x * x - 1, x * (x * x - 3), x * x * (x * x - 6) + 3};
}

double compute_normal_score(double survival, double max_magnitude) {
  return std::clamp(compute_normal_quantile(1 - survival), -max_magnitude, max_magnitude);
}

// E[He_k(u) | interval] for k from 1 to 4.
HermiteVector compute_hermite_scores(const IntervalSurvival& interval) {
  const double a = compute_normal_score(interval.at_lower, kMaxBoundNormalScore);
  if (interval.is_point()) return evaluate_hermite_1_to_4(a);
  const double b = compute_normal_score(interval.at_upper, kMaxBoundNormalScore);
  return (evaluate_hermite_0_to_3(a) * compute_normal_density(a) -
          evaluate_hermite_0_to_3(b) * compute_normal_density(b)) /
         interval.get_probability();
}

// The sum of w_i x_i x_i' over the columns x_i.
Matrix compute_second_moments(const Matrix& x, const Vector& weights) {
  return compute_outer_product_sum(x * weights.cwiseSqrt().asDiagonal());
}

// The weighted regression of y on x, which has one column for each observation.
Vector solve_least_squares(const Matrix& x, const Vector& y, const Vector& weights) {
  const Cholesky<double> factor(compute_second_moments(x, weights) / weights.sum());
  return factor.solve(x * y.cwiseProduct(weights / weights.sum()));
}

// A shift of e moves u in proportion to du/de. If du/de = sum_k c_k He_k(u), the score for that
// shift is sum_k c_k He_(k+1)(u). Returns c up to a factor, with du/de from a cubic fit of u on e.
HermiteVector estimate_location_coefficients(const ResidualDistribution& distribution) {
  const Index count = distribution.atoms.size();
  if (count <= kHermiteDegreeCount) return HermiteVector::Unit(0);
  const Vector masses = distribution.survival.head(count) - distribution.survival.tail(count);
  const Vector standardized_atoms =
      distribution.atoms / std::sqrt(masses.dot(distribution.atoms.cwiseAbs2()));
  Vector normal_scores(count);
  Matrix atom_basis(kHermiteDegreeCount, count);
  Matrix score_basis(kHermiteDegreeCount, count);
  for (Index k = 0; k < count; ++k) {
    const double mid_survival = distribution.survival[k] - masses[k] / 2;
    normal_scores[k] = compute_normal_score(mid_survival, kMaxAtomNormalScore);
    atom_basis.col(k) = evaluate_hermite_0_to_3(standardized_atoms[k]);
    score_basis.col(k) = evaluate_hermite_0_to_3(normal_scores[k]);
  }
  const Vector cubic = solve_least_squares(atom_basis, normal_scores, masses);
  // He_k' = k He_(k-1)
  const Vector derivatives =
      atom_basis.topRows(3).transpose() * cubic.tail(3).cwiseProduct(Eigen::Vector3d(1, 2, 3));
  HermiteVector coefficients = HermiteVector::Zero();
  coefficients.head(3) = solve_least_squares(score_basis.topRows(3), derivatives, masses);
  return coefficients / coefficients.cwiseAbs().maxCoeff();
}

// Divides `rows` into bins with about equal numbers of observations, by ascending `predictions`.
// Rows with equal predictions are in one bin.
void append_bins(std::span<const int> rows, const Vector& predictions, const Vector& counts,
                 std::vector<std::vector<int>>& bins) {
  if (rows.empty()) return;
  const double total_count = gather_values(counts, rows).sum();
  const double bin_count =
      std::clamp(std::floor(total_count / kMinObservationsPerBin), 1.0, kMaxCensoringBinCount);
  double cumulative_count = 0;
  double previous_prediction = -kInfinity;
  double bin = -1;
  RadixSorter sorter;
  for (const int k : sorter.compute_order(gather_values(predictions, rows))) {
    const int i = rows[k];
    const double next_bin = std::floor(cumulative_count * bin_count / total_count);
    if (next_bin > bin && predictions[i] > previous_prediction + kPredictionTieTolerance) {
      bin = next_bin;
      bins.emplace_back();
    }
    bins.back().push_back(i);
    cumulative_count += counts[i];
    previous_prediction = predictions[i];
  }
}

// Bins the rows of positive weight by their censored side, +1 for right and -1 for left, and then
// by its linear prediction from z. Under heavy censoring an event has a far larger score than a
// censored row, so a rare exposure's variance depends on its own number of events.
std::vector<std::vector<int>> bin_rows_by_censoring(const RefitSample& sample, const Matrix& z) {
  const Vector sides = (sample.upper.array() == kInfinity).cast<double>() -
                       (sample.lower.array() == -kInfinity).cast<double>();
  const Vector& weights = sample.weights;
  const Vector centered_sides = sides.array() - sides.dot(weights) / weights.sum();
  const Vector predictions = z.transpose() * solve_least_squares(z, centered_sides, weights);
  std::vector<std::vector<int>> bins;
  for (const double side : {-1, 0, 1}) {
    std::vector<int> rows = make_index_range(weights.size());
    std::erase_if(rows, [&](int i) { return weights[i] == 0 || sides[i] != side; });
    append_bins(rows, predictions, sample.observation_counts, bins);
  }
  return bins;
}

// A row's score for a parameter is one of its covariates (1, z) times one of its perturbation
// scores.
class TestParameters {
 public:
  explicit TestParameters(Index column_count) {
    for (int k = 0; k < kHermiteDegreeCount; ++k) parameters_.push_back({0, k});
    for (const int perturbation : {kLocationPerturbation, kScalePerturbation}) {
      for (int j = 1; j <= column_count; ++j) parameters_.push_back({j, perturbation});
    }
  }

  Index get_count() const { return std::ssize(parameters_); }

  Vector compute_scores(VectorIn covariates, VectorIn perturbation_scores) const {
    return Vector::NullaryExpr(get_count(), [&](Index a) {
      return covariates[parameters_[a].covariate] *
             perturbation_scores[parameters_[a].perturbation];
    });
  }

  // The second moments of the scores, if their two factors are independent.
  Matrix combine_moments(const Matrix& covariate_moments,
                         const Matrix& perturbation_moments) const {
    return Matrix::NullaryExpr(get_count(), get_count(), [&](Index a, Index b) {
      return covariate_moments(parameters_[a].covariate, parameters_[b].covariate) *
             perturbation_moments(parameters_[a].perturbation, parameters_[b].perturbation);
    });
  }

 private:
  struct Parameter {
    int covariate;
    int perturbation;
  };

  std::vector<Parameter> parameters_;
};

// The two factors of the scores, with one column for each of some rows.
struct ScoreFactors {
  Matrix covariates;
  Matrix perturbation_scores;
};

ScoreFactors compute_score_factors(std::span<const int> rows, const Matrix& z,
                                   std::span<const IntervalSurvival> intervals,
                                   const HermiteVector& location_coefficients) {
  const Index count = std::ssize(rows);
  ScoreFactors factors{Matrix(1 + z.rows(), count), Matrix(kPerturbationCount, count)};
  for (Index k = 0; k < count; ++k) {
    factors.covariates(0, k) = 1;
    factors.covariates.col(k).tail(z.rows()) = z.col(rows[k]);
    const HermiteVector hermite_scores = compute_hermite_scores(intervals[rows[k]]);
    factors.perturbation_scores.col(k).head(kHermiteDegreeCount) = hermite_scores;
    factors.perturbation_scores(kLocationPerturbation, k) =
        hermite_scores.dot(location_coefficients);
  }
  return factors;
}

// Adds one bin's information and pooled variance, with the moments of the perturbation scores
// averaged over the bin.
void add_bin_moments(const TestParameters& parameters, const ScoreFactors& factors,
                     const Vector& weights, const Vector& variance_weights, ScoreTest& test) {
  const auto pool_moments = [&](const Vector& row_weights) {
    return parameters.combine_moments(
        compute_second_moments(factors.covariates, row_weights),
        compute_second_moments(factors.perturbation_scores, row_weights / row_weights.sum()));
  };
  test.information += pool_moments(weights);
  test.variance += (1 - kEmpiricalFraction) * pool_moments(variance_weights);
}

}  // namespace

ScoreTest compute_homoscedasticity_test(const BuckleyJamesRefit& refit,
                                        const ResidualDistribution& distribution,
                                        std::span<const IntervalSurvival> intervals,
                                        const SamplingUnits& units, bool is_clustered) {
  const RefitSample& sample = refit.get_sample();
  const Matrix row_z = copy_transposed(refit.get_design(), refit.get_columns());
  const Matrix z = row_z(Eigen::seqN(0, row_z.rows()), sample.source_rows);
  const HermiteVector location_coefficients = estimate_location_coefficients(distribution);
  const TestParameters parameters(z.rows());
  const Index count = parameters.get_count();
  const Matrix zeros = Matrix::Zero(count, count);
  ScoreTest test{Vector::Zero(count), zeros, zeros, is_clustered ? zeros : Matrix()};
  Matrix cluster_scores = Matrix::Zero(count, is_clustered ? units.frequency_weights.size() : 0);

  for (const std::vector<int>& rows : bin_rows_by_censoring(sample, z)) {
    const ScoreFactors factors = compute_score_factors(rows, z, intervals, location_coefficients);
    const Vector row_weights = gather_values(sample.weights, rows);
    const Vector counts = gather_values(sample.observation_counts, rows);
    const Vector variance_weights = row_weights.cwiseAbs2().cwiseQuotient(counts);
    Matrix row_scores(count, row_weights.size());
    for (Index k = 0; k < row_weights.size(); ++k) {
      row_scores.col(k) =
          row_weights[k] *
          parameters.compute_scores(factors.covariates.col(k), factors.perturbation_scores.col(k));
      test.score += row_scores.col(k);
    }
    add_bin_moments(parameters, factors, row_weights, variance_weights, test);
    test.variance += kEmpiricalFraction * compute_second_moments(row_scores, counts.cwiseInverse());
    if (!is_clustered) continue;
    // The products of distinct rows in a cluster are those of its total, minus those of each row.
    for (Index k = 0; k < row_weights.size(); ++k) {
      if (rows[k] >= sample.row_count) row_scores.col(k).setZero();
      cluster_scores.col(units.unit_indices[sample.source_rows[rows[k]]]) += row_scores.col(k);
    }
    test.within_cluster_covariance -= compute_second_moments(row_scores, counts.cwiseInverse());
  }
  if (is_clustered) test.within_cluster_covariance += compute_outer_product_sum(cluster_scores);
  return test;
}

}  // namespace fcr::buckley_james
