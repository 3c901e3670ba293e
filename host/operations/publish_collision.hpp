// The collision that publish makes, with its walk check.
#pragma once

#include "operations/voxelize.hpp"

namespace splatkiln {

struct SiteCollision {
  CollisionOptions options;  // as used
  MadeVoxels made;
  bool is_sealed = false;
  std::shared_ptr<const Floors> floors = nullptr;  // of the finished voxels
  WalkCheck check = {};
  AreaId captured_area = kNoArea;  // the spawn's, among the captured floors
  // Not told yet, since these voxels may be given up for others.
  std::vector<Diagnostic> warnings = {};

  // The floors before walk mode, which leaves only one.
  [[nodiscard]] const Floors& captured() const;
  // The spawn's area among them. There must be a spawn.
  [[nodiscard]] const Area& own_area() const { return captured().areas()[captured_area]; }
  // Outdoors, one sees across what one cannot cross. This is the size of the largest other ground
  // that shows much of the capture too, if it is not far smaller than the spawn's; else 0.
  [[nodiscard]] double ground_cut_off() const;
};

struct CollisionTask {
  WorkingScene& working;
  std::string name;  // of the voxels' file
  Box<double> dense;
};

SiteCollision make_site_collision(const CollisionTask& task, const CollisionOptions& options,
                                  Context& context);

}  // namespace splatkiln
