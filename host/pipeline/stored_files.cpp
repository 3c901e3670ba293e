#include "pipeline/stored_files.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "formats/compressed_ply_check.hpp"
#include "formats/read_limits.hpp"
#include "formats/voxel_names.hpp"

namespace splatkiln {

StoredVoxels load_voxels(const std::string& path, const Warn& warn) {
  StoredVoxels stored = read_voxels(path);
  for (const std::string& flaw : stored.flaws)
    warn(fmt::format("{}: {}; the voxels are clear all the same, and are used", path, flaw));
  if (stored.flaws.empty() && !stored.is_in_ply_frame) return stored;
  try {
    stored.octree = encoded_anew(stored.octree, stored.is_in_ply_frame);
  } catch (const LimitError& error) {
    refuse_file(path, fmt::format("version 1.1 cannot hold these voxels: {}; make them anew from "
                                  "the scene, with a larger --voxel-size",
                                  error.what()));
  }
  return stored;
}

std::string check_file(const std::string& path) {
  const std::string lower = lower_case(path);
  if (lower.ends_with(".ply")) {
    const CheckedPly ply = check_compressed_ply(path);
    return fmt::format("compressed PLY, {} splats, SH degree {}", ply.splats, ply.sh_degree);
  }
  // A shell's pattern names both files of a pair.
  constexpr std::string_view kDataSuffix = ".voxel.bin";
  if (lower.ends_with(kDataSuffix))
    return check_file(path.substr(0, path.size() - kDataSuffix.size()).append(kVoxelSuffix));
  if (!is_voxel_header(path))
    refuse_file(path,
                "check doesn't know this kind of file; name a .compressed.ply or .voxel.json");
  const StoredVoxels stored = read_voxels(path);
  if (!stored.flaws.empty()) {
    refuse_file(path, stored.flaws.front() + "; to mend it, run splatkiln FILE mended.voxel.json");
  }
  const Int3 sides = stored.octree.voxels_a_side();
  return fmt::format("voxels {}, {} x {} x {} of size {}, {} nodes", stored.version, sides[0],
                     sides[1], sides[2], stored.octree.voxel_size, stored.octree.nodes.size());
}

}  // namespace splatkiln
