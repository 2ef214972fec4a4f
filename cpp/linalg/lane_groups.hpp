#pragma once

// Algebra on the columns of a design, one lane group at a time, so that X is never copied whole.

#include <functional>

#include "design/design.hpp"
#include "runtime/job.hpp"

namespace fcr {

// Overwrites each vector v of one lane group with W v, for a matrix W that is indexed by rows.
template <class Real>
using LinearOperator = std::function<void(Lanes<Real>)>;

// Calls callback(begin, end, z) for consecutive ranges of `columns` from index `first` on, where z
// is one lane group that holds a copy of Z[:, columns[begin:end]].
template <class Real, class Callback>
void for_each_lane_group(const Design& design, Columns columns, Index first,
                         const Callback& callback) {
  for (Index begin = first; begin < std::ssize(columns); begin += kLanes<Real>) {
    check_cancelled();
    const Index count = std::min<Index>(kLanes<Real>, std::ssize(columns) - begin);
    callback(begin, begin + count, design.copy_columns<Real>(columns.subspan(begin, count)));
  }
}

// Returns Z[:, columns]' as a dense matrix.
Matrix copy_transposed(const Design& design, Columns columns);

// Returns Z[:, columns]' W z, and overwrites z with W z.
template <class Real>
LaneBuffer<Real> compute_weighted_products(const Design& design, Columns columns,
                                           const LinearOperator<Real>& apply_weights,
                                           Lanes<Real> z) {
  apply_weights(z);
  LaneBuffer<Real> products(std::ssize(columns), z.width);
  design.multiply(Product<Real>{columns, true, z, products});
  return products;
}

}  // namespace fcr
