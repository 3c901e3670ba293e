#include "formats/gltf/glb_file.hpp"

#include <fmt/format.h>

#include "core/parallel.hpp"
#include "formats/file_kind.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln::gltf {
namespace {

struct Chunk {
  uint32_t bytes;
  std::array<char, 4> type;
};

uint64_t row_bytes_of(const Accessor& accessor, size_t width) {
  return width * (accessor.component <= kUint8 ? 1 : accessor.component <= kUint16 ? 2 : 4);
}

}  // namespace

uint64_t whole_or_zero(const JsonValue& object, const std::string& key) {
  return object.has(key) ? object[key].whole(UINT32_MAX) : 0;
}

GlbFile::GlbFile(const std::string& path)
    : file_(std::make_shared<InputFile>(path)), json_(read_json()) {}

uint64_t GlbFile::chunk_bytes(uint64_t offset, std::string_view type) const {
  Chunk chunk{};
  file_->require_size(offset + sizeof(chunk), "its chunks");
  file_->read(offset, sizeof(chunk), &chunk);
  if (std::string_view(chunk.type.data(), type.size()) != type) {
    file_->refuse(
        fmt::format("its {} chunk is missing; export the scene again as one .glb file", type));
  }
  file_->require_size(offset + sizeof(chunk) + chunk.bytes, "its chunks");
  return chunk.bytes;
}

JsonValue GlbFile::read_json() {
  constexpr size_t kHeaderBytes = 12;
  const std::string start = file_->head(kTellingBytes);
  if (!start.starts_with("glTF")) refuse_content(file_->path(), start, "a binary glTF file");
  file_->require_size(kHeaderBytes, "its headers");
  if (const auto version = load_value<uint32_t>(start.data(), 1); version != 2) {
    file_->refuse(fmt::format("this is glTF version {}; export the scene as version 2", version));
  }
  file_->require_size(load_value<uint32_t>(start.data(), 2), "the chunks that it declares");

  const size_t json_bytes = chunk_bytes(kHeaderBytes, "JSON");
  if (json_bytes > kMaxJsonBytes)
    file_->refuse("its JSON is too large: the limit is 2 MiB; export the splats alone");
  const std::string head = file_->head(kHeaderBytes + sizeof(Chunk) + json_bytes);
  binary_offset_ = head.size() + sizeof(Chunk);
  return JsonValue::parse(std::string_view(head).substr(head.size() - json_bytes), file_->path(),
                          "a binary glTF file");
}

uint64_t GlbFile::binary_bytes() const {
  if (!binary_bytes_) binary_bytes_ = chunk_bytes(binary_offset_ - sizeof(Chunk), "BIN");
  return *binary_bytes_;
}

std::pair<uint64_t, uint64_t> GlbFile::range_of(const JsonValue& index) const {
  const JsonValue view = json_["bufferViews"][index.whole()];
  if (view["buffer"].whole() != 0 || json_["buffers"][0].has("uri"))
    view.refuse("lies in another file than the .glb");
  const uint64_t offset = whole_or_zero(view, "byteOffset");
  if (offset + view["byteLength"].whole() > binary_bytes())
    view.refuse("declares more values than its buffer holds");
  return {binary_offset_ + offset, view["byteLength"].whole()};
}

Accessor GlbFile::accessor(const JsonValue& index, size_t width,
                           std::initializer_list<Component> allowed) const {
  const JsonValue json = json_["accessors"][index.whole()];
  const std::string type = width == 1 ? "SCALAR" : fmt::format("VEC{}", width);
  if (json["type"].text() != type) json["type"].refuse("is not " + type);
  if (json.has("sparse")) json.refuse("is sparse, which splatkiln doesn't read");
  Accessor found;
  found.count = json["count"].whole(UINT32_MAX);
  found.component = static_cast<Component>(json["componentType"].whole());
  found.is_normalized = json.has("normalized") && json["normalized"].truth();
  if (std::find(allowed.begin(), allowed.end(), found.component) == allowed.end()) {
    json["componentType"].refuse("is not one that this attribute may have");
  }

  const auto [view_offset, view_bytes] = range_of(json["bufferView"]);
  const JsonValue view = json_["bufferViews"][json["bufferView"].whole()];
  const uint64_t row_bytes = row_bytes_of(found, width);
  const uint64_t within_view = whole_or_zero(json, "byteOffset");
  found.stride = view.has("byteStride") ? view["byteStride"].whole(UINT16_MAX) : row_bytes;
  found.offset = view_offset - binary_offset_ + within_view;
  if (found.stride < row_bytes ||
      within_view + found.count * found.stride + row_bytes > view_bytes + found.stride)
    json.refuse("declares more values than its buffer holds");
  return found;
}

std::vector<double> GlbFile::rows_of(Accessor accessor, size_t width, uint64_t first,
                                     size_t rows) const {
  if (rows == 0) return {};
  std::vector<std::byte> bytes((rows - 1) * accessor.stride + row_bytes_of(accessor, width));
  file_->read(binary_offset_ + std::exchange(accessor.offset, 0) + first * accessor.stride,
              bytes.size(), bytes.data());
  std::vector<double> values(rows * width);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = accessor.value(bytes.data(), i / width, i % width);
  return values;
}

void GlbFile::load() {
  if (!binary_.empty()) return;
  binary_ = HostArray<std::byte>(binary_bytes());
  parallel_pieces(binary_.size(), size_t{4} << 20, [&](size_t begin, size_t end) {
    file_->read(binary_offset_ + begin, end - begin, &binary_[begin]);
  });
}

}  // namespace splatkiln::gltf
