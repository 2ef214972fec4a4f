#include "solver/coordinate_descent.hpp"

#include "simd/dispatch.hpp"
#include "solver/kkt_check.hpp"
#include "solver/subspace_newton.hpp"

namespace fcr {
namespace {

// Replaces infinity in the sweep kernel, where infinity - infinity or 0 * infinity would be NaN.
constexpr double kFiniteInfinity = 1e30;

template <class Values>
void store_lanes(float* destination, const Values& values) {
  Eigen::Map<Float32LaneVector>{destination} = values.template cast<float>();
}

}  // namespace

CoordinateDescent::CoordinateDescent(const SolverContext& context, const PathSegment& segment,
                                     const QuadraticModel& model, const LaneFlags& unconverged)
    : context_(context),
      segment_(segment),
      active_(segment.get_active_set()),
      model_(model),
      unconverged_mask_(unconverged.cast<float>()),
      coordinates_(active_.get_column_count() * sizeof(simd::Coordinate)),
      group_curvature_(kSegmentSize, active_.blocks.has_groups() ? active_.get_column_count() : 0),
      step_(Float32LaneMatrix::Zero(kSegmentSize, active_.get_column_count())),
      projections_(Float32LaneMatrix::Zero(kSegmentSize, model.get_correction_count())),
      scale_(model.get_scale()),
      max_change_(Float32LaneVector::Zero()) {
  for (Index block = 0; block < active_.blocks.get_count(); ++block) {
    const BlockPenalty penalty = segment.get_block_penalty(active_.block_indices[block]);
    const Index begin = active_.blocks.get_start(block);
    const Index size = active_.blocks.get_size(block);
    for (Index k = 0; k < size; ++k) initialize_coordinate(begin + k, penalty.get_coordinate(k));
    if (size == 1) continue;
    model.compute_block_curvature(begin, size, group_curvature_);
    penalty.equalize_prox_curvature(&group_curvature_(0, begin));
  }
}

// 1 in the lanes where this coefficient of the working set may change, and 0 in the others.
Float32LaneVector CoordinateDescent::get_lane_mask(Index index) const {
  if (!segment_.is_restricted_to_support()) return unconverged_mask_;
  return unconverged_mask_ * segment_.get_support_mask().col(index).cast<float>();
}

// For a member of a group, only the error weight is used.
void CoordinateDescent::initialize_coordinate(Index k, const LaneCoordinatePenalty& penalty) {
  const Index index = active_.indices[k];
  const auto coef = segment_.coef.col(index);
  simd::Coordinate& coordinate = coordinates_.get_data<simd::Coordinate>()[k];

  // Near the optimum these sums cancel, so they are formed in float64.
  const LaneVector smooth_slope = segment_.gradient.col(index) + penalty.curvature * coef;
  store_lanes(coordinate.right_slope, smooth_slope + penalty.positive_slope.min(kFiniteInfinity));
  store_lanes(coordinate.left_slope, smooth_slope - penalty.negative_slope.min(kFiniteInfinity));
  store_lanes(coordinate.breakpoint, -coef);

  const Float32LaneVector mask = get_lane_mask(index);
  const double lower = std::max(penalty.bounds.lower, -kFiniteInfinity);
  const double upper = std::min(penalty.bounds.upper, kFiniteInfinity);
  store_lanes(coordinate.lower_bound, mask * (lower - coef).cast<float>());
  store_lanes(coordinate.upper_bound, mask * (upper - coef).cast<float>());

  const Float32LaneVector curvature =
      model_.compute_diagonal_entry(k) + penalty.curvature.cast<float>() + kMinCurvature;
  const ColumnPenalty& column = segment_.column_penalties[index];
  LaneVector kkt_denominator;
  for (int lane = 0; lane < kSegmentSize; ++lane) {
    kkt_denominator[lane] = compute_kkt_denominator(column, segment_.kkt.scale[lane]);
  }
  store_lanes(coordinate.ridge, penalty.curvature);
  store_lanes(coordinate.inverse_curvature, 1 / curvature);
  store_lanes(coordinate.error_weight, curvature / kkt_denominator.cast<float>());
}

int CoordinateDescent::run_sweeps(const LaneVector& tolerance, int max_sweeps) {
  const SolverOptions& options = context_.options;
  if (model_.get_shared_hessian().is_short_column_diagonal()) {
    max_sweeps = std::min(max_sweeps, options.sweeps.short_column_limit);
  }
  const int newton_interval = compute_subspace_newton_interval();
  if (newton_interval > 0) {
    max_sweeps = std::max(max_sweeps, options.subspace_newton.min_step_count * newton_interval +
                                          options.subspace_newton.min_sweep_interval);
  }
  const Float32LaneVector threshold = tolerance.cast<float>();
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    if (newton_interval > 0 && sweep > 0 && sweep % newton_interval == 0) {
      for (int lane = 0; lane < kSegmentSize; ++lane) {
        if (max_change_[lane] > threshold[lane]) take_subspace_newton_step(lane);
      }
    }
    check_cancelled();
    run_sweep();
    if (!(max_change_ > threshold).any()) return sweep + 1;
  }
  return max_sweeps;
}

// The kernel updates each run of singletons between two groups.
void CoordinateDescent::run_sweep() {
  const SharedHessian& shared = model_.get_shared_hessian();
  const simd::Quadratic quadratic{
      .size = shared.get_size(),
      .stride = shared.has_gram() ? shared.get_gram_storage().rows() : 0,
      .gram = shared.has_gram() ? shared.get_gram_storage().data() : nullptr,
      .diagonal = shared.get_diagonal().data(),
      .scale = scale_.data(),
      .pair_count = static_cast<int>(model_.get_correction_count() / 2),
      .corrections = model_.get_correction_data(),
      .projections = projections_.data(),
      .step = step_.data()};
  const auto update_singletons = [&](Index begin, Index end) {
    simd::get_kernels().sweep_coordinates(quadratic, coordinates_.get_data<simd::Coordinate>(),
                                          begin, end, max_change_.data());
  };
  max_change_.setZero();
  Index run_begin = 0;
  if (active_.blocks.has_groups()) {
    for (Index block = 0; block < active_.blocks.get_count(); ++block) {
      if (active_.blocks.get_size(block) == 1) continue;
      update_singletons(run_begin, active_.blocks.get_start(block));
      update_group(block);
      run_begin = active_.blocks.get_start(block + 1);
    }
  }
  update_singletons(run_begin, quadratic.size);
}

// A proximal gradient step with the diagonal metric D, whose linear term is D (b + d) - (g + Hd).
void CoordinateDescent::update_group(Index active_block) {
  const Index begin = active_.blocks.get_start(active_block);
  const Index size = active_.blocks.get_size(active_block);
  const Index first_index = active_.indices[begin];
  const auto coef = segment_.coef.middleCols(first_index, size);

  Float32LaneMatrix gram_product(kSegmentSize, size);
  model_.get_shared_hessian().multiply_rows(step_, begin, begin + size, gram_product.data());
  LaneMatrix values(kSegmentSize, size);
  for (Index k = 0; k < size; ++k) {
    Float32LaneVector hessian_product = scale_ * gram_product.col(k);
    for (Index number = 0; number < projections_.cols(); ++number) {
      hessian_product += model_.get_correction(begin + k, number) * projections_.col(number);
    }
    const LaneVector current = coef.col(k) + step_.col(begin + k).cast<double>();
    values.col(k) = group_curvature_.col(begin + k) * current -
                    segment_.gradient.col(first_index + k) - hessian_product.cast<double>();
  }
  segment_.get_block_penalty(active_.block_indices[active_block])
      .apply_prox(&group_curvature_(0, begin), values.data());

  const Float32LaneVector mask = get_lane_mask(first_index);
  for (Index k = 0; k < size; ++k) {
    const Float32LaneVector step = mask * (values.col(k) - coef.col(k)).cast<float>();
    const Float32LaneVector change = step - step_.col(begin + k);
    step_.col(begin + k) = step;
    const Eigen::Map<const Float32LaneVector> error_weight(
        coordinates_.get_data<simd::Coordinate>()[begin + k].error_weight);
    max_change_ = max_change_.max((change * error_weight).abs());
    for (Index number = 0; number < projections_.cols(); ++number) {
      projections_.col(number) += QuadraticModel::get_correction_sign(number) *
                                  model_.get_correction(begin + k, number) * change;
    }
  }
}

// Returns the number of sweeps between subspace Newton steps, or 0 for no steps. Without groups,
// slow convergence is left to the active-set Newton solver.
int CoordinateDescent::compute_subspace_newton_interval() const {
  const SubspaceNewtonOptions& options = context_.options.subspace_newton;
  const Index size = active_.get_column_count();
  if (!context_.objective.penalty->get_blocks().has_groups()) return 0;
  if (!model_.get_shared_hessian().has_gram() || size > options.max_column_count) return 0;
  const double cost_in_sweeps = kSegmentSize * context_.costs.estimate_subspace_newton_cost(size) /
                                context_.costs.estimate_sweep_cost(size + 1, true);
  return cost_in_sweeps / options.cost_discount + options.min_sweep_interval;
}

void CoordinateDescent::take_subspace_newton_step(int lane) {
  const Index size = active_.get_column_count();
  const Index correction_count = projections_.cols();
  Vector coef(size);
  Vector gradient(size);
  Matrix corrections(size, correction_count);
  for (Index k = 0; k < size; ++k) {
    coef[k] = segment_.coef(lane, active_.indices[k]);
    gradient[k] = segment_.gradient(lane, active_.indices[k]);
    for (Index number = 0; number < correction_count; ++number) {
      corrections(k, number) = model_.get_correction(k, number)[lane];
    }
  }
  const auto gram = model_.get_shared_hessian().get_gram_storage().topLeftCorner(size, size);
  Matrix hessian = scale_[lane] * gram.cast<double>();
  for (Index number = 0; number < correction_count; ++number) {
    const double sign = QuadraticModel::get_correction_sign(number);
    hessian.noalias() += sign * corrections.col(number) * corrections.col(number).transpose();
  }

  const Vector step = step_.row(lane).cast<double>();
  // A coefficient that reached 0 in float32 is exactly 0.
  const Vector current =
      (step_.row(lane).transpose() == -coef.array().cast<float>()).select(0, coef + step);
  const Vector next =
      compute_subspace_newton_step(segment_, lane, hessian, gradient + hessian * step, current,
                                   context_.options.subspace_newton);
  step_.row(lane) = (next - coef).cast<float>();
  for (Index number = 0; number < correction_count; ++number) {
    projections_(lane, number) =
        QuadraticModel::get_correction_sign(number) *
        corrections.col(number).dot(step_.row(lane).cast<double>().matrix());
  }
}

// A coefficient that reached a breakpoint in float32 is set to it exactly.
void CoordinateDescent::write_solution(LaneMatrix& result) const {
  for (Index k = 0; k < active_.get_column_count(); ++k) {
    const Index index = active_.indices[k];
    const double lower = segment_.column_penalties[index].lower;
    const double upper = segment_.column_penalties[index].upper;
    const double* coef = &segment_.coef(0, index);
    const float* step = &step_(0, k);
    double* solution = &result(0, index);
#pragma omp simd
    for (int lane = 0; lane < kSegmentSize; ++lane) {
      const double b = coef[lane];
      const float d = step[lane];
      double value = d == static_cast<float>(-b) ? 0 : b + d;
      value = d <= static_cast<float>(lower - b) ? lower : value;
      solution[lane] = d >= static_cast<float>(upper - b) ? upper : value;
    }
  }
}

}  // namespace fcr
