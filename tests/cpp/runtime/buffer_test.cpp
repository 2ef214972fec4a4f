#include "runtime/buffer.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>

#include "runtime/job.hpp"

namespace fcr::tests {
namespace {

constexpr std::size_t kHeapBufferBytes = 1000;
constexpr std::size_t kMappedBufferBytes = 3 << 20;

TEST_CASE("Buffer is aligned to a cache line and writable to its end") {
  for (const std::size_t byte_count : {std::size_t{0}, kHeapBufferBytes, kMappedBufferBytes}) {
    CAPTURE(byte_count);
    const Buffer buffer(byte_count);
    char* data = buffer.get_data<char>();
    CHECK(reinterpret_cast<std::uintptr_t>(data) % kCacheLineBytes == 0);
    std::fill_n(data, byte_count, 'x');
  }
}

TEST_CASE("moving a Buffer transfers its memory") {
  for (const std::size_t byte_count : {kHeapBufferBytes, kMappedBufferBytes}) {
    CAPTURE(byte_count);
    Buffer destination(kHeapBufferBytes);
    {
      Buffer source(byte_count);
      *source.get_data<int>() = 42;
      destination = std::move(source);
    }
    const Buffer constructed(std::move(destination));
    CHECK(*constructed.get_data<int>() == 42);
  }
}

TEST_CASE("a Job reuses the pages of a destroyed Buffer") {
  const Job job(1, [](const Progress&) {});
  // A new mapping would be filled with zeros.
  *Buffer(kMappedBufferBytes).get_data<int>() = 42;
  CHECK(*Buffer(kMappedBufferBytes).get_data<int>() == 42);
}

}  // namespace
}  // namespace fcr::tests
