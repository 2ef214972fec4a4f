#pragma once

#include "solver/options.hpp"
#include "solver/path_segment.hpp"

namespace fcr {

// Takes a Newton step on one lane's quadratic model plus its penalty, in the active coefficients
// that are not at a breakpoint. Sweeps converge slowly among nearly collinear columns, and unlike
// the active-set Newton solver this step handles groups.
//
// `hessian` and `gradient` are the model's at `coef`; all span the active columns. Returns new
// coefficients with a lower objective, or else `coef`.
Vector compute_subspace_newton_step(const PathSegment& segment, int lane, const Matrix& hessian,
                                    const Vector& gradient, const Vector& coef,
                                    const SubspaceNewtonOptions& options);

}  // namespace fcr
