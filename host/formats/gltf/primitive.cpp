#include "formats/gltf/primitive.hpp"

#include <fmt/format.h>

#include "formats/scene_notes.hpp"
#include "formats/spz/spz_source.hpp"

namespace splatkiln::gltf {
namespace {

class Attributes : public SplatSource {
 public:
  Attributes(GlbFile& glb, const JsonValue& primitive, Scales& scales)
      : glb_(glb), scales_(scales) {
    description_.name = glb.file()->path();
    find_attributes(primitive["attributes"]);
    if (primitive.has("indices"))
      indices_ = glb.accessor(primitive["indices"], 1, {kUint8, kUint16, kUint32});
    if (indices_ && indices_->is_normalized) primitive["indices"].refuse("is normalized");
    description_.count = indices_.value_or(position_).count;
    // From several places, since files are often sorted.
    constexpr uint64_t kRows = 32;
    const uint64_t step = std::max(kRows, ceil_div(scale_.count, 8));
    for (uint64_t first = 0; first < scale_.count; first += step) {
      std::ranges::copy(glb.rows_of(scale_, 3, first, std::min(kRows, scale_.count - first)),
                        std::back_inserter(scales.sample));
    }
  }

  void prepare() override { glb_.load(); }

  void read(Batch& batch) const override {
    const size_t coefficients = sh_per_channel(description_.info.sh_degree);
    batch.make_sh_rows(description_.info.sh_degree);
    batch.opacities.resize(batch.splats.size());
    const std::byte* binary = glb_.binary();
    for (size_t i = 0; i < batch.splats.size(); ++i) {
      const uint64_t vertex = vertex_of(batch.first + i);
      const auto value = [&](const Accessor& from, size_t index) {
        return from.value(binary, vertex, index);
      };
      Splat& splat = batch.splats[i];
      for (size_t axis = 0; axis < 3; ++axis) {
        const double scale = value(scale_, axis);
        if (scale < 0 && !scales_.are_logarithms) refuse_value("SCALE", scale, "a length");
        splat.position[axis] = static_cast<float>(value(position_, axis));
        splat.log_scale[axis] = static_cast<float>(scales_.are_logarithms ? scale : log_of(scale));
        const double base = value(harmonics_[0], axis);
        splat.f_dc[axis] = static_cast<float>(has_rgba_ ? f_dc_of_colour(base) : base);
        for (size_t k = 0; k < coefficients; ++k) {
          batch.sh.row(i)[axis * coefficients + k] =
              static_cast<float>(value(harmonics_[k + 1], axis));
        }
      }
      for (size_t k = 0; k < 4; ++k)
        splat.rotation[(k + 1) % 4] = static_cast<float>(value(rotation_, k));
      const auto opacity = static_cast<float>(value(opacity_, has_rgba_ ? 3 : 0));
      if (opacity < 0 || opacity > 1) refuse_value("OPACITY", opacity, "from 0 to 1");
      batch.set_opacity(i, opacity, logit_of_opacity(opacity));
    }
  }

 private:
  [[noreturn]] void refuse_value(std::string_view attribute, double value,
                                 std::string_view expected) const {
    glb_.file()->refuse(fmt::format(
        "a splat's {} is {:.6g}, not {}; export the scene again with a writer that follows {}",
        attribute, value, expected, kSplatExtension));
  }

  [[nodiscard]] uint64_t vertex_of(uint64_t splat) const {
    if (!indices_) return splat;
    const auto vertex = static_cast<uint64_t>(indices_->value(glb_.binary(), splat, 0));
    if (vertex >= position_.count)
      refuse_value("index", static_cast<double>(vertex), "that of a vertex");
    return vertex;
  }

  void find_attributes(const JsonValue& attributes) {
    // Drafts of the extension had this prefix, and the colour and the opacity in COLOR_0.
    const std::string prefix = attributes.has("_SCALE") ? "_" : fmt::format("{}:", kSplatExtension);
    has_rgba_ = attributes.has("COLOR_0") && !attributes.has(prefix + "OPACITY") &&
                !attributes.has(prefix + "SH_DEGREE_0_COEF_0");
    position_ = glb_.accessor(attributes["POSITION"], 3, {kFloat, kInt8, kUint8, kInt16, kUint16});
    const auto attribute = [&](const std::string& name, size_t width,
                               std::initializer_list<Component> allowed) {
      const JsonValue index = attributes[name == "COLOR_0" ? name : prefix + name];
      const Accessor found = glb_.accessor(index, width, allowed);
      if (found.count != position_.count) index.refuse("has another count than POSITION");
      if (found.component != kFloat && !found.is_normalized && name != "SCALE")
        index.refuse("has whole numbers that are not normalized");
      return found;
    };
    rotation_ = attribute("ROTATION", 4, {kFloat, kInt8, kInt16});
    scale_ = attribute("SCALE", 3, {kFloat, kInt8, kUint8, kInt16, kUint16});
    opacity_ =
        attribute(has_rgba_ ? "COLOR_0" : "OPACITY", has_rgba_ ? 4 : 1, {kFloat, kUint8, kUint16});
    harmonics_ = {has_rgba_ ? opacity_ : attribute("SH_DEGREE_0_COEF_0", 3, {kFloat})};

    int degree = 0;
    for (const std::string& name : attributes.keys()) {
      for (int band = 1; band <= 4; ++band) {
        if (name.starts_with(fmt::format("{}SH_DEGREE_{}_", prefix, band)))
          degree = std::max(degree, band);
      }
    }
    set_sh_degree(description_, degree);
    for (int band = 1; band <= description_.info.sh_degree; ++band) {
      for (int m = 0; m <= 2 * band; ++m)
        harmonics_.push_back(attribute(fmt::format("SH_DEGREE_{}_COEF_{}", band, m), 3, {kFloat}));
    }
  }

  GlbFile& glb_;
  const Scales& scales_;
  Accessor position_;
  Accessor rotation_;
  Accessor scale_;
  Accessor opacity_;
  std::vector<Accessor> harmonics_;  // from degree 0
  std::optional<Accessor> indices_;
  bool has_rgba_ = false;
};

// The buffer view of the SPZ that one of these extensions names, if any does.
std::optional<JsonValue> spz_view_in(const JsonValue& extensions) {
  for (const std::string& name : extensions.keys()) {
    if (std::ranges::count(kSpzExtensions, name) > 0) return extensions[name]["bufferView"];
  }
  return std::nullopt;
}

void check_splat_extension(const JsonValue& extension) {
  for (const auto& [key, value] : {std::pair{"kernel", "ellipse"},
                                   {"projection", "perspective"},
                                   {"sortingMethod", "cameraDistance"}}) {
    if (extension.has(key) && extension[key].text() != value) {
      extension[key].refuse(
          fmt::format("is not '{}', the only one that our outputs can state", value));
    }
  }
}

}  // namespace

bool holds_splats(const JsonValue& primitive) {
  return primitive.has("extensions") &&
         (primitive["extensions"].has(kSplatExtension) || spz_view_in(primitive["extensions"]));
}

std::unique_ptr<SplatSource> open_primitive(GlbFile& glb, const JsonValue& primitive,
                                            Scales& scales) {
  if (whole_or_zero(primitive, "mode") != 0) primitive["mode"].refuse("is not 0, for points");
  const JsonValue extensions = primitive["extensions"];
  std::optional<JsonValue> view = spz_view_in(extensions);
  if (extensions.has(kSplatExtension)) {
    const JsonValue extension = extensions[kSplatExtension];
    check_splat_extension(extension);
    if (!view && extension.has("extensions")) view = spz_view_in(extension["extensions"]);
  }
  if (!view) return std::make_unique<Attributes>(glb, primitive, scales);
  const auto [offset, bytes] = glb.range_of(*view);
  return open_spz_within(glb.file(), offset, bytes);
}

}  // namespace splatkiln::gltf
