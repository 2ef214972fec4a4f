#pragma once

#include <cstdint>

#include "types.hpp"

namespace fcr {

// A stable indirect sort that reuses its buffers between calls. It quantises the values to integer
// keys, sorts those by two radix passes, and compares only values with equal keys. So it takes O(n)
// time unless many distinct values have one key.
class RadixSorter {
 public:
  // The quantisation grid. kLinear suits residuals and requires finite values. kLogarithmic suits
  // times, and accepts infinite ones.
  enum class Spacing { kLinear, kLogarithmic };

  // Returns the indices of `values` in ascending order of value, valid until the next call.
  std::span<const std::uint32_t> compute_order(const Vector& values,
                                               Spacing spacing = Spacing::kLinear);

 private:
  struct Item {
    std::uint32_t key;
    std::uint32_t index;
  };

  void compute_keys(const Vector& values, int digit_bits);
  void sort_by_key(int digit_bits);
  void resolve_key_collisions(const Vector& values);

  std::vector<std::uint32_t> keys_;
  std::vector<std::uint32_t> digit_offsets_;
  std::vector<Item> items_by_low_digit_;
  std::vector<Item> items_by_key_;
  std::vector<std::uint32_t> order_;
};

}  // namespace fcr
