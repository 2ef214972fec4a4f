#include "survival/radix_sorter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "runtime/job.hpp"

namespace fcr {
namespace {

// A key has two digits. This limit keeps the histogram of a digit in the cache.
constexpr int kMaxDigitBits = 15;
// A key has about this many bits more than log2(value count), so collisions are rare.
constexpr int kExtraKeyBits = 6;
// Keeps the quantisation factor finite when all values are equal.
constexpr double kMinValueRange = 1e-290;
// A sort of more values than this checks for cancellation between its passes.
constexpr std::uint32_t kCancellationSizeThreshold = 1 << 18;

// The bit pattern of |value|, read as an integer, is monotone and nearly linear in log |value|.
double approximate_signed_log(double value) {
  return std::copysign(std::bit_cast<std::int64_t>(std::abs(value)), value);
}

}  // namespace

std::span<const std::uint32_t> RadixSorter::compute_order(const Vector& values, Spacing spacing) {
  const auto count = static_cast<std::uint32_t>(values.size());
  if (count == 0) return {};
  keys_.resize(count);
  items_by_low_digit_.resize(count);
  items_by_key_.resize(count);
  order_.resize(count);

  const int digit_bits = std::min<int>(kMaxDigitBits, (std::bit_width(count) + kExtraKeyBits) / 2);
  if (spacing == Spacing::kLinear) {
    compute_keys(values, digit_bits);
  } else {
    compute_keys(values.unaryExpr(&approximate_signed_log), digit_bits);
  }
  sort_by_key(digit_bits);
  resolve_key_collisions(values);
  return order_;
}

// Maps the range of `values` linearly onto the integers of two digits.
void RadixSorter::compute_keys(const Vector& values, int digit_bits) {
  const auto count = static_cast<std::uint32_t>(values.size());
  const double max_key = (1u << (2 * digit_bits)) - 1.0;
  const double min_value = values.minCoeff();
  const double keys_per_unit = max_key / std::max(values.maxCoeff() - min_value, kMinValueRange);
  const double* data = values.data();
  std::uint32_t* keys = keys_.data();
#pragma omp simd
  for (std::uint32_t i = 0; i < count; ++i) {
    const double key = (data[i] - min_value) * keys_per_unit;
    keys[i] = static_cast<std::int32_t>(key > 0 ? key : 0);  // NaN gets the valid key 0
  }
}

// A stable counting sort by the low digit, and then one by the high digit.
void RadixSorter::sort_by_key(int digit_bits) {
  const auto count = static_cast<std::uint32_t>(keys_.size());
  const std::uint32_t radix = 1u << digit_bits;
  const std::uint32_t low_mask = radix - 1;
  const std::uint32_t* keys = keys_.data();

  digit_offsets_.assign(2 * radix, 0);
  std::uint32_t* low_offsets = digit_offsets_.data();
  std::uint32_t* high_offsets = low_offsets + radix;
  for (std::uint32_t i = 0; i < count; ++i) {
    ++low_offsets[keys[i] & low_mask];
    ++high_offsets[keys[i] >> digit_bits];
  }
  std::exclusive_scan(low_offsets, low_offsets + radix, low_offsets, 0u);
  std::exclusive_scan(high_offsets, high_offsets + radix, high_offsets, 0u);

  Item* by_low_digit = items_by_low_digit_.data();
  for (std::uint32_t i = 0; i < count; ++i) {
    by_low_digit[low_offsets[keys[i] & low_mask]++] = {keys[i], i};
  }
  if (count > kCancellationSizeThreshold) check_cancelled();

  Item* by_key = items_by_key_.data();
  for (std::uint32_t i = 0; i < count; ++i) {
    by_key[high_offsets[by_low_digit[i].key >> digit_bits]++] = by_low_digit[i];
  }
  if (count > kCancellationSizeThreshold) check_cancelled();
}

// Fills order_. Keys are monotone in the values, so an inversion lies within a run of equal keys,
// and only the runs that contain one need a comparison sort.
void RadixSorter::resolve_key_collisions(const Vector& values) {
  const auto count = static_cast<std::uint32_t>(values.size());
  const double* data = values.data();
  const Item* items = items_by_key_.data();
  std::uint32_t* order = order_.data();
  const auto is_before = [&](std::uint32_t a, std::uint32_t b) {
    return data[a] < data[b] || (data[a] == data[b] && a < b);
  };
  for (std::uint32_t i = 0; i < count; ++i) order[i] = items[i].index;
  for (std::uint32_t i = 1; i < count; ++i) {
    const bool is_inversion = data[order[i]] < data[order[i - 1]];
    if (!is_inversion) continue;
    const std::uint32_t key = items[i].key;
    std::uint32_t run_begin = i - 1;
    while (run_begin > 0 && items[run_begin - 1].key == key) --run_begin;
    while (i + 1 < count && items[i + 1].key == key) ++i;
    if (i == run_begin + 1) {
      std::swap(order[run_begin], order[i]);
    } else {
      std::sort(order + run_begin, order + i + 1, is_before);
    }
  }
}

}  // namespace fcr
