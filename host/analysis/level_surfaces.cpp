#include "analysis/level_surfaces.hpp"

#include <algorithm>
#include <bitset>
#include <tuple>
#include <utility>

#include "analysis/quantile.hpp"

namespace splatkiln {
namespace {

// The cosine of 25 degrees: a patch that is tilted by less is level.
constexpr double kLevelPatch = 0.906;
constexpr int kColumnsPerRadius = 12;
constexpr int kGridSide = 2 * kSampleReach * kColumnsPerRadius;
// A tenth of the patches in foliage or noise are level by chance. A surface needs twice that.
constexpr double kLeastLevelShare = 0.2;
constexpr int kLeastLevelPatches = 3;
// The middle half of the layers spans the heights of nine tenths of the patches.
constexpr int kLayers = 48;

using Entry = PatchColumn::Entry;

// The layers in which a column has a level surface, and those in which it has any level patch.
struct Cover {
  std::bitset<kLayers> covered;
  std::bitset<kLayers> touched;
};

std::vector<PatchColumn> sort_into_columns(const SurfaceSample& sample, const Double3& axis,
                                           const Double3& sideways, double width) {
  const Double3 across = normalized(cross(axis, sideways));
  const Double3 along = cross(across, axis);
  std::vector<PatchColumn> columns(size_t{kGridSide} * kGridSide);
  for (const Patch& patch : sample.patches) {
    const Double3 offset = patch.centre - sample.middle;
    const auto place = [&](const Double3& direction) {
      return static_cast<size_t>(
          clamped(dot(offset, direction) / width + kGridSide / 2.0, 0.0, kGridSide - 1.0));
    };
    columns[place(across) * kGridSide + place(along)].entries.push_back(
        {dot(patch.centre, axis), patch.sigma, patch.weight, patch.brightness,
         std::abs(dot(patch.normal, axis)) > kLevelPatch});
  }
  for (size_t square = 0; square < columns.size(); ++square) columns[square].square = square;
  std::erase_if(columns, [](const PatchColumn& column) { return column.entries.empty(); });
  for (PatchColumn& column : columns) {
    std::stable_sort(column.entries.begin(), column.entries.end(),
                     [](const Entry& a, const Entry& b) { return a.height < b.height; });
  }
  return columns;
}

// The level patch with the most level area within `reach` of its height, if that makes a surface.
std::optional<double> clearest_surface(const std::vector<Entry>& entries, double reach) {
  std::optional<double> surface;
  double most = 0;
  double all = 0;
  double level = 0;
  int level_patches = 0;
  const auto count = [&](const Entry& entry, int sign) {
    all += sign * entry.weight;
    level += entry.is_level ? sign * entry.weight : 0;
    level_patches += entry.is_level ? sign : 0;
  };
  size_t first = 0;
  size_t end = 0;
  for (const Entry& entry : entries) {
    while (end < entries.size() && entries[end].height <= entry.height + reach)
      count(entries[end++], 1);
    while (entries[first].height < entry.height - reach) count(entries[first++], -1);
    if (entry.is_level && level_patches >= kLeastLevelPatches && level > kLeastLevelShare * all &&
        level > most) {
      most = level;
      surface = entries[(first + end) / 2].height;
    }
  }
  return surface;
}

// Splats are small near the cameras, so this follows the cameras' path and not far towers.
double thickness_of_detail(std::vector<Patch> patches, const Double3& axis) {
  const double typical = quantile(patches, 0.5, [](const Patch& patch) { return patch.sigma; });
  std::erase_if(patches, [&](const Patch& patch) { return patch.sigma > typical; });
  const auto height = [&](const Patch& patch) { return dot(patch.centre, axis); };
  return quantile(patches, 0.75, height) - quantile(patches, 0.25, height);
}

// The scene sliced into layers across the axis. Each layer's plane takes in its two neighbours.
class Layers {
 public:
  Layers(const std::vector<PatchColumn>& columns, double base, double thickness)
      : columns_(columns), base_(base), thickness_(thickness) {
    for (const PatchColumn& column : columns) {
      std::array<double, kLayers> level{};
      std::array<double, kLayers> all{};
      for (const Entry& entry : column.entries) {
        const int layer = layer_of(entry);
        if (layer < 1 || layer >= kLayers - 1) continue;
        for (int near = layer - 1; near <= layer + 1; ++near) {
          all[near] += entry.weight;
          level[near] += entry.is_level ? entry.weight : 0;
        }
      }
      auto& [covered, touched] = covers_.emplace_back();
      for (int layer = 0; layer < kLayers; ++layer) {
        covered[layer] = level[layer] > kLeastLevelShare * all[layer];
        touched[layer] = level[layer] > 0;
        areas_[layer] += covered[layer] ? 1 : 0;
      }
    }
    largest_ = static_cast<int>(std::max_element(areas_.begin(), areas_.end()) - areas_.begin());
  }

  [[nodiscard]] std::optional<double> largest_plane() const {
    return areas_[largest_] > 0 ? std::optional(height_of(largest_)) : std::nullopt;
  }

  // The outermost planes that face each other, divided at each plane that lies between them.
  [[nodiscard]] std::vector<Storey> storeys() const {
    const std::vector<int> planes = large_planes();
    int bottom = 0;
    int top = 0;
    for (const int low : planes) {
      for (const int high : planes) {
        if (high - low > top - bottom && face_each_other(low, high))
          std::tie(bottom, top) = std::pair(low, high);
      }
    }
    std::vector<Storey> found;
    for (const int plane : planes) {
      if (plane <= bottom || plane > top) continue;
      if (plane < top && !(overlap_widely(bottom, plane) && overlap_widely(plane, top))) continue;
      const Storey storey{height_of(std::exchange(bottom, plane)), height_of(plane)};
      if (storey.low < storey.high && holds_things(storey)) found.push_back(storey);
    }
    return found;
  }

 private:
  [[nodiscard]] int layer_of(const Entry& entry) const {
    return static_cast<int>(clamped((entry.height - base_) / thickness_, -1.0, 1.0 * kLayers));
  }

  // The layers with over half the largest area that have clearly emptier layers between them.
  [[nodiscard]] std::vector<int> large_planes() const {
    std::vector<int> planes;
    double valley = 0;
    for (int layer = 0; layer < kLayers; ++layer) {
      const double area = areas_[layer];
      valley = std::min(valley, area);
      if (2 * area <= areas_[largest_]) continue;
      if (planes.empty() || 4 * valley < 3 * std::min(area, areas_[planes.back()])) {
        planes.push_back(layer);
      } else if (area > areas_[planes.back()]) {
        planes.back() = layer;
      } else {
        continue;
      }
      valley = area;
    }
    return planes;
  }

  // Terraces, or the ground and the roofs, lie beside each other instead.
  [[nodiscard]] bool face_each_other(int low, int high) const {
    // Plain planes have few splats, so any level patch will do on the opposite side.
    double shared = 0;
    for (const auto& [covered, touched] : covers_)
      shared += (covered[low] && touched[high]) || (covered[high] && touched[low]) ? 1 : 0;
    return 3 * shared > std::min(areas_[low], areas_[high]);
  }

  // A stricter test, since noise and floaters in a room can pass the one above.
  [[nodiscard]] bool overlap_widely(int low, int high) const {
    double shared = 0;
    for (const Cover& cover : covers_) shared += cover.covered[low] && cover.covered[high] ? 1 : 0;
    return 2 * shared > std::min(areas_[low], areas_[high]);
  }

  // A room holds a good part of the scene's walls and things. A hollow under the ground doesn't.
  [[nodiscard]] bool holds_things(const Storey& storey) const {
    size_t inside = 0;
    size_t all = 0;
    for (const PatchColumn& column : columns_) {
      for (const Entry& entry : column.entries) {
        if (entry.is_level) continue;
        ++all;
        inside += entry.height > storey.low && entry.height < storey.high ? 1 : 0;
      }
    }
    return 5 * inside >= all;
  }

  // A plane's height: the middle of the thinnest slab with a fifth of the level weight around it.
  [[nodiscard]] double height_of(int layer) const {
    std::vector<std::pair<double, double>> heights;
    double total = 0;
    for (const PatchColumn& column : columns_) {
      for (const Entry& entry : column.entries) {
        if (!entry.is_level || std::abs(layer_of(entry) - layer) > kLayers / 12) continue;
        heights.emplace_back(entry.height, entry.weight);
        total += entry.weight;
      }
    }
    std::sort(heights.begin(), heights.end());
    std::pair<size_t, size_t> best{0, heights.size() - 1};
    double held = 0;
    for (size_t first = 0, last = 0; last < heights.size(); ++last) {
      held += heights[last].second;
      while (first < last && 5 * (held - heights[first].second) >= total)
        held -= heights[first++].second;
      if (5 * held >= total && heights[last].first - heights[first].first <
                                   heights[best.second].first - heights[best.first].first)
        best = {first, last};
    }
    return heights[(best.first + best.second) / 2].first;
  }

  const std::vector<PatchColumn>& columns_;
  double base_;
  double thickness_;
  std::vector<Cover> covers_;  // one for each column
  std::array<double, kLayers> areas_{};
  int largest_ = 0;
};

}  // namespace

LevelSurfaces find_level_surfaces(const SurfaceSample& sample, const Double3& axis,
                                  const Double3& sideways) {
  LevelSurfaces found;
  found.axis = axis;
  found.column_width = sample.radius / kColumnsPerRadius;
  found.columns = sort_into_columns(sample, axis, sideways, found.column_width);
  for (PatchColumn& column : found.columns) {
    column.surface = clearest_surface(column.entries, found.column_width / 4);
    found.area += column.surface ? 1 : 0;
  }

  found.thickness = std::max(thickness_of_detail(sample.patches, axis), found.column_width / 4);

  // Layers follow the scene's height, so that a wide hall's floor and ceiling stay apart.
  const auto height = [&](const Patch& patch) { return dot(patch.centre, axis); };
  const double low = quantile(sample.patches, 0.05, height);
  const double high = quantile(sample.patches, 0.95, height);
  const double span = std::max(high - low, found.column_width / 4);
  const Layers layers(found.columns, (low + high) / 2 - span, 2 * span / kLayers);
  found.largest_plane = layers.largest_plane();
  found.storeys = layers.storeys();
  return found;
}

}  // namespace splatkiln
