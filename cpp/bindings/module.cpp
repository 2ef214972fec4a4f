#include "bindings/bindings.hpp"
#include "simd/dispatch.hpp"

// The core has no mutable global state after import, so it does not need the GIL.
PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  module.def("get_instruction_sets", &fcr::simd::get_instruction_sets);
  module.def("select_instruction_set", &fcr::simd::select_instruction_set, pybind11::arg("name"));
  fcr::bind_design(module);
  fcr::bind_data_checks(module);
  fcr::bind_prediction(module);
  fcr::bind_inference(module);
  fcr::bind_fit(module);
  fcr::bind_cox(module);
  fcr::bind_cox_refit(module);
  fcr::bind_buckley_james(module);
  fcr::bind_buckley_james_refit(module);
}
