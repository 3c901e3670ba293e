// Binary glTF with KHR_gaussian_splatting: one primitive of points, and an array an attribute.
#include <cfloat>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/progress_share.hpp"
#include "core/text.hpp"
#include "formats/format.hpp"
#include "formats/gltf/glb_writer.hpp"
#include "formats/gltf/primitive.hpp"
#include "formats/loss_warnings.hpp"
#include "formats/written_opacity.hpp"

namespace splatkiln::gltf {
namespace {

// One attribute's array in the binary chunk.
struct SplatArray {
  std::string name;
  size_t components;
  size_t component_bytes = sizeof(float);
  uint64_t offset = 0;

  [[nodiscard]] size_t row_bytes() const { return components * component_bytes; }
};

// In the order in which write_splats fills them.
std::vector<SplatArray> splat_arrays(size_t count, int sh_degree) {
  const std::string prefix = std::string(kSplatExtension) + ':';
  // COLOR_0 is for viewers that don't know the extension, and draw points.
  std::vector<SplatArray> arrays{{"POSITION", 3},
                                 {"COLOR_0", 4, 1},
                                 {prefix + "ROTATION", 4},
                                 {prefix + "SCALE", 3},
                                 {prefix + "OPACITY", 1}};
  for (int band = 0; band <= sh_degree; ++band) {
    for (int m = 0; m <= 2 * band; ++m)
      arrays.push_back({fmt::format("{}SH_DEGREE_{}_COEF_{}", prefix, band, m), 3});
  }
  for (size_t i = 1; i < arrays.size(); ++i)
    arrays[i].offset = arrays[i - 1].offset + count * arrays[i - 1].row_bytes();
  return arrays;
}

Box<float> position_bounds(std::span<const Splat> splats) {
  constexpr size_t kPieceSplats = 65536;
  std::vector<Box<float>> boxes(ceil_div(splats.size(), kPieceSplats));
  parallel_pieces(splats.size(), kPieceSplats, [&](size_t begin, size_t end) {
    Box<float> box;
    for (size_t i = begin; i < end; ++i)
      box = Enclose()(box, {splats[i].position, splats[i].position});
    boxes[begin / kPieceSplats] = box;
  });
  return std::accumulate(boxes.begin(), boxes.end(), Box<float>(), Enclose());
}

std::string describe_splats(std::span<const Splat> splats, std::span<const SplatArray> arrays,
                            uint64_t data_bytes) {
  using Object = nlohmann::ordered_json;
  constexpr int kPoints = 0;
  Object json{{"asset", {{"version", "2.0"}, {"generator", kGenerator}}}};
  json["extensionsUsed"][0] = kSplatExtension;
  json["scene"] = 0;
  json["scenes"][0]["nodes"][0] = 0;
  json["nodes"][0]["mesh"] = 0;
  json["buffers"][0]["byteLength"] = data_bytes;
  Object primitive;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const SplatArray& array = arrays[i];
    const bool has_bytes = array.component_bytes == 1;
    json["bufferViews"][i] = {{"buffer", 0},
                              {"byteOffset", array.offset},
                              {"byteLength", splats.size() * array.row_bytes()},
                              {"target", kVertexBuffer}};
    json["accessors"][i] = {
        {"bufferView", i},
        {"byteOffset", 0},
        {"componentType", has_bytes ? kUint8 : kFloat},
        {"count", splats.size()},
        {"type", array.components == 1 ? "SCALAR" : fmt::format("VEC{}", array.components)}};
    if (has_bytes) json["accessors"][i]["normalized"] = true;
    primitive["attributes"][array.name] = i;
  }
  const Box<float> bounds = position_bounds(splats);
  json["accessors"][0]["min"] = bounds.min;
  json["accessors"][0]["max"] = bounds.max;
  primitive["mode"] = kPoints;
  primitive["extensions"][kSplatExtension] = {{"kernel", "ellipse"},
                                              {"colorSpace", "srgb_rec709_display"},
                                              {"sortingMethod", "cameraDistance"},
                                              {"projection", "perspective"}};
  json["meshes"][0]["primitives"][0] = primitive;
  return json.dump();
}

uint8_t nearest_byte(double fraction) {
  return static_cast<uint8_t>(clamped(fraction * 255 + 0.5, 0.0, 255.0));
}

// glTF allows no infinity.
float length_of(float log_scale) {
  return static_cast<float>(lesser<double>(portable_exp(log_scale), FLT_MAX));
}

// Writes the splats from `begin` to `end` into every array, while they are in the cache.
void write_splats(const Scene& scene, size_t begin, size_t end, std::span<const SplatArray> arrays,
                  uint64_t data_offset, Sink& file) {
  HostArray<std::byte> buffer((end - begin) * 4 * sizeof(float));
  const SplatArray* array = arrays.data();
  const auto write_next_array = [&](const auto& value_of) {
    constexpr size_t kRowBytes = sizeof(value_of(begin));
    for (size_t i = begin; i < end; ++i) {
      const auto value = value_of(i);
      memcpy(&buffer[(i - begin) * kRowBytes], &value, kRowBytes);
    }
    file.write(data_offset + array++->offset + begin * kRowBytes,
               buffer.span().first((end - begin) * kRowBytes));
  };

  // Through a logit and back, as in the reference. In separate loops, no step waits for the last.
  std::vector<double> opacities(end - begin);
  for (size_t i = begin; i < end; ++i) opacities[i - begin] = linear_opacity_of(scene, i);
  for (double& opacity : opacities) opacity = logit_of_opacity(static_cast<float>(opacity));
  for (double& opacity : opacities) opacity = 1 / (1 + portable_exp(-opacity));

  const std::span<const Splat> splats = scene.splats.span();
  write_next_array([&](size_t i) { return splats[i].position; });
  write_next_array([&](size_t i) {
    const auto byte = [&](size_t c) { return nearest_byte(splats[i].f_dc[c] * kShC0 + 0.5); };
    return std::array{byte(0), byte(1), byte(2), nearest_byte(opacities[i - begin])};
  });
  write_next_array([&](size_t i) {
    const auto [w, x, y, z] = splats[i].rotation;
    return std::array{x, y, z, w};
  });
  write_next_array([&](size_t i) {
    const auto [x, y, z] = splats[i].log_scale;
    return Float3{length_of(x), length_of(y), length_of(z)};
  });
  write_next_array([&](size_t i) { return static_cast<float>(opacities[i - begin]); });
  write_next_array([&](size_t i) { return splats[i].f_dc; });
  const size_t coefficients = sh_per_channel(scene.info.sh_degree);
  for (size_t k = 0; k < coefficients; ++k) {
    write_next_array([&](size_t i) {
      const float* red = &scene.sh_floats[3 * coefficients * i + k];
      return Float3{red[0], red[coefficients], red[2 * coefficients]};
    });
  }
}

void check_glb_size(uint64_t data_bytes, const Scene& scene, const std::string& name) {
  constexpr uint64_t kRoomForJson = 16384;
  if (data_bytes + kRoomForJson <= UINT32_MAX) return;
  const Phrase split =
      phrase("write the scene in parts with {}, or as a .compressed.ply", setting::kFilterBox);
  throw Error(code::kTooLarge, name,
              fmt::format("its {} splats take {}, over a GLB's 4 GiB", scene.splats.size(),
                          size_text(data_bytes)),
              scene.info.sh_degree == 0 ? split
                                        : phrase("keep fewer spherical harmonics with {}, or {}",
                                                 setting::kFilterHarmonics, split));
}

}  // namespace
}  // namespace splatkiln::gltf

namespace splatkiln {

// Its scene is in the world frame.
Written write_splat_glb(const WriteTask& task) {
  const Scene& scene = task.scene;
  const size_t count = scene.splats.size();
  const std::vector<gltf::SplatArray> arrays = gltf::splat_arrays(count, scene.info.sh_degree);
  const uint64_t data_bytes = arrays.back().offset + count * arrays.back().row_bytes();
  gltf::check_glb_size(data_bytes, scene, task.file.name());
  warn_of_lost_mode(scene.info, "glTF", task.file.name(), task.warn);
  warn_of_opacity_above(1, scene, task.file.name(), task.warn);

  task.progress.begin(Stage::kWrite);
  const std::string header =
      gltf::glb_header(gltf::describe_splats(scene.splats.span(), arrays, data_bytes), data_bytes);
  task.file.reserve(header.size() + data_bytes);
  task.file.write_text(0, header);
  parallel_pieces(count, 32768, [&](size_t begin, size_t end) {
    gltf::write_splats(scene, begin, end, arrays, header.size(), task.file);
    ProgressShare(task.progress).advance(end - begin, count);
  });
  return {};
}

}  // namespace splatkiln
