#include "formats/sog/sog_part.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numbers>

#include "core/parallel.hpp"
#include "formats/file_kind.hpp"
#include "formats/ply/ply_names.hpp"
#include "formats/read_limits.hpp"
#include "formats/scene_notes.hpp"
#include "formats/sog/sog_palette.hpp"

namespace splatkiln {
namespace {

constexpr size_t kMostFields = 1024;

ByteTable between(const JsonValue& least, const JsonValue& greatest) {
  const double low = least.number();
  const double high = greatest.number();
  return table_of([&](double byte) { return low + (high - low) * (byte / 255); });
}

// A splat that uses an entry beyond the codebook's end is broken.
ByteTable codebook_of(const JsonValue& group) {
  const JsonValue codebook = group["codebook"];
  return table_of([&](double byte) {
    const auto index = static_cast<size_t>(byte);
    if (index >= codebook.size()) return std::numeric_limits<double>::quiet_NaN();
    // JavaScript writes an entry that isn't finite as null, and reads that as 0.
    return codebook[index].is_null() ? 0 : codebook[index].number();
  });
}

}  // namespace

JsonValue read_sog_json(const SogStore& store, const std::string& name, uint64_t most_bytes) {
  const std::string text = store.read(name, most_bytes + 1);
  if (text.size() > most_bytes) {
    refuse_known_content(store.path_of(name), text, "the description of a SOG");
    refuse_file(
        store.path_of(name),
        fmt::format("the JSON is too large: the limit is {} MiB; export the scene with less in it",
                    most_bytes >> 20));
  }
  return JsonValue::parse(text, store.path_of(name), "the description of a SOG");
}

void take_sog_notes(const JsonValue& json, SplatSource::Description& description) {
  std::vector<std::string> comments;
  for (size_t i = 0;
       json.has("comments") && json["comments"].is_list() && i < json["comments"].size(); ++i) {
    if (json["comments"][i].is_text()) comments.push_back(json["comments"][i].text());
  }
  take_comments(comments, description);
  if (json.has("extras")) description.info.sog.extras = json["extras"].compact_text().value_or("");
  if (json.has("extras") && description.info.sog.extras.empty())
    description.warnings.push_back(
        {code::kInputFlaw, description.name, "its extras are nested too deeply, and are left out"});
  if (!json.has("model")) return;
  const std::string model = json["model"].is_text() ? json["model"].text() : "?";
  description.info.mode = model == "antialiased" ? RenderMode::kMip
                          : model == "2dgs"      ? RenderMode::k2dgs
                                                 : RenderMode::kDefault;
  if (description.info.mode == RenderMode::kDefault && model != "default") {
    description.warnings.push_back(
        {code::kInputFlaw, description.name,
         fmt::format("the model '{}' is unknown, and is taken as the default",
                     model.substr(0, 40))});
  }
}

void decode_all(SogImages& images) {
  std::vector<SogImage*> waiting;
  waiting.reserve(images.size());
  for (auto& named : images) waiting.push_back(&named.second);
  // An image takes one thread, so the largest start first.
  std::ranges::sort(waiting, std::greater(), &SogImage::stored_bytes);
  std::atomic<size_t> next = 0;
  parallel_for(waiting.size(), [&](size_t /*turn*/) { waiting[next++]->decode(); });
}

SogPart::SogPart(const SogStore& store, std::string name, SogImages& images)
    : store_(store), name_(std::move(name)), images_(images) {
  const JsonValue meta = read_sog_json(store, name_, kMaxJsonBytes);
  description_.name = store.path_of(name_);
  description_.file_bytes = store.stored_bytes(name_);
  if (!meta.has("means")) {
    refuse_file(description_.name,
                meta.has("lodLevels")
                    ? "this describes a streamed SOG; name the file lod-meta.json"
                    : "this JSON is no splat scene: it has no 'means'; name a SOG's meta.json");
  }
  if (meta.has("version")) {
    version_ = meta["version"].whole();
    if (version_ < 1 || version_ > 3)
      meta["version"].refuse(fmt::format("is {}, and splatkiln reads SOG 1 to 3", version_));
  }
  const uint64_t count = description_.count =
      version_ == 1 ? meta["means"]["shape"][0].whole() : meta["count"].whole();
  check_splat_count(description_.name, count);
  low_means_ = add_image(meta["means"], 0, count);
  high_means_ = add_image(meta["means"], 1, count);
  rotations_ = add_image(meta["quats"], 0, count);
  scales_ = add_image(meta["scales"], 0, count);
  colours_ = add_image(meta["sh0"], 0, count);
  read_tables(meta);
  if (meta.has("shN")) read_palette(meta["shN"]);
  for (size_t i = 0; version_ == 3 && meta.has("blind") && i < meta["blind"].size(); ++i)
    read_fields(meta["blind"][i]);
  take_sog_notes(meta, description_);
}

const SogImage* SogPart::add_image(const JsonValue& group, size_t index, uint64_t least_pixels) {
  const std::string name = store_.resolve(name_, group["files"][index].text());
  const auto [place, is_new] = images_.try_emplace(name, store_, name);
  const SogImage& image = place->second;
  if (image.pixel_count() < least_pixels) {
    image.refuse(fmt::format(
        "the image has {} pixels, but meta.json declares {} splats; copy or export the scene again",
        image.pixel_count(), least_pixels));
  }
  if (!is_new) return &image;
  description_.file_bytes += image.stored_bytes();
  description_.prepared_bytes += image.pixel_count() * sizeof(Pixel);
  return &image;
}

void SogPart::read_tables(const JsonValue& meta) {
  const auto table = [&](const char* key, size_t channel) {
    return version_ == 1 ? between(meta[key]["mins"][channel], meta[key]["maxs"][channel])
                         : codebook_of(meta[key]);
  };
  for (size_t axis = 0; axis < 3; ++axis) {
    least_mean_[axis] = meta["means"]["mins"][axis].number();
    const double span = meta["means"]["maxs"][axis].number() - least_mean_[axis];
    mean_span_[axis] = span == 0 ? 1 : span;
    log_scale_[axis] = table("scales", axis);
    f_dc_[axis] = table("sh0", axis);
  }
  description_.info.has_linear_opacity = true;
  if (version_ == 1) {
    opacity_.logit = table("sh0", 3);
    std::transform(opacity_.logit.begin(), opacity_.logit.end(), opacity_.linear.begin(),
                   opacity_of_logit);
  } else if (version_ == 3) {
    opacity_.linear = table_of([](double byte) { return (byte / 204) * (byte / 204); });
    opacity_.logit = OpacityBytes::logits_of(opacity_.linear);
    description_.info.opacity_may_exceed_one =
        meta.has("opacity") && meta["opacity"].has("max") && meta["opacity"]["max"].number() > 1;
  }
}

void SogPart::read_palette(const JsonValue& group) {
  palette_ = add_image(group, 0, 0);
  labels_ = add_image(group, 1, description_.count);
  int degree = 1;
  while (degree < 4 && kEntriesPerRow * sh_per_channel(degree) < palette_->width()) ++degree;
  if (version_ > 1) degree = static_cast<int>(group["bands"].whole(4));
  if (palette_->width() != kEntriesPerRow * sh_per_channel(degree)) {
    palette_->refuse(
        fmt::format("a palette {} pixels wide doesn't fit spherical harmonics of degree {}; export "
                    "the scene again",
                    palette_->width(), degree));
  }
  set_sh_degree(description_, degree);
  palette_entries_ = palette_->pixel_count() / sh_per_channel(degree);
  if (version_ > 1 && group.has("count")) palette_entries_ = group["count"].whole(palette_entries_);
  sh_ = version_ == 1 ? between(group["mins"], group["maxs"]) : codebook_of(group);
}

void SogPart::read_fields(const JsonValue& group) {
  const SogImage* image = add_image(group, 0, description_.count);
  std::vector<ExtraColumn>& columns = description_.info.extra_columns;
  size_t next_byte = 0;
  BlindImage kept;
  for (size_t i = 0; i < group["fields"].size(); ++i) {
    const JsonValue field = group["fields"][i];
    const auto type = static_cast<BlindField::Type>(
        std::ranges::find(BlindField::kTypeNames, field["type"].text()) -
        BlindField::kTypeNames.begin());
    if (type == BlindField::kTypeNames.size()) field["type"].refuse("is no type of SOG's");
    if (next_byte + BlindField::kTypeBytes[type] > sizeof(Pixel))
      field.refuse("doesn't fit the four bytes of a pixel");
    if (columns.size() + description_.warnings.size() >= kMostFields)
      field.refuse(fmt::format("is beyond the limit of {} extra columns", kMostFields));
    const size_t first_byte = std::exchange(next_byte, next_byte + BlindField::kTypeBytes[type]);
    const std::string name = field["name"].text();
    if (!is_extra_name(name) || description_.info.extra_named(name) < columns.size()) {
      description_.warnings.push_back(
          {code::kInputFlaw, description_.name,
           fmt::format("the extra column '{}' is left out, since a PLY cannot give it that name",
                       name.substr(0, 40))});
      continue;
    }
    const bool has_range = field.has("range");
    fields_.push_back({image, first_byte, type, has_range ? field["range"][0].number() : 0,
                       has_range ? field["range"][1].number() : 1});
    columns.push_back(
        {name, type <= BlindField::kU32 ? ExtraColumn::Type::kUint : ExtraColumn::Type::kFloat});
    kept.push_back({name, type, fields_.back().low, fields_.back().high});
  }
  if (!kept.empty()) description_.info.sog.blind_images.push_back(kept);
}

double SogPart::Field::value(uint64_t splat) const {
  uint32_t bits = 0;
  memcpy(&bits, &(*image)[splat][first_byte], BlindField::kTypeBytes[type]);
  switch (type) {
    case BlindField::kF16: return float_of_half(static_cast<uint16_t>(bits));
    case BlindField::kF32: return bits_as<float>(bits);
    case BlindField::kUnorm8: return low + (high - low) * (bits / 255.0);
    case BlindField::kUnorm16: return low + (high - low) * (bits / 65535.0);
    default: return bits;
  }
}

std::array<float, 4> SogPart::rotation_of(const Pixel& pixel) const {
  constexpr std::array<float, 4> kIdentity{1, 0, 0, 0};
  Double3 stored{};
  if (version_ < 3) {
    for (size_t i = 0; i < 3; ++i) stored[i] = (pixel[i] / 255.0 * 2 - 1) / std::numbers::sqrt2;
    return pixel[3] < 252 ? kIdentity : completed_rotation(stored, pixel[3] - 252U);
  }
  for (size_t i = 0; i < 3; ++i) stored[i] = (pixel[i] - 128) / 127.0;
  const double length =
      std::sqrt(stored[0] * stored[0] + stored[1] * stored[1] + stored[2] * stored[2]);
  if (length == 0) return kIdentity;
  const double angle = std::numbers::pi / 2 * length;
  const double factor = std::sin(angle) / length;
  return {static_cast<float>(std::cos(angle)), static_cast<float>(stored[0] * factor),
          static_cast<float>(stored[1] * factor), static_cast<float>(stored[2] * factor)};
}

void SogPart::read_harmonics(uint64_t splat, std::span<float> row) const {
  const Pixel& bytes = (*labels_)[splat];
  const size_t label = bytes[0] + 256U * bytes[1] + (version_ == 3 ? 65536U * bytes[2] : 0);
  if (label >= palette_entries_) return std::fill(row.begin(), row.end(), 0.0F);
  const Pixel* entry = &(*palette_)[label * (palette_->width() / kEntriesPerRow)];
  const size_t coefficients = row.size() / 3;
  for (size_t k = 0; k < coefficients; ++k) {
    for (size_t channel = 0; channel < 3; ++channel)
      row[channel * coefficients + k] = sh_[entry[k][channel]];
  }
}

void SogPart::read(uint64_t first, size_t count, Batch& batch, size_t row) const {
  for (uint64_t i = first; i < first + count; ++i, ++row) {
    Splat& splat = batch.splats[row];
    for (size_t axis = 0; axis < 3; ++axis) {
      const int steps = (*low_means_)[i][axis] + 256 * (*high_means_)[i][axis];
      const double log = least_mean_[axis] + mean_span_[axis] * (steps / 65535.0);
      const double distance = portable_exp(std::abs(log)) - 1;
      splat.position[axis] = static_cast<float>(log < 0 ? -distance : distance);
      splat.log_scale[axis] = log_scale_[axis][(*scales_)[i][axis]];
      splat.f_dc[axis] = f_dc_[axis][(*colours_)[i][axis]];
    }
    splat.rotation = rotation_of((*rotations_)[i]);
    batch.set_opacity(row, opacity_.linear[(*colours_)[i][3]], opacity_.logit[(*colours_)[i][3]]);
    if (palette_ != nullptr) read_harmonics(i, batch.sh.row(row));
    for (size_t k = 0; batch.wants_extras && k < fields_.size(); ++k)
      batch.extras[row * fields_.size() + k] = fields_[k].value(i);
  }
}

}  // namespace splatkiln
