// What a scene's level surfaces would be, if a given axis were the vertical.
#pragma once

#include <optional>
#include <vector>

#include "analysis/surface_sample.hpp"

namespace splatkiln {

// The patches over one square of a grid that lies across the axis.
struct PatchColumn {
  struct Entry {
    double height;  // along the axis
    double sigma;
    double weight;
    double brightness;
    bool is_level;
  };
  size_t square = 0;              // neighbours in a row of the grid have consecutive numbers
  std::vector<Entry> entries;     // from the lowest to the highest; never empty
  std::optional<double> surface;  // the height of its clearest level surface
};

// The space between two large planes that face each other, as heights along the axis.
struct Storey {
  double low;
  double high;
};

// Areas are numbers of columns, since the number of splats says more about texture than about area.
struct LevelSurfaces {
  Double3 axis{};
  double column_width = 0;
  std::vector<PatchColumn> columns;
  double area = 0;                      // of the columns that have a level surface, at any height
  double thickness = 0;                 // the interquartile range of the smaller patches' heights
  std::optional<double> largest_plane;  // its height
  std::vector<Storey> storeys;          // from the lowest to the highest; none in the open
};

// The grid's rows follow `sideways`, which must not be parallel to `axis`.
LevelSurfaces find_level_surfaces(const SurfaceSample& sample, const Double3& axis,
                                  const Double3& sideways);

}  // namespace splatkiln
