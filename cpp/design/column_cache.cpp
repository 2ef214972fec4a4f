#include "design/column_cache.hpp"

#include <algorithm>

#include "design/tiles.hpp"
#include "runtime/job.hpp"

namespace fcr {
namespace {

// A new buffer holds this many columns more than all earlier buffers together.
constexpr Index kInitialSlotCount = 16;
constexpr Index kValuesPerCopyTask = 1 << 18;

}  // namespace

template <class Value>
std::vector<int> ColumnCache<Value>::load_columns(Columns columns) const {
  const auto is_uncached = [&](int j) { return !column_data_[j].load(std::memory_order_acquire); };
  if (std::ranges::none_of(columns, is_uncached)) return {};

  // Another thread may load the columns while this one waits for the lock.
  const std::lock_guard lock(mutex_);
  std::vector<int> uncached;
  std::ranges::copy_if(columns, std::back_inserter(uncached), is_uncached);
  if (uncached.empty()) return {};
  std::ranges::sort(uncached);

  const Index count = std::ssize(uncached);
  std::vector<Value*> slots(count);
  for (Index k = 0; k < count; ++k) slots[k] = allocate_column(count - k);
  fill_columns(uncached, slots.data());
  for (Index k = 0; k < count; ++k) column_data_[uncached[k]] = slots[k];
  return uncached;
}

// `pending_count` is the number of columns that the caller still needs, including this one.
template <class Value>
Value* ColumnCache<Value>::allocate_column(Index pending_count) const {
  const Index stride = compute_padded_stride<Value>(row_count_);
  if (free_slot_count_ == 0) {
    const Index uncached_count = std::ssize(column_data_) - used_slot_count_;
    const Index slot_count =
        std::max(pending_count, std::min(kInitialSlotCount + used_slot_count_, uncached_count));
    const Buffer& buffer = buffers_.emplace_back(stride * slot_count * sizeof(Value));
    next_slot_ = buffer.get_data<Value>();
    free_slot_count_ = slot_count;
  }
  --free_slot_count_;
  ++used_slot_count_;
  return std::exchange(next_slot_, next_slot_ + stride);
}

// Copies blocks of rows and columns, so that each cache line of a row-major source is read once.
template <class Value>
void ColumnCache<Value>::fill_columns(Columns columns, Value* const* destinations) const {
  constexpr Index kBlockRowCount = kTileLength<float>;
  const Index count = std::ssize(columns);
  const Index block_column_count = std::min(count, kValuesPerCopyTask / kBlockRowCount);
  const Index rows_per_task = round_up(kValuesPerCopyTask / block_column_count, kBlockRowCount);
  for (Index first = 0; first < count; first += block_column_count) {
    check_cancelled();
    const Columns block = columns.subspan(first, std::min(block_column_count, count - first));
    parallel_for_chunks(row_count_, rows_per_task, [&](Index begin, Index end) {
      for (Index row = begin; row < end; row += kBlockRowCount) {
        loader_(block, row, std::min(kBlockRowCount, end - row), destinations + first);
      }
    });
  }
}

template class ColumnCache<float>;
template class ColumnCache<std::int8_t>;

}  // namespace fcr
