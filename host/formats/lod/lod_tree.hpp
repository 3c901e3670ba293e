// The tree of a streamed SOG. The viewer draws each leaf at one level at a time.
#pragma once

#include "core/progress_share.hpp"
#include "core/scene.hpp"
#include "formats/lod/lod_options.hpp"

namespace splatkiln {

struct LodNode {
  // Where a leaf's splats of one level lie in the files.
  struct Place {
    size_t file;
    size_t offset;
    size_t count;
  };

  Box<double> bound;              // around one sigma of each splat, in the PLY frame
  std::vector<LodNode> children;  // two, or none
  // Of a leaf, for each level: its splats, of which there is at least one, and then their place.
  std::vector<std::vector<uint32_t>> rows;
  std::vector<Place> places;

  // Appends them depth first.
  void list_leaves(std::vector<LodNode*>& leaves);
};

// No level may be empty.
LodNode build_lod_tree(std::span<const Scene* const> levels, const LodOptions& options,
                       const ProgressShare& progress);

}  // namespace splatkiln
