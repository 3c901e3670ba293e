#include "formats/lod/lod_levels.hpp"

#include <cmath>

#include "analysis/dense_part.hpp"
#include "analysis/quantile.hpp"
#include "core/error.hpp"
#include "core/footprint.hpp"
#include "core/text.hpp"
#include "edit/decimate.hpp"
#include "edit/scene_rows.hpp"

namespace splatkiln {
namespace {

// About a second at 16 Mbit/s, and the bytes that a splat of a SOG usually takes.
constexpr size_t kFirstPictureBytes = 2'000'000;
constexpr size_t kBytesPerPlainSplat = 10;
constexpr size_t kBytesPerShSplat = 14;

struct OutlierRule {
  Box<double> dense;  // in the world frame
  double most_log_scale = INFINITY;

  [[nodiscard]] bool holds_for(const Splat& splat) const {
    const Double3 centre = world_position(splat);
    return !contains(dense, {centre, centre}) || std::ranges::max(splat.log_scale) > most_log_scale;
  }
};

// A splat is huge if it is about as wide as a leaf, and among the largest even of the coarsest
// level that is given. Leaves follow surfaces, so their side shrinks with the root of their number.
OutlierRule outlier_rule(std::span<const Splat> finest, std::span<const Splat> coarsest,
                         double leaves) {
  constexpr double kUsualShare = 0.99;
  OutlierRule rule{find_dense_part(finest).box};
  double side = std::numeric_limits<float>::min();
  for (size_t axis = 0; axis < 3; ++axis)
    side = std::max(side, rule.dense.max[axis] - rule.dense.min[axis]);
  std::vector<double> sizes{std::numeric_limits<double>::lowest()};
  const size_t samples = std::min<size_t>(coarsest.size(), 4096);
  for (size_t i = 0; i < samples; ++i) {
    const Splat& splat = coarsest[i * coarsest.size() / samples];
    if (!rule.holds_for(splat)) sizes.push_back(std::ranges::max(splat.log_scale));
  }
  rule.most_log_scale = std::max(portable_log(side / std::sqrt(leaves) / 2),
                                 quantile(sizes, kUsualShare, std::identity()));
  return rule;
}

}  // namespace

LodLevels::LodLevels(const WriteTask& task) : task_(task) {
  std::vector<Scene*> given{&task.scene};
  for (Scene& level : task.coarser_levels) given.push_back(&level);
  if (task.options.lod.levels > 0 && *task.options.lod.levels < std::ssize(given))
    given.resize(*task.options.lod.levels);
  for (const Scene* level : given) {
    if (level->info.sh_degree == task.scene.info.sh_degree) continue;
    throw Error(code::kBadInput, task.file.name(),
                fmt::format("its levels have spherical harmonics of degree {} and {}, and viewers "
                            "need one degree",
                            task.scene.info.sh_degree, level->info.sh_degree),
                phrase("cut them to the lower one with {}{}", setting::kFilterHarmonics,
                       setting::kAfterOutput));
  }
  for (size_t level = 1; level < given.size(); ++level) {
    if (given[level]->splats.size() > given[level - 1]->splats.size()) {
      task.warn(
          {code::kOddLevels, task.file.name(),
           fmt::format("level {} has more splats than level {}, so viewers would refine to fewer",
                       level, level - 1),
           "give the finest level first"});
    }
    if (given[level]->info.mode != task.scene.info.mode) {
      task.warn(
          {code::kRenderModesDiffer, task.file.name(),
           "the render modes of its levels differ, and viewers use that of the finest for all",
           "make the levels from one scene"});
    }
  }
  bulk.assign(given.begin(), given.end());
  task.progress.begin(Stage::kEdit);
  set_outliers_apart(given);
  while (wants_another_level()) add_level();
}

LodLevels::~LodLevels() {
  if (!outliers.empty()) put_back_rows(task_.scene, finest_outlier_rows_.span(), *outliers.front());
}

void LodLevels::set_outliers_apart(std::span<Scene* const> given) {
  // Halving makes all levels together twice the finest.
  const double leaves = 2 * static_cast<double>(task_.scene.splats.size()) /
                        static_cast<double>(task_.options.lod.chunk_count * LodOptions::kUnit);
  if (leaves <= 1) return;
  const OutlierRule rule =
      outlier_rule(given.front()->splats.span(), given.back()->splats.span(), leaves);
  std::vector<HostArray<uint32_t>> rows;
  for (const Scene* level : given) {
    rows.push_back(numbers_where(level->splats.size(),
                                 [&](size_t row) { return rule.holds_for(level->splats[row]); }));
    // A leaf that lacks a level would be a hole.
    if (rows.back().empty() || rows.back().size() == level->splats.size()) return;
  }
  for (size_t level = 0; level < given.size(); ++level)
    outliers.push_back(&made_.emplace_back(take_out_rows(*given[level], rows[level].span())));
  finest_outlier_rows_ = std::move(rows.front());
}

size_t LodLevels::coarsest_count() const {
  return bulk.back()->splats.size() + (outliers.empty() ? 0 : outliers.back()->splats.size());
}

bool LodLevels::wants_another_level() const {
  const std::optional<int> wanted = task_.options.lod.levels;
  if (wanted > 0) return std::ssize(bulk) < *wanted;
  if (!wanted && !task_.coarser_levels.empty()) return false;
  return coarsest_count() *
             (task_.scene.info.sh_degree == 0 ? kBytesPerPlainSplat : kBytesPerShSplat) >
         kFirstPictureBytes;
}

void LodLevels::add_level() {
  // Outliers are large in any picture, so they stay whole until a level has one in this many.
  constexpr size_t kSplatsPerOutlier = 8;
  const auto add_to = [&](std::vector<const Scene*>& levels, size_t count) {
    const DecimationTarget target{count, task_.options.sog.version == 2 ? 1 : kMostDrawnOpacity};
    refuse_to_decimate_beyond_memory(*levels.back(), count, task_.file.name());
    Scene& level = made_.emplace_back();
    task_.on_device([&](Backend& backend) {
      level = decimate(*levels.back(), target, backend, task_.progress);
    });
    levels.push_back(&level);
  };
  size_t count = ceil_div(coarsest_count(), 2);
  if (!outliers.empty()) {
    const size_t before = outliers.back()->splats.size();
    const size_t kept = std::clamp(count / kSplatsPerOutlier, ceil_div(before, 2), before);
    add_to(outliers, kept);
    count -= std::min(kept, count - 1);
  }
  add_to(bulk, count);
}

}  // namespace splatkiln
