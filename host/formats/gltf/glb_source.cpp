// Binary glTF with KHR_gaussian_splatting: each primitive of splats, wherever the scene places it.
#include <fmt/format.h>

#include "formats/dialects.hpp"
#include "formats/gltf/primitive.hpp"
#include "formats/gltf/scene_graph.hpp"
#include "formats/read_limits.hpp"
#include "formats/scene_notes.hpp"

namespace splatkiln::gltf {
namespace {

// Converts the base colour, and scales the other coefficients by the curve's slope there.
void linear_to_srgb(Splat& splat, std::span<float> harmonics) {
  const size_t coefficients = harmonics.size() / 3;
  for (size_t channel = 0; channel < 3; ++channel) {
    const double linear = 0.5 + kShC0 * splat.f_dc[channel];
    if (!std::isfinite(linear)) continue;
    const bool is_dark = linear <= 0.0031308;
    const double power = is_dark ? 0 : 1.055 * portable_exp(portable_log(linear) / 2.4);
    const double slope = is_dark ? 12.92 : power / (2.4 * linear);
    splat.f_dc[channel] =
        static_cast<float>(f_dc_of_colour(is_dark ? slope * linear : power - 0.055));
    for (float& value : harmonics.subspan(channel * coefficients, coefficients))
      value = static_cast<float>(value * slope);
  }
}

class GlbSource : public SplatSource {
 public:
  explicit GlbSource(const std::string& path) : glb_(path) {
    description_.name = path;
    description_.format = "glb";
    description_.file_bytes = glb_.file()->size();
    description_.is_in_world_frame = true;
    description_.info.has_linear_opacity = true;
    const std::vector<bool> has_splats = meshes_with_splats();
    check_required_extensions();
    meshes_.resize(has_splats.size());
    for (const auto& [mesh, to_world] : instances_of(glb_, has_splats)) place(mesh, to_world);
    tell_of_hidden_meshes(has_splats);
    check_splat_count(path, description_.count);
    description_.prepared_bytes += glb_.binary_bytes();
    scales_.are_logarithms =
        recognize({.gltf_scales = std::exchange(scales_.sample, {})}, path, description_.warnings)
            .has(Dialect::kLogScales);
  }

  void prepare() override {
    for (const std::vector<Primitive>& mesh : meshes_) {
      for (const Primitive& primitive : mesh) primitive.source->prepare();
    }
  }

  void read(Batch& batch) const override {
    const size_t size = batch.splats.size();
    auto next = std::ranges::upper_bound(placed_, batch.first, {}, &Placed::first) - 1;
    const Description& own = next->primitive.source->description();
    if (batch.first + size <= next->first + own.count &&
        own.info.sh_degree == description_.info.sh_degree)
      return read_placed(*next, batch);

    batch.make_sh_rows(description_.info.sh_degree);
    std::ranges::fill(batch.sh_buffer, 0.0F);
    batch.opacities.resize(size);
    Batch piece;
    for (size_t row = 0; row < size; row += piece.splats.size(), ++next) {
      piece.first = batch.first + row;
      const uint64_t end = next->first + next->primitive.source->description().count;
      piece.splats = batch.splats.subspan(row, std::min(size - row, end - piece.first));
      read_placed(*next, piece);
      std::ranges::copy(piece.opacities, &batch.opacities[row]);
      const size_t width = piece.sh.width / 3;
      for (size_t i = 0; width > 0 && i < 3 * piece.splats.size(); ++i) {
        std::copy_n(&piece.sh.row(i / 3)[i % 3 * width], width,
                    &batch.sh.row(row + i / 3)[i % 3 * batch.sh.width / 3]);
      }
    }
  }

 private:
  struct Primitive {
    std::shared_ptr<SplatSource> source;
    bool has_linear_colours;
  };
  struct Placed {
    uint64_t first;
    Primitive primitive;
    Affine to_world;
  };

  static void read_placed(const Placed& placed, Batch& batch) {
    batch.first -= placed.first;
    placed.primitive.source->read(batch);
    batch.first += placed.first;
    const Placement placement(placed.to_world);
    for (size_t i = 0; i < batch.splats.size(); ++i) {
      if (placed.primitive.has_linear_colours) linear_to_srgb(batch.splats[i], batch.sh.row(i));
      placement.apply(batch.splats[i], batch.sh.row(i));
    }
  }

  [[nodiscard]] std::vector<JsonValue> splat_primitives(size_t mesh) const {
    const JsonValue primitives = glb_.json()["meshes"][mesh]["primitives"];
    std::vector<JsonValue> found;
    for (size_t i = 0; i < primitives.size(); ++i) {
      if (holds_splats(primitives[i])) found.push_back(primitives[i]);
    }
    return found;
  }

  [[nodiscard]] std::vector<bool> meshes_with_splats() const {
    std::vector<bool> found(glb_.json().has("meshes") ? glb_.json()["meshes"].size() : 0);
    for (size_t mesh = 0; mesh < found.size(); ++mesh)
      found[mesh] = !splat_primitives(mesh).empty();
    if (std::count(found.begin(), found.end(), true) > 0) return found;
    refuse_file(description_.name,
                fmt::format("this is a mesh or a point cloud, not a splat scene: no primitive has "
                            "{}; export the splats with that extension",
                            kSplatExtension));
  }

  void check_required_extensions() const {
    constexpr std::array<std::string_view, 5> kKnown{
        kVisibility, kSplatExtension, kInstancing, "KHR_materials_unlit", "KHR_mesh_quantization"};
    if (!glb_.json().has("extensionsRequired")) return;
    const JsonValue required = glb_.json()["extensionsRequired"];
    for (size_t i = 0; i < required.size(); ++i) {
      const std::string name = required[i].text();
      if (std::ranges::count(kKnown, name) + std::ranges::count(kSpzExtensions, name) > 0) continue;
      refuse_file(description_.name,
                  fmt::format("it requires the extension {}, which splatkiln doesn't read; export "
                              "the scene without it",
                              name.substr(0, 100)));
    }
  }

  bool has_linear_colours(const JsonValue& primitive) {
    const JsonValue extensions = primitive["extensions"];
    if (!extensions.has(kSplatExtension) || !extensions[kSplatExtension].has("colorSpace"))
      return false;
    const JsonValue space = extensions[kSplatExtension]["colorSpace"];
    std::vector<Diagnostic> warnings;
    const bool is_linear =
        recognize({.gltf_colour_space = space.text()}, description_.name, warnings)
            .has(Dialect::kLinearColours);
    warn_once(warnings);
    if (!is_linear && space.text() != "srgb_rec709_display")
      space.refuse("is neither srgb_rec709_display nor lin_rec709_display");
    return is_linear;
  }

  // Most primitives of a file are alike.
  void warn_once(const std::vector<Diagnostic>& warnings) {
    for (const Diagnostic& warning : warnings) {
      const auto is_same = [&](const Diagnostic& one) {
        return one.cause.command == warning.cause.command;
      };
      if (std::ranges::none_of(description_.warnings, is_same))
        description_.warnings.push_back(warning);
    }
  }

  void open_mesh(size_t mesh) {
    for (const JsonValue& primitive : splat_primitives(mesh)) {
      meshes_[mesh].push_back(
          {open_primitive(glb_, primitive, scales_), has_linear_colours(primitive)});
      const Description& own = meshes_[mesh].back().source->description();
      warn_once(own.warnings);
      set_sh_degree(description_, std::max(description_.stored_sh_degree, own.stored_sh_degree));
      if (own.info.mode != RenderMode::kDefault) description_.info.mode = own.info.mode;
      description_.prepared_bytes += own.prepared_bytes;
      check_unpacked_size(description_.name, description_.file_bytes, description_.prepared_bytes);
    }
  }

  void tell_of_hidden_meshes(const std::vector<bool>& has_splats) {
    const auto all = std::count(has_splats.begin(), has_splats.end(), true);
    const auto shown =
        std::ranges::count_if(meshes_, [](const auto& mesh) { return !mesh.empty(); });
    if (shown == all) return;
    const Diagnostic hidden{
        code::kInputFlaw, description_.name,
        fmt::format("{} of its {} meshes of splats are left out, since they are not in its scene, "
                    "are invisible, or have a scale of 0",
                    all - shown, all),
        "if they belong, show them in the default scene"};
    if (shown == 0)
      refuse_file(hidden.subject, hidden.cause.command + "; " + hidden.remedy.command);
    description_.warnings.push_back(hidden);
  }

  void place(size_t mesh, const Affine& to_world) {
    if (to_world.linear == Matrix3{}) return;
    if (to_world.is_singular()) {
      refuse_file(description_.name,
                  fmt::format("a node flattens the splats of mesh {} with a scale of 0 along one "
                              "axis; give it a small scale there",
                              mesh));
    }
    if (meshes_[mesh].empty()) open_mesh(mesh);
    for (const Primitive& primitive : meshes_[mesh]) {
      const uint64_t count = primitive.source->description().count;
      if (count == 0) continue;
      placed_.push_back({description_.count, primitive, to_world});
      description_.count += count;
    }
    if (placed_.size() <= kMostInstances) return;
    refuse_file(
        description_.name,
        fmt::format("it has more than {} instances of primitives; join them before you export",
                    kMostInstances));
  }

  GlbFile glb_;
  Scales scales_;
  std::vector<std::vector<Primitive>> meshes_;
  std::vector<Placed> placed_;
};

}  // namespace
}  // namespace splatkiln::gltf

namespace splatkiln {

std::unique_ptr<SplatSource> open_glb(const std::string& path) {
  return std::make_unique<gltf::GlbSource>(path);
}

}  // namespace splatkiln
