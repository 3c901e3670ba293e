// Sorts more splats than the GPU holds. Each slab is sorted by code alone; then a range of codes at
// a time, small enough to fit, is gathered from all slabs and sorted to the end.
#include <algorithm>
#include <vector>

#include "cuda/stages.cuh"

namespace splatkiln::cuda {
namespace {

constexpr uint64_t kCodeEnd = uint64_t{1} << kMortonBits;

struct BoundPosition {
  DeviceSpan<const Float3> positions;

  SPLATKILN_HD Box<float> operator()(size_t item) const {
    return {positions[item], positions[item]};
  }
};

struct CodePosition {
  MortonFrame frame;
  DeviceSpan<const Float3> positions;
  DeviceSpan<uint64_t> codes;

  __device__ void operator()(size_t item) const { codes[item] = frame.code(positions[item]); }
};

// Splats sorted by code, which are handed out from the front.
struct SortedSlab {
  HostArray<uint64_t> codes;
  HostArray<uint32_t> splats;
  size_t taken = 0;

  [[nodiscard]] size_t left_below(uint64_t code) const {
    return first_where(taken, codes.size(), [&](size_t i) { return codes[i] >= code; }) - taken;
  }
};

class SlabSorter {
 public:
  SlabSorter(Stream& stream, const Splat* splats)
      : stream_(stream),
        splats_(splats),
        // A longer run of equal codes is sorted by itself, which only a long run may be.
        capacity_(std::max<size_t>(
            kLongestFinalRun,
            (stream.available_bytes() - stream.available_bytes() / 8) / kSortBytesPerSplat)) {}

  void sort(std::span<uint32_t> order) {
    if (order.size() <= capacity_) return sort_at_once(stream_, splats_, order, std::nullopt);
    const MortonFrame frame = frame_of(order);
    if (frame.is_point()) return;

    std::vector<SortedSlab> slabs = sorted_slabs(order, frame);
    const auto left_below = [&](uint64_t code) {
      size_t count = 0;
      for (const SortedSlab& slab : slabs) count += slab.left_below(code);
      return count;
    };
    while (!order.empty()) {
      const size_t too_far =
          first_where(0, kCodeEnd + 1, [&](size_t code) { return left_below(code) > capacity_; });
      const bool is_one_run = left_below(too_far - 1) == 0;
      size_t count = 0;
      // Slab by slab, so that splats of one code keep their order.
      for (SortedSlab& slab : slabs) {
        const size_t share = slab.left_below(is_one_run ? too_far : too_far - 1);
        std::copy_n(slab.splats.data() + slab.taken, share, order.data() + count);
        slab.taken += share;
        count += share;
      }
      if (is_one_run) {
        sort(order.first(count));
      } else {
        sort_at_once(stream_, splats_, order.first(count), frame);
      }
      order = order.subspan(count);
    }
  }

 private:
  template <class Visit>
  void for_each_slab(std::span<const uint32_t> order, const Visit& visit) {
    auto buffer = stream_.array<Float3>(capacity_);
    for (size_t first = 0; first < order.size(); first += capacity_) {
      const auto slab = order.subspan(first, std::min(capacity_, order.size() - first));
      const auto positions = buffer.span().subspan(0, slab.size());
      stream_.upload_each(positions, [&](size_t i) { return splats_[slab[i]].position; });
      visit(slab, positions);
    }
  }

  MortonFrame frame_of(std::span<const uint32_t> order) {
    Box<float> bounds;
    for_each_slab(order, [&](std::span<const uint32_t> slab, DeviceSpan<const Float3> positions) {
      bounds = stream_.reduce(slab.size(), BoundPosition{positions}, bounds, Enclose{});
    });
    return MortonFrame::around(bounds);
  }

  std::vector<SortedSlab> sorted_slabs(std::span<const uint32_t> order, const MortonFrame& frame) {
    std::vector<SortedSlab> slabs;
    for_each_slab(order, [&](std::span<const uint32_t> slab, DeviceSpan<const Float3> positions) {
      auto codes = stream_.array<uint64_t>(slab.size());
      auto splats = stream_.to_device(slab);
      stream_.for_each(slab.size(), CodePosition{frame, positions, codes.span()});
      stream_.sort_pairs(codes, splats, kMortonBits);
      slabs.push_back({stream_.to_host(codes), stream_.to_host(splats)});
    });
    return slabs;
  }

  Stream& stream_;
  const Splat* splats_;
  size_t capacity_;
};

}  // namespace

HostArray<uint32_t> morton_order(Stream& stream, std::span<const Splat> splats) {
  HostArray<uint32_t> order = numbers_below(splats.size());
  SlabSorter(stream, splats.data()).sort(order.span());
  return order;
}

}  // namespace splatkiln::cuda
