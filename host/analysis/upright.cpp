// Tries each direction that many surfaces face as the vertical. The true one has the most level
// surface, the scene is thin along it, and its two ends differ most. Doubt arises where these
// measures disagree.
#include "analysis/upright.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "analysis/level_surfaces.hpp"
#include "analysis/surface_axes.hpp"
#include "analysis/up_cues.hpp"
#include "core/parallel.hpp"

namespace splatkiln {
namespace {

constexpr double kDegree = std::numbers::pi / 180;
// The cosines of 3, 6 and 25 degrees.
constexpr double kWithinNoise = 0.99863;
constexpr double kGentleSlope = 0.9945;
constexpr double kSameAxis = 0.906;
// In columns. A smaller ground is no evidence.
constexpr double kLeastGround = 20;
// An axis with under this share of the best one's level area is no rival to it.
constexpr double kRivalShare = 0.2;
constexpr double kClearLead = 1.25;
// The mean of the cues at which up is clear. One cue that is as strong the other way undoes that.
constexpr double kClearEvidence = 1.0 / 3;
// Most scenes arrive upright, so in doubt the Y axis counts this many times.
constexpr double kBenefitOfY = 2;

struct Vertical {
  LevelSurfaces surfaces;
  UpCues cues{};
  bool has_steep_ground = false;

  // Positive if the axis points up.
  [[nodiscard]] double evidence() const {
    return (cues.votes[0] + cues.votes[1] + cues.votes[2]) / 3;
  }
  [[nodiscard]] bool has_clear_top() const {
    const double sign = evidence() < 0 ? -1 : 1;
    const auto objects = [&](double cue) { return sign * cue < -kClearEvidence; };
    return sign * evidence() > kClearEvidence && !objects(cues.skyline) &&
           std::none_of(cues.votes.begin(), cues.votes.end(), objects);
  }
  [[nodiscard]] bool has_skyline() const { return std::abs(cues.skyline) > kClearEvidence; }
  // People and their cameras move sideways, so a place is wide and low. For a box, this is
  // proportional to the area of the face that the axis goes through.
  [[nodiscard]] double breadth() const { return std::sqrt(surfaces.area / surfaces.thickness); }
  [[nodiscard]] double support() const {
    return breadth() * (kClearEvidence + std::abs(evidence()));
  }
  [[nodiscard]] bool is_near_y() const { return std::abs(surfaces.axis[1]) > kSameAxis; }
};

Double3 snapped_to_axis(const Double3& direction) {
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(direction[axis]) < kWithinNoise) continue;
    Double3 exact{};
    exact[axis] = 1;
    return exact;
  }
  return direction;
}

std::vector<Vertical> possible_verticals(const SurfaceSample& sample) {
  const std::vector<Double3> normals = common_normals(sample.patches);
  std::vector<Vertical> verticals(normals.size());
  parallel_for(normals.size(), [&](size_t i) {
    const Double3 fitted = plumbed(sample.patches, normals[i]);
    // The fit drifts away from a cluster that was only noise.
    if (std::abs(dot(fitted, normals[i])) < kSameAxis) return;
    const Double3 axis = snapped_to_axis(fitted);
    // The grid follows the scene's own walls, if it has any.
    const auto wall = std::find_if(normals.begin(), normals.end(), [&](const Double3& normal) {
      return std::abs(dot(normal, axis)) < 0.5;
    });
    const Double3 any_other = std::abs(axis[0]) < 0.7 ? Double3{1, 0, 0} : Double3{0, 1, 0};
    Vertical& vertical = verticals[i];
    vertical.surfaces =
        find_level_surfaces(sample, axis, wall != normals.end() ? *wall : any_other);
    vertical.cues = read_up_cues(vertical.surfaces);
    vertical.has_steep_ground = std::none_of(
        normals.begin(), normals.end(),
        [&](const Double3& normal) { return std::abs(dot(fitted, normal)) > kGentleSlope; });
  });
  std::erase_if(verticals, [](const Vertical& one) { return !one.surfaces.largest_plane; });
  return verticals;
}

bool is_well_ahead(const Vertical& best, const Vertical& other) {
  // Without a top and a bottom to go by, a corridor's wall looks like a floor.
  if (!best.has_clear_top())
    return best.breadth() > (best.is_near_y() ? kClearLead : kBenefitOfY) * other.breadth();
  if (other.has_clear_top() && std::abs(other.evidence()) > std::abs(best.evidence())) return false;
  // A street's fronts can be as large as its ground, so under a skyline the cues count too. Indoors
  // they don't: shelves on a wall look like furniture on a floor.
  if (best.has_skyline() && best.surfaces.storeys.empty())
    return best.support() > kClearLead * other.support();
  return best.breadth() > kClearLead * other.breadth();
}

bool beats_all_rivals(const Vertical& best, const std::vector<Vertical>& verticals) {
  return std::all_of(verticals.begin(), verticals.end(), [&](const Vertical& other) {
    return std::abs(dot(other.surfaces.axis, best.surfaces.axis)) > kSameAxis ||
           other.surfaces.area < kRivalShare * best.surfaces.area || is_well_ahead(best, other);
  });
}

const Vertical& best_supported(const std::vector<Vertical>& verticals, double benefit_of_y) {
  const auto score = [&](const Vertical& one) {
    return one.support() * (one.is_near_y() ? benefit_of_y : 1);
  };
  return *std::max_element(
      verticals.begin(), verticals.end(),
      [&](const Vertical& a, const Vertical& b) { return score(a) < score(b); });
}

Upright upright_along(const Vertical& vertical) {
  const LevelSurfaces& surfaces = vertical.surfaces;
  // In the open, two strong cues make a better guess than the frame, even if the third objects.
  const bool is_outvoted =
      surfaces.storeys.empty() && std::abs(vertical.evidence()) > kClearEvidence;
  const bool keeps_y = vertical.is_near_y() && !vertical.has_clear_top() && !is_outvoted;
  const double sign = (keeps_y ? surfaces.axis[1] : vertical.evidence()) < 0 ? -1 : 1;
  Upright found;
  found.up = sign * surfaces.axis;
  if (surfaces.storeys.empty()) {
    if (surfaces.largest_plane) found.floor = sign * *surfaces.largest_plane;
  } else if (sign > 0) {
    found.floor = surfaces.storeys.front().low;
    found.ceiling = surfaces.storeys.front().high;
  } else {
    found.floor = -surfaces.storeys.back().high;
    found.ceiling = -surfaces.storeys.back().low;
  }
  return found;
}

}  // namespace

Double3 Upright::rotation() const {
  // About X into the XY plane, then about Z onto Y.
  const double in_plane = std::hypot(up[1], up[2]);
  const auto tenths = [](double radians) { return std::round(radians / kDegree * 10) / 10 + 0.0; };
  const double about_x = in_plane == 0 ? 0 : tenths(-std::atan2(up[2], up[1]));
  return {about_x == -180 ? 180 : about_x, 0, tenths(std::atan2(up[0], in_plane))};
}

Upright find_upright(std::span<const Splat> splats, const Box<double>& dense) {
  const auto as_it_stands = [](const char* doubt) {
    return Upright{{0, 1, 0}, std::nullopt, std::nullopt, doubt};
  };
  const std::vector<Vertical> verticals = possible_verticals(sample_surfaces(splats, dense));
  if (verticals.empty()) return as_it_stands("the splats form no plane");

  const Vertical& best = best_supported(verticals, 1);
  const bool has_ground = best.surfaces.area >= kLeastGround;
  if (has_ground && beats_all_rivals(best, verticals)) {
    Upright found = upright_along(best);
    found.has_clear_axis = true;
    if (best.has_steep_ground) found.doubt = "the ground is not at a right angle to the walls";
    if (!best.has_clear_top()) found.doubt = "both sides look alike, so up and down may be swapped";
    return found;
  }

  const char* doubt =
      has_ground ? "a plane that faces another way, such as a wall, could also be the floor"
                 : "no large plane was found";
  const Vertical& guess = best_supported(verticals, kBenefitOfY);
  // Nothing speaks for turning a scene that has neither a clear ground nor a clear top.
  if (!guess.has_clear_top() && !guess.is_near_y()) return as_it_stands(doubt);
  Upright found = upright_along(guess);
  found.doubt = doubt;
  return found;
}

}  // namespace splatkiln
