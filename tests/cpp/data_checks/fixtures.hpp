#pragma once

#include "design/design.hpp"
#include "support.hpp"

namespace fcr::tests {

// Uniform noise, which a test modifies before it calls make_design.
struct NoiseFixture {
  static constexpr Index kRowCount = 200;
  static constexpr Index kColumnCount = 8;

  Matrix x = make_random_matrix(kRowCount, kColumnCount, 21);
  Vector weights = Vector::Ones(kRowCount);

  std::shared_ptr<Design> make_design() const {
    return make_dense_design(x.data(), kRowCount, kColumnCount, 1, kRowCount, weights);
  }
};

}  // namespace fcr::tests
