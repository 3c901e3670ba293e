#include "collision/components.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/cells.hpp"

namespace splatkiln {
namespace {

constexpr size_t kLeavesPerTask = 512;

Cube brick_holding(const Int3& voxel) {
  return Cube::of_block({static_cast<uint32_t>(voxel[0] / Brick::kSide),
                         static_cast<uint32_t>(voxel[1] / Brick::kSide),
                         static_cast<uint32_t>(voxel[2] / Brick::kSide)});
}

template <class Body>
void for_each_leaf(size_t count, const ProgressShare& progress, const Body& body) {
  parallel_pieces(count, kLeavesPerTask, [&](size_t begin, size_t end) {
    for (size_t leaf = begin; leaf < end; ++leaf) body(leaf);
    progress.advance(end - begin, count);
  });
}

}  // namespace

Components::Components(VoxelSet set, const ProgressShare& progress)
    : set_(std::move(set)), progress_(progress) {
  list_leaves(set_.root, set_.top);
  for_each_leaf(leaves_.size(), progress.part(0.5), [&](size_t index) {
    Leaf& leaf = leaves_[index];
    if (leaf.region->is_mixed()) leaf.pieces = BrickPieces(leaf.region->brick());
  });
  Id pieces = 0;
  for (Leaf& leaf : leaves_) {
    leaf.first_piece = pieces;
    pieces = leaf.end_piece();
  }
  parents_.resize(pieces);
  std::iota(parents_.begin(), parents_.end(), Id{0});
  for_each_leaf(leaves_.size(), progress.part(0.5), [&](size_t leaf) { join_neighbours(leaf); });
  // A parent comes before its children.
  for (Id& parent : parents_) parent = parents_[parent];
  reaches_faces_.resize(pieces);
  for (const Leaf& leaf : leaves_) mark_faces(leaf);
}

void Components::list_leaves(const Region& region, const Place& place) {
  if (region.is_empty()) return;
  if (region.is_full() || place.level == 0) {
    leaves_.push_back({place, &region});
    names_.push_back(brick_holding(place.corner).ancestor(place.level).name);
    return;
  }
  for (uint32_t octant = 0; octant < 8; ++octant)
    list_leaves(region.child(octant), place.child(octant));
}

size_t Components::leaf_holding(const Int3& voxel, size_t near) const {
  return cell_holding(names_, brick_holding(voxel), near);
}

// Of two leaves that touch, the smaller finds the other; of two alike, the lower.
void Components::join_neighbours(size_t leaf) {
  const Leaf& own = leaves_[leaf];
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const bool upward = face % 2 == 1;
    Int3 beyond = own.place.corner;
    beyond[axis] += upward ? own.place.side() : -1;
    if (beyond[axis] < set_.grid.min[axis] || beyond[axis] > set_.grid.max[axis]) continue;
    const size_t found = leaf_holding(beyond, leaf);
    if (found == leaves_.size()) continue;
    const Leaf& next = leaves_[found];
    if (next.place.level < own.place.level + (upward ? 0 : 1)) continue;
    const Leaf& low = upward ? own : next;
    const Leaf& high = upward ? next : own;
    for (Id first = low.first_piece; first < low.end_piece(); ++first) {
      if (!high.pieces.empty() &&
          !low.piece(first).touches(BrickPiece::all_of(high.region->brick()), axis))
        continue;
      for (Id second = high.first_piece; second < high.end_piece(); ++second) {
        if (low.piece(first).touches(high.piece(second), axis)) join(first, second);
      }
    }
  }
}

// The lower root wins, so the result doesn't depend on the threads' order.
void Components::join(Id first, Id second) {
  while ((first = root_of(first)) != (second = root_of(second))) {
    Id higher = std::max(first, second);
    if (std::atomic_ref(parents_[higher]).compare_exchange_weak(higher, std::min(first, second)))
      return;
  }
}

Components::Id Components::root_of(Id piece) {
  for (;;) {
    const Id parent = std::atomic_ref(parents_[piece]).load();
    const Id grandparent = std::atomic_ref(parents_[parent]).load();
    if (grandparent == parent) return parent;
    std::atomic_ref(parents_[piece]).store(grandparent, std::memory_order_relaxed);
    piece = grandparent;
  }
}

void Components::mark_faces(const Leaf& leaf) {
  const VoxelBox inner = grown(set_.grid, -1);
  if (contains(inner, leaf.place.box())) return;
  for (Id piece = leaf.first_piece; piece < leaf.end_piece(); ++piece) {
    if (leaf.region->is_full() || leaf.piece(piece).meets(~leaf.place.brick_of(inner)))
      reaches_faces_[parents_[piece]] = 1;
  }
}

Components::Id Components::holding(const Int3& voxel) const {
  const Leaf& leaf = leaves_[leaf_holding(voxel, 0)];
  const Int3 within{voxel[0] % Brick::kSide, voxel[1] % Brick::kSide, voxel[2] % Brick::kSide};
  Id piece = leaf.first_piece;
  while (!leaf.piece(piece).has(within)) ++piece;
  return parents_[piece];
}

std::vector<Components::Size> Components::sizes() const {
  std::vector<double> voxels(parents_.size());
  for_each_leaf(leaves_.size(), progress_.part(0), [&](size_t index) {
    const Leaf& leaf = leaves_[index];
    for (Id piece = leaf.first_piece; piece < leaf.end_piece(); ++piece) {
      voxels[piece] = leaf.region->is_full() ? voxels_in(overlap(set_.grid, leaf.place.box()))
                                             : count_bits(leaf.piece(piece).rows);
    }
  });
  std::vector<Size> sizes;
  for (Id piece = static_cast<Id>(parents_.size()); piece-- > 0;) {
    if (parents_[piece] == piece) sizes.push_back({piece, voxels[piece]});
    voxels[parents_[piece]] += voxels[piece];
  }
  std::stable_sort(sizes.begin(), sizes.end(),
                   [](const Size& a, const Size& b) { return a.voxels > b.voxels; });
  return sizes;
}

VoxelSet Components::where(const std::function<bool(Id)>& keeps) const {
  return {set_.grid, set_.top, select(set_.root, set_.top, keeps)};
}

Region Components::select(const Region& region, const Place& place,
                          const std::function<bool(Id)>& keeps) const {
  if (region.is_empty()) return {};
  if (region.is_mixed() && place.level > 0) {
    keep_alive_at(place, progress_);
    return branch_in(set_.grid, place, [&](uint32_t octant, const Place& child) {
      return select(region.child(octant), child, keeps);
    });
  }
  const uint64_t name = brick_holding(place.corner).name;
  const Leaf& leaf = leaves_[std::lower_bound(names_.begin(), names_.end(), name) - names_.begin()];
  if (leaf.pieces.empty()) return keeps(parents_[leaf.first_piece]) ? region : Region();
  Id kept_pieces = 0;
  Brick kept;
  for (Id piece = leaf.first_piece; piece < leaf.end_piece(); ++piece) {
    if (!keeps(parents_[piece])) continue;
    leaf.piece(piece).add_to(kept);
    ++kept_pieces;
  }
  return kept_pieces == leaf.pieces.size() ? region : Region::of(kept);
}

}  // namespace splatkiln
