#include "runtime/buffer_pool.hpp"

#include <doctest/doctest.h>

#include <limits>
#include <new>

namespace fcr::tests {
namespace {

constexpr std::size_t kMegabyte = 1 << 20;

// A new mapping has exactly the requested size, so any other size identifies a reused entry.
std::size_t acquire_megabytes(BufferPool& pool, std::size_t megabyte_count) {
  return pool.acquire_pages(megabyte_count * kMegabyte).get_byte_count() / kMegabyte;
}

TEST_CASE("BufferPool reuses the smallest entry that fits") {
  BufferPool pool;
  for (const std::size_t size : {8, 3, 6, 7}) pool.release_pages(Pages(size * kMegabyte));
  CHECK(acquire_megabytes(pool, 4) == 6);
  CHECK(acquire_megabytes(pool, 4) == 7);
  CHECK(acquire_megabytes(pool, 4) == 8);
  CHECK(acquire_megabytes(pool, 2) == 3);
  CHECK(acquire_megabytes(pool, 2) == 2);
}

TEST_CASE("BufferPool does not reuse an entry of three times the request") {
  BufferPool pool;
  pool.release_pages(Pages(6 * kMegabyte));
  CHECK(acquire_megabytes(pool, 2) == 2);
}

TEST_CASE("BufferPool unmaps its smallest entries to offset a new mapping") {
  BufferPool pool;
  for (const std::size_t size : {3, 4, 5}) pool.release_pages(Pages(size * kMegabyte));
  CHECK(acquire_megabytes(pool, 7) == 7);
  CHECK(acquire_megabytes(pool, 3) == 5);
}

TEST_CASE("BufferPool throws bad_alloc if the request cannot be mapped") {
  BufferPool pool;
  CHECK_THROWS_AS(pool.acquire_pages(std::numeric_limits<std::size_t>::max() / 2), std::bad_alloc);
}

}  // namespace
}  // namespace fcr::tests
