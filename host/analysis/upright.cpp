// A scene's largest plane is a floor or a ceiling, and furniture stands on the floor. Areas are
// counts of coarse cells, since the number of splats says more about texture than about area.
#include "analysis/upright.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>
#include <vector>

#include "analysis/quantile.hpp"
#include "core/footprint.hpp"
#include "core/parallel.hpp"

namespace splatkiln {
namespace {

constexpr size_t kMostPlaneSamples = 100'000;
constexpr float kLeastSurfaceLogit = -1.5;
constexpr double kDegree = std::numbers::pi / 180;
// Cosines: a normal within 25 degrees belongs to a plane, and a tilt within 6 is noise or a slope.
constexpr double kAligned = 0.906;
constexpr double kLevel = 0.9945;
// The number of cells from the 5th to the 95th percentile of the widest axis.
constexpr double kCellsAcross = 48;
constexpr int kLayers = 256;
// A plane also includes the splats of this many layers on each side of its own.
constexpr int kPlaneSlack = 1;
constexpr double kLeastPlaneCells = 20;
constexpr uint8_t kThingFlag = 1;
constexpr uint8_t kPlaneFlag = 2;
// A bonus for directions near the Y axis, since most captures are made with a level camera.
constexpr double kBenefitOfY = 1.25;
constexpr double kClearLead = 1.25;
constexpr double kClearSide = 1.5;

double inner(const Double3& a, const Double3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Double3 unit(const Double3& vector) {
  const double length = std::sqrt(inner(vector, vector));
  return {vector[0] / length, vector[1] / length, vector[2] / length};
}

Double3 outer(const Double3& a, const Double3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

struct Patch {
  Double3 centre;
  Double3 normal;  // zero unless the splat is flat
  double size;
};

std::vector<Patch> sample_patches(std::span<const Splat> splats, const Box<double>& dense) {
  std::vector<Patch> patches;
  const size_t count = std::min(splats.size(), kMostPlaneSamples);
  for (size_t i = 0; i < count; ++i) {
    const Splat& splat = splats[i * splats.size() / count];
    const Double3 centre = world_position(splat);
    if (splat.opacity_logit < kLeastSurfaceLogit || !contains(dense, {centre, centre})) continue;
    const WorldGaussian gaussian = world_gaussian(splat);
    std::array<int, 3> order{0, 1, 2};
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return gaussian.sigma[a] < gaussian.sigma[b]; });
    const bool is_flat = 2 * gaussian.sigma[order[0]] < gaussian.sigma[order[1]];
    patches.push_back(
        {centre, is_flat ? gaussian.axes[order[0]] : Double3{}, gaussian.sigma[order[1]]});
  }
  if (patches.empty()) return patches;
  const double largest = quantile(patches, 0.9, [](const Patch& patch) { return patch.size; });
  for (Patch& patch : patches) patch.size = std::min(patch.size, largest);
  return patches;
}

// Mean shift: moves `direction` to the nearest cluster of normals, averaging in a narrowing cone.
Double3 nearest_mode(const std::vector<Patch>& patches, Double3 direction) {
  for (const double cosine : {0.82, 0.82, 0.82, 0.9, 0.9, 0.94, 0.94, 0.97, 0.97, 0.985, 0.985}) {
    Double3 sum{};
    for (const Patch& patch : patches) {
      const double along = inner(patch.normal, direction);
      if (std::abs(along) < cosine) continue;
      for (int axis = 0; axis < 3; ++axis) sum[axis] += along * patch.size * patch.normal[axis];
    }
    if (sum != Double3{}) direction = unit(sum);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(direction[axis]) < kLevel) continue;
    direction = {};
    direction[axis] = 1;
  }
  return direction;
}

// The scene sliced into layers perpendicular to one direction.
class Layers {
 public:
  Layers(const std::vector<Patch>& patches, const Double3& direction, const Double3& middle,
         double cell)
      : direction_(direction), base_(inner(middle, direction) - cell * kLayers / 2), cell_(cell) {
    across_[0] =
        unit(outer(direction, std::abs(direction[0]) < 0.7 ? Double3{1, 0, 0} : Double3{0, 1, 0}));
    across_[1] = outer(direction, across_[0]);
    std::vector<uint8_t> cells(size_t{64} * 64 * kLayers);
    for (const Patch& patch : patches) {
      const int layer = layer_of(patch);
      // Cells are twice as wide as high, so that the sample fills them.
      const auto place = [&](const Double3& across) {
        return static_cast<size_t>(clamped(
            (inner(patch.centre, across) - inner(middle, across)) / cell / 2 + 32, 0.0, 63.0));
      };
      // Layer 0 is reserved: it marks the columns that hold any splat, which `footprint_` counts.
      if (layer <= kPlaneSlack || layer >= kLayers - kPlaneSlack) continue;
      uint8_t* column = &cells[(place(across_[0]) * 64 + place(across_[1])) * kLayers];
      const auto mark = [&](int at, uint8_t flag, std::array<double, kLayers>& counts) {
        counts[at] += (column[at] & flag) == 0 ? 1 : 0;
        column[at] |= flag;
      };
      footprint_ += std::exchange(column[0], 1) == 0 ? 1 : 0;
      if (!is_aligned(patch)) {
        mark(layer, kThingFlag, things_);
        continue;
      }
      for (int near = -kPlaneSlack; near <= kPlaneSlack; ++near)
        mark(layer + near, kPlaneFlag, planes_);
    }
    largest_ = static_cast<int>(std::max_element(planes_.begin(), planes_.end()) - planes_.begin());
    find_second_plane(cells);
  }

  [[nodiscard]] double area() const {
    return planes_[largest_] + (second_ ? planes_[*second_] / 2 : 0);
  }
  [[nodiscard]] double score() const {
    return area() * (std::abs(direction_[1]) > 0.8 ? kBenefitOfY : 1);
  }
  [[nodiscard]] const Double3& direction() const { return direction_; }

  [[nodiscard]] Upright upright(const std::vector<Patch>& patches) const {
    const int low = std::min(largest_, second_.value_or(largest_));
    const int high = std::max(largest_, second_.value_or(largest_));
    const double low_height = height_of(patches, low);
    const double high_height = height_of(patches, high);
    // Seats and tables are nearer to the floor than to the ceiling. Outdoors, all is above it.
    const double for_it = second_ ? surfaces_near(patches, low_height, high_height)
                                  : things_in(high + kPlaneSlack + 1, kLayers);
    const double against =
        second_ ? surfaces_near(patches, high_height, low_height) : things_in(0, low - kPlaneSlack);
    const bool is_clear = std::max(for_it, against) > kClearSide * std::min(for_it, against) + 10;
    const bool keeps_y = !is_clear && std::abs(direction_[1]) > 0.8;
    const double sign = (keeps_y ? direction_[1] > 0 : for_it >= against) ? 1 : -1;

    Upright found;
    for (int axis = 0; axis < 3; ++axis) found.up[axis] = sign * direction_[axis] + 0.0;
    found.floor = sign > 0 ? low_height : -high_height;
    if (second_) found.ceiling = sign > 0 ? high_height : -low_height;
    if (!is_clear) found.doubt = "both sides look alike, so up and down may be swapped";
    found.has_clear_axis =
        4 * planes_[largest_] > footprint_ && planes_[largest_] >= kLeastPlaneCells;
    if (!found.has_clear_axis) found.doubt = "no large plane was found";
    return found;
  }

  [[nodiscard]] bool has_plane() const { return planes_[largest_] > 0; }

 private:
  [[nodiscard]] int layer_of(const Patch& patch) const {
    return static_cast<int>(
        clamped((inner(patch.centre, direction_) - base_) / cell_, -1.0, 1.0 * kLayers));
  }
  [[nodiscard]] bool is_aligned(const Patch& patch) const {
    return std::abs(inner(patch.normal, direction_)) > kAligned;
  }
  [[nodiscard]] double things_in(int first, int end) const {
    return first >= end ? 0 : std::accumulate(things_.begin() + first, things_.begin() + end, 0.0);
  }

  // The area of level surfaces (seats, tables) from 15% to 45% of the way from `near` to `far`.
  [[nodiscard]] double surfaces_near(const std::vector<Patch>& patches, double near,
                                     double far) const {
    const double height = far - near;
    std::set<Double3> cells;
    for (const Patch& patch : patches) {
      const double layer = std::floor(10 * (inner(patch.centre, direction_) - near) / height - 1.5);
      if (!is_aligned(patch) || !(layer >= 0 && layer < 3)) continue;
      cells.insert({layer, std::floor(5 * inner(patch.centre, across_[0]) / height),
                    std::floor(5 * inner(patch.centre, across_[1]) / height)});
    }
    return static_cast<double>(cells.size());
  }

  // Finds a plane over half as large as the largest and facing it, with emptier layers in between.
  void find_second_plane(const std::vector<uint8_t>& cells) {
    const auto faces_first = [&](int layer) {
      double shared = 0;
      for (size_t column = 0; column < cells.size(); column += kLayers)
        shared += (cells[column + layer] & cells[column + largest_] & kPlaneFlag) != 0 ? 1 : 0;
      return 3 * shared > planes_[layer];
    };
    for (const int way : {-1, 1}) {
      double valley = planes_[largest_];
      for (int layer = largest_; layer >= 0 && layer < kLayers; layer += way) {
        valley = std::min(valley, planes_[layer]);
        if (2 * planes_[layer] > planes_[largest_] && 0.75 * planes_[layer] > valley &&
            (!second_ || planes_[layer] > planes_[*second_]) && faces_first(layer)) {
          second_ = layer;
        }
      }
    }
  }

  // A plane's height: the middle of the thinnest slab with a third of its splats, weighted by size.
  [[nodiscard]] double height_of(const std::vector<Patch>& patches, int layer) const {
    std::vector<std::pair<double, double>> heights;
    double total = 0;
    for (const Patch& patch : patches) {
      if (!is_aligned(patch) || std::abs(layer_of(patch) - layer) > kPlaneSlack) continue;
      heights.emplace_back(inner(patch.centre, direction_), patch.size);
      total += patch.size;
    }
    std::sort(heights.begin(), heights.end());
    std::pair<size_t, size_t> best{0, heights.size() - 1};
    double held = 0;
    for (size_t first = 0, last = 0; last < heights.size(); ++last) {
      held += heights[last].second;
      while (first < last && 3 * (held - heights[first].second) >= total)
        held -= heights[first++].second;
      if (3 * held >= total && heights[last].first - heights[first].first <
                                   heights[best.second].first - heights[best.first].first)
        best = {first, last};
    }
    return heights[(best.first + best.second) / 2].first;
  }

  Double3 direction_;
  std::array<Double3, 2> across_{};
  double base_;
  double cell_;
  std::array<double, kLayers> things_{};  // per layer, cells with a splat that isn't parallel to it
  std::array<double, kLayers> planes_{};  // cells with a parallel one, in it or in the next layers
  double footprint_ = 0;
  int largest_ = 0;
  std::optional<int> second_;
};

}  // namespace

Double3 Upright::rotation() const {
  // About X into the XY plane, then about Z onto Y.
  const double in_plane = std::hypot(up[1], up[2]);
  const auto tenths = [](double radians) { return std::round(radians / kDegree * 10) / 10 + 0.0; };
  const double about_x = in_plane == 0 ? 0 : tenths(-std::atan2(up[2], up[1]));
  return {about_x == -180 ? 180 : about_x, 0, tenths(std::atan2(up[0], in_plane))};
}

Upright find_upright(std::span<const Splat> splats, const Box<double>& dense) {
  Upright unknown{{0, 1, 0}, std::nullopt, std::nullopt, "the splats form no plane"};
  const std::vector<Patch> patches = sample_patches(splats, dense);
  if (patches.empty()) return unknown;
  Double3 middle{};
  double width = 1e-30;
  for (int axis = 0; axis < 3; ++axis) {
    const auto coordinate = [axis](const Patch& patch) { return patch.centre[axis]; };
    const double low = quantile(patches, 0.05, coordinate);
    const double high = quantile(patches, 0.95, coordinate);
    middle[axis] = (low + high) / 2;
    width = std::max(width, high - low);
  }
  // Every direction is within 35 degrees of an axis or a cube's diagonal, or not much more.
  std::array<Double3, 7> modes{
      {{0, 1, 0}, {0, 0, 1}, {1, 0, 0}, {1, 1, 1}, {-1, 1, 1}, {1, 1, -1}, {-1, 1, -1}}};
  parallel_for(modes.size(), [&](size_t i) { modes[i] = nearest_mode(patches, unit(modes[i])); });
  std::vector<Layers> choices;
  choices.reserve(modes.size());
  for (const Double3& mode : modes)
    choices.emplace_back(patches, mode, middle, width / kCellsAcross);
  const Layers& best =
      *std::max_element(choices.begin(), choices.end(),
                        [](const Layers& a, const Layers& b) { return a.score() < b.score(); });
  if (!best.has_plane()) return unknown;
  Upright found = best.upright(patches);
  // Without furniture to go by, a tall room's wall looks like a floor, so it needs a larger lead.
  const double lead = found.doubt.empty() || std::abs(found.up[1]) > 0.8 ? kClearLead : 2;
  for (const Layers& other : choices) {
    if (std::abs(inner(other.direction(), best.direction())) < kAligned &&
        lead * other.area() > best.area()) {
      found.doubt = "a plane that faces another way, such as a wall, is almost as large";
      found.has_clear_axis = false;
    }
  }
  return found;
}

}  // namespace splatkiln
