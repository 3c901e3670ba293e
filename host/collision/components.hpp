#pragma once

#include <functional>
#include <vector>

#include "collision/brick_pieces.hpp"
#include "collision/voxel_set.hpp"

namespace splatkiln {

// The parts of a set that are connected through faces. Finding all of them at once, with a
// union-find over the pieces of each leaf, keeps every thread busy where a flood would not.
class Components {
 public:
  using Id = uint32_t;
  struct Size {
    Id id;
    double voxels;
  };

  explicit Components(VoxelSet set, const ProgressShare& progress = {});

  [[nodiscard]] const VoxelSet& whole() const { return set_; }
  // `voxel` must be in the set.
  [[nodiscard]] Id holding(const Int3& voxel) const;
  [[nodiscard]] bool reaches_faces(Id id) const { return reaches_faces_[id] != 0; }
  // The largest first.
  [[nodiscard]] std::vector<Size> sizes() const;

  [[nodiscard]] VoxelSet where(const std::function<bool(Id)>& keeps) const;
  [[nodiscard]] VoxelSet only(Id id) const {
    return where([id](Id other) { return other == id; });
  }

 private:
  // A full cube or a mixed brick.
  struct Leaf {
    Place place;
    const Region* region;
    BrickPieces pieces = {};  // none if it is one piece
    Id first_piece = 0;

    [[nodiscard]] Id end_piece() const {
      return first_piece + std::max(Id{1}, static_cast<Id>(pieces.size()));
    }
    [[nodiscard]] BrickPiece piece(Id id) const {
      return pieces.empty() ? BrickPiece::all_of(region->brick()) : pieces[id - first_piece];
    }
  };

  void list_leaves(const Region& region, const Place& place);
  [[nodiscard]] size_t leaf_holding(const Int3& voxel, size_t near) const;
  void join_neighbours(size_t leaf);
  void join(Id first, Id second);
  Id root_of(Id piece);
  void mark_faces(const Leaf& leaf);
  [[nodiscard]] Region select(const Region& region, const Place& place,
                              const std::function<bool(Id)>& keeps) const;

  VoxelSet set_;
  ProgressShare progress_;  // after the constructor, it is only kept alive
  std::vector<Leaf> leaves_;
  std::vector<uint64_t> names_;  // of the leaves, as Cubes with bricks for blocks
  std::vector<Id> parents_;      // of the pieces; in the end, their components
  std::vector<uint8_t> reaches_faces_;
};

}  // namespace splatkiln
