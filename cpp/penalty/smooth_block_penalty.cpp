#include "penalty/smooth_block_penalty.hpp"

// With D = diag((l1 a_j)^2), the L1 term is N = sqrt(b'Db). For N > 0, its gradient is Db / N and
// its Hessian is D / N - (Db)(Db)' / N^3, which is 0 for a singleton.

namespace fcr {

// D_kk, for a coefficient of this sign.
double SmoothBlockPenalty::get_squared_weight(Index k, double sign) const {
  const double weight = get_coordinate(k).get_threshold(sign);
  return weight * weight;
}

// x'Dy
double SmoothBlockPenalty::compute_inner_product(VectorIn x, VectorIn y) const {
  double sum = 0;
  for (Index k = 0; k < get_size(); ++k) sum += get_squared_weight(k, x[k]) * x[k] * y[k];
  return sum;
}

bool SmoothBlockPenalty::is_at_breakpoint(Index k, VectorIn coef) const {
  if (coef[k] <= columns_[k].lower || coef[k] >= columns_[k].upper) return true;
  return !get_coordinate(k).is_differentiable_at_zero() && (coef.array() == 0).all();
}

Interval SmoothBlockPenalty::get_smooth_interval(Index k, VectorIn coef) const {
  if (get_size() > 1) return get_coordinate(k).get_bounds();
  return get_coordinate(k).get_smooth_interval(coef[k], 0);
}

double SmoothBlockPenalty::limit_step_length(VectorIn coef, VectorIn direction,
                                             double length) const {
  if (get_size() == 1) return length;
  const double inward_component = -compute_inner_product(coef, direction);
  const bool passes_origin = length * inward_component > compute_inner_product(coef, coef);
  return passes_origin ? inward_component / compute_inner_product(direction, direction) : length;
}

void SmoothBlockPenalty::add_gradient(VectorIn coef, VectorOut gradient) const {
  const double norm = std::sqrt(compute_inner_product(coef, coef));
  for (Index k = 0; k < get_size(); ++k) {
    const double norm_curvature = norm > 0 ? get_squared_weight(k, coef[k]) / norm : 0;
    gradient[k] += (get_separable_curvature(k) + norm_curvature) * coef[k];
  }
}

void SmoothBlockPenalty::add_coupling_hessian(VectorIn coef, MatrixOut hessian) const {
  if (get_size() == 1) return;
  const double norm = std::sqrt(compute_inner_product(coef, coef));
  if (norm == 0) return;
  const auto get_scaled_weight = [&](Index k) { return get_squared_weight(k, coef[k]) / norm; };
  for (Index k = 0; k < get_size(); ++k) {
    hessian(k, k) += get_scaled_weight(k);
    for (Index l = 0; l < get_size(); ++l) {
      hessian(l, k) -= get_scaled_weight(k) * coef[k] * get_scaled_weight(l) * coef[l] / norm;
    }
  }
}

}  // namespace fcr
