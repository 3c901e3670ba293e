#include "operations/spawn.hpp"

#include <algorithm>
#include <cmath>

#include "collision/sight.hpp"
#include "core/vectors.hpp"

namespace splatkiln {
namespace {

// Each costs a rendered view.
constexpr size_t kMostSpawnsTried = 5;

double squared_distance_between(const Double3& a, const Double3& b) { return dot(a - b, a - b); }

// Detail counts less with its distance, once that is over `near`.
double detail_around(const Double3& eye, const Detail& detail, double near) {
  double sum = 0;
  for (const DetailPoint& point : detail)
    sum += point.share / (1 + squared_distance_between(eye, point.position) / (near * near));
  return sum;
}

// Whether there is level floor all round, which there is not on furniture or beside a wall.
bool has_level_room(Stands::Reader& stands, const Int3& foot, int32_t reach) {
  for (int32_t x = -2; x <= 2; ++x) {
    for (int32_t z = -2; z <= 2; ++z) {
      if (std::abs(x * z) < 4 && !stands.near(beside(foot, {x * reach / 2, z * reach / 2})))
        return false;
    }
  }
  return true;
}

// Whether much of the floor nearby lies lower by most of a step, as it does around a bed or a
// hedge. What is lower by a walker's height is another storey.
bool is_raised(const Int3& foot, std::span<const Int3> lookouts, const WalkerShape& shape) {
  const int32_t reach = 3 * shape.height / 2;
  size_t near = 0;
  size_t lower = 0;
  for (const Int3& other : lookouts) {
    const int32_t drop = foot[1] - other[1];
    if (std::abs(other[0] - foot[0]) > reach || std::abs(other[2] - foot[2]) > reach ||
        std::abs(drop) >= shape.height)
      continue;
    ++near;
    lower += 3 * drop > 2 * shape.step ? 1 : 0;
  }
  return 5 * lower > near;
}

struct SpawnCandidate {
  Int3 foot;
  double detail;
};

// Roomy places with the most detail around them, the best first, and no two close together.
std::vector<SpawnCandidate> promising_spawns(const Floors& floors, AreaId area,
                                             std::span<const Int3> lookouts, const Detail& detail,
                                             double near) {
  std::vector<Int3> low;
  std::ranges::copy_if(lookouts, std::back_inserter(low), [&](const Int3& foot) {
    return !is_raised(foot, lookouts, floors.shape());
  });
  // On a steep slope, all is raised above something.
  if (5 * low.size() > lookouts.size()) lookouts = low;
  Stands::Reader stands(floors.stands());
  std::vector<SpawnCandidate> all;
  for (int32_t reach = floors.shape().height; reach > 0; reach = reach * 2 / 3) {
    all.clear();
    for (const Int3& foot : lookouts) {
      if (has_level_room(stands, foot, reach)) all.push_back({foot, 0});
    }
    // The most room that a fifth of the floor offers.
    if (5 * all.size() > lookouts.size()) break;
  }
  parallel_for(all.size(), [&](size_t i) {
    all[i].detail = detail_around(eye_on(floors, all[i].foot), detail, near);
  });
  std::ranges::stable_sort(all, std::greater(), &SpawnCandidate::detail);
  std::vector<SpawnCandidate> chosen;
  for (const SpawnCandidate& one : all) {
    const bool is_apart = std::ranges::all_of(chosen, [&](const SpawnCandidate& other) {
      return squared_distance_between(eye_on(floors, one.foot), eye_on(floors, other.foot)) >
             floors.size_of(area) / 50;
    });
    if (is_apart) chosen.push_back(one);
    if (chosen.size() == kMostSpawnsTried) break;
  }
  return chosen;
}

Double3 best_heading(const Floors& floors, const Int3& foot, bool is_indoors,
                     const preview::Outlook& outlook) {
  const auto worth = [&](const Heading& heading) {
    // Indoors, the most open way is often a door or a window with nothing behind it.
    const double gaps = is_indoors ? 1 - outlook.cover_towards(heading.direction) : 0;
    return heading.openness * (0.1 + outlook.sharpness_towards(heading.direction)) /
           (1 + 10 * gaps);
  };
  return std::ranges::max(headings_from(floors, foot), {}, worth).direction;
}

}  // namespace

Double3 eye_at_spawn(const WalkCheck& check, const Walker& walker) {
  Double3 eye = check.spawn.value();
  eye[1] += eye_height_of(walker);
  return eye;
}

preview::Outlook improve_spawn(WalkCheck& check, const Floors& floors, SpawnSearch search,
                               const render::Drawable& scene, const Detail& detail,
                               const cpu::Kernels& kernels, const ProgressShare& progress) {
  const ProgressShare one_view = progress.part(1.0 / (1 + kMostSpawnsTried));
  const Double3 first_eye = eye_at_spawn(check, floors.walker());
  preview::Outlook best(scene, first_eye, kernels, one_view);
  if (search == SpawnSearch::kNone) return best;
  const double near = 3 * floors.walker().height;
  const std::vector<Int3> lookouts = lookouts_on(floors, std::array{check.area})[0];
  const bool is_indoors = floors.areas()[check.area].is_indoors();
  bool must_move = is_indoors && is_raised(check.foot, lookouts, floors.shape());
  const double least_detail =
      search == SpawnSearch::kAlways || must_move ? 0 : 2 * detail_around(first_eye, detail, near);
  const auto worth = [](const preview::Outlook& one) {
    return one.sharpness() * one.ground_cover();
  };
  std::optional<Int3> foot;
  if (search == SpawnSearch::kAlways) foot = check.foot;
  for (const SpawnCandidate& candidate :
       promising_spawns(floors, check.area, lookouts, detail, near)) {
    if (candidate.detail < least_detail) break;
    const preview::Outlook outlook(scene, eye_on(floors, candidate.foot), kernels, one_view);
    if (!std::exchange(must_move, false) && worth(outlook) <= worth(best)) continue;
    best = outlook;
    foot = candidate.foot;
  }
  if (!foot) return best;
  check.foot = *foot;
  check.spawn = floors.position_of(*foot);
  check.heading = best_heading(floors, *foot, is_indoors, best);
  return best;
}

std::optional<preview::Person> person_for_size(const WalkCheck& check, const Floors& floors) {
  Stands::Reader stands(floors.stands());
  const Int3 start = check.foot;
  const int32_t height = floors.shape().height;
  // Indoors, higher floor is furniture, on which the figure would look too tall.
  const int32_t most_rise =
      floors.areas()[check.area].is_indoors() ? 2 * floors.shape().step / 3 : INT32_MAX;
  // Walks straight on, so that nothing stands between the figure and the eye.
  const auto walk_along = [&](const Double3& way) {
    std::pair<int32_t, Int3> reached{0, start};
    while (reached.first < 2 * height) {
      const int32_t next = reached.first + 1;
      const std::optional<Stand> stand = stands.near(
          {start[0] + static_cast<int32_t>(std::lround(next * way[0])), reached.second[1],
           start[2] + static_cast<int32_t>(std::lround(next * way[2]))});
      if (!stand || std::abs(stand->foot[1] - start[1]) > most_rise) break;
      reached = {next, stand->foot};
    }
    return reached;
  };
  auto farthest = walk_along(check.heading);
  for (const Heading& heading : headings_from(floors, start)) {
    const auto reached = walk_along(heading.direction);
    if (reached.first > farthest.first) farthest = reached;
  }
  // A nearer figure would not fit in the picture.
  if (farthest.first < height) return std::nullopt;
  return preview::Person{floors.position_of(farthest.second), floors.walker().height};
}

}  // namespace splatkiln
