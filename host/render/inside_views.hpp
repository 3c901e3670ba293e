// Views from within a place, such as a room.
#pragma once

#include "render/camera.hpp"
#include "render/surface_grid.hpp"

namespace splatkiln::render {

class InsideViews {
 public:
  // Looks all round from many open points that have a floor below them and things around them.
  InsideViews(const SurfaceGrid& grid, const Double3& up);

  // Whether the scene is a place to stand in, and not an object to look at. It is if it has a
  // backdrop, such as a sky, or if more of its detail is seen from those points than from outside.
  [[nodiscard]] bool are_better_than_outside() const;

  // Copies of `camera`, moved. Each shows the most detail that those before it have not shown.
  // There must be a point, as there is if they are better than the outside.
  [[nodiscard]] std::vector<Camera> best(Camera camera, size_t count) const;

 private:
  static constexpr size_t kHeadings = 24;
  static constexpr std::array<double, 4> kPitches{-28, -15, -2, 13};

  struct Lookout {
    Double3 eye;
    double height;     // above the floor
    double enclosure;  // the share of its rays that hit something
    std::array<std::array<std::optional<SurfaceGrid::Hit>, kPitches.size()>, kHeadings> hits;
  };

  void try_lookout(const Double3& eye, double height);
  // The share of the detail that is seen only from inside, less that seen only from outside.
  [[nodiscard]] double lead_over_outside() const;
  // For each heading, how much detail a camera that faces it would show.
  [[nodiscard]] std::array<double, kHeadings> scores_of(const Lookout& lookout,
                                                        const std::vector<float>& detail) const;
  void discount_seen(const Camera& camera, std::vector<float>& detail) const;

  const SurfaceGrid& grid_;
  Axes level_;
  std::array<std::array<Double3, kPitches.size()>, kHeadings> rays_{};
  std::vector<Lookout> lookouts_;
};

}  // namespace splatkiln::render
