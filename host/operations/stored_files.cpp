#include "operations/stored_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.hpp"
#include "formats/ply/compressed_ply_check.hpp"
#include "formats/read_limits.hpp"
#include "formats/sog/sog_check.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "operations/report_json.hpp"

namespace splatkiln {
namespace {

// A shell's pattern names both files of a pair.
std::string header_of(const std::string& path) {
  constexpr std::string_view kDataSuffix = kVoxelDataSuffix;
  if (!lower_case(path).ends_with(kDataSuffix)) return path;
  return path.substr(0, path.size() - kDataSuffix.size()).append(kVoxelSuffix);
}

std::string walk_lines(const WalkCheck& check) {
  if (!check.spawn) return "  spawn: not valid\n";
  constexpr size_t kMostShown = 8;
  std::string text = fmt::format("  spawn: valid\n  reachable: {}\n  falls:", walk_text(check));
  for (size_t i = 0; i < std::min(kMostShown, check.falls.size()); ++i)
    text += fmt::format(" {:.2f}", fmt::join(check.falls[i], ","));
  if (check.falls.size() > kMostShown)
    text += fmt::format(" and {} more", check.falls.size() - kMostShown);
  return text + (check.falls.empty() ? " none\n" : "\n");
}

}  // namespace

Floors floors_of(const WorldVoxels& voxels, const Walker& walker, const std::string& name,
                 const ProgressShare& progress, const Detail* detail) {
  try {
    return {voxels, walker, std::nullopt, progress, detail};
  } catch (const LimitError& error) {
    throw LimitError(
        error.code(), name, "cannot walk in it: " + error.diagnostic().cause,
        phrase("voxelize with a larger {}, or {} auto", setting::kVoxelSize, setting::kVoxelBox));
  }
}

StoredVoxels load_voxels(const std::string& path, const Warn& warn) {
  StoredVoxels stored = read_voxels(path);
  for (const std::string& flaw : stored.flaws)
    warn({code::kInputFlaw, path, flaw,
          "this leaves no doubt about which voxels are solid, so they are used"});
  if (stored.flaws.empty() && !stored.is_in_ply_frame) return stored;
  try {
    stored.octree = encoded_anew(stored.octree, stored.is_in_ply_frame);
  } catch (const LimitError& error) {
    throw Error(code::kBadInput, path,
                "version 1.1 cannot hold these voxels: " + error.diagnostic().cause,
                phrase("make them again from the scene, with a larger {}", setting::kVoxelSize));
  }
  return stored;
}

std::string check_file(const std::string& path) {
  const std::string lower = lower_case(path);
  if (lower.ends_with(".ply")) {
    const CheckedPly ply = check_compressed_ply(path);
    return fmt::format("compressed PLY, {} splats, SH degree {}", ply.splats, ply.sh_degree);
  }
  if (is_sog_name(path)) return check_sog(path);
  if (const std::string header = header_of(path); header != path) return check_file(header);
  if (!is_voxel_header(path))
    throw Error(code::kUnsupportedFormat, path, "check doesn't know this kind of file",
                "name a .compressed.ply, .sog, meta.json, lod-meta.json or .voxel.json");
  const StoredVoxels stored = read_voxels(path);
  if (!stored.flaws.empty()) {
    refuse_file(path, stored.flaws.front() + "; to mend it, run splatkiln FILE mended.voxel.json");
  }
  const Int3 sides = stored.octree.voxels_a_side();
  return fmt::format("voxels {}, {} x {} x {} of size {}, {} nodes", stored.version, sides[0],
                     sides[1], sides[2], stored.octree.voxel_size, stored.octree.nodes.size());
}

CheckedFile check(const std::string& path, const std::optional<CollisionOptions>& walk,
                  Progress& progress) {
  CheckedFile checked;
  Json json{{"path", path}, {"valid", false}, {"error_code", nullptr}};
  try {
    progress.begin(Stage::kRead);
    checked.text = on_one_line(path + ": valid: " + check_file(path)) + '\n';
    json["valid"] = true;
    if (walk && is_voxel_header(header_of(path))) {
      const Octree octree = load_voxels(header_of(path), [](const Diagnostic& /*flaw*/) {}).octree;
      progress.begin(Stage::kWalk);
      const ProgressShare stage(progress);
      const WalkCheck found = check_walk(floors_of(octree, walk->walker(), path, stage.part(0.7)),
                                         walk->seed, walk->least_area, stage.part(0.3));
      checked.text += walk_lines(found);
      json.update(walk_json(found));
      if (found.failure) checked.failure = found.failure_about(path).message().command;
      if (found.failure) json["error_code"] = code::kNotWalkable.name;
    }
  } catch (const Error& error) {
    json["reason"] = checked.failure = error.what();
    json["error_code"] = error.code().name;
  }
  checked.json = text_of(json, -1);
  return checked;
}

}  // namespace splatkiln
