// A streamed SOG: lod-meta.json, a folder LEVEL_NUMBER for each file of each level, and env.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "edit/scene_rows.hpp"
#include "formats/lod/lod_folder.hpp"
#include "formats/lod/lod_levels.hpp"
#include "formats/lod/lod_tree.hpp"
#include "formats/sog/sog_encoder.hpp"
#include "formats/sog/sog_folder.hpp"

namespace splatkiln {
namespace {

using IndexJson = nlohmann::ordered_json;

// Hundreds of files each go through several stages, which would only flicker past.
class WithinOneStage : public Progress {
 public:
  explicit WithinOneStage(Progress& job) : job_(job) {}

  void advance(double /*share*/) override { job_.advance(0); }
  [[nodiscard]] bool wants_gpu_times() const override { return job_.wants_gpu_times(); }
  void used_gpu(const GpuUse& use) override { job_.used_gpu(use); }

 private:
  Progress& job_;
};

// Rounded outward to a few digits more than a SOG's positions have.
IndexJson bound_json(const Box<double>& bound) {
  IndexJson json;
  for (size_t axis = 0; axis < 3; ++axis) {
    double steps_per_unit = 1e4;
    while (steps_per_unit < 1e30 && (bound.max[axis] - bound.min[axis]) * steps_per_unit < 1e4)
      steps_per_unit *= 10;
    json["min"].push_back(std::floor(bound.min[axis] * steps_per_unit) / steps_per_unit);
    json["max"].push_back(std::ceil(bound.max[axis] * steps_per_unit) / steps_per_unit);
  }
  return json;
}

IndexJson node_json(const LodNode& node) {
  IndexJson json{{"bound", bound_json(node.bound)}};
  for (const LodNode& child : node.children) json["children"].push_back(node_json(child));
  for (size_t level = 0; level < node.places.size(); ++level) {
    const auto [file, offset, count] = node.places[level];
    json["lods"][std::to_string(level)] = {{"file", file}, {"offset", offset}, {"count", count}};
  }
  return json;
}

class LodWriter {
 public:
  explicit LodWriter(const WriteTask& task)
      : task_(task),
        folder_(std::filesystem::path(task.file.name()).parent_path()),
        extras_(sog_extras(task)),
        part_options_(task.options) {
    part_options_.sog.extras.reset();
    part_options_.sog.extras_path.reset();
  }

  Written write() {
    if (std::filesystem::path(task_.file.name()).filename() != "lod-meta.json") {
      throw Error(code::kBadUsage, task_.file.name(),
                  "viewers know a streamed SOG only by the name lod-meta.json",
                  "give it a folder of its own, as in scene/lod-meta.json");
    }
    sweep_part_folders(task_.file.name(), task_.outputs);
    const LodLevels levels(task_);
    std::vector<std::vector<const Scene*>> groups{levels.bulk};
    if (!levels.outliers.empty()) groups.push_back(levels.outliers);
    written_.level_counts.resize(levels.bulk.size());
    files_of_level_.resize(levels.bulk.size());
    for (const auto& group : groups) {
      for (size_t level = 0; level < group.size(); ++level) {
        written_.level_counts[level] += group[level]->splats.size();
        count_ += group[level]->splats.size();
      }
    }

    task_.progress.begin(Stage::kSort);
    LodNode root;
    for (const auto& group : groups) {
      root.children.push_back(
          build_lod_tree(group, task_.options.lod,
                         ProgressShare(task_.progress).part(root.children.empty() ? 1 : 0)));
      root.bound = Enclose()(root.bound, root.children.back().bound);
    }

    task_.progress.begin(Stage::kWrite);
    for (size_t group = 0; group < groups.size(); ++group) {
      std::vector<LodNode*> leaves;
      root.children[group].list_leaves(leaves);
      written_.leaves += leaves.size();
      warn_of_large_leaves(leaves);
      for (size_t level = 0; level < groups[group].size(); ++level)
        write_level(*groups[group][level], level, leaves);
    }
    if (task_.environment != nullptr) write_part(*task_.environment, kEnvironmentFolder, {});
    task_.file.write_text(0, index_text(groups.size() == 1 ? root.children.front() : root));
    retire_streamed_parts(task_.file.name(), task_.outputs);
    return written_;
  }

 private:
  void write_level(const Scene& scene, size_t level, std::span<LodNode* const> leaves) {
    const std::vector<int>& sizes = task_.options.lod.file_counts;
    const size_t full = sizes[std::min(level, sizes.size() - 1)] * LodOptions::kUnit;
    std::vector<uint32_t> rows;
    std::vector<uint32_t> run_ends;
    for (LodNode* leaf : leaves) {
      const std::vector<uint32_t> own = std::move(leaf->rows[level]);
      leaf->places.push_back({file_names_.size(), rows.size(), own.size()});
      rows.insert(rows.end(), own.begin(), own.end());
      run_ends.push_back(static_cast<uint32_t>(rows.size()));
      if (rows.size() <= full && run_ends.size() < kMostSogRuns && leaf != leaves.back()) continue;
      Scene part = copy_of_rows(scene, rows);
      const std::string name = fmt::format("{}_{}", level, files_of_level_[level]++);
      write_part(part, name, run_ends);
      file_names_.push_back(name + "/meta.json");
      ProgressShare(task_.progress).advance(rows.size(), count_);
      rows.clear();
      run_ends.clear();
    }
  }

  // The index has the extras and the comments.
  void write_part(Scene& part, const std::string& name, std::span<const uint32_t> run_ends) {
    part.info.comments.clear();
    part.info.sog.extras.clear();
    WithinOneStage progress(task_.progress);
    const EncodedSog sog =
        encode_sog({part, /*is_last=*/true, part_options_, /*measures_errors=*/false, task_.file,
                    task_.outputs, progress, task_.warn, task_.on_device, task_.kernels},
                   run_ends);
    write_sog_parts(sog.files, folder_ / name, task_.outputs);
  }

  [[nodiscard]] std::string index_text(const LodNode& root) const {
    const LodOptions& options = task_.options.lod;
    const SceneInfo& info = task_.scene.info;
    IndexJson index{{"version", 1},
                    {"asset",
                     {{"generator", kGenerator},
                      {"chunkGaussians", options.chunk_count * LodOptions::kUnit},
                      {"chunkExtent", options.chunk_extent},
                      {"chunkMinGaussians", options.chunk_min * LodOptions::kUnit}}},
                    {"count", count_}};
    if (info.mode != RenderMode::kDefault) index["model"] = sog_model_name(info.mode);
    index["counts"] = written_.level_counts;
    index["lodLevels"] = written_.level_counts.size();
    if (task_.environment != nullptr)
      index["environment"] = std::string(kEnvironmentFolder) + "/meta.json";
    index["filenames"] = file_names_;
    index["tree"] = node_json(root);
    if (!extras_.empty()) index["extras"] = IndexJson::parse(extras_);
    if (task_.options.sog.version == 3 && !info.comments.empty()) index["comments"] = info.comments;
    return index.dump(-1, ' ', false, IndexJson::error_handler_t::replace);
  }

  void warn_of_large_leaves(std::span<LodNode* const> leaves) const {
    constexpr uint64_t kTimesTheLimit = 8;
    for (const LodNode* leaf : leaves) {
      size_t count = 0;
      for (const std::vector<uint32_t>& rows : leaf->rows) count += rows.size();
      if (count <= kTimesTheLimit * task_.options.lod.chunk_count * LodOptions::kUnit) continue;
      task_.warn(
          {code::kOddLevels, task_.file.name(),
           fmt::format("a leaf of {} splats cannot be split, since a half would lack a level, so "
                       "viewers refine all of it at once",
                       count),
           "use fewer levels, and check that given ones lie in the same place"});
      return;
    }
  }

  const WriteTask& task_;
  const std::filesystem::path folder_;
  const std::string extras_;
  EncodeOptions part_options_;
  size_t count_ = 0;  // of all levels
  std::vector<size_t> files_of_level_;
  std::vector<std::string> file_names_;
  Written written_;
};

}  // namespace

Written write_streamed_sog(const WriteTask& task) { return LodWriter(task).write(); }

}  // namespace splatkiln
