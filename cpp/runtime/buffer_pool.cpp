#include "runtime/buffer_pool.hpp"

#include <algorithm>
#include <new>

namespace fcr {
namespace {

// A free entry is reused only if it is at most this multiple of the request. The ratio allows a
// factor of 2, plus the variation in size between the folds of one fit.
constexpr double kMaxOversizeRatio = 2.3;

}  // namespace

Pages BufferPool::acquire_pages(std::size_t byte_count) {
  const std::lock_guard lock(mutex_);
  const auto best_fit =
      std::ranges::lower_bound(free_list_, byte_count, {}, &Pages::get_byte_count);
  if (best_fit != free_list_.end() &&
      best_fit->get_byte_count() <= kMaxOversizeRatio * byte_count) {
    Pages pages = std::move(*best_fit);
    free_list_.erase(best_fit);
    return pages;
  }
  // Unmap at least as much as is about to be mapped, so that the pool barely raises peak memory.
  std::size_t unmapped_byte_count = 0;
  while (unmapped_byte_count < byte_count && !free_list_.empty()) {
    unmapped_byte_count += free_list_.front().get_byte_count();
    free_list_.erase(free_list_.begin());
  }
  return Pages(byte_count);
}

void BufferPool::release_pages(Pages pages) noexcept {
  const std::lock_guard lock(mutex_);
  const auto position =
      std::ranges::lower_bound(free_list_, pages.get_byte_count(), {}, &Pages::get_byte_count);
  try {
    free_list_.insert(position, std::move(pages));
  } catch (const std::bad_alloc&) {
    // The free list cannot grow, so the destructor of `pages` unmaps them.
  }
}

}  // namespace fcr
