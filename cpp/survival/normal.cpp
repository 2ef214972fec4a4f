#include "survival/normal.hpp"

#include <unsupported/Eigen/SpecialFunctions>

namespace fcr {

double compute_normal_quantile(double probability) { return Eigen::numext::ndtri(probability); }

}  // namespace fcr
