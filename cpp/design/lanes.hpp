#pragma once

// Containers for vectors that are interleaved in SIMD lanes. simd/kernels.hpp defines the layout.

#include <cstring>
#include <type_traits>

#include "runtime/buffer.hpp"
#include "simd/kernels.hpp"
#include "types.hpp"

namespace fcr {

using simd::kLanes;

// A view of `group_count` groups of `width` interleaved vectors. `width` is kLanes<Real>, or 1 for
// a single contiguous vector.
template <class Real>
struct Lanes {
  Real* data = nullptr;
  Index length = 0;
  int width = 1;
  Index group_count = 1;

  // The number of elements in one group.
  Index get_group_size() const { return length * width; }

  // The `width` elements at `position` of the vectors in `group`.
  Real* get_row(Index group, Index position) const {
    return data + (group * length + position) * width;
  }

  Lanes get_group(Index group) const { return {get_row(group, 0), length, width}; }

  // A strided view of vector number `index`, which is lane index % width of group index / width.
  auto get_vector(Index index) const {
    using Plain = Eigen::VectorX<std::remove_const_t<Real>>;
    using Mapped = std::conditional_t<std::is_const_v<Real>, const Plain, Plain>;
    using Stride = Eigen::InnerStride<>;
    Real* first_element = get_row(index / width, 0) + index % width;
    return Eigen::Map<Mapped, Eigen::Unaligned, Stride>(first_element, length, Stride(width));
  }

  void set_zero() const {
    std::memset(static_cast<void*>(data), 0, group_count * get_group_size() * sizeof(Real));
  }

  operator Lanes<const Real>() const
    requires(!std::is_const_v<Real>)
  {
    return {data, length, width, group_count};
  }
};

// Lanes that own their storage, which is uninitialized.
template <class Real>
class LaneBuffer : public Lanes<Real> {
 public:
  LaneBuffer() = default;

  LaneBuffer(Index length, Index vector_count)
      : LaneBuffer(length, select_width(vector_count), count_groups(vector_count)) {}

  LaneBuffer(Index length, int width, Index group_count)
      : Lanes<Real>{nullptr, length, width, group_count},
        buffer_(group_count * length * width * sizeof(Real)) {
    this->data = buffer_.template get_data<Real>();
  }

 private:
  // The float32 loss kernels support lanes only, so even a single float32 vector takes a group.
  static int select_width(Index vector_count) {
    return vector_count == 1 && !std::is_same_v<Real, float> ? 1 : kLanes<Real>;
  }

  static Index count_groups(Index vector_count) {
    const int width = select_width(vector_count);
    return round_up(vector_count, width) / width;
  }

  Buffer buffer_;
};

// Copies each column of `vectors` to a lane, and sets the unused lanes to zero.
template <class Real>
LaneBuffer<Real> pack_into_lanes(MatrixIn vectors) {
  LaneBuffer<Real> lanes(vectors.rows(), vectors.cols());
  for (Index group = 0; group < lanes.group_count; ++group) {
    const Index first_column = group * lanes.width;
    for (Index i = 0; i < lanes.length; ++i) {
      Real* row = lanes.get_row(group, i);
      for (int lane = 0; lane < lanes.width; ++lane) {
        const Index column = first_column + lane;
        row[lane] = column < vectors.cols() ? vectors(i, column) : 0;
      }
    }
  }
  return lanes;
}

// A stride for columns of `row_count` elements. It is an odd number of cache lines, so that
// consecutive columns map to different cache sets.
template <class Value>
constexpr Index compute_padded_stride(Index row_count) {
  const Index cache_line_count = round_up(row_count, kLanes<Value>) / kLanes<Value>;
  return (cache_line_count | 1) * kLanes<Value>;
}

}  // namespace fcr
