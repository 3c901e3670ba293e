#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/host_array.hpp"
#include "core/merge_task.hpp"
#include "core/palette.hpp"
#include "core/progress.hpp"
#include "core/quantize.hpp"
#include "core/splat_view.hpp"
#include "core/voxel_grid.hpp"

namespace splatkiln {

// Takes the words of the splats from place `first` in the order. Pieces come in any order, and from
// several threads at once.
using PackedSink = std::function<void(size_t first, std::span<const PackedSplat> packed)>;

// Morton is splat-transform's order. The other, of core/kd_split.hpp, gives smaller chunks.
enum class SplatOrder { kMorton, kKd };
// These are also values of the command line and the report.
inline constexpr std::array<std::string_view, 2> kOrderNames{"morton", "kd"};

// Solid voxels, in the memory of the back end that made them. It must not outlive that back end.
class Occupancy {
 public:
  virtual ~Occupancy() = default;
};

// Every back end returns the same bytes for the same arguments. Splats must be valid: no NaN, no
// infinity but those that `Splat` allows, and no zero rotation.
class Backend {
 public:
  virtual ~Backend() = default;

  // For people, such as "CPU, 16 threads, AVX2".
  [[nodiscard]] virtual std::string description() const = 0;

  virtual Ordering sort(SplatView splats, SplatOrder order, Progress& progress) = 0;

  // Returns each chunk's ranges. The words go to `sink` as they are made, so that the disk can work
  // while the rest are.
  virtual HostArray<ChunkRanges> pack(SplatView splats, const Ordering& order,
                                      const PackedSink& sink, Progress& progress) = 0;

  virtual Palette make_palette(const PaletteInput& input, const PaletteOptions& options,
                               Progress& progress) = 0;

  // The rounds of decimation; edit/decimate.hpp has all of it. Its stage must have begun.
  virtual MergedGroups merge_groups(HostArray<SplatGroup> groups, const MergeTask& task,
                                    Progress& progress) = 0;

  // Both this and build_octree throw LimitError at the format's limits.
  virtual std::unique_ptr<Occupancy> rasterize(SplatView splats, const VoxelOptions& options,
                                               Progress& progress) = 0;

  virtual Octree build_octree(const Occupancy& occupancy, Progress& progress) = 0;

  // Back ends may cut the same solid space into different cubes.
  virtual HostCells to_host(std::unique_ptr<Occupancy> occupancy, Progress& progress) = 0;
};

}  // namespace splatkiln
