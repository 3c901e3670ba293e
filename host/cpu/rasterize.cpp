// Top-down and depth first. A cube carries the splats that can reach it; bounds on their sum prove
// most octants solid or empty, and only the others are split, so the cost follows the surface.
#include "cpu/rasterize.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "core/cleanup.hpp"
#include "cpu/leaf_rasterizer.hpp"
#include "cpu/octants.hpp"

namespace splatkiln::cpu {
namespace {

// The octants of a cube become tasks of their own if it is larger than this level (64 voxels),
// or if it carries this many splats.
constexpr int kLargestTaskLevel = 4;
constexpr size_t kMostSplatsInTask = 8192;

struct Cell {
  uint64_t name;
  uint64_t mask;
};

// Rasterizes small regions on one thread, without allocating once its buffers have grown.
class Worker {
 public:
  Worker(Footprints footprints, const Kernels& kernels)
      : footprints_(footprints), kernels_(kernels), leaf_(kernels), fog_(kernels) {}

  // The cells are in Morton order, and valid until the next call.
  std::span<const Cell> rasterize(const Region& region) {
    cells_.clear();
    descend(region);
    return cells_;
  }

  // Whether FogRasterizer finishes the region in one call.
  [[nodiscard]] bool is_fog_cube(const Region& region) const {
    return region.cube.level() == 2 &&
           is_mostly_fog({footprints_, region.splats}, region.cube.first_voxel(), 2 * kLeafSide,
                         kBlockSide);
  }

  void judge(const Region& region, Octants& octants) {
    octants.judge(region, footprints_, kernels_);
    octants.narrow_in_fog(footprints_, fog_);
  }

 private:
  void descend(const Region& region) {
    const size_t first = cells_.size();
    const int level = region.cube.level();
    const SplatList list{footprints_, region.splats};
    if (level == 1) {
      add_blocks(region.cube, leaf_.rasterize(list, region.cube.first_voxel()));
    } else if (is_fog_cube(region)) {
      const auto leaves = fog_.rasterize(list, region.cube.first_voxel());
      for (uint32_t octant = 0; octant < 8; ++octant) {
        const size_t first_of_leaf = cells_.size();
        add_blocks(region.cube.child(octant), leaves[octant]);
        join_if_solid(region.cube.child(octant), first_of_leaf);
      }
    } else {
      Octants& octants = octants_[level];
      judge(region, octants);
      for (uint32_t octant = 0; octant < 8; ++octant) {
        if (octants.is_solid(octant)) cells_.push_back({region.cube.child(octant).name, kFullMask});
        if (octants.is_open(octant)) descend(octants.region_of(octant, child_splats_[level]));
      }
    }
    join_if_solid(region.cube, first);
  }

  void add_blocks(Cube leaf, const std::array<uint64_t, 8>& masks) {
    for (uint32_t octant = 0; octant < 8; ++octant) {
      if (masks[octant] != 0) cells_.push_back({leaf.child(octant).name, masks[octant]});
    }
  }

  void join_if_solid(Cube cube, size_t first) {
    if (cells_.size() - first != 8) return;
    for (uint32_t octant = 0; octant < 8; ++octant) {
      const Cell& cell = cells_[first + octant];
      if (cell.mask != kFullMask || cell.name != cube.child(octant).name) return;
    }
    cells_.resize(first);
    cells_.push_back({cube.name, kFullMask});
  }

  Footprints footprints_;
  const Kernels& kernels_;
  LeafRasterizer leaf_;
  FogRasterizer fog_;
  std::array<Octants, kLargestTaskLevel + 1> octants_;
  std::array<std::vector<uint32_t>, kLargestTaskLevel + 1> child_splats_;
  std::vector<Cell> cells_;
};

// Splits large regions into tasks and collects what the workers find.
class Descent {
 public:
  Descent(Footprints footprints, const Kernels& kernels, Progress& progress)
      : progress_(progress), workers_(thread_count(), Worker(footprints, kernels)) {}

  // `share` is the region's estimated fraction of the whole work, for the progress report.
  void rasterize(const Region& region, double share) {
    const int level = region.cube.level();
    const size_t splats = region.splats.size() + region.binned.size();
    Worker& worker = workers_[thread_index()];
    if (level == 1 || (level <= kLargestTaskLevel && splats <= kMostSplatsInTask) ||
        worker.is_fog_cube(region)) {
      keep(worker.rasterize(region));
      return progress_.advance(share);
    }

    Octants octants;
    worker.judge(region, octants);
    std::array<std::vector<uint32_t>, 8> storage;
    std::vector<Region> open;
    size_t total_weight = 0;
    for (uint32_t octant = 0; octant < 8; ++octant) {
      const Cell solid{region.cube.child(octant).name, kFullMask};
      if (octants.is_solid(octant)) keep({&solid, 1});
      if (!octants.is_open(octant)) continue;
      open.push_back(octants.region_of(octant, storage[octant]));
      total_weight += weight(open.back());
    }
    if (open.empty()) progress_.advance(share);
    parallel_for(open.size(), [&](size_t i) {
      rasterize(open[i],
                share * static_cast<double>(weight(open[i])) / static_cast<double>(total_weight));
    });
  }

  Cells<ThreadMachine> take_cells() {
    std::sort(runs_.begin(), runs_.end(),
              [](const auto& a, const auto& b) { return a.front().name < b.front().name; });
    std::vector<size_t> starts{0};
    for (const auto& run : runs_) starts.push_back(starts.back() + run.size());
    Cells<ThreadMachine> cells{HostArray<uint64_t>(starts.back()),
                               HostArray<uint64_t>(starts.back())};
    parallel_pieces(runs_.size(), 64, [&](size_t begin, size_t end) {
      size_t next = starts[begin];
      for (size_t run = begin; run < end; ++run) {
        for (const Cell& cell : std::exchange(runs_[run], {})) {
          cells.names[next] = cell.name;
          cells.masks[next++] = cell.mask;
        }
      }
    });
    return cells;
  }

 private:
  // A splat that starts at the root takes about as long as this many binned ones.
  static size_t weight(const Region& region) {
    return 256 * region.splats.size() + region.binned.size();
  }

  void keep(std::span<const Cell> cells) {
    if (cells.empty()) return;
    const auto mixed = std::count_if(cells.begin(), cells.end(),
                                     [](const Cell& cell) { return stays_mixed(cell.mask); });
    check_octree_size(mixed_blocks_ += static_cast<uint64_t>(mixed));
    std::vector<Cell> run(cells.begin(), cells.end());
    const std::lock_guard lock(runs_mutex_);
    runs_.push_back(std::move(run));
  }

  Progress& progress_;
  std::vector<Worker> workers_;
  std::atomic<uint64_t> mixed_blocks_ = 0;
  std::mutex runs_mutex_;
  std::vector<std::vector<Cell>> runs_;  // each covers its own stretch of the Morton curve
};

}  // namespace

Cells<ThreadMachine> rasterize_cells(const SplatBins& bins, int root_level, const Kernels& kernels,
                                     Progress& progress) {
  Descent descent(bins.view(), kernels, progress);
  descent.rasterize({Cube::root(root_level), bins.large, bins.binned.span()}, 1);
  return descent.take_cells();
}

}  // namespace splatkiln::cpu
