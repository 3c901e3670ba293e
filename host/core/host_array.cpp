#include "core/host_array.hpp"

#include <sys/mman.h>

#include <new>

namespace splatkiln {

void* allocate_host_bytes(size_t bytes) {
  constexpr size_t kCacheLine = 64;
  constexpr size_t kHugePage = size_t{2} << 20;
  if (bytes == 0) return nullptr;
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : kCacheLine, bytes) != 0) throw std::bad_alloc();
  // Only a hint: it saves 511 of 512 page faults where the kernel takes it.
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace splatkiln
