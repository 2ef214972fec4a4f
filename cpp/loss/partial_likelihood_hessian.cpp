// The Hessian of the partial likelihood, and the residuals and hazards that share its terms.

#include <cmath>

#include "loss/partial_likelihood.hpp"
#include "simd/dispatch.hpp"

namespace fcr {
namespace {

// Overloads simd::compute_log(ExtendedDouble), which argument-dependent lookup finds.
double compute_log(double x) { return std::log(x); }

}  // namespace

using simd::ExtendedDouble;

// The storage of a simd::CoxPoint.
template <class Real>
struct PartialLikelihood::HessianTerms {
  explicit HessianTerms(const simd::RiskMaps& risk_maps)
      : maps(risk_maps),
        values(2 * maps.row_count + 2 * maps.time_count +
               maps.tie_count * sizeof(simd::TieMeans<Real>) / sizeof(Real)) {}

  simd::CoxPoint<Real> get_point() {
    Real* by_row = values.data();
    Real* by_time = by_row + 2 * maps.row_count;
    return {.risk = by_row,
            .expected = by_row + maps.row_count,
            .inverse_total = by_time,
            .hazard = by_time + maps.time_count,
            .means = reinterpret_cast<simd::TieMeans<Real>*>(by_time + 2 * maps.time_count)};
  }

  bool is_in_float32_range() {
    const double limit = std::pow(std::numeric_limits<float>::max(), kGradientExponentFraction);
    const Eigen::Map<const Eigen::ArrayXd> inverses(get_point().inverse_total, maps.time_count);
    return (inverses < limit && inverses > 1 / limit).all();
  }

  // Flushes subnormal values, which are slow, to zero. No term is negative.
  HessianTerms<float> convert_to_float32() const {
    HessianTerms<float> result(maps);
    std::ranges::transform(values, result.values.begin(), [](double value) {
      return value < std::numeric_limits<float>::min() ? 0 : value;
    });
    return result;
  }

  simd::RiskMaps maps;
  std::vector<Real> values;
  double log_reference_risk = 0;  // the terms are relative to this risk
};

// Returns false if Real lacks the range.
template <class Real>
bool PartialLikelihood::fill_hessian_terms(VectorIn eta, HessianTerms<Real>& terms) const {
  std::vector<Real> values(eta.begin(), eta.end());
  const Lanes<Real> lanes{values.data(), eta.size()};
  const Index row = select_reference_row(lanes);
  terms.log_reference_risk = eta[row] + log_weights_[row];
  simd::CoxPoint<Real> point = terms.get_point();
  return run_kernel<Real>(lanes, false, kExponentFraction, nullptr, &point);
}

// Returns visit(the terms at eta), in float64 or else in ExtendedDouble. If both overflow, the
// terms are NaN.
template <class Visit>
auto PartialLikelihood::visit_hessian_terms(VectorIn eta, const Visit& visit) const {
  if (HessianTerms<double> terms(risk_sets_.get_maps()); fill_hessian_terms(eta, terms)) {
    return visit(std::move(terms));
  }
  HessianTerms<ExtendedDouble> terms(risk_sets_.get_maps());
  if (!fill_hessian_terms(eta, terms)) std::ranges::fill(terms.values, kNaN);
  return visit(std::move(terms));
}

// If Real is not the type of the terms, the operator converts and multiplies one lane at a time.
template <class Real, class Stored>
LinearOperator<Real> PartialLikelihood::make_operator(HessianTerms<Stored> terms,
                                                      RowOperation operation) const {
  const auto& kernels = simd::get_cox_kernels<Stored>();
  const auto kernel = operation == RowOperation::kHessian ? kernels.apply_hessian
                                                          : kernels.compute_schoenfeld_residuals;
  const auto shared_terms = std::make_shared<HessianTerms<Stored>>(std::move(terms));
  return [kernel, shared_terms, rows = get_kernel_rows()](Lanes<Real> lanes) {
    const simd::CoxPoint<Stored> point = shared_terms->get_point();
    if constexpr (std::is_same_v<Stored, Real>) {
      const Buffer cells(rows.maps.cell_count * lanes.width * sizeof(Real));
      kernel(rows, point, lanes.width, lanes.data, cells.get_data<Real>());
    } else {
      std::vector<Stored> cells(rows.maps.cell_count);
      for (int lane = 0; lane < lanes.width; ++lane) {
        auto vector = lanes.get_vector(lane);
        std::vector<Stored> values(vector.begin(), vector.end());
        kernel(rows, point, 1, values.data(), cells.data());
        for (Index i = 0; i < lanes.length; ++i) vector[i] = static_cast<double>(values[i]);
      }
    }
  };
}

LinearOperator<double> PartialLikelihood::make_hessian(VectorIn eta) const {
  return visit_hessian_terms(eta, [&](auto terms) {
    return make_operator<double>(std::move(terms), RowOperation::kHessian);
  });
}

LinearOperator<float> PartialLikelihood::make_hessian_f32(VectorIn eta) const {
  return visit_hessian_terms(eta, [&]<class Stored>(HessianTerms<Stored> terms) {
    if constexpr (std::is_same_v<Stored, double>) {
      if (terms.is_in_float32_range()) {
        return make_operator<float>(terms.convert_to_float32(), RowOperation::kHessian);
      }
    }
    return make_operator<float>(std::move(terms), RowOperation::kHessian);
  });
}

LinearOperator<double> PartialLikelihood::make_schoenfeld_operator(VectorIn eta) const {
  return visit_hessian_terms(eta, [&](auto terms) {
    return make_operator<double>(std::move(terms), RowOperation::kSchoenfeld);
  });
}

// The increment is e / S and its variance e / S^2, for unnormalized weights. Efron's approximation
// multiplies them by the tie's means of q and q^2.
HazardSteps PartialLikelihood::compute_hazard_steps(VectorIn eta, MatrixIn covariates) const {
  return visit_hessian_terms(eta, [&]<class Stored>(HessianTerms<Stored> terms) {
    const simd::CoxPoint<Stored> point = terms.get_point();
    const simd::RiskMaps& maps = terms.maps;
    const Index time_count = maps.time_count;
    const ExtendedDouble scale = ExtendedDouble::compute_exp(-terms.log_reference_risk);
    HazardSteps steps{Vector(time_count), Vector(time_count), Vector::Zero(time_count),
                      Matrix(time_count, covariates.cols())};
    if (time_count == 0) return steps;
    for (Index t = 0; t < time_count; ++t) {
      steps.hazard[t] = static_cast<double>(point.hazard[t] * scale);
      steps.variance[t] =
          steps.hazard[t] * static_cast<double>(point.inverse_total[t] * scale) / total_weight_;
    }
    for (Index tie = 0; tie < maps.tie_count; ++tie) {
      const int t = maps.ties[tie].time;
      steps.tie_correction[t] = steps.variance[t] * static_cast<double>(point.means[tie].fqq);
      steps.hazard[t] *= static_cast<double>(point.means[tie].q);
      steps.variance[t] *= static_cast<double>(point.means[tie].qq);
    }
    std::vector<Stored> cells(maps.cell_count);
    for (Index j = 0; j < covariates.cols(); ++j) {
      const std::vector<Stored> values(covariates.col(j).begin(), covariates.col(j).end());
      simd::get_cox_kernels<Stored>().compute_hazard_weighted_means(get_kernel_rows(), point,
                                                                    values.data(), cells.data());
      for (Index t = 0; t < time_count; ++t) {
        steps.means(t, j) = static_cast<double>(cells[t] * scale);
      }
    }
    return steps;
  });
}

Vector PartialLikelihood::compute_log_cumulative_hazard(VectorIn eta,
                                                        const TimeIndex& time_index) const {
  const auto get_stratum = [&](Index t) { return time_index.stratum[risk_sets_.get_rank(t)]; };
  return visit_hessian_terms(eta, [&]<class Stored>(HessianTerms<Stored> terms) {
    const simd::CoxPoint<Stored> point = terms.get_point();
    for (Index tie = 0; tie < terms.maps.tie_count; ++tie) {
      Stored& hazard = point.hazard[terms.maps.ties[tie].time];
      hazard = hazard * point.means[tie].q;
    }
    Vector result(terms.maps.time_count);
    Stored sum = 0;
    for (Index t = 0; t < result.size(); ++t) {
      if (t > 0 && get_stratum(t) != get_stratum(t - 1)) sum = 0;
      sum += point.hazard[t];
      result[t] = compute_log(sum) - terms.log_reference_risk;
    }
    return result;
  });
}

}  // namespace fcr
