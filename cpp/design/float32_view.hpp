#pragma once

#include "design/design.hpp"

namespace fcr {

using Float32Multiply = std::function<void(const Product<float>&)>;

// Returns a view of `design` whose float32 and single-vector products call `multiply_f32`, which
// must read Z by columns through multiply_tiles. Its results need not equal those of `design`
// bitwise, since they are never part of a pass that several fits share.
std::shared_ptr<const Design> make_float32_design_view(std::shared_ptr<const Design> design,
                                                       Float32Multiply multiply_f32);

}  // namespace fcr
