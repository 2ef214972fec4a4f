#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "runtime/buffer.hpp"
#include "types.hpp"

namespace fcr {

// A thread-safe cache of contiguous column copies. No column is evicted or moved.
template <class Value>
class ColumnCache {
 public:
  // Writes rows [begin, begin + count) of columns[k] to the same rows of destinations[k], for each
  // k. `count` is at most kTileLength<float>.
  using Loader =
      std::function<void(Columns columns, Index begin, Index count, Value* const* destinations)>;

  ColumnCache(Index row_count, Index column_count, Loader loader)
      : row_count_(row_count), loader_(std::move(loader)), column_data_(column_count) {}

  // Loads those of `columns` that are not cached, and returns their indices.
  std::vector<int> load_columns(Columns columns) const;

  // Requires an earlier call of load_columns that included `column`.
  const Value* get_column(int column) const {
    return column_data_[column].load(std::memory_order_relaxed);
  }

 private:
  Value* allocate_column(Index pending_count) const;
  void fill_columns(Columns columns, Value* const* destinations) const;

  Index row_count_;
  Loader loader_;
  mutable std::vector<std::atomic<const Value*>> column_data_;  // null until a column is loaded

  mutable std::mutex mutex_;  // guards the members below
  mutable std::vector<Buffer> buffers_;
  mutable Value* next_slot_ = nullptr;  // in the last buffer
  mutable Index free_slot_count_ = 0;
  mutable Index used_slot_count_ = 0;
};

}  // namespace fcr
