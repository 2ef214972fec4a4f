#include "runtime/pages.hpp"

#ifdef _WIN32
#define NOMINMAX
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#elif __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

#include <cstring>
#include <new>

namespace fcr {
namespace {

#ifdef _WIN32

void* map_pages(std::size_t byte_count) {
  return VirtualAlloc(nullptr, byte_count, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
}

void unmap_pages(void* data, std::size_t) { VirtualFree(data, 0, MEM_RELEASE); }

#elif defined(MAP_ANON)

void* map_pages(std::size_t byte_count) {
  void* data = mmap(nullptr, byte_count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (data == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePageBytes = 1 << 21;
  if (byte_count >= kHugePageBytes) madvise(data, byte_count, MADV_HUGEPAGE);
#endif
  return data;
}

void unmap_pages(void* data, std::size_t byte_count) { munmap(data, byte_count); }

#else

void* map_pages(std::size_t byte_count) {
  return std::memset(operator new(byte_count, std::align_val_t{kCacheLineBytes}), 0, byte_count);
}

void unmap_pages(void* data, std::size_t) {
  operator delete(data, std::align_val_t{kCacheLineBytes});
}

#endif

}  // namespace

Pages::Pages(std::size_t byte_count) : data_(map_pages(byte_count)), byte_count_(byte_count) {
  if (!data_) throw std::bad_alloc();
}

Pages& Pages::operator=(Pages&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(byte_count_, other.byte_count_);
  return *this;
}

Pages::~Pages() {
  if (data_) unmap_pages(data_, byte_count_);
}

}  // namespace fcr
