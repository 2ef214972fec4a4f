#include "survival/npmle.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/job.hpp"

namespace fcr {
namespace {

constexpr int kMaxNpmleIterations = 2000;
// Without exact observations EM steps gain little, so only one iteration in this many has one.
constexpr int kEmPeriodWithoutExactRows = 4;
// The mass that is spread over all cells at the start, so that every row has positive probability.
constexpr double kInitialUniformMass = 1e-6;
// Added to a mass to keep its inverse finite, and to a probability to keep its inverse square so.
constexpr double kMassOffset = 1e-300;
constexpr double kProbabilityOffset = 1e-100;
// The number of rows whose divisions are done in one vectorised loop.
constexpr std::size_t kDivisionBatchSize = 128;

// With slopes s0 and s1 at the ends of a step, the trapezoidal rule estimates the gain in l as
// (s0 + s1) / 2 per unit length. So s1 > -0.8 s0 is Armijo's condition with the constant 0.1, and
// needs no logarithms.
constexpr double kMinSlopeRatio = -0.8;
constexpr double kMinIcmStepLength = 1e-3;

// The rows of Npmle::derivatives_.
constexpr int kGradientRow = 0;
constexpr int kCurvatureRow = 1;

}  // namespace

bool Npmle::maximize_likelihood(double tolerance) {
  reserve_buffers();
  partition_rows();
  initialize_cdf();
  update_derivatives(cdf_);
  const bool has_exact_rows = (exact_weights.head(cell_count).array() > 0).any();
  const int em_period = has_exact_rows ? 1 : kEmPeriodWithoutExactRows;
  double icm_change = kInfinity;
  for (int iteration = 0; iteration < kMaxNpmleIterations; ++iteration) {
    check_cancelled();
    const bool has_em_step = iteration % em_period == 0;
    const double em_change = has_em_step ? run_em_step() : 0;
    if (icm_change + em_change <= tolerance) return true;
    if (has_em_step) update_derivatives(cdf_);
    icm_change = run_icm_step();
  }
  return false;
}

void Npmle::reserve_buffers() {
  if (cdf_.size() > cell_count) return;
  const Index boundary_count = masses.size() + 1;
  for (Vector* buffer :
       {&cdf_, &trial_cdf_, &target_cdf_, &left_censored_weights_, &right_censored_weights_}) {
    buffer->setZero(boundary_count);
  }
  derivatives_.resize(2, boundary_count);
  pooled_blocks_.resize(boundary_count + 1);
}

// A row that includes the first or the last cell depends on one F_k only, so such rows are summed
// by k.
void Npmle::partition_rows() {
  left_censored_weights_.head(cell_count + 1).setZero();
  right_censored_weights_.head(cell_count + 1).setZero();
  two_sided_rows_.clear();
  for (const CensoredRow& row : censored_rows) {
    if (row.end_cell == cell_count) {
      right_censored_weights_[row.begin_cell] += row.weight;
    } else if (row.begin_cell == 0) {
      left_censored_weights_[row.end_cell] += row.weight;
    } else {
      two_sided_rows_.push_back(row);
    }
  }
}

void Npmle::initialize_cdf() {
  const double added_mass = kInitialUniformMass / cell_count;
  const double total_mass = masses.head(cell_count).sum() + added_mass * cell_count;
  masses.head(cell_count) = (masses.head(cell_count).array() + added_mass) / total_mass;
  for (Index j = 0; j < cell_count; ++j) cdf_[j + 1] = cdf_[j] + masses[j];
}

// A row with probability P = F_end - F_begin adds w / P to the gradient at its end, subtracts that
// at its beginning, and adds w / P^2 to the curvature at both. Returns whether every P is positive.
bool Npmle::update_derivatives(const Vector& cdf) {
  const bool is_one_sided_feasible = set_one_sided_derivatives(cdf.data());
  const bool is_two_sided_feasible = add_two_sided_derivatives(cdf.data());
  return is_one_sided_feasible && is_two_sided_feasible;
}

bool Npmle::set_one_sided_derivatives(const double* cdf) {
  const double* left_weights = left_censored_weights_.data();
  const double* right_weights = right_censored_weights_.data();
  double* derivatives = derivatives_.data();
  const double total_mass = cdf[cell_count];
  double infeasible_weight = 0;
  double left_gradient_sum = 0;
#pragma omp simd reduction(+ : infeasible_weight, left_gradient_sum)
  for (Index k = 0; k < cell_count; ++k) {
    const double below = cdf[k];
    const double above = total_mass - cdf[k];
    infeasible_weight += (below > 0 ? 0 : left_weights[k]) + (above > 0 ? 0 : right_weights[k]);
    // One division gives both inverses.
    const double inverse_product =
        1 / ((below + kProbabilityOffset) * (above + kProbabilityOffset));
    const double inverse_below = inverse_product * (above + kProbabilityOffset);
    const double inverse_above = inverse_product * (below + kProbabilityOffset);
    const double left_gradient = left_weights[k] * inverse_below;
    const double right_gradient = right_weights[k] * inverse_above;
    derivatives[2 * k + kGradientRow] = left_gradient - right_gradient;
    derivatives[2 * k + kCurvatureRow] =
        left_gradient * inverse_below + right_gradient * inverse_above;
    left_gradient_sum += left_gradient;
  }
  derivatives_(kGradientRow, 0) -= left_gradient_sum;
  derivatives_.col(cell_count).setZero();
  return infeasible_weight == 0;
}

bool Npmle::add_two_sided_derivatives(const double* cdf) {
  double* derivatives = derivatives_.data();
  double infeasible_count = 0;
  for (std::size_t first = 0; first < two_sided_rows_.size(); first += kDivisionBatchSize) {
    const CensoredRow* rows = two_sided_rows_.data() + first;
    const auto count =
        static_cast<int>(std::min(kDivisionBatchSize, two_sided_rows_.size() - first));
    double inverses[kDivisionBatchSize];  // P, and then 1 / P
    for (int i = 0; i < count; ++i) inverses[i] = cdf[rows[i].end_cell] - cdf[rows[i].begin_cell];
#pragma omp simd reduction(+ : infeasible_count)
    for (int i = 0; i < count; ++i) {
      infeasible_count += inverses[i] > 0 ? 0 : 1;
      inverses[i] = 1 / (inverses[i] + kProbabilityOffset);
    }
    for (int i = 0; i < count; ++i) {
      const CensoredRow row = rows[i];
      const double gradient = row.weight * inverses[i];
      const double curvature = gradient * inverses[i];
      double* at_end = derivatives + 2 * row.end_cell;
      double* at_begin = derivatives + 2 * row.begin_cell;
      at_end[kGradientRow] += gradient;
      at_end[kCurvatureRow] += curvature;
      at_begin[kGradientRow] -= gradient;
      at_begin[kCurvatureRow] += curvature;
    }
  }
  return infeasible_count == 0;
}

// Turnbull's self-consistency step p_j <- e_j + p_j c_j, where c_j is the sum of w / P over the
// rows that cover cell j. That is minus the sum of the gradients at boundaries 0 to j.
//
// Requires the derivatives at cdf_, and returns the largest change in F.
double Npmle::run_em_step() {
  double coverage = 0;
  double cumulative_mass = 0;
  double max_change = 0;
  for (Index j = 0; j < cell_count; ++j) {
    coverage -= derivatives_(kGradientRow, j);
    masses[j] = masses[j] * std::max(coverage, 0.0) + exact_weights[j];
    cumulative_mass += masses[j];
    max_change = std::max(max_change, std::abs(cumulative_mass - cdf_[j + 1]));
    cdf_[j + 1] = cumulative_mass;
  }
  return max_change;
}

// With gradient g and diagonal curvature c, the quadratic model of l is maximised over monotone F
// by the isotonic regression of F + g / c with weights c. This computes it by pooling adjacent
// violators, and clamps it to the range of a distribution function.
void Npmle::update_icm_target() {
  // The derivatives of e_j log(p_j) in p_j: the first, and the negated second.
  const auto differentiate_exact_term = [&](Index j) {
    const double inverse_mass = 1 / (masses[j] + kMassOffset);
    const double gradient = exact_weights[j] * inverse_mass;
    return std::pair(gradient, gradient * inverse_mass);
  };
  PooledBlock* const sentinel = pooled_blocks_.data();
  *sentinel = {-kInfinity, 1, 1};
  PooledBlock* top = sentinel;
  auto [left_gradient, left_curvature] = differentiate_exact_term(0);
  for (Index k = 1; k < cell_count; ++k) {
    const auto [right_gradient, right_curvature] = differentiate_exact_term(k);
    const double curvature = derivatives_(kCurvatureRow, k) + left_curvature + right_curvature;
    const double weighted_target =
        curvature * cdf_[k] + derivatives_(kGradientRow, k) + left_gradient - right_gradient;
    PooledBlock block{weighted_target, curvature, k + 1};
    while (top->sum * block.weight >= block.sum * top->weight) {
      block.sum += top->sum;
      block.weight += top->weight;
      --top;
    }
    *++top = block;
    left_gradient = right_gradient;
    left_curvature = right_curvature;
  }

  const double total_mass = cdf_[cell_count];
  target_cdf_[cell_count] = total_mass;
  for (const PooledBlock* block = sentinel + 1; block <= top; ++block) {
    const double value = std::clamp(block->sum / block->weight, 0.0, total_mass);
    for (Index k = block[-1].end; k < block->end; ++k) target_cdf_[k] = value;
  }
}

// A backtracking line search towards the ICM target. Requires the derivatives at cdf_, and keeps
// them current. Returns the largest change in F of a full step, or 0 if that is no ascent
// direction.
double Npmle::run_icm_step() {
  update_icm_target();
  const Index boundary_count = cell_count + 1;
  const auto direction = (target_cdf_.head(boundary_count) - cdf_.head(boundary_count)).array();
  // The derivative of l along `direction`. Requires the derivatives at `cdf`.
  const auto compute_slope = [&](const Vector& cdf) {
    const auto gradient = derivatives_.row(kGradientRow).head(boundary_count).transpose();
    const auto cell_masses =
        (cdf.segment(1, cell_count) - cdf.head(cell_count)).array().max(kProbabilityOffset);
    const auto mass_changes = direction.tail(cell_count) - direction.head(cell_count);
    return (gradient * direction).sum() +
           (exact_weights.head(cell_count).array() * mass_changes / cell_masses).sum();
  };
  const double max_change = direction.abs().maxCoeff();
  const double slope = compute_slope(cdf_);
  for (double length = 1; length > kMinIcmStepLength && slope > 0; length /= 2) {
    trial_cdf_.head(boundary_count) = cdf_.head(boundary_count).array() + length * direction;
    const bool is_feasible = update_derivatives(trial_cdf_);
    if (is_feasible && compute_slope(trial_cdf_) > kMinSlopeRatio * slope) {
      cdf_.swap(trial_cdf_);
      masses.head(cell_count) = (cdf_.segment(1, cell_count) - cdf_.head(cell_count)).cwiseMax(0);
      return max_change;
    }
  }
  update_derivatives(cdf_);
  return slope > 0 ? max_change : 0;
}

}  // namespace fcr
