#include "prediction/incidence_integrator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fcr {
namespace {

// The error of a merged node is of second order in its hazard A, and is weighted by the survival S.
// These are the limits on A and on S A^2.
constexpr double kMaxNodeHazard = 0.5;
constexpr double kMaxNodeError = 1e-5;
// Below this hazard, five terms of a Taylor series are accurate to rounding error.
constexpr double kMaxSeriesHazard = 3e-3;
// The steps after the survival falls to this add nothing to the integral.
constexpr double kNegligibleSurvival = 1e-17;

// (1 - exp(-a)) / a, which is the mean of exp(-x) over [0, a].
double compute_mean_survival(double a) {
  if (a >= kMaxSeriesHazard) return -std::expm1(-a) / a;
  return 1 - a * (1. / 2 - a * (1. / 6 - a * (1. / 24 - a * (1. / 120))));
}

bool is_node_accurate(double survival, double hazard) {
  return hazard < kMaxNodeHazard && survival * hazard * hazard < kMaxNodeError;
}

}  // namespace

IncidenceIntegrator::IncidenceIntegrator(const Matrix& hazard_increments, const Vector& measure) {
  levels_.push_back({hazard_increments,
                     Matrix::Zero(hazard_increments.rows(), hazard_increments.cols()), measure});
  while (levels_.back().measure.size() > 1) levels_.push_back(merge_node_pairs(levels_.back()));
}

IncidenceIntegrator::TreeLevel IncidenceIntegrator::merge_node_pairs(const TreeLevel& children) {
  const Index cause_count = children.hazards.rows();
  const Index node_count = children.measure.size() / 2;
  TreeLevel parents{Matrix(cause_count, node_count), Matrix(cause_count, node_count),
                    Vector(node_count)};
  for (Index k = 0; k < node_count; ++k) {
    const Index left = 2 * k;
    const Index right = 2 * k + 1;
    parents.hazards.col(k) = children.hazards.col(left) + children.hazards.col(right);
    parents.measure[k] = children.measure[left] + children.measure[right];
    const auto cross_terms = children.measure[left] * children.hazards.col(right) -
                             children.measure[right] * children.hazards.col(left);
    parents.corrections.col(k) =
        children.corrections.col(left) + children.corrections.col(right) + cross_terms / 2;
  }
  return parents;
}

void IncidenceIntegrator::advance_state(State& state, const double* relative_risks,
                                        int end_step) const {
  const Index cause_count = levels_[0].hazards.rows();
  const auto sum_over_causes = [&](const Matrix& values, int node) {
    double sum = 0;
    for (Index c = 0; c < cause_count; ++c) sum += relative_risks[c] * values(c, node);
    return sum;
  };
  auto [step, survival, integral] = state;
  auto height = static_cast<int>(levels_.size());
  while (step < end_step && survival > kNegligibleSurvival) {
    // The node starts at `step`, ends by end_step, and is at most one level above the previous one.
    const int aligned_height = std::countr_zero(static_cast<unsigned>(step));
    const int fitting_height = std::bit_width(static_cast<unsigned>(end_step - step)) - 1;
    height = std::min({height + 1, aligned_height, fitting_height});
    double hazard = sum_over_causes(levels_[height].hazards, step >> height);
    while (height > 0 && !is_node_accurate(survival, hazard)) {
      --height;
      hazard = sum_over_causes(levels_[height].hazards, step >> height);
    }
    const TreeLevel& level = levels_[height];
    const int node = step >> height;
    const double mean_survival = compute_mean_survival(hazard);
    const double measure = level.measure[node] + sum_over_causes(level.corrections, node);
    integral += survival * mean_survival * measure;
    survival *= 1 - mean_survival * hazard;
    step += 1 << height;
  }
  state = {step, survival, integral};
}

}  // namespace fcr
