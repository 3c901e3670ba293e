// Compiles decimation's rounds, which the CPU also runs, into kernels.
#include "core/merge_rounds.hpp"
#include "cpu/merge_groups.hpp"
#include "cuda/stages.cuh"

namespace splatkiln::cuda {
namespace {

// The most at any time: a group, two lists of rows, and a sort or the merged groups.
constexpr size_t kMergeBytesPerSplat = 2 * sizeof(SplatGroup) + 32;

struct ThreadPerPlaceSearch {
  using Curve = merging::GroupsOnCurve<Stream>;

  Stream& stream;

  void measure_contrasts(const Curve& curve, DeviceSpan<float> contrasts) const {
    stream.for_each(curve.size(), merging::MeasureContrast<Stream>{curve, contrasts});
  }
  void find_best_ranks(const Curve& curve, DeviceSpan<uint32_t> ranks) const {
    stream.for_each(curve.size(), merging::FindBestRank<Stream>{curve, ranks});
  }
};

}  // namespace

MergedGroups merge_groups(Stream& stream, HostArray<SplatGroup> groups, const MergeTask& task) {
  // CUB's scratch has a fixed part, which counts in a small budget.
  constexpr size_t kFixedBytes = size_t{64} << 10;
  if (groups.size() * kMergeBytesPerSplat + kFixedBytes > stream.available_bytes())
    return cpu::merge_groups(std::move(groups), task, *cpu::supported_kernels().front());
  return merge_groups_on(stream, ThreadPerPlaceSearch{stream},
                         stream.to_device<SplatGroup>(groups.span()), task);
}

}  // namespace splatkiln::cuda
