#include "operations/publish_pose.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/dense_part.hpp"
#include "analysis/round_box.hpp"
#include "collision/detail.hpp"
#include "core/system_limits.hpp"
#include "core/vectors.hpp"
#include "operations/inspect.hpp"
#include "operations/load_scene.hpp"
#include "render/inside_views.hpp"

namespace splatkiln {
namespace {

// So that the printed flag gives the same bytes.
double with_five_digits(double value) {
  const std::string text = fmt::format("{:.4e}", value);
  return decimal(std::stoi(text.substr(0, 1) + text.substr(2, 4)), std::stoi(text.substr(7)) - 4);
}

Scene splats_of(Recipe recipe, Context& context) {
  recipe.move_into(Transform::of_ply_frame());
  return load_scene(recipe, {.memory_bytes = available_memory_bytes()}, context.kernels, context)
      .scene;
}

// The box that leaves a tenth of the detail out on each side, made twice as wide.
Box<double> box_around(Detail detail) {
  Box<double> box;
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::stable_sort(detail, {},
                             [axis](const DetailPoint& one) { return one.position[axis]; });
    double low = 0;
    double high = 0;
    double before = 0;
    for (const DetailPoint& point : detail) {
      if (before <= 0.1) low = point.position[axis];
      if (before <= 0.9) high = point.position[axis];
      before += point.share;
    }
    box.min[axis] = low - (high - low) / 2;
    box.max[axis] = high + (high - low) / 2;
  }
  return box;
}

}  // namespace

Upright upright_of_capture(std::span<const Splat> splats, const Box<double>& dense) {
  Upright whole = find_upright(splats, dense);
  if (whole.doubt.empty()) return whole;
  const Box<double> part = overlap(box_around(sample_detail(splats, dense)), dense);
  // A second opinion on much the same splats would only be a second chance to be wrongly sure.
  if (part.empty() || 1.5 * widest_side(part) > widest_side(dense)) return whole;
  Upright detailed = find_upright(splats, part);
  return detailed.doubt.empty() ? detailed : whole;
}

std::optional<double> KnownLength::scale() const {
  const double factor = metres / length(to - from);
  if (!(factor >= 1e-9 && factor <= 1e9)) return std::nullopt;
  return with_five_digits(factor);
}

void tell_choice(const std::string& flag, const std::string& value, const std::string& why,
                 Context& context) {
  std::vector<std::string>& flags = context.report.site.value().chosen_flags;
  flags.insert(flags.end(), {flag, value});
  context.listener.note(fmt::format("chose {} {} ({})", flag, value, why));
}

bool gives_rotation(const Source& source, const PublishChoices& choices) {
  return choices.has_rotation || std::ranges::any_of(source.all_actions(), [](const Action& one) {
           const auto* transform = std::get_if<Transform>(&one);
           return transform != nullptr && transform->rotates();
         });
}

PosedSource pose(Source source, const PublishChoices& choices, const Workload& later,
                 Context& context) {
  const bool seeks_up = choices.is_auto && !gives_rotation(source, choices);
  const double scale = choices.known_length ? choices.known_length->scale().value() : 1;
  const uint64_t splats = source.added_to({}).splats;
  PosedSource posed{std::move(source), splats};
  if (choices.is_auto) {
    // The user's actions run once, though the scene is read twice.
    const bool expects_broken = has_action<BrokenFilter>(posed.source.all_actions());
    posed.source = {{{edit(std::move(posed.source), later, context)}}};
    if (expects_broken) posed.source.actions.emplace_back(BrokenFilter());
    const Scene scene = splats_of(posed.source.inputs[0].recipe, context);
    posed.splats = scene.splats.size();
    if (seeks_up && posed.splats > 0) {
      context.begin(Stage::kEdit);
      const Box<double> dense = find_dense_part(scene.splats.span()).box;
      const Upright& found = posed.found.emplace(upright_of_capture(scene.splats.span(), dense));
      // A guess is worth following for a place, but an object's largest plane can be any side.
      const bool is_large = scale * widest_side(dense) >= kLeastWidthToWalk;
      posed.is_turned =
          found.up != Upright().up && (found.doubt.empty() || (found.has_clear_axis && is_large));
    }
  }
  if (posed.is_turned) {
    const Double3 angles = posed.found->rotation();
    posed.source.actions.emplace_back(Transform::of_degrees(angles));
    tell_choice("-r", fmt::format("{}", fmt::join(angles, ",")),
                fmt::format("the scene seemed to {}", posture_text(*posed.found)), context);
  }
  if (choices.known_length) {
    posed.source.actions.emplace_back(Transform{.scale = scale});
    tell_choice("-s", fmt::to_string(scale), "from the known length", context);
  }
  return posed;
}

bool seems_an_object(std::span<const Splat> splats, const Box<double>& dense) {
  if (std::ranges::min(dense.max - dense.min) <= 0) return true;
  const render::SurfaceGrid grid(splats, dense);
  return !render::InsideViews(grid, {0, 1, 0}).are_better_than_outside();
}

double width_of(const Box<double>& box) {
  return std::min(box.max[0] - box.min[0], box.max[2] - box.min[2]);
}

}  // namespace splatkiln
