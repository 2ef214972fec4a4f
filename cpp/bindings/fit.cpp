#include "bindings/fit.hpp"

#include <algorithm>

#include "bindings/bindings.hpp"
#include "selection/folds.hpp"

namespace fcr {
namespace {

using FortranMatrix = py::array_t<double, py::array::f_style>;

Folds::View view_matrix(const FortranMatrix& matrix) {
  return {matrix.data(), matrix.shape(0), matrix.shape(1)};
}

template <class Value>
py::array_t<Value> copy_to_array(const std::vector<Value>& values) {
  return py::array_t<Value>(std::ssize(values), values.data());
}

void bind_fit_inputs(py::module_& module) {
  py::native_enum<Criterion>(module, "Criterion", "enum.Enum")
      .value("CV", Criterion::kCv)
      .value("CV_ONE_ERROR", Criterion::kCvOneError)
      .value("CONCORDANCE", Criterion::kConcordance)
      .value("BIC", Criterion::kBic)
      .value("EBIC", Criterion::kEbic)
      .value("AUTO", Criterion::kAuto)
      .value("SIZE", Criterion::kSize)
      .finalize();
  bind_class<Folds>(module, "Folds")
      .def(py::init([](Vector weights, double observation_weight, const FortranMatrix& train,
                       const FortranMatrix& test, bool has_frequency_weights,
                       std::optional<SamplingUnits> units) {
             return Folds{std::move(weights), observation_weight,    view_matrix(train),
                          view_matrix(test),  has_frequency_weights, std::move(units)};
           }),
           py::kw_only(), "weights"_a, "observation_weight"_a, "train"_a.noconvert(),
           "test"_a.noconvert(), "has_frequency_weights"_a, "units"_a, py::keep_alive<1, 4>(),
           py::keep_alive<1, 5>());
}

void bind_fit_result(py::module_& module) {
  bind_class<NonIdentifiable>(module, "NonIdentifiable")
      .def_readonly("aliased", &NonIdentifiable::aliased)
      .def_readonly("divergent", &NonIdentifiable::divergent);
  bind_class<SelectionResult>(module, "SelectionResult")
      .def_readonly("best_index", &SelectionResult::best_index)
      .def_readonly("mean", &SelectionResult::mean, kCopy)
      .def_readonly("std_error", &SelectionResult::std_error, kCopy);
  bind_class<FitResult>(module, "FitResult")
      .def_readonly("alphas", &FitResult::alphas, kCopy)
      .def_readonly("selection", &FitResult::selection)
      .def_property_readonly("values",
                             [](const FitResult& result) { return copy_to_array(result.values); })
      .def_property_readonly("columns",
                             [](const FitResult& result) { return copy_to_array(result.columns); })
      .def_property_readonly(
          "row_starts", [](const FitResult& result) { return copy_to_array(result.row_starts); })
      .def_readonly("iteration_count", &FitResult::iteration_count)
      .def_readonly("converged", &FitResult::converged)
      .def_readonly("outlier", &FitResult::outlier)
      .def_readonly("non_identifiable", &FitResult::non_identifiable);
}

}  // namespace

void FitResult::add_path_point(const Design& design, const Coefficients& coef, const Vector& lower,
                               const Vector& upper) {
  const auto unstandardize = [&](int column, double value) {
    const double scale = design.get_scales()[column];
    if (lower.size() > 0 && value == lower[column] * scale) return lower[column];
    if (upper.size() > 0 && value == upper[column] * scale) return upper[column];
    return value / scale;
  };
  std::vector<std::pair<int, double>> entries;
  entries.reserve(coef.columns.size());
  for (Index k = 0; k < coef.values.size(); ++k) {
    if (coef.values[k] != 0) entries.emplace_back(coef.columns[k], coef.values[k]);
  }
  if (!std::ranges::is_sorted(entries)) std::ranges::sort(entries);
  for (const auto& [column, value] : entries) {
    columns.push_back(column);
    values.push_back(unstandardize(column, value));
  }
  row_starts.push_back(std::ssize(values));
}

void bind_fit(py::module_& module) {
  bind_fit_inputs(module);
  bind_fit_result(module);
}

}  // namespace fcr
