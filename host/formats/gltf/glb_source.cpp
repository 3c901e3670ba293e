// Binary glTF with one primitive of KHR_gaussian_splatting.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/parallel.hpp"
#include "formats/byte_values.hpp"
#include "formats/file_kind.hpp"
#include "formats/format.hpp"
#include "formats/json_value.hpp"
#include "formats/read_limits.hpp"
#include "formats/scene_notes.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

constexpr const char* kExtension = "KHR_gaussian_splatting";

enum Component : uint64_t { kInt8 = 5120, kUint8, kInt16, kUint16, kUint32 = 5125, kFloat };

struct Chunk {
  uint32_t bytes;
  std::array<char, 4> type;
};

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

uint64_t whole_or_zero(const JsonValue& object, const std::string& key) {
  return object.has(key) ? object[key].whole(UINT32_MAX) : 0;
}

bool is_identity(const JsonValue& node) {
  const auto has_only = [&](const std::string& key, const std::vector<double>& values) {
    for (size_t i = 0; node.has(key) && i < values.size(); ++i) {
      if (node[key][i].number() != values[i]) return false;
    }
    return true;
  };
  return has_only("translation", {0, 0, 0}) && has_only("rotation", {0, 0, 0}) &&
         has_only("scale", {1, 1, 1}) &&
         has_only("matrix", {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1});
}

class GlbSource : public SplatSource {
 public:
  explicit GlbSource(const std::string& path) : file_(path) {
    description_.name = path;
    description_.format = "glb";
    description_.file_bytes = file_.size();
    description_.is_in_world_frame = true;
    description_.info.has_linear_opacity = true;
    const JsonValue gltf = read_chunks();
    const JsonValue primitive = find_primitive(gltf);
    check_extension(primitive);
    find_attributes(gltf, primitive["attributes"]);
    if (primitive.has("indices"))
      indices_ = accessor(gltf, primitive["indices"], 1, {kUint8, kUint16, kUint32});
    if (indices_ && indices_->is_normalized) primitive["indices"].refuse("is normalized");
    description_.count = indices_.value_or(position_).count;
    check_splat_count(path, description_.count);
  }

  void prepare() override {
    if (!binary_.empty()) return;
    binary_ = HostArray<std::byte>(description_.prepared_bytes);
    parallel_pieces(binary_.size(), size_t{4} << 20, [&](size_t begin, size_t end) {
      file_.read(binary_offset_ + begin, end - begin, &binary_[begin]);
    });
  }

  void read(Batch& batch) const override {
    const size_t coefficients = sh_per_channel(description_.info.sh_degree);
    batch.make_sh_rows(description_.info.sh_degree);
    batch.opacities.resize(batch.splats.size());
    for (size_t i = 0; i < batch.splats.size(); ++i) {
      const uint64_t vertex = vertex_of(batch.first + i);
      const auto value = [&](const Accessor& from, size_t index) {
        return from.value(binary_.data(), vertex, index);
      };
      Splat& splat = batch.splats[i];
      for (size_t axis = 0; axis < 3; ++axis) {
        const double scale = value(scale_, axis);
        if (scale < 0) refuse_value("SCALE", scale, "a length");
        splat.position[axis] = static_cast<float>(value(position_, axis));
        splat.log_scale[axis] = static_cast<float>(log_of(scale));
        splat.f_dc[axis] = static_cast<float>(value(harmonics_[0], axis));
        for (size_t k = 0; k < coefficients; ++k) {
          batch.sh.row(i)[axis * coefficients + k] =
              static_cast<float>(value(harmonics_[k + 1], axis));
        }
      }
      for (size_t k = 0; k < 4; ++k)
        splat.rotation[(k + 1) % 4] = static_cast<float>(value(rotation_, k));
      const auto opacity = static_cast<float>(value(opacity_, 0));
      if (opacity < 0 || opacity > 1) refuse_value("OPACITY", opacity, "from 0 to 1");
      batch.set_opacity(i, opacity, logit_of_opacity(opacity));
    }
  }

 private:
  [[noreturn]] void refuse_value(std::string_view attribute, double value,
                                 std::string_view expected) const {
    file_.refuse(fmt::format(
        "a splat's {} is {:.6g}, not {}; export the scene again with a writer that follows {}",
        attribute, value, expected, kExtension));
  }

  [[nodiscard]] uint64_t vertex_of(uint64_t splat) const {
    if (!indices_) return splat;
    const auto vertex = static_cast<uint64_t>(indices_->value(binary_.data(), splat, 0));
    if (vertex >= position_.count)
      refuse_value("index", static_cast<double>(vertex), "that of a vertex");
    return vertex;
  }

  Chunk chunk_at(uint64_t offset, std::string_view type) {
    Chunk chunk{};
    file_.require_size(offset + sizeof(chunk), "its chunks");
    file_.read(offset, sizeof(chunk), &chunk);
    if (std::string_view(chunk.type.data(), type.size()) != type) {
      file_.refuse(
          fmt::format("its {} chunk is missing; export the scene again as one .glb file", type));
    }
    file_.require_size(offset + sizeof(chunk) + chunk.bytes, "its chunks");
    return chunk;
  }

  JsonValue read_chunks() {
    constexpr size_t kHeaderBytes = 12;
    const std::string start = file_.head(kTellingBytes);
    if (!start.starts_with("glTF")) refuse_content(file_.path(), start, "a binary glTF file");
    file_.require_size(kHeaderBytes, "its headers");
    if (const auto version = load_value<uint32_t>(start.data(), 1); version != 2) {
      file_.refuse(fmt::format("this is glTF version {}; export the scene as version 2", version));
    }
    file_.require_size(load_value<uint32_t>(start.data(), 2), "the chunks that it declares");

    const size_t json_bytes = chunk_at(kHeaderBytes, "JSON").bytes;
    if (json_bytes > kMaxJsonBytes)
      file_.refuse("its JSON is too large: the limit is 2 MiB; export the splats alone");
    const std::string head = file_.head(kHeaderBytes + sizeof(Chunk) + json_bytes);
    binary_offset_ = head.size() + sizeof(Chunk);
    return JsonValue::parse(std::string_view(head).substr(head.size() - json_bytes), file_.path(),
                            "a binary glTF file");
  }

  [[nodiscard]] JsonValue find_primitive(const JsonValue& gltf) const {
    std::vector<JsonValue> found;
    size_t found_mesh = 0;
    for (size_t mesh = 0; gltf.has("meshes") && mesh < gltf["meshes"].size(); ++mesh) {
      const JsonValue primitives = gltf["meshes"][mesh]["primitives"];
      for (size_t i = 0; i < primitives.size(); ++i) {
        if (!primitives[i].has("extensions") || !primitives[i]["extensions"].has(kExtension))
          continue;
        found.push_back(primitives[i]);
        found_mesh = mesh;
      }
    }
    if (found.empty()) {
      file_.refuse(
          fmt::format("this is a mesh or a point cloud, not a splat scene: no primitive has {}; "
                      "export the splats with that extension",
                      kExtension));
    }
    if (found.size() > 1) {
      file_.refuse(
          fmt::format("{} primitives hold splats, and splatkiln reads one; export them as one, or "
                      "as a file each",
                      found.size()));
    }
    if (gltf.has("nodes")) check_placement(gltf["nodes"], found_mesh);
    return found.front();
  }

  void check_placement(const JsonValue& nodes, size_t mesh) const {
    std::vector<std::optional<size_t>> parents(nodes.size());
    std::optional<size_t> user;
    for (size_t node = 0; node < nodes.size(); ++node) {
      if (nodes[node].has("mesh") && nodes[node]["mesh"].whole() == mesh &&
          std::exchange(user, node)) {
        file_.refuse("several nodes place the splats; export the scene with one");
      }
      for (size_t i = 0; nodes[node].has("children") && i < nodes[node]["children"].size(); ++i) {
        parents[nodes[node]["children"][i].whole(nodes.size() - 1)] = node;
      }
    }
    // Taking each parent once ends a cycle.
    for (; user; user = std::exchange(parents[*user], std::nullopt)) {
      if (is_identity(nodes[*user])) continue;
      file_.refuse(
          fmt::format("node {} has a transform, which splatkiln doesn't apply; export the scene "
                      "with its transforms applied",
                      *user));
    }
  }

  void check_extension(const JsonValue& primitive) const {
    if (whole_or_zero(primitive, "mode") != 0) primitive["mode"].refuse("is not 0, for points");
    const JsonValue extension = primitive["extensions"][kExtension];
    for (const auto& [key, value] : {std::pair{"kernel", "ellipse"},
                                     {"colorSpace", "srgb_rec709_display"},
                                     {"projection", "perspective"},
                                     {"sortingMethod", "cameraDistance"}}) {
      if (extension.has(key) && extension[key].text() != value) {
        extension[key].refuse(
            fmt::format("is not '{}', the only one that our outputs can state", value));
      }
    }
    if (!extension.has("extensions")) return;
    for (const std::string& name : extension["extensions"].keys()) {
      if (name.find("compression") == std::string::npos) continue;
      file_.refuse(
          fmt::format("splatkiln doesn't read {}; export the scene without compression", name));
    }
  }

  Accessor accessor(const JsonValue& gltf, const JsonValue& index, size_t width,
                    std::initializer_list<Component> allowed) {
    const JsonValue json = gltf["accessors"][index.whole()];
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

    const JsonValue view = gltf["bufferViews"][json["bufferView"].whole()];
    if (view["buffer"].whole() != 0 || gltf["buffers"][0].has("uri"))
      view.refuse("lies in another file than the .glb");
    if (description_.prepared_bytes == 0)
      description_.prepared_bytes = chunk_at(binary_offset_ - sizeof(Chunk), "BIN").bytes;
    const uint64_t row_bytes = width * (found.component <= kUint8    ? 1
                                        : found.component <= kUint16 ? 2
                                                                     : 4);
    found.stride = view.has("byteStride") ? view["byteStride"].whole(UINT16_MAX) : row_bytes;
    found.offset = whole_or_zero(view, "byteOffset") + whole_or_zero(json, "byteOffset");
    const uint64_t view_end = whole_or_zero(view, "byteOffset") + view["byteLength"].whole();
    if (found.stride < row_bytes || view_end > description_.prepared_bytes ||
        found.offset + found.count * found.stride + row_bytes > view_end + found.stride) {
      json.refuse("declares more values than its buffer holds");
    }
    return found;
  }

  void find_attributes(const JsonValue& gltf, const JsonValue& attributes) {
    position_ = accessor(gltf, attributes["POSITION"], 3, {kFloat});
    const auto attribute = [&](const std::string& name, size_t width,
                               std::initializer_list<Component> allowed) {
      const JsonValue index = attributes[fmt::format("{}:{}", kExtension, name)];
      const Accessor found = accessor(gltf, index, width, allowed);
      if (found.count != position_.count) index.refuse("has another count than POSITION");
      if (found.component != kFloat && !found.is_normalized && name != "SCALE")
        index.refuse("has whole numbers that are not normalized");
      return found;
    };
    rotation_ = attribute("ROTATION", 4, {kFloat, kInt8, kInt16});
    scale_ = attribute("SCALE", 3, {kFloat, kUint8, kUint16});
    opacity_ = attribute("OPACITY", 1, {kFloat, kUint8, kUint16});

    int degree = 0;
    for (const std::string& name : attributes.keys()) {
      for (int band = 1; band <= 4; ++band) {
        if (name.starts_with(fmt::format("{}:SH_DEGREE_{}_", kExtension, band)))
          degree = std::max(degree, band);
      }
    }
    set_sh_degree(description_, degree);
    for (int band = 0; band <= description_.info.sh_degree; ++band) {
      for (int m = 0; m <= 2 * band; ++m)
        harmonics_.push_back(attribute(fmt::format("SH_DEGREE_{}_COEF_{}", band, m), 3, {kFloat}));
    }
  }

  InputFile file_;
  uint64_t binary_offset_ = 0;
  HostArray<std::byte> binary_;
  Accessor position_;
  Accessor rotation_;
  Accessor scale_;
  Accessor opacity_;
  std::vector<Accessor> harmonics_;  // from degree 0
  std::optional<Accessor> indices_;
};

}  // namespace

std::unique_ptr<SplatSource> open_glb(const std::string& path) {
  return std::make_unique<GlbSource>(path);
}

}  // namespace splatkiln
