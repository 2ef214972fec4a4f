#pragma once

#include "survival/distribution.hpp"

namespace fcr {

// The NPMLE does not identify where the mass beyond the outermost observations lies, which biases
// its mean. This redistributes that mass over the tails of a parametric distribution, fitted to the
// intervals [lower, upper] with frequency `weights` from which `estimate` was computed.
Distribution complete_tails(const Distribution& estimate, VectorIn lower, VectorIn upper,
                            VectorIn weights);

}  // namespace fcr
