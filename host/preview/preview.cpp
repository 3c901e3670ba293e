#include "preview/preview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/quantile.hpp"
#include "core/footprint.hpp"
#include "core/text.hpp"
#include "preview/overlays.hpp"
#include "preview/person.hpp"
#include "preview/splat_view.hpp"

namespace splatkiln::preview {
namespace {

constexpr int kWidth = 1400;
constexpr int kMargin = 64;  // holds a panel's title and numbers
constexpr int kHeading = 92;
constexpr int kReasonHeight = 21;
constexpr int kLegendWidth = 330;
constexpr int kLegendHeight = 460;
constexpr int kPlanWidth = kWidth - 2 * kMargin - kLegendWidth;
constexpr int kPlanHeight = 860;
constexpr int kSectionHeight = 330;
constexpr Paint kInk{0x1c2333};
constexpr Paint kFaintInk{0x5b6475};
constexpr Paint kWhite{0xffffff};

double side_of(const Box<double>& box, int axis) { return box.max[axis] - box.min[axis]; }

// The box from the 1st to the 99th percentile of the splats in the dense part.
Box<double> core_of(const Subject& subject) {
  std::vector<Double3> centres;
  for (size_t i = 0; i < subject.splats.size(); i += 1 + subject.splats.size() / 30000) {
    const Double3 centre = world_position(subject.splats[i]);
    if (contains(subject.dense, {centre, centre})) centres.push_back(centre);
  }
  if (centres.empty()) return subject.dense;
  Box<double> core;
  for (int axis = 0; axis < 3; ++axis) {
    const auto coordinate = [axis](const Double3& centre) { return centre[axis]; };
    core.min[axis] = quantile(centres, 0.01, coordinate);
    core.max[axis] = quantile(centres, 0.99, coordinate);
  }
  return core;
}

// The box around the reachable floor and, if `takes_others`, around all other large floors.
Box<double> floors_of(const Collision& collision, bool takes_others) {
  const Floors& floors = collision.floors;
  uint64_t largest = 0;
  for (const Area& area : floors.areas())
    largest = std::max(largest, area.is_roof ? 0 : area.stands);
  Box<double> box;
  for (AreaId id = 0; id < floors.areas().size(); ++id) {
    const Area& area = floors.areas()[id];
    if (id != collision.check.area && (!takes_others || area.is_roof || 5 * area.stands < largest))
      continue;
    Box<double> own{floors.position_of(area.feet.min), floors.position_of(area.feet.max)};
    own.max[1] += 1.6 * floors.walker().height;
    box = Enclose()(box, own);
  }
  return box.empty() && takes_others ? floors.voxels().bounds : box;
}

Box<double> shown_box(const Subject& subject) {
  Box<double> box = subject.splats.empty() ? Box<double>() : core_of(subject);
  if (subject.collision) box = Enclose()(box, floors_of(*subject.collision, box.empty()));
  // Once the floor is trusted, wide surroundings would only make it small.
  if (subject.collision && subject.verdict && subject.verdict->kind == Verdict::Kind::kGood) {
    const Box<double> floor = floors_of(*subject.collision, false);
    const double reach = std::max(side_of(floor, 0), side_of(floor, 2)) / 4 + 3;
    for (const int axis : {0, 2}) {
      box.min[axis] = std::max(box.min[axis], floor.min[axis] - reach);
      box.max[axis] = std::min(box.max[axis], floor.max[axis] + reach);
    }
  }
  double margin = 1e-6;
  for (int axis = 0; axis < 3; ++axis)
    margin = std::max({margin, side_of(box, axis) / 25, std::abs(box.min[axis]) * 1e-6});
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] -= margin;
    box.max[axis] += margin;
  }
  return box;
}

// A metre, or the round length that keeps lines at least this many pixels apart.
double grid_step(double scale, double least_pixels) {
  double step = 1;
  while (step * scale > 600) step /= 10;
  for (int turn = 0; step * scale < least_pixels; ++turn) step *= turn % 3 == 1 ? 2.5 : 2;
  return step;
}

// One line for each reason of the verdict, or more for a long one.
std::vector<std::string> reason_lines(const Subject& subject) {
  constexpr size_t kLetters = 150;
  std::vector<std::string> lines;
  if (!subject.verdict) return lines;
  for (const Diagnostic& reason : subject.verdict->reasons) {
    std::string text = "• " + on_one_line(reason.cause.command);
    for (size_t end = text.rfind(' ', kLetters); text.size() > kLetters && end > 3;
         end = text.rfind(' ', kLetters)) {
      lines.push_back(text.substr(0, end));
      text = "  " + text.substr(end);
    }
    lines.push_back(text);
  }
  return lines;
}

struct Layout {
  View plan;
  std::array<View, 2> sections;

  Layout(const Box<double>& box, int heading_height)
      : plan{0,       2,
             box,     std::min(kPlanWidth / side_of(box, 0), kPlanHeight / side_of(box, 2)),
             kMargin, heading_height + kMargin / 2},
        sections{{{0, 1, box, 0}, {2, 1, box, 0}}} {
    const double tallest = kSectionHeight / side_of(box, 1);
    const double in_a_row = (kWidth - 2.5 * kMargin) / (side_of(box, 0) + side_of(box, 2));
    const double stacked = (kWidth - 1.5 * kMargin) / std::max(side_of(box, 0), side_of(box, 2));
    const bool is_row = in_a_row >= 0.6 * tallest;
    for (View& section : sections) {
      section.scale = std::min(tallest, is_row ? in_a_row : stacked);
      section.left = kMargin;
      section.top = plan.top + std::max(plan.height(), kLegendHeight) + kMargin + 16;
    }
    if (is_row) sections[1].left += sections[0].width() + kMargin;
    if (!is_row) sections[1].top += sections[0].height() + kMargin + 16;
  }

  [[nodiscard]] int height() const { return sections[1].top + sections[1].height() + kMargin - 8; }
};

class Picture {
 public:
  explicit Picture(const Subject& subject)
      : subject_(subject),
        collision_(subject.collision ? &*subject.collision : nullptr),
        box_(shown_box(subject)),
        layout_(box_, kHeading + kReasonHeight * static_cast<int>(reason_lines(subject).size())),
        canvas_(kWidth, layout_.height()) {
    for (int axis = 0; axis < 3; ++axis) cut_[axis] = (box_.min[axis] + box_.max[axis]) / 2;
    cut_[1] = subject.floor.value_or(box_.min[1]);
    if (collision_ != nullptr) {
      walker_ = collision_->floors.walker();
      spawn_ = collision_->check.spawn;
    }
    cut_ = spawn_.value_or(cut_);
  }

  std::string draw(const ProgressShare& progress) {
    draw_plan(progress.part(0.4));
    for (const int section : {0, 1})
      draw_section(layout_.sections[section], "AB"[section], progress.part(0.3));
    draw_legend();
    draw_heading();
    return canvas_.png();
  }

 private:
  void draw_plan(const ProgressShare& progress) {
    const View& plan = layout_.plan;
    const Levels levels(plan, collision_, cut_[1]);
    // Without a floor, all is seen from above.
    const bool is_cut = spawn_ || subject_.floor;
    const double above = is_cut ? walker_.height : side_of(box_, 1);
    draw_splats(
        canvas_, plan, subject_.splats,
        [&](const Double3& centre, int x, int y) {
          return (levels.height_at(x, y) + above - centre[1]) / (3 * above);
        },
        progress);
    if (collision_ != nullptr) draw_plan_overlay(canvas_, plan, *collision_, levels);
    draw_frame(plan, is_cut ? fmt::format("Floor plan, cut {:.3g} m above the floor", above)
                            : "From above");
    const Point at = plan.on_canvas(cut_);
    for (int x = 0; x < plan.width(); x += 14)
      canvas_.fill(plan.left + x, static_cast<int>(at.y), 6, 1, kSpawn);
    for (int y = 0; y < plan.height(); y += 14)
      canvas_.fill(static_cast<int>(at.x), plan.top + y, 1, 6, kSpawn);
    canvas_.write("A", {plan.left + plan.width() + 8.0, at.y + 6}, 16, kSpawn);
    canvas_.write("B", {at.x - 5, plan.top + plan.height() + 38.0}, 16, kSpawn);
    if (!spawn_) return;
    for (const Double3& fall : collision_->check.falls) draw_fall(plan.on_canvas(fall));
    draw_spawn(at, {collision_->check.heading[0], collision_->check.heading[2]});
  }

  void draw_section(const View& view, char name, const ProgressShare& progress) {
    const int axis = view.depth_axis();
    const double way = axis == 0 ? 1 : -1;
    const double depth = std::max(side_of(box_, axis) / 4, 1.2 * side_of(box_, 1));
    draw_splats(
        canvas_, view, subject_.splats,
        [&](const Double3& centre, int /*x*/, int /*y*/) {
          return way * (centre[axis] - cut_[axis]) / depth;
        },
        progress);
    if (collision_ != nullptr) draw_section_overlay(canvas_, view, *collision_, cut_[axis]);
    draw_frame(view, fmt::format("Section {}, at {} = {:.2f}", name, "xyz"[axis], cut_[axis]));
    if (!spawn_) return;
    draw_person(canvas_, view.on_canvas(*spawn_), walker_.height * view.scale, kSpawn);
  }

  void draw_frame(const View& view, const std::string& title) {
    const double step = grid_step(view.scale, 12);
    const bool is_far = std::abs(box_.min[view.across]) > 500;
    const double every = std::ceil(grid_step(view.scale, is_far ? 90 : 34) / step - 1e-6);
    const int right = view.left + view.width();
    const int bottom = view.top + view.height();
    for (const int axis : {view.across, view.vertical}) {
      const double first = std::ceil(box_.min[axis] / step);
      for (int line = 0; (first + line) * step <= box_.max[axis]; ++line) {
        Double3 point = box_.min;
        point[axis] = (first + line) * step + 0.0;
        const Point at = view.on_canvas(point);
        const std::string label =
            std::fmod(first + line, every) == 0 ? fmt::format("{:.10g}", point[axis]) : "";
        if (axis == view.across) {
          canvas_.fill(static_cast<int>(at.x), view.top, 1, view.height() + 4, {kInk.rgb, 0.14});
          canvas_.write(label, {at.x, bottom + 19.0}, 13, kFaintInk, 0.5);
        } else {
          canvas_.fill(view.left - 4, static_cast<int>(at.y), view.width() + 4, 1,
                       {kInk.rgb, 0.14});
          canvas_.write(label, {view.left - 8.0, at.y + 5}, 13, kFaintInk, 1);
        }
      }
    }
    for (const int x : {view.left - 1, right})
      canvas_.fill(x, view.top, 1, view.height(), kFaintInk);
    for (const int y : {view.top - 1, bottom})
      canvas_.fill(view.left, y, view.width(), 1, kFaintInk);
    canvas_.write(title, {1.0 * view.left, view.top - 10.0}, 16, kInk);
    canvas_.write(fmt::format("{} (m)", "xyz"[view.across]), {1.0 * right, bottom + 38.0}, 13,
                  kFaintInk, 1);
    canvas_.write(fmt::format("{} (m)", "xyz"[view.vertical]), {view.left - 10.0, view.top - 10.0},
                  13, kFaintInk, 1);
  }

  void draw_spawn(const Point& at, const Point& heading) {
    for (const auto& [rim, paint] : {std::pair{2.0, kWhite}, {0.0, kSpawn}}) {
      canvas_.stroke(at, at, 7 + rim, paint);
      canvas_.stroke(at, {at.x + 20 * heading.x, at.y + 20 * heading.y}, 2 + rim, paint);
    }
  }

  void draw_fall(const Point& at) {
    for (const auto& [radius, paint] : {std::pair{3.2, kWhite}, {1.7, kFall}}) {
      for (const double slant : {-6, 6})
        canvas_.stroke({at.x - 6, at.y - slant}, {at.x + 6, at.y + slant}, radius, paint);
    }
  }

  void draw_legend() {
    const int left = layout_.plan.left + layout_.plan.width() + 44;
    int top = layout_.plan.top;
    const auto label = [&](std::string_view text) {
      canvas_.write(text, {left + 40.0, top + 16.0}, 16, kInk);
      top += 32;
    };
    const auto entry = [&](const Paint& paint, std::string_view text) {
      canvas_.fill(left, top, 28, 20, paint);
      label(text);
    };
    if (collision_ != nullptr) {
      entry(kReachable, "Reachable floor");
      entry(kCutOff, "Floor that is cut off");
      entry(kTight, "Too tight for the walker's centre");
      entry(kWall, "Solid");
      entry(kLowObstacle, "In the way: too high a step");
      entry(kHighObstacle, "In the way: at head height");
      entry(kNoFloor, "No floor to step on");
      if (&collision_->captured != &collision_->floors) entry(kClosed, "Made solid by walk mode");
      draw_fall({left + 14.0, top + 10.0});
      label("One can fall out of the world");
      draw_spawn({left + 8.0, top + 10.0}, {1, 0});
      label("Spawn, and where it looks");
    }
    for (const int x : {0, 11, 22}) canvas_.fill(left + x, top + 10, 6, 1, kSpawn);
    label("Where the sections cut");
    std::vector<std::string> notes{fmt::format("Grid: {:g} m.", grid_step(layout_.plan.scale, 12))};
    if (collision_ != nullptr) {
      notes.push_back(fmt::format("The walker is {:g} m high and {:g} m wide,", walker_.height,
                                  2 * walker_.radius));
      notes.push_back(fmt::format("and takes steps of {:g} m.", walker_.step));
      notes.emplace_back("The plan shows the spawn's storey;");
      notes.emplace_back("stairs end where it cuts them.");
    }
    for (const std::string& note : notes)
      canvas_.write(note, {1.0 * left, (top += 21) + 0.0}, 14, kFaintInk);
  }

  void draw_heading() {
    canvas_.write(on_one_line(subject_.name), {kMargin, 42}, 24, kInk);
    if (subject_.verdict) return draw_verdict(*subject_.verdict);
    if (collision_ == nullptr)
      return canvas_.write("No collision is shown.", {kMargin, 72}, 17, kFaintInk);
    const WalkCheck& check = collision_->check;
    const bool passes = !check.failure;
    canvas_.write(passes
                      ? fmt::format("Walkable: {} can be reached.", area_text(check.reachable_area))
                      : "Not walkable: " + check.failure->cause.command + '.',
                  {kMargin, 72}, 17, passes ? Paint{0x007a58} : kFall);
  }

  void draw_verdict(const Verdict& verdict) {
    constexpr std::array<Paint, 3> kPaints{{{0x007a58}, {0xb45f00}, kFall}};
    const Paint& paint = kPaints[static_cast<size_t>(verdict.kind)];
    const std::string result =
        collision_ == nullptr ? "It has no floor, so the page orbits it."
        : collision_->check.failure
            ? "It is not walkable."
            : area_text(collision_->check.reachable_area) + " can be reached.";
    canvas_.write(fmt::format("Verdict: {}. {}", verdict.name(), result), {kMargin, 72}, 17, paint);
    double baseline = 74;
    for (const std::string& line : reason_lines(subject_))
      canvas_.write(line, {kMargin, baseline += kReasonHeight}, 15, paint);
  }

  const Subject& subject_;
  const Collision* collision_;
  Box<double> box_;
  Layout layout_;
  Canvas canvas_;
  Walker walker_;
  std::optional<Double3> spawn_;
  Double3 cut_{};  // on the floor, where the sections cross
};

}  // namespace

std::string draw(const Subject& subject, const ProgressShare& progress) {
  return Picture(subject).draw(progress);
}

}  // namespace splatkiln::preview
