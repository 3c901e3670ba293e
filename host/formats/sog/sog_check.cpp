#include "formats/sog/sog_check.hpp"

#include <fmt/ranges.h>

#include "core/codebook.hpp"
#include "core/text.hpp"
#include "formats/format.hpp"
#include "formats/read_limits.hpp"
#include "formats/sog/sog_part.hpp"
#include "formats/sog/sog_source.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

constexpr std::string_view kUnpackSog = "; unpack it, and serve its meta.json with the images";

// The engine has a small ZIP reader of its own.
void check_plain_zip(const std::string& path) {
  constexpr size_t kEndBytes = 22;
  constexpr size_t kRecordBytes = 46;
  const InputFile file(path);
  const auto refuse = [&](std::string_view flaw) {
    file.refuse(fmt::format("the ZIP archive {}, so viewers cannot open it{}", flaw, kUnpackSog));
  };
  const auto bytes_at = [&](uint64_t offset, size_t count) {
    if (offset + count > file.size()) refuse("uses ZIP64");
    std::string bytes(count, '\0');
    file.read(offset, count, bytes.data());
    return bytes;
  };
  const std::string end = bytes_at(file.size() - kEndBytes, kEndBytes);
  if (!end.starts_with("PK\5\6")) refuse("ends with a comment or other bytes");
  uint64_t offset = load_value<uint32_t>(&end[16]);
  for (size_t entry = 0; entry < load_value<uint16_t>(&end[10]); ++entry) {
    const std::string record = bytes_at(offset, kRecordBytes);
    if (!record.starts_with("PK\1\2")) refuse("has other bytes before it, or uses ZIP64");
    for (const size_t size_or_offset : {20, 24, 42}) {
      if (load_value<uint32_t>(&record[size_or_offset]) == UINT32_MAX) refuse("uses ZIP64");
    }
    if (const auto method = load_value<uint16_t>(&record[10]); method != 0 && method != 8)
      refuse("is compressed with another method than deflate");
    offset += kRecordBytes;
    for (const size_t length : {28, 30, 32}) offset += load_value<uint16_t>(&record[length]);
  }
}

class PartCheck {
 public:
  PartCheck(const SogStore& store, const std::string& name)
      : store_(store),
        name_(name),
        part_(store, name, images_),
        meta_(read_sog_json(store, name, kMaxJsonBytes)),
        version_(meta_.has("version") ? meta_["version"].whole() : 1) {}

  std::string run() {
    const SplatSource::Description& scene = part_.description();
    check_unpacked_size(scene.name, scene.file_bytes, scene.prepared_bytes);
    for (const char* key : {"quats", "scales", "sh0"}) check_width(meta_[key], 0);
    check_width(meta_["means"], 1);
    if (meta_.has("shN")) check_width(meta_["shN"], 1);
    for (size_t i = 0; version_ == 3 && meta_.has("blind") && i < meta_["blind"].size(); ++i)
      check_width(meta_["blind"][i], 0);
    for (const char* key : {"scales", "sh0", "shN"}) {
      if (version_ > 1 && meta_.has(key)) check_codebook(meta_[key]["codebook"]);
    }
    for (size_t axis = 0; axis < 3; ++axis) {
      if (meta_["means"]["maxs"][axis].number() < meta_["means"]["mins"][axis].number())
        meta_["means"]["maxs"][axis].refuse("is below its minimum");
    }
    decode_all(images_);
    if (version_ < 3) check_rotations();
    if (meta_.has("shN")) check_labels(meta_["shN"], sh_per_channel(scene.stored_sh_degree));
    return fmt::format("SOG {}, {} splats, SH degree {}", version_, scene.count,
                       scene.stored_sh_degree);
  }

 private:
  [[nodiscard]] const SogImage& image(const JsonValue& group, size_t index) const {
    return images_.at(store_.resolve(name_, group["files"][index].text()));
  }

  void check_width(const JsonValue& group, size_t index) const {
    const size_t width = image(meta_["means"], 0).width();
    if (image(group, index).width() == width) return;
    image(group, index)
        .refuse(fmt::format("it is {} pixels wide and the positions' image {}, so viewers draw "
                            "garbage; export the scene again",
                            image(group, index).width(), width));
  }

  static void check_codebook(const JsonValue& codebook) {
    if (codebook.size() != kCodebookSize)
      codebook.refuse(fmt::format("has {} entries, not {}", codebook.size(), kCodebookSize));
    for (size_t i = 0; i < kCodebookSize; ++i) {
      if (!std::isfinite(static_cast<float>(codebook[i].number())))
        codebook[i].refuse("is too large for a float");
    }
  }

  void check_rotations() const {
    const SogImage& rotations = image(meta_["quats"], 0);
    for (size_t i = 0; i < part_.description().count; ++i) {
      if (rotations[i][3] >= 252) continue;
      rotations.refuse(fmt::format(
          "splat {} has alpha {}, where 252 to 255 must name a component; export the scene again",
          i, rotations[i][3]));
    }
  }

  void check_labels(const JsonValue& group, size_t coefficients) const {
    const SogImage& labels = image(group, 1);
    const uint64_t entries = version_ > 1 && group.has("count")
                                 ? group["count"].whole()
                                 : image(group, 0).pixel_count() / coefficients;
    for (size_t i = 0; i < part_.description().count; ++i) {
      const uint32_t label = bits_as<uint32_t>(labels[i]) & (version_ == 3 ? 0xffffff : 0xffff);
      if (label < entries) continue;
      labels.refuse(fmt::format(
          "splat {} names entry {} of a palette of {}; export the scene again", i, label, entries));
    }
  }

  const SogStore& store_;
  const std::string& name_;
  SogImages images_;
  const SogPart part_;
  const JsonValue meta_;
  const uint64_t version_;
};

// The ranges of each file must follow each other without a gap or an overlap.
void check_leaves(const JsonValue& index) {
  std::map<uint64_t, std::map<uint64_t, JsonValue>> ranges_of_file;
  for (std::vector<JsonValue> nodes{index["tree"]}; !nodes.empty();) {
    const JsonValue node = nodes.back();
    nodes.pop_back();
    for (size_t i = 0; node.has("children") && i < node["children"].size(); ++i)
      nodes.push_back(node["children"][i]);
    for (size_t axis = 0; axis < 3; ++axis) {
      if (node["bound"]["max"][axis].number() < node["bound"]["min"][axis].number())
        node["bound"].refuse("ends before it begins");
    }
    for (const std::string& level :
         node.has("lods") ? node["lods"].keys() : std::vector<std::string>()) {
      const JsonValue range = node["lods"][level];
      if (range["count"].whole() > 0 &&
          !ranges_of_file[range["file"].whole()].emplace(range["offset"].whole(), range).second)
        range.refuse("overlaps another leaf's splats");
    }
  }
  for (const auto& file : ranges_of_file) {
    uint64_t end = 0;
    for (const auto& [offset, range] : file.second) {
      if (offset != end) range.refuse("doesn't begin where the splats of another leaf end");
      end += range["count"].whole();
    }
  }
}

std::string check_streamed(const std::string& path) {
  // Opening a level holds its files to the tree's counts.
  const std::vector<uint64_t> counts = open_scene(path)->description().level_counts;
  for (size_t level = 1; level < counts.size(); ++level) open_scene(path, static_cast<int>(level));
  const std::unique_ptr<SogStore> store = open_folder_store(path);
  const JsonValue index = read_sog_json(*store, store->index(), kMaxStreamedJsonBytes);
  const auto check_part = [&](const JsonValue& name) {
    PartCheck(*store, store->resolve(store->index(), name.text())).run();
  };
  for (size_t file = 0; file < index["filenames"].size(); ++file)
    check_part(index["filenames"][file]);
  if (index.has("environment")) check_sog(environment_of(path));
  check_leaves(index);
  return fmt::format("streamed SOG, splats by level: {}", fmt::join(counts, ", "));
}

}  // namespace

bool is_sog_name(const std::string& path) {
  const std::string lower = lower_case(path);
  return lower.ends_with(".sog") || lower.ends_with("meta.json");
}

std::string check_sog(const std::string& path) {
  const std::string lower = lower_case(path);
  if (lower.ends_with("lod-meta.json")) return check_streamed(path);
  const bool is_archive = lower.ends_with(".sog");
  const std::unique_ptr<SogStore> store =
      is_archive ? open_archive_store(path) : open_folder_store(path);
  if (is_archive) check_plain_zip(path);
  if (is_archive && store->index() != "meta.json") {
    refuse_file(path, fmt::format("its meta.json lies in a folder, where viewers don't look{}",
                                  kUnpackSog));
  }
  return PartCheck(*store, store->index()).run();
}

}  // namespace splatkiln
