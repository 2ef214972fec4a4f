#include "runtime/buffer.hpp"

#include <memory>
#include <new>

#include "runtime/buffer_pool.hpp"
#include "runtime/job.hpp"

namespace fcr {
namespace {

// Smaller buffers are allocated on the heap.
constexpr std::size_t kMinMappedBytes = 1 << 19;

}  // namespace

Buffer::Buffer(std::size_t byte_count) {
  if (byte_count >= kMinMappedBytes) {
    BufferPool* pool = get_buffer_pool();
    pages_ = pool ? pool->acquire_pages(byte_count) : Pages(byte_count);
    data_ = pages_.get_data();
    return;
  }
  // glibc before 2.38 cannot reuse a block that an aligned `new` freed, so align in a plain block.
  std::size_t capacity = byte_count + kCacheLineBytes;
  heap_block_ = operator new(capacity);
  data_ = heap_block_;
  std::align(kCacheLineBytes, byte_count, data_, capacity);
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(heap_block_, other.heap_block_);
  std::swap(pages_, other.pages_);
  return *this;
}

Buffer::~Buffer() {
  operator delete(heap_block_);
  if (!pages_.get_data()) return;
  if (BufferPool* pool = get_buffer_pool()) pool->release_pages(std::move(pages_));
}

}  // namespace fcr
