#include "cpu/backend.hpp"

#include <fmt/format.h>

#include "core/cleanup.hpp"
#include "core/octree.hpp"
#include "cpu/morton_sort.hpp"
#include "cpu/rasterize.hpp"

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

  CompressedSplats compress(std::span<const Splat> splats, Progress& progress) override {
    constexpr size_t kChunksPerTask = 32;
    progress.begin(Stage::kSort);
    CompressedSplats result;
    result.order = morton_order(splats);

    progress.begin(Stage::kPack);
    result.chunks = HostArray<ChunkRanges>(ceil_div(splats.size(), kChunkSplats));
    result.packed = HostArray<PackedSplat>(splats.size());
    parallel_pieces(splats.size(), kChunksPerTask * kChunkSplats, [&](size_t begin, size_t end) {
      for (size_t first = begin; first < end; first += kChunkSplats) {
        kernels_.pack_chunk(splats.data(),
                            result.order.span().subspan(first, std::min(kChunkSplats, end - first)),
                            result.chunks[first / kChunkSplats], &result.packed[first]);
      }
      progress.advance(static_cast<double>(end - begin) / static_cast<double>(splats.size()));
    });
    return result;
  }

  std::unique_ptr<Occupancy> rasterize(std::span<const Splat> splats, const VoxelOptions& options,
                                       Progress& progress) override {
    progress.begin(Stage::kRasterize);
    auto occupancy = std::make_unique<HostOccupancy>();
    occupancy->grid = VoxelGrid::around(scene_bounds(splats), options);
    occupancy->cells = rasterize_cells(bin_splats(splats, occupancy->grid, options.opacity),
                                       occupancy->grid.root_level, kernels_, progress);
    progress.begin(Stage::kCleanup);
    clean_up(machine_, occupancy->cells);
    return occupancy;
  }

  Octree build_octree(const Occupancy& occupancy, Progress& progress) override {
    progress.begin(Stage::kOctree);
    const auto& own = dynamic_cast<const HostOccupancy&>(occupancy);
    return build_octree_on(machine_, own.cells, own.grid);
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
