#include "prediction/proportional_hazards.hpp"

#include <cmath>

#include "prediction/incidence_integrator.hpp"

namespace fcr {
namespace {

using Stratum = ProportionalCurves::Stratum;

// Within these limits, neither factor of a cumulative hazard has underflowed or been clamped.
constexpr double kMinHazardFraction = 1e-250;
constexpr double kMaxTotalHazard = 1e250;

// Writes H(t) for times that follow these numbers of steps.
void evaluate_step_hazards(const Stratum& stratum, double eta, std::span<const int> step_counts,
                           double* hazards) {
  const double total_hazard = stratum.compute_total_hazard(eta);
  for (std::size_t k = 0; k < step_counts.size(); ++k) {
    const int step_count = step_counts[k];
    const double fraction = stratum.hazard_fractions[step_count];
    const bool is_product_accurate =
        (fraction > kMinHazardFraction && total_hazard < kMaxTotalHazard) || step_count == 0;
    hazards[k] = is_product_accurate ? fraction * total_hazard
                                     : std::exp(stratum.log_cumulative_hazard[step_count] + eta);
  }
}

// Adds rate * exp(eta) * (t - follow_up_end) for the times after follow-up.
void add_tail_hazards(const Stratum& stratum, double eta, const double* times, Index time_count,
                      double* hazards) {
  if (stratum.log_tail_rate == -kInfinity) return;
  for (Index k = 0; k < time_count; ++k) {
    if (times[k] > stratum.follow_up_end) {
      const double duration = times[k] - stratum.follow_up_end;
      hazards[k] += std::exp(stratum.log_tail_rate + eta + std::log(duration));
    }
  }
}

// E[min(T, horizon) | T > a], where the hazard is a constant r after a = max(follow_up_end,
// landmark_time). That is a + (1 - exp(-r (horizon - a))) / r, or `horizon` if it is before a.
double compute_tail_restricted_mean(const Stratum& stratum, double eta, double landmark_time,
                                    double horizon) {
  const double tail_start = std::min(std::max(stratum.follow_up_end, landmark_time), horizon);
  const double rate =
      std::exp(std::clamp(stratum.log_tail_rate + eta, -kMaxExponent, kMaxExponent));
  return tail_start - std::expm1((tail_start - horizon) * rate) / rate;
}

}  // namespace

double ProportionalCurves::Stratum::compute_total_hazard(double eta) const {
  const double log_total = log_cumulative_hazard[event_times.get_step_count()];
  return std::exp(std::min(eta + log_total, kMaxExponent));
}

Vector ProportionalCurves::Stratum::compute_fraction_increments() const {
  const int count = event_times.get_step_count();
  return hazard_fractions.tail(count) - hazard_fractions.head(count);
}

ProportionalCurves::ProportionalCurves(const Baseline& baseline) {
  for (Index code = 0; code + 1 < baseline.stratum_starts.size(); ++code) {
    const int first = baseline.stratum_starts[code];
    const int count = baseline.stratum_starts[code + 1] - first;
    Vector log_hazard(count + 1);
    log_hazard[0] = -kInfinity;
    log_hazard.tail(count) = baseline.log_cumulative_hazard.segment(first, count);
    Vector fractions = Vector::Zero(count + 1);
    for (int k = 1; k <= count; ++k) fractions[k] = std::exp(log_hazard[k] - log_hazard[count]);
    strata_.push_back({StepIndex(baseline.times.segment(first, count)), std::move(log_hazard),
                       std::move(fractions), baseline.follow_up_end[code],
                       baseline.log_tail_rate[code]});
  }
}

void ProportionalCurves::compute_cumulative_hazards(const Subjects& subjects,
                                                    RowMajorMatrixIn times,
                                                    RowMajorMatrixOut hazards) const {
  subjects.for_each_chunk([&](Index begin, Index end) {
    std::vector<int> step_counts(times.cols());
    for (Index i = begin; i < end; ++i) {
      const Stratum& stratum = strata_[subjects.strata[i]];
      const double* subject_times = get_broadcast_row(times, i).data();
      const bool has_same_steps =
          i > begin && times.rows() == 1 && subjects.strata[i] == subjects.strata[i - 1];
      if (!has_same_steps) {
        for (Index k = 0; k < times.cols(); ++k) {
          step_counts[k] = stratum.event_times.count_steps_up_to(subject_times[k]);
        }
      }
      const double eta = subjects.linear_predictor[i];
      double* subject_hazards = hazards.row(i).data();
      evaluate_step_hazards(stratum, eta, step_counts, subject_hazards);
      if (subjects.extrapolation == Extrapolation::kHazard) {
        add_tail_hazards(stratum, eta, subject_times, times.cols(), subject_hazards);
      }
    }
  });
}

double ProportionalCurves::invert_cumulative_hazard(const Subjects& subjects, Index subject,
                                                    double hazard) const {
  const Stratum& stratum = strata_[subjects.strata[subject]];
  const int count = stratum.event_times.get_step_count();
  const double log_target = std::log(hazard) - subjects.linear_predictor[subject];
  const double* log_hazards = stratum.log_cumulative_hazard.data() + 1;
  const Index step = std::lower_bound(log_hazards, log_hazards + count, log_target) - log_hazards;
  if (step < count) return stratum.event_times.get_locations()[step];
  if (subjects.extrapolation != Extrapolation::kHazard) return kInfinity;
  // Solves H0(t_m) + rate * (t - follow_up_end) = target for t.
  return stratum.follow_up_end - std::exp(log_target - stratum.log_tail_rate) *
                                     std::expm1(stratum.log_cumulative_hazard[count] - log_target);
}

// The mean is the sum of t P(T = t | T > s) over the event times up to the horizon, plus the
// probability of surviving them all times the restricted mean of those survivors.
Vector ProportionalCurves::compute_restricted_means(const Subjects& subjects,
                                                    RowMajorMatrixIn landmark_times,
                                                    RowMajorMatrixIn horizons) const {
  Vector means(subjects.get_count());
  subjects.for_each_stratum([&](int code, std::span<const int> members) {
    const Stratum& stratum = strata_[code];
    const StepIndex& event_times = stratum.event_times;
    const Vector increments = stratum.compute_fraction_increments();
    const IncidenceIntegrator integrator(increments.transpose(),
                                         increments.cwiseProduct(event_times.get_locations()));
    const bool has_tail_hazard =
        subjects.extrapolation == Extrapolation::kHazard && event_times.get_step_count() > 0;
    for (const int i : members) {
      check_cancelled();
      const double eta = subjects.linear_predictor[i];
      const double total_hazard = stratum.compute_total_hazard(eta);
      const double landmark_time = get_broadcast_row(landmark_times, i)[0];
      const double horizon = get_broadcast_row(horizons, i)[0];
      const int begin_step = event_times.count_steps_up_to(landmark_time);
      const int end_step = event_times.count_steps_up_to(horizon);

      IncidenceIntegrator::State state{begin_step};
      integrator.advance_state(state, &total_hazard, end_step);
      const double survival = std::exp(total_hazard * (stratum.hazard_fractions[begin_step] -
                                                       stratum.hazard_fractions[end_step]));
      const double survivor_mean =
          has_tail_hazard ? compute_tail_restricted_mean(stratum, eta, landmark_time, horizon)
                          : horizon;
      means[i] = total_hazard * state.integral + survival * survivor_mean;
    }
  });
  return means;
}

}  // namespace fcr
