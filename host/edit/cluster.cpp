// Cuts each cell into its connected pieces, and joins those that touch with a union-find.
#include "edit/cluster.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/cleanup.hpp"
#include "core/shell_order.hpp"
#include "core/union_find.hpp"

namespace splatkiln {
namespace {

struct SolidVoxel {
  ShellRank rank{INT32_MAX};
  size_t cell = 0;
  uint64_t bit = 0;
};

ShellRank rank_of_cube(const UInt3& corner, uint32_t side, const Int3& seed) {
  Box<int32_t> box;
  for (size_t axis = 0; axis < 3; ++axis) {
    box.min[axis] = static_cast<int32_t>(corner[axis]);
    box.max[axis] = static_cast<int32_t>(corner[axis] + side - 1);
  }
  return shell_rank(box, seed);
}

SolidVoxel nearest_solid(const HostCells& cells, const Double3& world_seed) {
  const VoxelGrid& grid = cells.grid;
  Int3 seed{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const double voxel = std::floor((world_seed[axis] - grid.bounds().min[axis]) / grid.voxel_size);
    seed[axis] =
        static_cast<int32_t>(clamped<double>(voxel, 0, grid.blocks[axis] * kBlockSide - 1));
  }
  SolidVoxel best;
  for (size_t cell = 0; cell < cells.names.size(); ++cell) {
    const Cube cube{cells.names[cell]};
    const UInt3 block = cube.first_block();
    const UInt3 corner{block[0] * kBlockSide, block[1] * kBlockSide, block[2] * kBlockSide};
    const auto bound = rank_of_cube(corner, cube.side_in_voxels(), seed);
    if (bound >= best.rank) continue;
    if (cells.masks[cell] == kFullMask) {
      best = {bound, cell, 1};
      continue;
    }
    for (uint64_t rest = cells.masks[cell]; rest != 0; rest &= rest - 1) {
      const auto bit = static_cast<uint32_t>(lowest_bit(rest));
      const auto rank = rank_of_cube(
          {corner[0] + bit % 4, corner[1] + bit / 4 % 4, corner[2] + bit / 16}, 1, seed);
      if (rank < best.rank) best = {rank, cell, uint64_t{1} << bit};
    }
  }
  return best;
}

// The part of `mask` that is connected with its lowest voxel.
uint64_t first_piece(uint64_t mask) {
  uint64_t piece = mask == kFullMask ? mask : mask & (~mask + 1);
  for (uint64_t before = 0; std::exchange(before, piece) != piece;) {
    for (int number = 0; number < 6; ++number)
      piece |= Face::numbered(number).solid_within(piece) & mask;
  }
  return piece;
}

class Pieces {
 public:
  explicit Pieces(const HostCells& cells) : names_(cells.names.span()) {
    for (const uint64_t mask : cells.masks.span()) {
      for (uint64_t rest = mask; rest != 0; rest ^= masks_.back())
        masks_.push_back(first_piece(rest));
      first_of_cell_.push_back(masks_.size());
    }
    clusters_ = UnionFind<size_t>(masks_.size());
    for (size_t cell = 0; cell < names_.size(); ++cell) {
      for (int number = 0; number < 6; ++number) join_across(cell, Face::numbered(number));
    }
  }

  size_t cluster_of(const SolidVoxel& voxel) {
    size_t piece = first_of_cell_[voxel.cell];
    while ((masks_[piece] & voxel.bit) == 0) ++piece;
    return clusters_.root_of(piece);
  }

  uint64_t mask_in(size_t cluster, size_t cell) {
    uint64_t mask = 0;
    for (size_t piece = first_of_cell_[cell]; piece < first_of_cell_[cell + 1]; ++piece) {
      if (clusters_.root_of(piece) == cluster) mask |= masks_[piece];
    }
    return mask;
  }

 private:
  // The cell at the first block beyond the face. Of two that touch, the smaller finds the other.
  [[nodiscard]] std::optional<size_t> neighbour(size_t cell, Face face) const {
    const Cube cube{names_[cell]};
    UInt3 block = cube.first_block();
    if (!face.upward && block[face.axis] == 0) return std::nullopt;
    block[face.axis] = face.upward ? block[face.axis] + (1U << cube.level()) : block[face.axis] - 1;
    const size_t found = cell_holding(names_, Cube::of_block(block), cell);
    return found < names_.size() ? std::optional(found) : std::nullopt;
  }

  void join_across(size_t cell, Face face) {
    const std::optional<size_t> next = neighbour(cell, face);
    if (!next) return;
    for (size_t own = first_of_cell_[cell]; own < first_of_cell_[cell + 1]; ++own) {
      for (size_t other = first_of_cell_[*next]; other < first_of_cell_[*next + 1]; ++other) {
        if ((face.solid_across(masks_[other]) & masks_[own]) != 0) clusters_.join(own, other);
      }
    }
  }

  std::span<const uint64_t> names_;
  std::vector<uint64_t> masks_;
  std::vector<size_t> first_of_cell_{0};
  UnionFind<size_t> clusters_;
};

}  // namespace

bool keep_cluster(HostCells& cells, const Double3& seed) {
  Pieces pieces(cells);
  const size_t cluster = pieces.cluster_of(nearest_solid(cells, seed));
  bool emptied_any = false;
  for (size_t cell = 0; cell < cells.masks.size(); ++cell) {
    cells.masks[cell] = pieces.mask_in(cluster, cell);
    emptied_any |= cells.masks[cell] == 0;
  }
  return emptied_any;
}

}  // namespace splatkiln
