#include "operations/publish_doubts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "operations/inspect.hpp"
#include "operations/publish_pose.hpp"

namespace splatkiln {
namespace {

// In metres. No room that people walk in has a ceiling outside these.
constexpr double kLowestLikelyCeiling = 1.9;
constexpr double kHighestLikelyCeiling = 40;
// Shares of the detail.
constexpr double kLeastDetailSeen = 0.4;
constexpr double kMostDetailInClosedRooms = 0.1;
constexpr double kLeastSharpness = 0.1;

constexpr std::array kDoubtfulCodes{
    code::kDoubtful,      code::kNotUpright,     code::kOddScale,       code::kSmallSpace,
    code::kFloorCutOff,   code::kWallsNotSealed, code::kStepSkipped,    code::kSeedFilled,
    code::kFarFromOrigin, code::kCoarseChunks,   code::kCoarsePositions};

Phrase advice_on_scale() {
  return phrase("give {}, or add the {} that {} with {} suggests", setting::kKnownLength,
                setting::kScale, setting::kInspect, setting::kCeilingHeight);
}

}  // namespace

bool has_room_height(const Upright& upright) {
  if (!upright.has_clear_axis || !upright.ceiling) return false;
  const double height = *upright.ceiling - upright.floor.value();
  return height >= kLowestLikelyCeiling && height <= kHighestLikelyCeiling;
}

void doubt_posture(const std::string& name, const Upright& upright, bool is_rotation_given,
                   const Warn& warn) {
  if (upright.is_tipped() && upright.has_clear_axis) {
    warn({code::kNotUpright, name, fmt::format("the scene seems to {}", posture_text(upright)),
          phrase("if the picture agrees, add {} {}{}", setting::kRotate,
                 fmt::join(upright.rotation(), ","),
                 upright.doubt.empty() ? "" : " (unsure: " + upright.doubt + ")")});
  } else if (!upright.doubt.empty() && !is_rotation_given) {
    warn({code::kNotUpright, name, "it is not sure which way is up: " + upright.doubt,
          phrase("look at view.png, and give the right {}, which may be 0,0,0", setting::kRotate)});
  }
}

void doubt_scale(const std::string& name, const Upright& upright, double width, const Warn& warn) {
  if (has_room_height(upright)) return;
  if (upright.has_clear_axis && upright.ceiling) {
    warn({code::kOddScale, name,
          fmt::format("the ceiling is {:.4g} above the floor, so the units seem not to be metres",
                      *upright.ceiling - upright.floor.value()),
          advice_on_scale()});
  }
  if (width >= kLeastWidthToWalk) return;
  warn({code::kOddScale, name,
        fmt::format("the scene is {:.2g} wide, and the viewer offers no walking below {} units",
                    width, kLeastWidthToWalk),
        "if its units are not metres, " + advice_on_scale()});
}

void doubt_floor(const std::string& name, const SiteCollision& collision,
                 const preview::Outlook& outlook, const Warn& warn) {
  const Floors& floors = collision.captured();
  const Area& own = collision.own_area();
  const auto doubt = [&](const std::string& cause, const Phrase& remedy) {
    warn({code::kDoubtful, name, cause, remedy});
  };
  const Phrase look = phrase(
      "look at view.png and preview.png; check the scale and which way is up, or give {} x,z",
      setting::kSeed);
  // Nobody expects to see the roofs from the ground.
  const bool is_ground = collision.captured_area == floors.best_area() && !own.is_roof;
  const double in_reach = is_ground ? 1 - floors.detail_on_roofs() : 1;
  if (own.below > own.seen && !own.is_indoors()) {
    doubt(
        "more of the capture lies below the floor than is seen from it, as if it were a roof or "
        "the ground's underside",
        look);
  } else if (own.seen < kLeastDetailSeen * in_reach) {
    doubt(fmt::format("only {:.0f}% of the capture's detail is seen from the reachable floor",
                      100 * own.seen),
          look);
  } else if (own.is_made_of_blurs()) {
    doubt("the reachable floor is made of blurs, as in a hollow under the ground", look);
  }
  if (floors.detail_in_other_rooms() > kMostDetailInClosedRooms && !collision.options.seed) {
    doubt(
        fmt::format("{:.0f}% of the capture's detail is in rooms that cannot be reached",
                    100 * floors.detail_in_other_rooms()),
        phrase("look for the obstacle in preview.png; a higher {} or a lower {} may open the way, "
               "and a {} accepts the rooms as closed",
               setting::kVoxelOpacity, setting::kVoxelSize, setting::kSeed));
  }
  if (own.may_be_roof && !collision.options.seed) {
    doubt("the floor may be a roof, since wide ground lies a storey below it",
          phrase("look at view.png, and give {} x,z on the right one", setting::kSeed));
  }
  if (collision.ground_cut_off() > 0 && !collision.options.seed) {
    doubt(area_text(collision.ground_cut_off()) + " of well captured ground cannot be reached",
          phrase("look for the obstacle in preview.png; {} bridges holes, and a {} accepts the "
                 "ground as closed",
                 setting::kFloorFill, setting::kSeed));
  }
  if (outlook.ground_cover() < 0.5) doubt("there is little ground to be seen at the spawn", look);
  if (outlook.sharpness() < kLeastSharpness)
    doubt("the view from the spawn is blurred or empty", look);
  const double size = floors.voxels().voxel_size;
  if (size > floors.walker().height / 3) {
    doubt(fmt::format("voxels of {} are too coarse for a person", size),
          phrase("lower {}, within a {} if need be; or if the units are not metres, {}",
                 setting::kVoxelSize, setting::kVoxelBox, advice_on_scale()));
  }
}

void doubt_object(const std::string& name, const Box<double>& box, const Upright& upright,
                  const Warn& warn) {
  if (has_room_height(upright)) {
    return warn({code::kDoubtful, name, "it has the shape of a room, but no floor to walk on",
                 phrase("if it is a room, give {} x,z", setting::kSeed)});
  }
  if (width_of(box) < 2 * (box.max[1] - box.min[1])) return;
  warn({code::kDoubtful, name,
        "it has no floor to walk on, but is wide and low, like a place at the wrong scale",
        "if it is a place, " + advice_on_scale()});
}

Verdict verdict_of(std::span<const Diagnostic> warnings, const std::optional<Diagnostic>& failure) {
  Verdict verdict;
  if (failure) verdict.reasons.push_back(*failure);
  for (const Diagnostic& warning : warnings) {
    if (std::ranges::count(kDoubtfulCodes, warning.code) > 0)
      verdict.reasons.push_back({warning.code, "", warning.cause, warning.remedy});
  }
  if (!verdict.reasons.empty())
    verdict.kind = failure ? Verdict::Kind::kFailed : Verdict::Kind::kDoubtful;
  return verdict;
}

}  // namespace splatkiln
