#include "design/design.hpp"

#include "bindings/bindings.hpp"
#include "path/batched_gradient.hpp"

namespace fcr {
namespace {

template <class Value>
using ContiguousArray = py::array_t<Value, py::array::c_style>;

// A design reads its arrays in place, so they are never converted, and its Python object owns them.
// py::keep_alive<0, N> can't do that: it crashes if an overload's arguments don't match.
py::object attach_arrays(std::shared_ptr<Design> design, const py::object& arrays) {
  py::object object = py::cast(std::move(design));
  object.attr("_arrays") = arrays;
  return object;
}

template <class Value>
void bind_float_designs(py::module_& module) {
  module.def(
      "make_dense_design",
      [](const py::array_t<Value>& x, const Vector& weights, PythonJob job) {
        constexpr Index kValueSize = sizeof(Value);
        const Index row_count = x.shape(0);
        const Index column_count = x.shape(1);
        const Index row_stride = x.strides(0) / kValueSize;
        const Index column_stride = x.strides(1) / kValueSize;
        auto design = run_job(job, [&] {
          return make_dense_design(x.data(), row_count, column_count, row_stride, column_stride,
                                   weights);
        });
        return attach_arrays(std::move(design), x);
      },
      "x"_a.noconvert(), "weights"_a, "job"_a);
  module.def(
      "make_sparse_design",
      [](const ContiguousArray<Value>& values, const ContiguousArray<std::int32_t>& row_indices,
         const ContiguousArray<std::int64_t>& column_starts, const Vector& weights, PythonJob job) {
        const Index column_count = column_starts.size() - 1;
        auto design = run_job(job, [&] {
          return make_sparse_design(values.data(), row_indices.data(), column_starts.data(),
                                    weights.size(), column_count, weights);
        });
        return attach_arrays(std::move(design), py::make_tuple(values, row_indices, column_starts));
      },
      "values"_a.noconvert(), "row_indices"_a.noconvert(), "column_starts"_a.noconvert(),
      "weights"_a, "job"_a);
}

void bind_genotype_designs(py::module_& module) {
  module.def(
      "make_byte_design",
      [](const py::array_t<std::int8_t>& x, std::optional<int> missing_code, const Vector& weights,
         PythonJob job) {
        const Index row_count = x.shape(0);
        const Index column_count = x.shape(1);
        const Index row_stride = x.strides(0);
        const Index column_stride = x.strides(1);
        auto design = run_job(job, [&] {
          return make_byte_design(x.data(), row_count, column_count, row_stride, column_stride,
                                  missing_code, weights);
        });
        return attach_arrays(std::move(design), x);
      },
      "x"_a.noconvert(), "missing_code"_a, "weights"_a, "job"_a);
  module.def(
      "make_packed_design",
      [](const ContiguousArray<std::uint8_t>& calls,
         const ContiguousArray<std::int64_t>& selected_rows, const Vector& weights, PythonJob job) {
        const Index column_count = calls.shape(0);
        const Index column_stride = calls.shape(1);
        const std::span rows(selected_rows.data(), selected_rows.size());
        auto design = run_job(job, [&] {
          return make_packed_design(calls.data(), column_stride, column_count, rows, weights);
        });
        return attach_arrays(std::move(design), calls);
      },
      "calls"_a.noconvert(), "selected_rows"_a, "weights"_a, "job"_a);
}

// Returns Z Z' v.
Vector multiply_row_gram(const Design& design, const Vector& vector, PythonJob job) {
  return run_job(job, [&] {
    const std::vector<int> columns = make_index_range(design.get_column_count());
    return design.multiply_vector(columns, design.multiply_transposed(columns, vector));
  });
}

// Returns Z' V, from one pass over X.
Matrix multiply_transposed(const Design& design, const Matrix& vectors, PythonJob job) {
  return run_job(job, [&] {
    const std::vector<int> columns = make_index_range(design.get_column_count());
    LaneBuffer<double> lanes(design.get_column_count(), vectors.cols());
    design.multiply(Product<double>{columns, true, pack_into_lanes<double>(vectors), lanes});
    Matrix products(design.get_column_count(), vectors.cols());
    for (Index k = 0; k < vectors.cols(); ++k) products.col(k) = lanes.get_vector(k);
    return products;
  });
}

}  // namespace

void bind_design(py::module_& module) {
  py::class_<Design, std::shared_ptr<Design>>(module, "Design", py::module_local(),
                                              py::dynamic_attr())
      .def_property_readonly("centers", &Design::get_centers, kCopy)
      .def_property_readonly("scales", &Design::get_scales, kCopy)
      .def_property_readonly("pass_count", &Design::get_pass_count)
      .def("multiply_transposed", &multiply_transposed, "vectors"_a, "job"_a)
      .def("multiply_row_gram", &multiply_row_gram, "vector"_a, "job"_a);
  module.def("should_batch_fits", &should_batch_fits, "design"_a);
  bind_float_designs<double>(module);
  bind_float_designs<float>(module);
  bind_genotype_designs(module);
  module.def(
      "make_stacked_design",
      [](const std::vector<std::shared_ptr<Design>>& parts, const IntVector& column_order) {
        auto design = make_stacked_design({parts.begin(), parts.end()}, column_order);
        return attach_arrays(std::move(design), py::cast(parts));
      },
      "parts"_a, "column_order"_a);
}

}  // namespace fcr
