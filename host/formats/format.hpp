// What a format is. formats/table.cpp lists them all.
#pragma once

#include <optional>

#include "analysis/splat_errors.hpp"
#include "core/backend.hpp"
#include "core/diagnostic.hpp"
#include "core/scene.hpp"
#include "formats/html/page_options.hpp"
#include "formats/lod/lod_options.hpp"
#include "formats/sog/sog_options.hpp"
#include "io/outputs.hpp"
#include "render/picture_options.hpp"

namespace splatkiln {

enum class PlyLayout {
  kUsual,
  kLogitOpacity,  // never an opacity_linear column
  kInria,         // the same, in the original trainer's order and with zero normals
};

// The settings of all writers. Each takes those that it knows.
struct EncodeOptions {
  std::optional<SplatOrder> order = std::nullopt;  // none for Morton, or for what publish picks
  bool keeps_order = false;                        // the scene's own, in place of `order`
  PlyLayout ply_layout = PlyLayout::kUsual;
  SogOptions sog = {};
  LodOptions lod = {};
  int spz_version = 4;  // or 3
  render::PictureOptions picture = {};
  PageOptions page = {};
};

struct WriteTask {
  // In the PLY frame unless the format needs otherwise, with at least one splat and no broken one.
  Scene& scene;
  bool is_last;  // no writer follows, so this one may free the scene's arrays but `splats`
  const EncodeOptions& options;
  bool measures_errors;
  Sink& file;            // the one that the user named
  OutputGroup& outputs;  // takes any others, as parts
  Progress& progress;
  const Warn& warn;
  // Runs work on the job's back end, and again on the CPU if a GPU fails. The scene's splats may
  // then move to the host, so the work asks for their view anew.
  std::function<void(const std::function<void(Backend&)>&)> on_device;
  const cpu::Kernels& kernels;
  // For a format that needs kLevels: what came with the scene. The writer may change them.
  std::span<Scene> coarser_levels = {};
  Scene* environment = nullptr;
};

// What the report says of a file, besides its size.
struct Written {
  struct Image {
    std::string name;
    uint64_t bytes;
  };
  struct PaletteFacts {
    uint64_t entries;
    double error;  // as PaletteOptions defines it
  };

  std::string_view order = {};  // empty if the format doesn't sort
  std::optional<SplatErrors> errors = std::nullopt;
  std::vector<Image> images = {};
  std::optional<PaletteFacts> palette = std::nullopt;
  // Of a streamed scene.
  std::vector<uint64_t> level_counts = {};
  uint64_t leaves = 0;
};

struct Format {
  // Checks all that can be checked without unpacking the file. `level` picks one of a streamed
  // scene: 0 is the finest, and -1 the coarsest.
  using Open = std::unique_ptr<SplatSource>(const std::string& path, int level);
  using Write = Written(const WriteTask& task);

  // What a writer reads of a Scene besides its splats. Writers run in this order.
  enum class Needs {
    kWorldFrame,  // all columns, of a scene of its own in that frame
    kLevels,      // all columns on the host, its other levels, and a back end that decimates
    kPalette,     // all columns, and a back end that clusters; a trainer's SH may stay on its GPU
    kAllColumns,
    kOpacities,
    kShBytes,  // and a back end that sorts; a trainer's arrays may then stay on their GPU
    kVoxels,   // in place of the scene; operations/voxelize.hpp makes and writes them
  };

  std::string_view suffix;  // in lower case; one without a leading dot is a whole file name
  Open* open = nullptr;
  Write* write = nullptr;
  Needs needs = Needs::kAllColumns;
  std::string_view summary = {};                       // of an output, for --help
  OutputGroup::Role role = OutputGroup::Role::kWhole;  // kHeader or kIndex if the writer adds parts
  // Whether it stores opacities above 1. If not, it gets a decimated scene with wider splats.
  bool (*holds_high_opacity)(const EncodeOptions& options) = nullptr;

  [[nodiscard]] bool is_output() const { return write != nullptr || needs == Needs::kVoxels; }
  [[nodiscard]] bool is_picture() const { return suffix == ".png" || suffix == ".webp"; }
  [[nodiscard]] bool is_page() const { return suffix == ".html"; }
  // As --formats and the library's encode take it.
  [[nodiscard]] std::string_view name() const { return suffix.substr(suffix[0] == '.' ? 1 : 0); }
  // What follows a scene's name to make a file name.
  [[nodiscard]] std::string ending() const {
    return std::string(suffix[0] == '.' ? "" : "/").append(suffix);
  }
};

std::span<const Format> all_formats();
// The names of those that can be written.
std::vector<std::string_view> output_formats();
// Their suffixes as a list, for messages.
std::string output_suffixes();
// These two give null if there is none.
const Format* output_format_named(std::string_view name);
const Format* format_of(std::string_view path);
bool names_picture(std::string_view path);
bool names_page(std::string_view path);

// Throws an Error that says what to do instead, unless such a file can be written.
const Format& output_format_of(const std::string& path);
// A name that tells no format is opened as a PLY.
std::unique_ptr<SplatSource> open_scene(const std::string& path, int level = 0);

}  // namespace splatkiln
