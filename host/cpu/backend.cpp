#include "cpu/backend.hpp"

#include <fmt/format.h>

#include "core/cleanup.hpp"
#include "core/octree.hpp"
#include "cpu/kd_sort.hpp"
#include "cpu/merge_groups.hpp"
#include "cpu/morton_sort.hpp"
#include "cpu/palette.hpp"
#include "cpu/rasterize.hpp"
#include "cpu/size_estimate.hpp"

namespace splatkiln::cpu {
namespace {

struct HostOccupancy : Occupancy {
  VoxelGrid grid{};
  Cells<ThreadMachine> cells;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(const Kernels& kernels) : kernels_(kernels) {}

  [[nodiscard]] std::string description() const override {
    const size_t threads = thread_count();
    return fmt::format("CPU ({} thread{}, {})", threads, threads == 1 ? "" : "s", kernels_.name);
  }

  Ordering sort(SplatView splats, SplatOrder order, Progress& progress) override {
    progress.begin(Stage::kSort);
    return {order == SplatOrder::kKd ? kd_order(splats.host) : morton_order(splats.host)};
  }

  HostArray<ChunkRanges> pack(SplatView splats, const Ordering& ordering, const PackedSink& sink,
                              Progress& progress) override {
    const std::span<const uint32_t> order = ordering.rows.span();
    // Few enough that their packed words stay in the L2 cache until the sink takes them.
    constexpr size_t kTaskSplats = 128 * kChunkSplats;
    progress.begin(Stage::kPack);
    HostArray<ChunkRanges> chunks(ceil_div(order.size(), kChunkSplats));
    std::vector<HostArray<PackedSplat>> buffers(thread_count());
    parallel_pieces(order.size(), kTaskSplats, [&](size_t begin, size_t end) {
      HostArray<PackedSplat>& packed = buffers[thread_index()];
      if (packed.empty()) packed = HostArray<PackedSplat>(kTaskSplats);
      for (size_t first = begin; first < end; first += kChunkSplats) {
        kernels_.pack_chunk(splats.host.data(), order.subspan(first, end - first),
                            chunks[first / kChunkSplats], &packed[first - begin]);
      }
      sink(begin, packed.span().first(end - begin));
      progress.advance(static_cast<double>(end - begin) / static_cast<double>(order.size()));
    });
    return chunks;
  }

  Palette make_palette(const PaletteInput& input, const PaletteOptions& options,
                       Progress& progress) override {
    progress.begin(Stage::kPalette);
    return cpu::make_palette(input, options, kernels_, progress);
  }

  MergedGroups merge_groups(HostArray<SplatGroup> groups, const MergeTask& task,
                            Progress& /*progress*/) override {
    return cpu::merge_groups(std::move(groups), task, kernels_);
  }

  std::unique_ptr<Occupancy> rasterize(SplatView splats, const VoxelOptions& options,
                                       Progress& progress) override {
    progress.begin(Stage::kRasterize);
    auto occupancy = std::make_unique<HostOccupancy>();
    occupancy->grid = VoxelGrid::around(scene_bounds(splats.host), options);
    {
      const SplatBins bins = bin_splats(splats.host, occupancy->grid, options);
      refuse_if_too_large(bins, occupancy->grid, kernels_);
      occupancy->cells = rasterize_cells(bins, occupancy->grid.root_level, kernels_, progress);
    }
    if (!options.cleans_up) return occupancy;
    progress.begin(Stage::kCleanup);
    clean_up(machine_, occupancy->cells);
    return occupancy;
  }

  Octree build_octree(const Occupancy& occupancy, Progress& progress) override {
    progress.begin(Stage::kOctree);
    const auto& own = dynamic_cast<const HostOccupancy&>(occupancy);
    return build_octree_on(machine_, own.cells, own.grid);
  }

  HostCells to_host(std::unique_ptr<Occupancy> occupancy, Progress& /*progress*/) override {
    auto& own = dynamic_cast<HostOccupancy&>(*occupancy);
    return {own.grid, std::move(own.cells.names), std::move(own.cells.masks)};
  }

 private:
  const Kernels& kernels_;
  ThreadMachine machine_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Kernels& kernels) {
  return std::make_unique<CpuBackend>(kernels);
}

}  // namespace splatkiln::cpu
