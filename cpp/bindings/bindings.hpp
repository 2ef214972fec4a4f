#pragma once

// What every binding uses. python/fastcensreg/_native/_core.pyi declares the resulting module.
//
// Vectors are copied from NumPy, since the rounding of Eigen's sums depends on their alignment.

#include <pybind11/eigen.h>
#include <pybind11/native_enum.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "prediction/curves.hpp"
#include "runtime/job.hpp"

namespace fcr {

namespace py = pybind11;
using namespace pybind11::literals;

// A fastcensreg._native.Job.
using PythonJob = const py::object&;

// Runs Python's signal handlers and job.report_progress, and throws what they raise.
inline void poll_job(PythonJob job, const Progress& progress) {
  const py::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  job.attr("report_progress")(progress.label, progress.done, progress.total);
}

// Returns work(), which runs without the GIL, on the job's threads, until the job is cancelled.
template <class Work>
auto run_job(PythonJob job, const Work& work) {
  const int thread_count = job.attr("thread_count").cast<int>();
  const py::gil_scoped_release released;
  const Job scope(thread_count, [&](const Progress& progress) { poll_job(job, progress); });
  return work();
}

// Runs fill(matrix) as a job. NumPy allocates the matrix, since it requests huge pages.
template <class Fill>
py::array fill_matrix(PythonJob job, Index row_count, Index column_count, const Fill& fill) {
  py::array_t<double> array({row_count, column_count});
  Eigen::Map<RowMajorMatrix> matrix(array.mutable_data(), row_count, column_count);
  run_job(job, [&] { fill(matrix); });
  return array;
}

// Binds a class that other extension modules don't see, so that two builds can be loaded together.
template <class... TypeAndBases>
auto bind_class(py::module_& module, const char* name) {
  return py::class_<TypeAndBases...>(module, name, py::module_local());
}

// The policy of a result's fields. A view would keep the entire result alive in a fitted model.
inline constexpr auto kCopy = py::return_value_policy::copy;

void bind_design(py::module_& module);
void bind_data_checks(py::module_& module);
void bind_prediction(py::module_& module);
void bind_inference(py::module_& module);
void bind_fit(py::module_& module);
void bind_cox(py::module_& module);
void bind_cox_refit(py::module_& module);
void bind_buckley_james(py::module_& module);
void bind_buckley_james_refit(py::module_& module);

}  // namespace fcr
