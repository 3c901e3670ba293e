// Each column of the scene votes on each cue, so that one richly detailed spot cannot decide.
#include "analysis/up_cues.hpp"

#include <algorithm>
#include <bitset>

#include "analysis/quantile.hpp"

namespace splatkiln {
namespace {

// Counted with the votes, so that a handful of them is weak evidence even if they all agree.
constexpr double kAbstentions = 8;

class Poll {
 public:
  // One column's vote, from its counts for each side. It is weak if the counts are small.
  void vote(double for_up, double for_down) {
    const double share = (for_up - for_down) / (for_up + for_down + 1);
    sum_ += share;
    turnout_ += std::abs(share);
  }
  [[nodiscard]] double result() const { return sum_ / (turnout_ + kAbstentions); }

 private:
  double sum_ = 0;
  double turnout_ = 0;
};

// Training leaves large blurs under the ground and in the sky. They are not things.
PatchColumn without_blurs(PatchColumn column) {
  const double typical =
      quantile(column.entries, 0.5, [](const auto& entry) { return entry.sigma; });
  std::erase_if(column.entries, [&](const auto& entry) { return entry.sigma > 2 * typical; });
  return column;
}

// Things stand on the ground, and little lies under it.
void vote_on_things(const PatchColumn& column, double margin, Poll& poll) {
  if (!column.surface) return;
  double above = 0;
  double below = 0;
  for (const PatchColumn::Entry& entry : column.entries) {
    if (entry.is_level) continue;
    above += entry.height > *column.surface + margin ? 1 : 0;
    below += entry.height < *column.surface - margin ? 1 : 0;
  }
  poll.vote(above, below);
}

// The side of the ground that the cameras saw has small splats, with larger ones behind them.
void vote_on_sharpness(const PatchColumn& column, double reach, Poll& poll) {
  if (!column.surface) return;
  std::vector<double> sizes;
  for (const PatchColumn::Entry& entry : column.entries) {
    if (std::abs(entry.height - *column.surface) < reach) sizes.push_back(entry.sigma);
  }
  double finer_above = 0;
  double finer_below = 0;
  for (size_t low = 0, high = (sizes.size() + 1) / 2; high < sizes.size(); ++low, ++high) {
    finer_above += sizes[high] < sizes[low] ? 1 : 0;
    finer_below += sizes[high] > sizes[low] ? 1 : 0;
  }
  poll.vote(finer_above, finer_below);
}

// From one column to the next, the bottom of a scene is even, since it is the ground, and the
// skyline is jagged. This holds on slopes too, and needs no level surface.
void vote_on_skyline(const PatchColumn& one, const PatchColumn& next, double width, Poll& poll) {
  if (one.square + 1 != next.square) return;
  const auto step_at = [&](double share) {
    const auto height = [](const auto& entry) { return entry.height; };
    const double step =
        quantile(one.entries, share, height) - quantile(next.entries, share, height);
    // A step under a quarter of the column's width is a slope or noise.
    return std::max(0.0, std::abs(step) / width - 0.25);
  };
  poll.vote(step_at(0.98), step_at(0.02));
}

UpCues cues_in_the_open(const LevelSurfaces& surfaces) {
  Poll things;
  Poll sharpness;
  Poll skyline;
  std::optional<PatchColumn> previous;
  for (const PatchColumn& column : surfaces.columns) {
    PatchColumn sharp = without_blurs(column);
    vote_on_things(sharp, surfaces.column_width / 2, things);
    vote_on_sharpness(column, surfaces.column_width, sharpness);
    if (previous) vote_on_skyline(*previous, sharp, surfaces.column_width, skyline);
    previous = std::move(sharp);
  }
  return {{things.result(), sharpness.result(), skyline.result()}, skyline.result()};
}

// What a column holds in the half of a storey that is nearer to one of its planes.
struct HalfStorey {
  double level_patches = 0;  // from 15% to 45% of the way to the other plane
  std::bitset<6> filled;     // the twentieths of that way, in the same range, that hold anything
  double plane_patches = 0;
  double plane_brightness = 0;  // their sum

  HalfStorey(const PatchColumn& column, double near, double far) {
    for (const PatchColumn::Entry& entry : column.entries) {
      const double twentieths = 20 * (entry.height - near) / (far - near);
      if (twentieths >= 3 && twentieths < 9) {
        level_patches += entry.is_level ? 1 : 0;
        filled.set(static_cast<size_t>(twentieths) - 3);
      } else if (std::abs(twentieths) < 2 && entry.is_level) {
        plane_patches += 1;
        plane_brightness += entry.brightness;
      }
    }
  }
};

// Seats, tables and beds are nearer to the floor, as is clutter of any shape. Ceilings are paler.
std::array<double, 3> votes_indoors(const LevelSurfaces& surfaces) {
  Poll furniture;
  Poll clutter;
  Poll paleness;
  for (const Storey& storey : surfaces.storeys) {
    for (const PatchColumn& column : surfaces.columns) {
      const HalfStorey low(column, storey.low, storey.high);
      const HalfStorey high(column, storey.high, storey.low);
      furniture.vote(low.level_patches, high.level_patches);
      clutter.vote(static_cast<double>(low.filled.count()),
                   static_cast<double>(high.filled.count()));
      if (low.plane_patches > 0 && high.plane_patches > 0) {
        paleness.vote(high.plane_brightness / high.plane_patches,
                      low.plane_brightness / low.plane_patches);
      }
    }
  }
  return {furniture.result(), clutter.result(), paleness.result()};
}

}  // namespace

// Under a ceiling, the cues of the open air cancel, or follow whichever plane was captured better.
UpCues read_up_cues(const LevelSurfaces& surfaces) {
  UpCues cues = cues_in_the_open(surfaces);
  if (!surfaces.storeys.empty()) cues.votes = votes_indoors(surfaces);
  return cues;
}

}  // namespace splatkiln
