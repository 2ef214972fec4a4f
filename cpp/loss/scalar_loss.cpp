#include "loss/scalar_loss.hpp"

namespace fcr {
namespace {

// Replaces the vector v in each lane by function(v), which is evaluated in float64.
template <class Real, class Function>
void transform_lanes(Lanes<Real> lanes, const Function& function) {
  for (int lane = 0; lane < lanes.width; ++lane) {
    const Vector input = lanes.get_vector(lane).template cast<double>();
    lanes.get_vector(lane) = function(input).template cast<Real>();
  }
}

template <class Real>
LinearOperator<Real> make_lane_operator(ScalarLoss::HessianProduct product) {
  return [product = std::move(product)](Lanes<Real> lanes) { transform_lanes(lanes, product); };
}

}  // namespace

ScalarLoss::HessianProduct ScalarLoss::make_hessian_product(VectorIn eta) const {
  return [diagonal = compute_hessian_diagonal(eta)](VectorIn v) -> Vector {
    return diagonal.cwiseProduct(v);
  };
}

bool ScalarLoss::compute_gradient(Lanes<float> eta) const {
  transform_lanes(eta, [&](VectorIn vector) { return compute_derivative(vector); });
  return Eigen::Map<Eigen::ArrayXf>(eta.data, eta.get_group_size()).allFinite();
}

void ScalarLoss::compute_gradient(Lanes<double> eta, std::span<Scores> scores) const {
  for (Index lane = 0; lane < std::ssize(scores); ++lane) {
    const Vector vector = eta.get_vector(lane);
    scores[lane] = {-total_weight_ * compute_value(vector), compute_held_out_score(vector)};
  }
  transform_lanes(eta, [&](VectorIn vector) { return compute_derivative(vector); });
}

LinearOperator<double> ScalarLoss::make_hessian(VectorIn eta) const {
  return make_lane_operator<double>(make_hessian_product(eta));
}

LinearOperator<float> ScalarLoss::make_hessian_f32(VectorIn eta) const {
  return make_lane_operator<float>(make_hessian_product(eta));
}

}  // namespace fcr
