#include "operations/publish.hpp"

#include <malloc.h>

#include <filesystem>

#include "analysis/dense_part.hpp"
#include "core/text.hpp"
#include "core/vectors.hpp"
#include "formats/viewer_settings.hpp"
#include "operations/collision_search.hpp"
#include "operations/preview.hpp"
#include "operations/publish_doubts.hpp"
#include "operations/publish_pose.hpp"
#include "operations/site_page.hpp"
#include "operations/site_settings.hpp"
#include "operations/spawn.hpp"
#include "preview/preview.hpp"
#include "render/views.hpp"

namespace splatkiln {
namespace {

// A SOG of so many takes about 20 MB, and a phone can still draw all of it.
constexpr uint64_t kMostSplatsInOneFile = 2'000'000;

SiteFormat site_format_for(const OutputOptions& options, const PublishChoices& choices,
                           uint64_t splats) {
  if (choices.format) return *choices.format;
  // Only a compressed PLY has a choice of order.
  if (!choices.is_auto || options.order) return SiteFormat::kCompressedPly;
  return splats > kMostSplatsInOneFile ? SiteFormat::kStreamed : SiteFormat::kSog;
}

Workload workload_of_site(const OutputOptions& options, SiteFormat format) {
  OutputOptions sorted = options;
  sorted.order = options.order.value_or(SplatOrder::kKd);
  Workload workload = workload_of(
      std::array{format_of(published::splats_in(format)), format_of(published::kVoxels)}, sorted);
  return options.sets_voxel_model ? workload : workload.add(VoxelModel::kWatertight);
}

class Publisher {
 public:
  Publisher(PosedSource posed, const std::string& folder, const OutputOptions& options,
            const PublishChoices& choices, Context& context)
      : folder_(folder),
        options_(options),
        choices_(choices),
        context_(context),
        site_(context.report.site.value()),
        files_(std::array{path_of(published::splats_in(site_.format)), path_of(published::kVoxels)},
               options, context.outputs),
        settings_(context.outputs.add(path_of(published::kSettings))),
        picture_(context.outputs.add(path_of(published::kPicture))),
        view_(context.outputs.add(path_of(published::kView))),
        site_settings_(folder, options.page, context),
        working_(std::move(posed.source), plan(), workload_of_site(options, site_.format),
                 context) {
    working_.warn_if_far_from_origin();
    context.begin(Stage::kEdit);
    dense_ = find_dense_part(splats()).box;
    upright_ = posed.found && !posed.is_turned && !choices.known_length
                   ? *posed.found
                   : upright_of_capture(splats(), dense_);
    // Turning the scene does not make a guess sure.
    if (posed.found && upright_.doubt.empty()) upright_.doubt = posed.found->doubt;
    options_.fills.detail = std::make_shared<Detail>(sample_detail(splats(), dense_));
  }

  void run() {
    doubt_posture(working_.name, upright_, choices_.has_rotation, context_.warn);
    const Box<double> bounds = centre_bounds(splats());
    const double width = width_of(bounds);
    const double length = std::max(bounds.max[0] - bounds.min[0], bounds.max[2] - bounds.min[2]);
    if (length < kLeastWidthToWalk && !has_room_height(upright_) && may_orbit()) {
      write_splats();
      return finish_orbit();
    }
    // Before the long work, so that --strict stops early.
    if (!choices_.is_auto) doubt_scale(working_.name, upright_, width, context_.warn);
    const uint64_t splat_bytes = write_splats();
    const CollisionTask task{working_, path_of(published::kVoxels), dense_};
    SiteCollision collision =
        choices_.is_auto ? choose_site_collision(task, options_, choices_, splat_bytes, context_)
                         : make_site_collision(task, options_, context_);
    if (collision.check.failure && !has_real_floor(collision) && may_orbit()) return finish_orbit();
    if (choices_.is_auto) {
      tell_choices(options_, collision.options, choices_, context_);
      doubt_scale(working_.name, upright_, width, context_.warn);
    }
    finish_walk(collision);
  }

 private:
  [[nodiscard]] std::string path_of(const char* name) const {
    return (std::filesystem::path(folder_) / name).string();
  }

  // The report's file decides what is measured while reading, so it is opened first.
  ScenePlan plan() {
    context_.add_report_file(path_of(published::kReport));
    return files_.plan(options_, context_);
  }

  std::span<const Splat> splats() { return working_.scene().splats.span(); }
  render::Drawable drawable() { return {.splats = splats(), .mode = working_.scene().info.mode}; }

  // Whoever gives a seed means to walk.
  bool may_orbit() {
    return choices_.is_auto && !options_.seed && seems_an_object(splats(), dense_);
  }

  [[nodiscard]] bool has_real_floor(const SiteCollision& collision) const {
    if (!collision.check.spawn) return false;
    const Area& own = collision.own_area();
    if (own.is_indoors() && has_room_height(upright_)) return true;
    return collision.check.reachable_area >= kLeastWalkableArea && !own.is_roof;
  }

  // Returns the size of the finest level.
  uint64_t write_splats() {
    EncodeOptions encoding = options_;
    encoding.order = options_.order.value_or(SplatOrder::kKd);
    // A compressed PLY keeps its chunks if it can, or it would be rounded twice.
    encoding.keeps_order = !options_.order && working_.history.has_own_chunks &&
                           working_.history.splats_read == splats().size();
    files_.encode(working_, encoding, context_);
    uint64_t bytes = 0;
    for (const Sink* file : context_.outputs.files()) bytes += file->size();
    return site_.format == SiteFormat::kStreamed ? bytes / 2 : bytes;
  }

  void finish_orbit() {
    site_.is_orbit = true;
    const VoxelFiles& voxels = files_.voxels[0];
    for (const Sink* file : {&voxels.header, &voxels.data, voxels.mesh}) {
      if (file != nullptr) context_.outputs.drop(*file);
    }
    doubt_object(working_.name, dense_, upright_, context_.warn);
    context_.begin(Stage::kRender);
    const render::Camera camera =
        render::choose_views(splats(), {.width = 1, .height = 1, .fov = kNarrowestViewerFov}, 1)[0];
    view_.write_text(0, preview::draw_view_of_object(drawable(), camera, context_.kernels,
                                                     ProgressShare(context_)));
    judge_and_draw(std::nullopt);
    commit_site(camera.position, camera.target);
  }

  void finish_walk(SiteCollision& collision) {
    std::ranges::for_each(collision.warnings, context_.warn);
    const WalkCheck& check = collision.check;
    if (!check.failure) view_from_spawn(collision);
    write_voxel_files(collision.made, files_.voxels[0], collision.options, context_);
    context_.report.voxels->is_sealed = collision.is_sealed;
    collision.made.octree = nullptr;
    context_.report.walk = check;
    judge_and_draw(preview::Collision{*collision.floors, check, collision.captured()});
    if (check.failure) fail(check);
    const Double3 eye = eye_at_spawn(check, options_.walker());
    commit_site(eye, eye + 2 * check.heading);
  }

  void view_from_spawn(SiteCollision& collision) {
    // The renderer's large arrays cannot reuse the small pieces that the voxels have freed.
    malloc_trim(0);
    context_.begin(Stage::kRender);
    const ProgressShare stage(context_);
    WalkCheck& check = collision.check;
    const SpawnSearch search = options_.seed      ? SpawnSearch::kNone
                               : choices_.is_auto ? SpawnSearch::kAlways
                                                  : SpawnSearch::kIfPoor;
    const Int3 first_foot = check.foot;
    const preview::Outlook outlook =
        improve_spawn(check, *collision.floors, search, drawable(), *options_.fills.detail,
                      context_.kernels, stage.part(0.6));
    collision.made.spawn = check.spawn;
    if (check.foot != first_foot)
      collision.made.filled.value().seed = seed_at(*collision.floors, check.foot);
    const Area& own = collision.own_area();
    if (choices_.is_auto && !own.is_indoors() && outlook.sky_cover() < 0.5)
      site_settings_.suggest_background(kPaleSky);
    site_.detail_seen = own.seen;
    site_.view_sharpness = outlook.sharpness();
    doubt_floor(working_.name, collision, outlook, context_.warn);
    view_.write_text(
        0, preview::draw_view_from(drawable(), eye_at_spawn(check, options_.walker()),
                                   check.heading, person_for_size(check, *collision.floors),
                                   site_settings_.background(), context_.kernels, stage.part(0.4)));
  }

  void judge_and_draw(const std::optional<preview::Collision>& collision) {
    site_.verdict = verdict_of(context_.report.diagnostics,
                               collision ? collision->check.failure : std::nullopt);
    context_.begin(Stage::kPreview);
    picture_.write_text(0, preview::draw({title_of(context_.report), splats(), dense_, std::nullopt,
                                          collision, site_.verdict},
                                         ProgressShare(context_)));
    context_.begin(Stage::kWrite);
  }

  void commit_site(const Double3& eye, const Double3& target) {
    settings_.write_text(0, site_settings_.text(eye, target));
    add_site_page(folder_,
                  {published::splats_in(site_.format), site_.is_orbit ? "" : published::kVoxels},
                  options_.page, context_);
    context_.commit();
  }

  [[noreturn]] void fail(const WalkCheck& check) {
    for (const Sink* file : context_.outputs.files()) {
      if (file != &picture_ && file != context_.report_file()) context_.outputs.drop(*file);
    }
    context_.outputs.keep_retired();
    context_.report.error = code::kNotWalkable;
    context_.commit();
    Diagnostic failure = check.failure_about(working_.name);
    failure.remedy = phrase(
        "{}; see {} (only that and the report are new: a scene that was there before is unchanged)",
        failure.remedy, picture_.name());
    throw Error(failure);
  }

  const std::string& folder_;
  OutputOptions options_;
  const PublishChoices& choices_;
  Context& context_;
  SiteReport& site_;
  const OutputFiles files_;
  Sink& settings_;
  Sink& picture_;
  Sink& view_;
  SiteSettings site_settings_;
  WorkingScene working_;
  Box<double> dense_;
  Upright upright_;
};

}  // namespace

void set_publish_defaults(CollisionOptions& options) {
  options.voxelizes_dense_part = true;
  options.seed = std::nullopt;
  options.fills.walk = Walker();
  options.fills.least_island = 0.008;  // a cube of 20 cm
}

Workload workload_of_publish(const OutputOptions& options, const PublishChoices& choices) {
  // The format that asks most of a device, if the splats will decide.
  return workload_of_site(options, site_format_for(options, choices, kMaxSplats));
}

void publish(Source source, const std::string& folder, const OutputOptions& options,
             const PublishChoices& choices, Context& context) {
  SiteReport& site = context.report.site.emplace();
  note_unused_sky(source, context);
  PublishChoices settled = choices;
  settled.has_rotation = gives_rotation(source, choices);
  PosedSource posed =
      pose(std::move(source), settled, workload_of_publish(options, choices), context);
  site.format = site_format_for(options, choices, posed.splats);
  if (choices.is_auto && !choices.format) {
    tell_choice("--format", std::string(kSiteFormatNames[static_cast<size_t>(site.format)]),
                fmt::format("for {} splats", posed.splats), context);
  }
  if (options.order && site.format != SiteFormat::kCompressedPly) {
    context.warn({code::kOptionIgnored, posed.source.name(),
                  "an order does nothing without a compressed PLY", "leave it out"});
  }
  Publisher(std::move(posed), folder, options, settled, context).run();
}

}  // namespace splatkiln
