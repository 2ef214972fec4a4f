#pragma once

#include <cstddef>
#include <utility>

namespace fcr {

inline constexpr std::size_t kCacheLineBytes = 64;

// Owns memory that is mapped from the operating system, in huge pages where they are available.
// Large buffers would fragment the heap, and faulting in small pages costs several times more than
// writing them.
class Pages {
 public:
  Pages() = default;
  // Throws std::bad_alloc on failure.
  explicit Pages(std::size_t byte_count);
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept;
  ~Pages();

  void* get_data() const { return data_; }
  std::size_t get_byte_count() const { return byte_count_; }

 private:
  void* data_ = nullptr;
  std::size_t byte_count_ = 0;
};

}  // namespace fcr
