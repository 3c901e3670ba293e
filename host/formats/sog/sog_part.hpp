// One meta.json and its images: a whole SOG of version 1 to 3, or one file of a streamed one.
#pragma once

#include <map>
#include <vector>

#include "core/scene.hpp"
#include "formats/byte_values.hpp"
#include "formats/json_value.hpp"
#include "formats/sog/sog_image.hpp"

namespace splatkiln {

JsonValue read_sog_json(const SogStore& store, const std::string& name, uint64_t most_bytes);

// Takes the render mode, the comments and the extras that `json` has.
void take_sog_notes(const JsonValue& json, SplatSource::Description& description);

using SogImages = std::map<std::string, SogImage>;

void decode_all(SogImages& images);

class SogPart {
 public:
  // Adds its images to `images`, which parts share so that none is decoded twice.
  SogPart(const SogStore& store, std::string name, SogImages& images);

  [[nodiscard]] const SplatSource::Description& description() const { return description_; }

  // Decodes `count` splats from `first` to the batch's rows from `row`. Needs the images decoded.
  void read(uint64_t first, size_t count, Batch& batch, size_t row) const;

 private:
  // An extra column: some bytes of an image's pixels.
  struct Field {
    const SogImage* image;
    size_t first_byte;
    BlindField::Type type;
    double low;
    double high;

    [[nodiscard]] double value(uint64_t splat) const;
  };

  const SogImage* add_image(const JsonValue& group, size_t index, uint64_t least_pixels);
  void read_tables(const JsonValue& meta);
  void read_palette(const JsonValue& group);
  void read_fields(const JsonValue& group);

  [[nodiscard]] std::array<float, 4> rotation_of(const Pixel& pixel) const;
  void read_harmonics(uint64_t splat, std::span<float> row) const;

  const SogStore& store_;
  std::string name_;
  SplatSource::Description description_;
  uint64_t version_ = 1;
  SogImages& images_;
  const SogImage* low_means_;
  const SogImage* high_means_;
  const SogImage* rotations_;
  const SogImage* scales_;
  const SogImage* colours_;
  const SogImage* palette_ = nullptr;
  const SogImage* labels_ = nullptr;
  uint64_t palette_entries_ = 0;
  std::vector<Field> fields_;

  Double3 least_mean_{};
  Double3 mean_span_{};
  std::array<ByteTable, 3> log_scale_{};
  std::array<ByteTable, 3> f_dc_{};
  OpacityBytes opacity_;
  ByteTable sh_{};
};

}  // namespace splatkiln
