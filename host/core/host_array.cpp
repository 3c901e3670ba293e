#include "core/host_array.hpp"

#include <sys/mman.h>

#include <new>
#include <numeric>
#include <vector>

#include "core/parallel.hpp"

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

HostArray<uint32_t> numbers_below(size_t count) {
  HostArray<uint32_t> numbers(count);
  parallel_pieces(count, size_t{1} << 17, [&](size_t begin, size_t end) {
    std::iota(numbers.data() + begin, numbers.data() + end, static_cast<uint32_t>(begin));
  });
  return numbers;
}

HostArray<uint32_t> numbers_where(size_t count, const std::function<bool(size_t)>& keeps) {
  constexpr size_t kPiece = 4096;
  std::vector<std::vector<uint32_t>> pieces(ceil_div(count, kPiece));
  parallel_pieces(count, kPiece, [&](size_t begin, size_t end) {
    std::vector<uint32_t> kept;
    for (size_t i = begin; i < end; ++i) {
      if (keeps(i)) kept.push_back(static_cast<uint32_t>(i));
    }
    pieces[begin / kPiece] = std::move(kept);
  });
  std::vector<size_t> starts{0};
  for (const auto& piece : pieces) starts.push_back(starts.back() + piece.size());
  HostArray<uint32_t> numbers(starts.back());
  parallel_for(pieces.size(), [&](size_t i) {
    std::copy(pieces[i].begin(), pieces[i].end(), numbers.data() + starts[i]);
  });
  return numbers;
}

}  // namespace splatkiln
