// The container of a binary glTF file: its JSON, and the values in its binary chunk.
#pragma once

#include <algorithm>
#include <optional>

#include "core/host_array.hpp"
#include "formats/byte_values.hpp"
#include "formats/json_value.hpp"
#include "io/input_file.hpp"

namespace splatkiln::gltf {

enum Component : uint64_t { kInt8 = 5120, kUint8, kInt16, kUint16, kUint32 = 5125, kFloat };

struct Accessor {
  uint64_t count = 0;
  uint64_t offset = 0;  // in the binary chunk
  uint64_t stride = 0;
  Component component = kFloat;
  bool is_normalized = false;

  [[nodiscard]] double value(const std::byte* binary, uint64_t row, size_t index) const {
    const std::byte* values = binary + offset + row * stride;
    const auto scaled = [&](double whole, double top) {
      return is_normalized ? std::max(whole / top, -1.0) : whole;
    };
    switch (component) {
      case kInt8: return scaled(load_value<int8_t>(values, index), 127);
      case kUint8: return scaled(load_value<uint8_t>(values, index), 255);
      case kInt16: return scaled(load_value<int16_t>(values, index), 32767);
      case kUint16: return scaled(load_value<uint16_t>(values, index), 65535);
      case kUint32: return load_value<uint32_t>(values, index);
      case kFloat: break;
    }
    return load_value<float>(values, index);
  }
};

class GlbFile {
 public:
  explicit GlbFile(const std::string& path);

  [[nodiscard]] const std::shared_ptr<const InputFile>& file() const { return file_; }
  [[nodiscard]] const JsonValue& json() const { return json_; }

  // Of accessor `index`, checked against its buffer.
  [[nodiscard]] Accessor accessor(const JsonValue& index, size_t width,
                                  std::initializer_list<Component> allowed) const;
  // The offset in the file and the size of buffer view `index`.
  [[nodiscard]] std::pair<uint64_t, uint64_t> range_of(const JsonValue& index) const;

  // All values of some of an accessor's rows, straight from the file.
  [[nodiscard]] std::vector<double> rows_of(Accessor accessor, size_t width, uint64_t first,
                                            size_t rows) const;

  [[nodiscard]] uint64_t binary_bytes() const;
  // Loads the chunk for binary(). It may be called again.
  void load();
  [[nodiscard]] const std::byte* binary() const { return binary_.data(); }

 private:
  [[nodiscard]] uint64_t chunk_bytes(uint64_t offset, std::string_view type) const;
  JsonValue read_json();

  std::shared_ptr<const InputFile> file_;
  uint64_t binary_offset_ = 0;
  mutable std::optional<uint64_t> binary_bytes_;  // found when first needed; a mesh may have none
  JsonValue json_;
  HostArray<std::byte> binary_;
};

uint64_t whole_or_zero(const JsonValue& object, const std::string& key);

}  // namespace splatkiln::gltf
