// Lets a function report its progress from 0 to 1, without knowing how much of the stage it is.
#pragma once

#include "core/progress.hpp"

namespace splatkiln {

// A fraction of the current stage. Any thread may report, and each report throws if the job has
// been cancelled. The default one tells nobody.
class ProgressShare {
 public:
  ProgressShare() = default;
  // The whole stage.
  explicit ProgressShare(Progress& progress) : progress_(&progress) {}

  [[nodiscard]] ProgressShare part(double fraction) const {
    ProgressShare smaller = *this;
    smaller.share_ *= fraction;
    return smaller;
  }

  // Another `fraction` of this share is done.
  void advance(double fraction) const {
    if (progress_ != nullptr) progress_->advance(share_ * fraction);
  }
  void advance(size_t items, size_t all_items) const {
    advance(static_cast<double>(items) / static_cast<double>(all_items));
  }

  // For work of unknown length. It lets the job show that it is alive, or be cancelled.
  void keep_alive() const { advance(0); }

  // For each turn of a loop whose items are too small to report one by one.
  void at_item(size_t index, size_t all_items) const {
    constexpr size_t kItemsPerReport = 4096;
    if (index % kItemsPerReport == 0)
      advance(std::min(kItemsPerReport, all_items - index), all_items);
  }

 private:
  Progress* progress_ = nullptr;
  double share_ = 1;
};

}  // namespace splatkiln
