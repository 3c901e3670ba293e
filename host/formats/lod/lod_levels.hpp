// The levels of detail of a streamed SOG.
//
// The viewer gives detail to a leaf by the distance to its bounding box, so one huge or distant
// splat would draw detail to its leaf from everywhere. Such splats, the outliers, are therefore set
// apart before any level is made, and get levels and leaves of their own.
#pragma once

#include <deque>

#include "formats/format.hpp"

namespace splatkiln {

class LodLevels {
 public:
  // It takes the outliers out of task.scene and task.coarser_levels, and makes the missing levels.
  explicit LodLevels(const WriteTask& task);
  LodLevels(const LodLevels&) = delete;
  LodLevels& operator=(const LodLevels&) = delete;
  // Gives task.scene its outliers back.
  ~LodLevels();

  // From the finest. No level is empty, but there may be no outliers at all.
  std::vector<const Scene*> bulk;
  std::vector<const Scene*> outliers;

 private:
  void set_outliers_apart(std::span<Scene* const> given);
  [[nodiscard]] bool wants_another_level() const;
  void add_level();
  [[nodiscard]] size_t coarsest_count() const;

  const WriteTask& task_;
  HostArray<uint32_t> finest_outlier_rows_;
  std::deque<Scene> made_;
};

}  // namespace splatkiln
