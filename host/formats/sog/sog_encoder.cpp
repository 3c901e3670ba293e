#include "formats/sog/sog_encoder.hpp"

#include <nlohmann/json.hpp>

#include "analysis/quantile.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "edit/high_opacity.hpp"
#include "formats/json_value.hpp"
#include "formats/loss_warnings.hpp"
#include "formats/read_limits.hpp"
#include "formats/sog/sog_blind.hpp"
#include "formats/sog/sog_errors.hpp"
#include "formats/sog/sog_palette.hpp"
#include "formats/sog/sog_shape.hpp"
#include "formats/sog/sog_splats.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

using MetaJson = nlohmann::ordered_json;

void warn_of_version_2(const WriteTask& task, const std::string& loss) {
  task.warn({code::kNotStored, task.file.name(), "a SOG of version 2 " + loss,
             phrase("{} 3 keeps that, for viewers from SuperSplat 1.43 and PlayCanvas 2.24 on",
                    setting::kSogVersion)});
}

class SogEncoder {
 public:
  explicit SogEncoder(const WriteTask& task)
      : task_(task), options_(task.options.sog), name_(task.file.name()) {}

  EncodedSog encode(std::span<const uint32_t> run_ends) {
    check_limits();
    const std::string extras = sog_extras(task_);
    const std::vector<BlindImage> blind = blind_plan();
    HostArray<Splat> downloaded;
    if (task_.scene.view().is_only_on_device()) {
      task_.on_device([&](Backend& /*backend*/) {
        downloaded = task_.scene.view().pick(numbers_below(task_.scene.view().size()).span());
      });
    }
    const SogSplats scene{downloaded.empty() ? task_.scene.splats.span() : downloaded.span(),
                          task_.scene.opacities.span(), info().mode == RenderMode::k2dgs};
    const std::optional<Palette> palette = make_palette(scene);

    task_.progress.begin(Stage::kSort);
    const PositionGrid grid(scene.splats);
    const SogOrder order = sog_order(scene, grid, run_ends);
    task_.progress.begin(Stage::kPack);
    meta_ = {{"version", options_.version},
             {"asset", {{"generator", kGenerator}}},
             {"count", scene.splats.size()}};
    if (info().mode != RenderMode::kDefault) meta_["model"] = sog_model_name(info().mode);
    add_splats(scene, grid, order);
    if (palette) add_palette(*palette, order);
    for (const BlindImage& fields : blind) add_blind_image(fields, order);
    if (!extras.empty()) meta_["extras"] = MetaJson::parse(extras);
    if (options_.version == 3 && !info().comments.empty()) meta_["comments"] = info().comments;
    warn_of_coarse_positions(scene, grid);

    EncodedSog sog{compress_images(), {"hilbert"}};
    for (const NamedBytes& file : sog.files)
      sog.written.images.push_back({file.name, file.bytes.size()});
    sog.files.push_back({"meta.json", meta_text()});
    if (palette) sog.written.palette = {palette->size, palette->error};
    if (task_.measures_errors) {
      task_.progress.begin(Stage::kCompare);
      sog.written.errors = errors_of_sog(sog.files, task_.scene, order.rows.span());
    }
    return sog;
  }

 private:
  struct Image {
    std::string name;
    PixelGrid pixels;
    WebpHints hints;
  };

  [[nodiscard]] const SceneInfo& info() const { return task_.scene.info; }

  void check_limits() const {
    constexpr size_t kMostSplats = (kMostWebpSide / 4 * 4) * (kMostWebpSide / 4 * 4);
    if (task_.scene.view().size() > kMostSplats) {
      throw LimitError(code::kTooLarge, name_,
                       fmt::format("a SOG holds at most {} splats, and the scene has {}",
                                   kMostSplats, task_.scene.view().size()),
                       "split the scene");
    }
    if (options_.sh_palette_size > options_.most_palette_entries()) {
      throw Error(code::kBadUsage, name_,
                  fmt::format("a SOG of version {} holds at most {} palette entries",
                              options_.version, options_.most_palette_entries()),
                  phrase("lower {}", setting::kShPaletteSize));
    }
  }

  [[nodiscard]] std::vector<BlindImage> blind_plan() const {
    // A GPU may offer a shader as few as 16 textures, and the splats take up to 7.
    constexpr size_t kMostBoundImages = 8;
    std::vector<BlindImage> images = plan_blind_images(task_.scene, options_.blind, name_);
    if (options_.version == 2 && !images.empty()) {
      warn_of_version_2(task_, "has no extra columns, so they are left out");
      return {};
    }
    if (images.size() > kMostBoundImages) {
      task_.warn({code::kManyImages, name_,
                  fmt::format("its {} images of extra columns may be more than a viewer can use at "
                              "once",
                              images.size()),
                  phrase("fit the columns into {} with {}", kMostBoundImages, setting::kSogBlind)});
    }
    return images;
  }

  [[nodiscard]] std::optional<Palette> make_palette(const SogSplats& scene) const {
    if (info().sh_degree == 0) return std::nullopt;
    const PaletteWeights each(scene);
    const PaletteOptions wanted{
        options_.sh_palette_size ? std::nullopt : std::optional(options_.sh_colour_error),
        options_.sh_palette_size.value_or(options_.most_palette_entries()), options_.sh_iterations};
    Palette palette;
    task_.on_device([&](Backend& backend) {
      palette = backend.make_palette({each.weights.span(), each.importances.span(),
                                      static_cast<uint32_t>(sh_per_channel(info().sh_degree)),
                                      task_.scene.sh_floats.span(), task_.scene.on_device.get()},
                                     wanted, task_.progress);
    });
    if (wanted.error && palette.error > *wanted.error) {
      task_.warn(
          {code::kPaletteError, name_,
           phrase("with {} entries, the palette of spherical harmonics has an error of {:.2f} "
                  "colour levels, and cannot get down to {}",
                  palette.size, palette.error, *wanted.error),
           phrase("accept that with {} {}{}", setting::kShColourError,
                  std::ceil(palette.error * 10) / 10,
                  options_.version == 2 ? ", or write version 3, which holds more entries"
                                        : ", or write a .compressed.ply")});
    }
    return palette;
  }

  // Returns its file's name.
  std::string add_image(const std::string& name, PixelGrid pixels, WebpHints hints = {}) {
    return images_.emplace_back(Image{name + ".webp", std::move(pixels), hints}).name;
  }

  void add_splats(const SogSplats& scene, const PositionGrid& grid, const SogOrder& order) {
    SplatImages images = quantize_splats(scene, grid, order, options_.version, task_.progress);
    const uint8_t greatest_alpha =
        std::ranges::max(images.colours.pixels.span(), {}, [](Pixel pixel) { return pixel[3]; })[3];
    const std::span<const uint8_t> grades = order.grades.span();
    const auto list = [](const auto&... names) { return MetaJson::array({names...}); };
    const std::string low = add_image("means_l", std::move(images.low_means), {.kinds = grades});
    const std::string high =
        add_image("means_u", std::move(images.high_means), {.has_few_differences = true});
    meta_["means"] = {
        {"mins", grid.logs().min}, {"maxs", grid.logs().max}, {"files", list(low, high)}};
    meta_["scales"] = {{"codebook", images.log_scale_codebook},
                       {"files", list(add_image("scales", std::move(images.scales),
                                                {.channels_are_alike = true, .kinds = grades}))}};
    meta_["quats"] = {
        {"files", list(add_image("quats", std::move(images.rotations), {.kinds = grades}))}};
    meta_["sh0"] = {{"codebook", images.colour_codebook},
                    {"files", list(add_image("sh0", std::move(images.colours),
                                             {.channels_are_alike = true, .kinds = grades}))}};
    constexpr double kOpaqueAlpha = 204;
    if (options_.version == 3 && greatest_alpha > kOpaqueAlpha)
      meta_["opacity"] = {{"max", greatest_alpha * greatest_alpha / (kOpaqueAlpha * kOpaqueAlpha)}};
    warn_of_opacity_above(options_.version == 2 ? 1 : kMostDrawnOpacity, task_.scene, name_,
                          task_.warn);
  }

  void add_palette(const Palette& palette, const SogOrder& order) {
    const std::string entries =
        add_image("shN_centroids", entries_image(palette, sh_per_channel(info().sh_degree)),
                  {.neighbour = WebpHints::Neighbour::kAbove, .channels_are_alike = true});
    const std::string labels = add_image("shN_labels", labels_image(palette, order));
    meta_["shN"] = {{"count", palette.size},
                    {"bands", info().sh_degree},
                    {"codebook", palette.codebook},
                    {"files", MetaJson::array({entries, labels})}};
  }

  void add_blind_image(const BlindImage& fields, const SogOrder& order) {
    const std::string file =
        add_image(fmt::format("blind_{}", meta_["blind"].size()),
                  blind_pixels(task_.scene, fields, order), {.has_few_differences = true});
    MetaJson described = MetaJson::array();
    for (const BlindField& field : fields) {
      described.push_back({{"name", field.name}, {"type", BlindField::kTypeNames[field.type]}});
      if (field.type >= BlindField::kUnorm8) described.back()["range"] = {field.low, field.high};
    }
    meta_["blind"].push_back({{"fields", described}, {"files", MetaJson::array({file})}});
  }

  void warn_of_coarse_positions(const SogSplats& scene, const PositionGrid& grid) const {
    // In splats' sizes, as for the chunks of a compressed PLY.
    constexpr double kCoarse = 3;
    std::vector<double> ratios(std::min<size_t>(scene.splats.size(), 1023));
    for (size_t i = 0; i < ratios.size(); ++i) {
      const Splat& splat = scene.splats[i * scene.splats.size() / ratios.size()];
      for (size_t axis = 0; axis < 3; ++axis)
        ratios[i] = std::max(ratios[i], grid.step_at(splat.position[axis], axis));
      ratios[i] /= portable_exp(sorted_log_scales(splat, scene.are_flat)[0]);
    }
    const double typical = quantile(ratios, 0.5, std::identity());
    if (typical <= kCoarse) return;
    task_.warn(
        {code::kCoarsePositions, name_,
         fmt::format("its positions have steps {:.0f} times the size of a typical splat, since "
                     "a SOG's 16 bits span the whole scene and are finest near the origin",
                     typical),
         phrase("move the scene to the origin with {}, and drop distant floaters, but not a sky, "
                "with {}",
                setting::kTranslate, setting::kFilterBox)});
  }

  std::vector<NamedBytes> compress_images() {
    task_.progress.begin(Stage::kWrite);
    const ProgressShare each =
        ProgressShare(task_.progress).part(1 / static_cast<double>(images_.size()));
    std::vector<NamedBytes> files(images_.size());
    parallel_for(images_.size(), [&](size_t i) {
      const Image image = std::move(images_[i]);
      files[i] = {image.name, encode_webp(image.pixels, image.hints,
                                          each.part(options_.webp_effort ? 0.1 : 1))};
      if (!options_.webp_effort) return;
      std::string other = encode_with_libwebp(image.pixels, *options_.webp_effort, each.part(0.9));
      if (other.size() < files[i].bytes.size()) files[i].bytes = std::move(other);
    });
    return files;
  }

  [[nodiscard]] std::string meta_text() const {
    std::string text = meta_.dump(-1, ' ', false, MetaJson::error_handler_t::replace);
    if (text.size() <= kMaxJsonBytes) return text;
    throw LimitError(code::kTooLarge, name_,
                     fmt::format("with its extras and comments, its meta.json would exceed {} MiB",
                                 kMaxJsonBytes >> 20),
                     phrase("give shorter ones with {}", setting::kSogExtras));
  }

  const WriteTask& task_;
  const SogOptions& options_;
  const std::string& name_;
  std::vector<Image> images_;
  MetaJson meta_;
};

}  // namespace

EncodedSog encode_sog(const WriteTask& task, std::span<const uint32_t> run_ends) {
  return SogEncoder(task).encode(run_ends);
}

std::string sog_extras(const WriteTask& task) {
  const SogOptions& options = task.options.sog;
  std::string text = task.scene.info.sog.extras;
  if (options.extras)
    text = compact_json(*options.extras, std::string(setting::kSogExtras.library));
  if (options.extras_path) {
    const InputFile file(*options.extras_path);
    if (file.size() > kMaxJsonBytes)
      file.refuse(fmt::format("a SOG's extras may take {} MiB; shorten it", kMaxJsonBytes >> 20));
    text = compact_json(file.head(kMaxJsonBytes), file.path());
  }
  if (options.version == 3 || text.empty()) return text;
  warn_of_version_2(task, "has no extras, so they are left out");
  return {};
}

}  // namespace splatkiln
