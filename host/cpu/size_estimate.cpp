// Descends like the rasterizer, but keeps only a sample of each level's undecided ("open") cubes,
// weighted to make up for the rest. The spread between a few such runs ("surveys") gives the error.
#include "cpu/size_estimate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "cpu/leaf_rasterizer.hpp"
#include "cpu/octants.hpp"

namespace splatkiln::cpu {
namespace {

constexpr size_t kSurveys = 8;
// A rough estimate is enough if it is above or below the limit by this factor.
constexpr double kClearMargin = 2;
constexpr double kRoughCubes = 64;
constexpr double kFineCubes = 768;
// Fewer cubes are kept where they carry more splats than this, which bounds time and memory.
constexpr double kSplatsPerCube = 2000;
// The top of the descent is done once, in full, until it is wider than either of these.
constexpr size_t kMostSharedCubes = 64;
constexpr double kMostSharedSplats = 4e6;
// Peak memory per node, for the cells, their tree, the windows and the output. Large trees: 40-50.
constexpr uint64_t kBytesPerNode = 64;

struct OpenCube {
  Region region;
  std::vector<uint32_t> storage;
  double stands_for;

  [[nodiscard]] double splats() const {
    return static_cast<double>(region.splats.size() + region.binned.size());
  }

  // Its sampling weight: a guess at its nodes, which grow with its splats until they form a wall.
  [[nodiscard]] double promise() const {
    return stands_for * std::sqrt(std::min(splats(), std::ldexp(1, 2 * region.cube.level())));
  }
};

struct Level {
  int number;
  std::vector<OpenCube> cubes;
  NodeEstimate nodes;  // of the levels above, and of this one's cubes

  [[nodiscard]] double splats() const {
    double sum = 0;
    for (const OpenCube& cube : cubes) sum += cube.splats();
    return sum;
  }
};

struct Sample {
  const Region* region;
  double stands_for;
};

// The promise() from which a cube is always kept, chosen so that about `wanted` cubes are kept.
double certain_promise(const std::vector<OpenCube>& cubes, double wanted) {
  if (static_cast<double>(cubes.size()) <= wanted) return 0;
  double certain = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 8; ++round) {
    double others = 0;
    double places = wanted;
    for (const OpenCube& cube : cubes) {
      if (cube.promise() >= certain) {
        places -= 1;
      } else {
        others += cube.promise();
      }
    }
    certain = others / std::max(places, 1.0);
  }
  return certain;
}

// Systematic sampling along the Morton curve, to cover the scene evenly. `start` is in [0, 1).
std::vector<Sample> sample_cubes(const std::vector<OpenCube>& cubes, double wanted, double start) {
  const double certain = certain_promise(cubes, wanted);
  std::vector<Sample> samples;
  double credit = start;
  for (const OpenCube& cube : cubes) {
    const double chance = cube.promise() >= certain ? 1 : cube.promise() / certain;
    credit += chance;
    if (credit < 1) continue;
    credit -= 1;
    samples.push_back({&cube.region, cube.stands_for / chance});
  }
  return samples;
}

void count_leaf(const std::array<uint64_t, 8>& masks, double stands_for, NodeEstimate& nodes) {
  const auto blocks_with = [&](uint64_t mask) {
    return static_cast<double>(std::count(masks.begin(), masks.end(), mask));
  };
  const double solid = blocks_with(kFullMask);
  const double mixed = 8 - solid - blocks_with(0);
  if (solid == 8 || solid + mixed == 0) return;
  // At an axis-aligned plane, whether solid blocks need nodes depends on the file tree's offset.
  const bool is_plane = std::all_of(masks.begin(), masks.end(), [&](uint64_t mask) {
    return std::count(masks.begin(), masks.end(), mask) % 4 == 0;
  });
  // The cube itself is one node, and accounts for at least a quarter of its parent's node.
  nodes.low += stands_for * ((is_plane ? mixed : mixed + solid) + (mixed > 0 ? 1.25 : 0));
  nodes.high += stands_for * (is_plane ? 8 : mixed + solid);
}

// The mean, moved by `errors` times its standard error.
double mean_plus(const std::array<NodeEstimate, kSurveys>& surveys, double NodeEstimate::*value,
                 double errors) {
  double mean = 0;
  double variance = 0;
  for (const NodeEstimate& survey : surveys) mean += survey.*value / kSurveys;
  for (const NodeEstimate& survey : surveys) {
    variance += (survey.*value - mean) * (survey.*value - mean) / (kSurveys - 1);
  }
  return mean + errors * std::sqrt(variance / kSurveys);
}

class Surveyor {
 public:
  Surveyor(const SplatBins& bins, const VoxelGrid& grid, const Kernels& kernels)
      : bins_(bins), grid_(grid), kernels_(kernels), shared_{grid.root_level, {}, {0, 1}} {
    shared_.cubes.push_back({{Cube::root(grid.root_level), bins.large, bins.binned.span()}, {}, 1});
    while (shared_.number > 1 && shared_.cubes.size() <= kMostSharedCubes &&
           shared_.splats() <= kMostSharedSplats) {
      shared_ = level_below(shared_, sample_cubes(shared_.cubes, kMostSharedCubes, 0));
    }
  }

  [[nodiscard]] NodeEstimate survey(double cubes, size_t seed) const {
    std::mt19937_64 random(seed);
    const auto sample = [&](const Level& level) {
      const double affordable =
          cubes * kSplatsPerCube / (1 + level.splats()) * static_cast<double>(level.cubes.size());
      return sample_cubes(level.cubes, clamped(affordable, 8.0, cubes),
                          static_cast<double>(random() >> 11) * 0x1p-53);
    };
    Level own{};
    const Level* level = &shared_;
    for (; level->number > 1; level = &own) own = level_below(*level, sample(*level));

    NodeEstimate nodes = level->nodes;
    LeafRasterizer leaf(kernels_);
    for (const auto& [region, stands_for] : sample(*level)) {
      count_leaf(leaf.rasterize({bins_.view(), region->splats}, region->cube.first_voxel()),
                 stands_for, nodes);
    }
    return nodes;
  }

  [[nodiscard]] NodeEstimate estimate() const {
    const auto limit = static_cast<double>(most_nodes(bins_));
    const NodeEstimate rough = all_surveys(kRoughCubes);
    const bool is_clear = rough.low > kClearMargin * limit || rough.high * kClearMargin < limit;
    return is_clear ? rough : all_surveys(kFineCubes);
  }

 private:
  [[nodiscard]] NodeEstimate all_surveys(double cubes) const {
    std::array<NodeEstimate, kSurveys> surveys;
    parallel_for(kSurveys, [&](size_t seed) { surveys[seed] = survey(cubes, seed); });
    return {std::max(0.0, mean_plus(surveys, &NodeEstimate::low, -4)),
            mean_plus(surveys, &NodeEstimate::high, 4)};
  }

  [[nodiscard]] Level level_below(const Level& level, const std::vector<Sample>& samples) const {
    std::vector<Level> parts(samples.size());
    parallel_for(samples.size(), [&](size_t i) { split(samples[i], parts[i]); });
    Level below{level.number - 1, {}, level.nodes};
    for (Level& part : parts) {
      below.nodes.high += part.nodes.high;
      std::move(part.cubes.begin(), part.cubes.end(), std::back_inserter(below.cubes));
    }
    return below;
  }

  void split(const Sample& sample, Level& below) const {
    Octants octants;
    octants.judge(*sample.region, bins_.view(), kernels_);
    std::vector<uint32_t> scratch;
    for (uint32_t octant = 0; octant < 8; ++octant) {
      if (octants.is_solid(octant)) {
        below.nodes.high += sample.stands_for * nodes_of_solid(sample.region->cube.child(octant));
      } else if (octants.is_open(octant)) {
        below.nodes.high += sample.stands_for;
        const Region region = octants.region_of(octant, scratch);
        OpenCube& cube = below.cubes.emplace_back(
            OpenCube{region, {region.splats.begin(), region.splats.end()}, sample.stands_for});
        cube.region.splats = cube.storage;
      }
    }
  }

  // The file's tree is shifted against ours, so it may cut a face on the far side of a clipped grid
  // into blocks.
  [[nodiscard]] double nodes_of_solid(Cube cube) const {
    const uint32_t side = 1U << cube.level();
    double nodes = 1;
    for (int axis = 0; axis < 3; ++axis) {
      if (cube.first_block()[axis] + side == grid_.blocks[axis]) nodes += 2.0 * side * side;
    }
    return nodes;
  }

  const SplatBins& bins_;
  const VoxelGrid& grid_;
  const Kernels& kernels_;
  Level shared_;
};

}  // namespace

NodeEstimate estimate_nodes(const SplatBins& bins, const VoxelGrid& grid, const Kernels& kernels) {
  return Surveyor(bins, grid, kernels).estimate();
}

uint64_t most_nodes(const SplatBins& bins) {
  return std::min(kMaxOctreeEntries, bins.spare_memory_bytes / kBytesPerNode);
}

void refuse_if_too_large(const SplatBins& bins, const VoxelGrid& grid, const Kernels& kernels) {
  const auto limit = static_cast<double>(most_nodes(bins));
  const double blocks = 1.0 * grid.blocks[0] * grid.blocks[1] * grid.blocks[2];
  if (blocks < limit) return;
  const Surveyor surveyor(bins, grid, kernels);
  // One rough survey tells most other jobs that they are far from the limit.
  if (surveyor.survey(kRoughCubes, kSurveys).high * kClearMargin < limit) return;

  const double nodes = surveyor.estimate().low;
  if (nodes <= limit) return;
  if (nodes > kMaxOctreeEntries) {
    throw LimitError(
        fmt::format("the octree would need over {:.0f} million nodes, and the voxel format holds "
                    "{:.1f} million",
                    std::floor(nodes / 1e6), kMaxOctreeEntries / 1e6));
  }
  throw LimitError(fmt::format("the octree would need over {} of memory, and {} are left",
                               size_text(static_cast<uint64_t>(nodes) * kBytesPerNode),
                               size_text(bins.spare_memory_bytes)),
                   code::kOutOfMemory);
}

}  // namespace splatkiln::cpu
