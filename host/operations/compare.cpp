#include "operations/compare.hpp"

#include <fmt/ranges.h>

#include "analysis/pairing.hpp"
#include "analysis/voxel_overlap.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "operations/report_json.hpp"

namespace splatkiln {
namespace {

constexpr int kComparisonVersion = 1;
constexpr std::array<const char*, 2> kSides{"a", "b"};
constexpr std::array<std::string_view, kAttributeNames.size()> kUnits{
    "scene units", "natural log", "degrees", "of 0 to 1", "of 0 to 1", "coefficient"};

// Gathers the text and the JSON side by side.
struct Comparison {
  Json json;
  Differences found;

  explicit Comparison(const char* kind) : json{{"version", kComparisonVersion}, {"kind", kind}} {}

  Json& add_file(size_t side, const Recipe::InputFile& file, const std::string& contents) {
    found.text += fmt::format("{}  {}: {}, {} ({} bytes), {}\n", "AB"[side], on_one_line(file.path),
                              file.format, size_text(file.bytes), file.bytes, contents);
    return json[kSides[side]] = {
               {"path", file.path}, {"format", file.format}, {"bytes", file.bytes}};
  }

  void add_counts(const char* what, uint64_t in_both, const std::array<uint64_t, 2>& in_each) {
    json["in_both"] = found.in_both = in_both;
    json["only_in_a"] = found.only_in[0] = in_each[0] - in_both;
    json["only_in_b"] = found.only_in[1] = in_each[1] - in_both;
    found.text += fmt::format("{} in both: {}; only in A: {}; only in B: {}\n", what, in_both,
                              found.only_in[0], found.only_in[1]);
  }

  void add_views(ComparedViews views) {
    const render::Camera& first = views.cameras[0];
    Json& pictures = json["pictures"] = {{"psnr", views.psnr},
                                         {"width", first.width},
                                         {"height", first.height},
                                         {"views", Json::array()}};
    found.text += fmt::format("\n{:<6}{:>10}  {}\n", "view", "PSNR", "camera and target");
    for (size_t i = 0; i < views.cameras.size(); ++i) {
      const render::Camera& camera = views.cameras[i];
      pictures["views"].push_back({{"psnr", views.psnr_of_view[i]},
                                   {"camera_pos", camera.position},
                                   {"camera_target", camera.target},
                                   {"camera_near", camera.near}});
      found.text += fmt::format("{:<6}{:>7.2f} dB  {:.4g}  {:.4g}\n", i + 1, views.psnr_of_view[i],
                                fmt::join(camera.position, ","), fmt::join(camera.target, ","));
    }
    found.text +=
        fmt::format("PSNR: {:.2f} dB over {} {} of {} x {}\n", views.psnr, views.cameras.size(),
                    views.cameras.size() == 1 ? "view" : "views", first.width, first.height);
    found.views = std::move(views);
  }

  Differences finished() {
    found.json = text_of(json, 2);
    return found;
  }
};

WorkingScene side_of(Source source, Context& context) try {
  return {std::move(source), {.all_columns = true, .high_opacities = true}, {}, context};
} catch (const Error& error) {
  if (error.code() != code::kEmptyScene) throw;
  const Diagnostic& empty = error.diagnostic();
  throw Error(empty.code, empty.subject, "it has no usable splats to compare: " + empty.cause,
              empty.remedy);
}

}  // namespace

Differences compare(Source a, Source b, Context& context,
                    const std::optional<ComparedPictures>& pictures) {
  Sink* sheet = pictures && !pictures->sheet_name.empty()
                    ? &context.outputs.add(pictures->sheet_name)
                    : nullptr;
  context.start_device(a.added_to(b.added_to({})));
  std::array<WorkingScene, 2> sides{side_of(std::move(a), context), side_of(std::move(b), context)};
  const std::array<uint64_t, 2> counts{sides[0].scene().splats.size(),
                                       sides[1].scene().splats.size()};
  context.begin(Stage::kCompare);
  const ProgressShare stage(context);
  const std::vector<SplatPair> pairs =
      pair_splats(sides[0].scene().splats.span(), sides[1].scene().splats.span(), stage.part(0.9));
  // Decimation leaves few splats as they were, and pictures are the way to judge it.
  const bool expects_partners = !pictures || counts[0] == counts[1];
  if (expects_partners && 2 * pairs.size() < std::min(counts[0], counts[1])) {
    context.warn({code::kScenesDiffer, sides[0].name + ", " + sides[1].name,
                  "most splats have no partner in the other scene",
                  phrase("if one was made from the other with {} or {}, give the original the same",
                         setting::kRotate, setting::kScale)});
  }

  Comparison comparison("splats");
  for (size_t side = 0; side < 2; ++side) {
    const auto& files = sides[side].history.files;
    const int degree = sides[side].scene().info.sh_degree;
    comparison
        .add_file(side,
                  files.size() == 1 ? files[0] : Recipe::InputFile{sides[side].name, "memory"},
                  fmt::format("{} splats, SH degree {}", counts[side], degree))
        .update({{"splats", counts[side]}, {"sh_degree", degree}});
  }
  comparison.add_counts("splats", pairs.size(), counts);
  Differences& found = comparison.found;
  const SplatErrors errors =
      errors_between(sides[0].scene(), sides[1].scene(), pairs, stage.part(0.1));
  comparison.json["errors"] = errors_json(errors);
  if (!pairs.empty())
    found.text += fmt::format("\n{:<10}{:>12}{:>12}{:>12}\n", "error", "RMS", "99%", "greatest");
  for (size_t attribute = 0; attribute < errors.size(); ++attribute) {
    if (const std::optional<ErrorSummary>& error = errors[attribute]) {
      found.text +=
          fmt::format("{:<10}{:>12.4g}{:>12.4g}{:>12.4g}  {}\n", kAttributeNames[attribute],
                      error->rms, error->p99, error->max, kUnits[attribute]);
    }
  }
  if (pictures)
    comparison.add_views(compare_views(sides[0], sides[1], pictures->options, sheet, context));
  if (sheet != nullptr) context.commit();
  return comparison.finished();
}

Differences compare(const MadeVoxels& a, const MadeVoxels& b, Context& context) {
  context.begin(Stage::kCompare);
  const std::optional<VoxelOverlap> overlap =
      overlap_of(*a.octree, *b.octree, ProgressShare(context));
  if (!overlap) {
    throw Error(code::kScenesDiffer, a.name + ", " + b.name,
                fmt::format("their voxels, of sizes {} and {}, don't line up", a.octree->voxel_size,
                            b.octree->voxel_size),
                phrase("voxelize both with one {}", setting::kVoxelSize));
  }
  Comparison comparison("voxels");
  for (size_t side = 0; side < 2; ++side) {
    const MadeVoxels& made = side == 0 ? a : b;
    const double size = made.octree->voxel_size;
    comparison
        .add_file(side, made.file.value_or(Recipe::InputFile{made.name, "memory"}),
                  fmt::format("{} solid voxels of size {}", overlap->solid[side], size))
        .update({{"voxels", overlap->solid[side]}, {"voxel_size", size}});
  }
  comparison.add_counts("voxels", overlap->in_both, overlap->solid);
  const uint64_t in_either = overlap->solid[0] + overlap->solid[1] - overlap->in_both;
  const double share =
      in_either == 0 ? 1 : static_cast<double>(overlap->in_both) / static_cast<double>(in_either);
  comparison.json["intersection_over_union"] = share;
  comparison.found.text += fmt::format("intersection over union: {:.7f}\n", share);
  return comparison.finished();
}

}  // namespace splatkiln
