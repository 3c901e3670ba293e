// Between a scene's splats and the groups that decimation merges.
#pragma once

#include "core/scene.hpp"
#include "core/splat_group.hpp"

namespace splatkiln {

// The origin and the unit of a scene's groups. They come from medians of the scene itself, so its
// place, its units and its floaters don't matter.
class GroupFrame {
 public:
  // The scene must outlive it, and have at least one splat.
  explicit GroupFrame(const Scene& scene);

  // As MergeTask has it.
  [[nodiscard]] double radius() const { return radius_; }

  [[nodiscard]] SplatGroup group_of(size_t row) const;

  struct Fitted {
    Splat splat;  // its f_dc is 0
    float opacity;
    Double3 position;
  };
  // The one splat that stands for a group of several.
  [[nodiscard]] Fitted fit_splat(const SplatGroup& group) const;

 private:
  [[nodiscard]] Double3 position_of(size_t row) const;

  const Scene& scene_;
  Double3 origin_{};
  double unit_ = 1;
  double radius_ = 1;
  double blur_ = 0;  // the variance that a viewer adds to every splat
};

}  // namespace splatkiln
