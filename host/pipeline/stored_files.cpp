#include "pipeline/stored_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.hpp"
#include "formats/compressed_ply_check.hpp"
#include "formats/read_limits.hpp"
#include "formats/voxel_names.hpp"
#include "pipeline/report_json.hpp"

namespace splatkiln {
namespace {

// A shell's pattern names both files of a pair.
std::string header_of(const std::string& path) {
  constexpr std::string_view kDataSuffix = ".voxel.bin";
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

Floors floors_of(const WorldVoxels& voxels, const Walker& walker, const std::string& name) {
  try {
    return {voxels, walker};
  } catch (const LimitError& error) {
    refuse_file(
        name, fmt::format(
                  "cannot walk in it: {}; voxelize with a larger --voxel-size, or --voxel-box auto",
                  error.what()));
  }
}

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
  if (const std::string header = header_of(path); header != path) return check_file(header);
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

Verdict judge_file(const std::string& path, const Job& job, bool walks) {
  Verdict verdict;
  Json json{{"path", path}, {"valid", false}};
  try {
    verdict.text = on_one_line(path + ": valid: " + check_file(path)) + '\n';
    json["valid"] = true;
    if (walks && is_voxel_header(header_of(path))) {
      const Octree octree = load_voxels(header_of(path), [](const std::string& /*flaw*/) {}).octree;
      const WalkCheck check =
          check_walk(floors_of(octree, job.walker(), path), job.seed, job.least_area);
      verdict.text += walk_lines(check);
      json.update(walk_json(check));
      if (!check.failure.empty()) verdict.failure = path + ": not walkable: " + check.failure;
    }
  } catch (const Error& error) {
    json["reason"] = verdict.failure = error.what();
  }
  if (job.prints_json)
    verdict.text = json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  return verdict;
}

}  // namespace splatkiln
