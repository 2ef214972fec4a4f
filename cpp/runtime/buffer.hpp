#pragma once

#include <cstddef>
#include <utility>

#include "runtime/pages.hpp"

namespace fcr {

// Owns uninitialized memory that is aligned to a cache line. A small buffer is on the heap. A large
// one uses Pages, from the BufferPool of the current Job if there is one.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t byte_count);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  template <class Value>
  Value* get_data() const {
    return static_cast<Value*>(data_);
  }

 private:
  void* data_ = nullptr;  // points into `heap_block_` or `pages_`
  void* heap_block_ = nullptr;
  Pages pages_;
};

}  // namespace fcr
