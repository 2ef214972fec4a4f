#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "runtime/pages.hpp"

namespace fcr {

// A thread-safe free list of Pages. A solver allocates the same sizes in each iteration, so reuse
// avoids most page faults.
class BufferPool {
 public:
  // Returns at least `byte_count` bytes, with unspecified contents.
  Pages acquire_pages(std::size_t byte_count);
  void release_pages(Pages pages) noexcept;

 private:
  std::mutex mutex_;
  std::vector<Pages> free_list_;  // in ascending order of size
};

}  // namespace fcr
