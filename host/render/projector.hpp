// From a splat to the ellipse that a camera sees.
#pragma once

#include "render/blend.hpp"
#include "render/draw.hpp"

namespace splatkiln::render {

// Sprites, and beside each the depth by which it is sorted.
struct SpriteList {
  std::vector<Sprite> sprites;
  std::vector<float> depths;
};

class Projector {
 public:
  Projector(const Drawable& scene, const Camera& camera, const DrawOptions& options);

  // Of the splats from `begin` to before `end`. One that is out of sight gets no sprite, and one
  // that crosses a panorama's edge gets two.
  [[nodiscard]] SpriteList project(size_t begin, size_t end) const;

 private:
  struct Spread;
  struct Candidate;

  // Where a centre lands, from the middle of the picture, and the gradients of that x and y.
  struct Landing {
    double x;
    double y;
    Double3 x_gradient;
    Double3 y_gradient;
  };

  // `offset` is from the camera.
  [[nodiscard]] std::optional<Landing> through_pinhole(const Double3& offset) const;
  [[nodiscard]] std::optional<Landing> on_sphere(const Double3& offset) const;
  [[nodiscard]] std::optional<Landing> on_plane(const Double3& offset) const;

  // The steps from a splat to its sprites.
  void add_if_in_view(size_t index, std::vector<Candidate>& candidates) const;
  void find_shape(Candidate& candidate) const;
  void add_sprites(const Candidate& candidate, SpriteList& list) const;

  [[nodiscard]] double opacity_of(size_t index) const;
  [[nodiscard]] Float3 colour_of(size_t index) const;

  const Drawable& scene_;
  const Camera& camera_;
  const DrawOptions& options_;
  Axes axes_;
  double scale_;  // pixels per unit of slope, per radian or per unit of length
  size_t sh_per_splat_;
};

}  // namespace splatkiln::render
