// A SOG, or one level of a streamed SOG, as a list of parts.
#include "formats/sog/sog_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/format.hpp"
#include "formats/read_limits.hpp"
#include "formats/sog/sog_part.hpp"

namespace splatkiln {
namespace {

constexpr uint64_t kMostLevels = 256;

// For each level, the splats that the tree expects in each of its files, by their numbers.
using LevelFiles = std::vector<std::map<uint64_t, uint64_t>>;

LevelFiles walk_tree(const JsonValue& index) {
  LevelFiles levels(index["lodLevels"].whole(kMostLevels));
  if (levels.empty()) index["lodLevels"].refuse("is 0");
  for (std::vector<JsonValue> nodes{index["tree"]}; !nodes.empty();) {
    const JsonValue node = nodes.back();
    nodes.pop_back();
    for (size_t i = 0; node.has("children") && i < node["children"].size(); ++i)
      nodes.push_back(node["children"][i]);
    if (!node.has("lods")) continue;
    const JsonValue lods = node["lods"];
    for (size_t level = 0; level < levels.size(); ++level) {
      if (!lods.has(std::to_string(level))) continue;
      const JsonValue range = lods[std::to_string(level)];
      levels[level][range["file"].whole()] += range["count"].whole(kMaxSplats);
    }
  }
  return levels;
}

class SogSource : public SplatSource {
 public:
  SogSource(const std::string& path, std::unique_ptr<SogStore> store) : store_(std::move(store)) {
    description_.name = path;
  }

  void open_single() {
    add_part(store_->index());
    description_.format = "sog";
  }

  void open_level(int wanted) {
    const JsonValue index = read_sog_json(*store_, store_->index(), kMaxStreamedJsonBytes);
    if (index.has("version") && index["version"].whole() != 1)
      index["version"].refuse("is not 1, the only one that splatkiln reads");
    const LevelFiles levels = walk_tree(index);
    const auto count = static_cast<int>(levels.size());
    if (wanted < -count || wanted >= count) {
      throw Error(code::kBadInput, description_.name,
                  phrase("there is no level {}; choose a level from 0 to {} with {}", wanted,
                         count - 1, setting::kLevel));
    }
    const auto level = static_cast<size_t>(wanted < 0 ? wanted + count : wanted);
    for (const auto& files : levels) {
      uint64_t& total = description_.level_counts.emplace_back();
      for (const auto& file : files) total += file.second;
    }
    if (index.has("counts") && index["counts"][level].whole() != description_.level_counts[level]) {
      index["counts"][level].refuse(fmt::format("disagrees with the {} splats of the tree",
                                                description_.level_counts[level]));
    }
    if (description_.level_counts[level] == 0) {
      throw Error(
          code::kEmptyScene, description_.name,
          phrase("level {} holds no splats; choose another with {}", level, setting::kLevel));
    }
    add_files(index["filenames"], levels[level]);
    description_.format = "lod";
    description_.level = level;
    description_.file_bytes += store_->stored_bytes(store_->index());
    description_.info.comments.clear();
    take_sog_notes(index, description_);
  }

  void prepare() override { decode_all(images_); }

  void read(Batch& batch) const override {
    const size_t size = batch.splats.size();
    batch.make_sh_rows(description_.info.sh_degree);
    batch.opacities.resize(size);
    if (batch.wants_extras) batch.extras.resize(size * description_.info.extra_columns.size());
    size_t part =
        first_where(0, starts_.size(), [&](size_t i) { return starts_[i] > batch.first; }) - 1;
    for (size_t row = 0; row < size; ++part) {
      const uint64_t first = batch.first + row - starts_[part];
      const size_t count = std::min(size - row, parts_[part].description().count - first);
      parts_[part].read(first, count, batch, row);
      row += count;
    }
  }

 private:
  void add_files(const JsonValue& names, const std::map<uint64_t, uint64_t>& files) {
    std::set<std::string> seen;
    for (const auto& [number, expected] : files) {
      if (expected == 0) continue;
      const std::string name = store_->resolve(store_->index(), names[number].text());
      if (!seen.insert(name).second) names[number].refuse("names a file for the second time");
      const Description& part = add_part(name);
      if (part.count == expected) continue;
      refuse_file(
          part.name,
          fmt::format(
              "it holds {} splats, but {} declares {} for it; copy or export the scene again",
              part.count, description_.name, expected));
    }
  }

  const Description& add_part(const std::string& name) {
    const Description& part = parts_.emplace_back(*store_, name, images_).description();
    SceneInfo& info = description_.info;
    if (parts_.size() == 1) {
      info = part.info;
      description_.warnings = part.warnings;
      description_.stored_sh_degree = part.stored_sh_degree;
    } else if (part.info.sh_degree != info.sh_degree ||
               part.info.extra_columns != info.extra_columns) {
      refuse_file(part.name,
                  "its spherical harmonics or extra columns differ from the level's other files; "
                  "export the scene again");
    }
    info.opacity_may_exceed_one |= part.info.opacity_may_exceed_one;
    starts_.push_back(description_.count);
    description_.count += part.count;
    description_.file_bytes =
        store_->archive_bytes().value_or(description_.file_bytes + part.file_bytes);
    description_.prepared_bytes += part.prepared_bytes;
    check_splat_count(description_.name, description_.count);
    check_unpacked_size(description_.name, description_.file_bytes, description_.prepared_bytes);
    return part;
  }

  std::unique_ptr<SogStore> store_;
  SogImages images_;
  std::deque<SogPart> parts_;
  std::vector<uint64_t> starts_;
};

std::unique_ptr<SplatSource> open_single(const std::string& path, std::unique_ptr<SogStore> store) {
  auto source = std::make_unique<SogSource>(path, std::move(store));
  source->open_single();
  return source;
}

}  // namespace

std::unique_ptr<SplatSource> open_sog_archive(const std::string& path) {
  return open_single(path, open_archive_store(path));
}

std::unique_ptr<SplatSource> open_sog_folder(const std::string& meta_path) {
  return open_single(meta_path, open_folder_store(meta_path));
}

std::string environment_of(const std::string& lod_meta_path) {
  const std::unique_ptr<SogStore> store = open_folder_store(lod_meta_path);
  const JsonValue index = read_sog_json(*store, store->index(), kMaxStreamedJsonBytes);
  if (!index.has("environment")) return {};
  return store->path_of(store->resolve(store->index(), index["environment"].text()));
}

std::unique_ptr<SplatSource> open_streamed_sog(const std::string& path, int level) {
  auto source = std::make_unique<SogSource>(path, open_folder_store(path));
  source->open_level(level);
  return source;
}

}  // namespace splatkiln
