// Position alone would not do: a chunk that holds a distant floater moves its splats past their
// neighbours. So pairs are made in rounds, each among the splats that are left: first of those that
// look alike and lie close, then of those that look alike and lie ever farther apart.
#include "analysis/pairing.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/feature_tree.hpp"
#include "analysis/quantile.hpp"
#include "core/parallel.hpp"
#include "cpu/morton_sort.hpp"

namespace splatkiln {
namespace {

// Splats look alike within these tolerances: several quantization steps of the coarsest format.
constexpr double kAlikeLogScale = 0.2;
constexpr double kAlikeColour = 0.06;
constexpr double kAlikeOpacity = 0.06;
constexpr double kAlikeAxis = 0.1;
// A weight for appearance (`looks`) that is so small that it only breaks ties.
constexpr double kAnyLooks = 1.0 / 512;

constexpr size_t kPiece = 2048;

// Each feature is divided by its tolerance, so splats may pair if their distance is below 1.
Features features_of(const Splat& splat, double reach, double looks) {
  const double w = splat.rotation[0];
  const double x = splat.rotation[1];
  const double y = splat.rotation[2];
  const double z = splat.rotation[3];
  const double s = 2 / (w * w + x * x + y * y + z * z) * (looks / kAlikeAxis);
  // Two of the splat's axes, up to constants. Unlike a quaternion, they have no sign ambiguity.
  std::array<double, 16> values{s * (y * y + z * z),
                                s * (x * y + w * z),
                                s * (x * z - w * y),
                                s * (x * y - w * z),
                                s * (x * x + z * z),
                                s * (y * z + w * x),
                                linear_opacity(splat) * (looks / kAlikeOpacity)};
  for (size_t i = 0; i < 3; ++i) {
    values[7 + i] = visible_log_scale(splat.log_scale[i]) * (looks / kAlikeLogScale);
    values[10 + i] = splat.f_dc[i] * (looks * (kShC0 / kAlikeColour));
    values[13 + i] = splat.position[i] * (1 / reach);
  }
  Features features;
  for (size_t i = 0; i < values.size(); ++i)
    features[i] = static_cast<float>(clamped(values[i], -1e37, 1e37));
  return features;
}

// The median distances from a splat of one scene to the nearest of the other, and to the next.
struct Nearness {
  double nearest;
  double next;
};

Nearness nearness_of(std::span<const Splat> from, std::span<const Splat> to) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  std::vector<Nearness> samples(std::min<size_t>(from.size(), 31), {kFar, kFar});
  parallel_for(samples.size(), [&](size_t sample) {
    const Float3 own = from[sample * from.size() / samples.size()].position;
    Nearness found = samples[sample];
    for (const Splat& other : to) {
      double squares = 0;
      for (int axis = 0; axis < 3; ++axis)
        squares += std::pow(double{own[axis]} - other.position[axis], 2);
      if (squares < found.next)
        found = {lesser(found.nearest, squares), greater(found.nearest, squares)};
    }
    samples[sample] = found;
  });
  return {std::sqrt(quantile(samples, 0.5, [](const Nearness& one) { return one.nearest; })),
          std::sqrt(quantile(samples, 0.5, [](const Nearness& one) { return one.next; }))};
}

class Pairing {
 public:
  Pairing(std::span<const Splat> a, std::span<const Splat> b) : scenes_{a, b} {
    // Neighbours in space then share cache lines of the tree.
    for (size_t side = 0; side < 2; ++side) {
      const HostArray<uint32_t> order = cpu::morton_order(scenes_[side]);
      left_[side].assign(order.data(), order.data() + order.size());
    }
  }

  [[nodiscard]] bool is_done() const { return left_[0].empty() || left_[1].empty(); }

  // The longest side of the bounding box of the unpaired splats.
  [[nodiscard]] double width() const {
    Box<float> box;
    for (size_t side = 0; side < 2; ++side) {
      for (const uint32_t row : left_[side])
        box = Enclose()(box, {scenes_[side][row].position, scenes_[side][row].position});
    }
    double widest = 0;
    for (int axis = 0; axis < 3; ++axis)
      widest = std::max(widest, double{box.max[axis]} - box.min[axis]);
    return widest;
  }

  void pair_within(double reach, double looks) {
    if (is_done()) return;
    // A power of two scales positions without rounding them.
    reach = std::exp2(std::ceil(std::log2(reach)));
    const size_t held = left_[0].size() < left_[1].size() ? 0 : 1;
    const size_t asking = 1 - held;
    const auto features = [&](size_t side, size_t place) {
      return features_of(scenes_[side][left_[side][place]], reach, looks);
    };
    HostArray<Features> points(left_[held].size());
    parallel_pieces(points.size(), kPiece, [&](size_t begin, size_t end) {
      for (size_t place = begin; place < end; ++place) points[place] = features(held, place);
    });
    FeatureTree tree(std::move(points));

    std::vector<std::optional<FeatureTree::Match>> matches(left_[asking].size());
    parallel_pieces(matches.size(), kPiece, [&](size_t begin, size_t end) {
      for (size_t place = begin; place < end; ++place)
        matches[place] = tree.nearest(features(asking, place));
    });
    for (const uint32_t place : by_priority(matches, left_[held].size())) {
      std::optional<FeatureTree::Match> match = matches[place];
      if (match && tree.is_taken(match->point)) match = tree.nearest(features(asking, place));
      if (!match) continue;
      tree.take(match->point);
      SplatPair& pair = pairs.emplace_back();
      pair[held] = std::exchange(left_[held][match->point], kPaired);
      pair[asking] = std::exchange(left_[asking][place], kPaired);
    }
    for (std::vector<uint32_t>& rows : left_) std::erase(rows, kPaired);
  }

  void pair_ever_farther(double reach, double looks) {
    do {
      pair_within(reach *= 8, looks);
    } while (!is_done() && reach < 8 * width());
  }

  std::vector<SplatPair> pairs;

 private:
  static constexpr uint32_t kPaired = UINT32_MAX;

  // Orders the splats: first those whose match no other wants, then the competing, nearest first.
  static std::vector<uint32_t> by_priority(
      const std::vector<std::optional<FeatureTree::Match>>& matches, size_t points) {
    std::vector<uint32_t> wanted_by(points);
    for (const auto& match : matches) {
      if (match) ++wanted_by[match->point];
    }
    std::vector<uint32_t> places;
    std::vector<std::pair<float, uint32_t>> rivals;
    for (uint32_t place = 0; place < matches.size(); ++place) {
      const auto& match = matches[place];
      if (match && wanted_by[match->point] == 1) places.push_back(place);
      if (match && wanted_by[match->point] > 1) rivals.emplace_back(match->squared_distance, place);
    }
    std::sort(rivals.begin(), rivals.end());
    for (const auto& rival : rivals) places.push_back(rival.second);
    return places;
  }

  std::array<std::span<const Splat>, 2> scenes_;
  std::array<std::vector<uint32_t>, 2> left_;
};

}  // namespace

std::vector<SplatPair> pair_splats(std::span<const Splat> a, std::span<const Splat> b) {
  if (a.empty() || b.empty()) return {};
  Pairing pairing(a, b);
  const Nearness nearness = a.size() < b.size() ? nearness_of(a, b) : nearness_of(b, a);
  const double spacing = std::min(nearness.next, pairing.width());
  const double close = std::max({8 * nearness.nearest, spacing / 16, 1e-30});
  pairing.pair_within(close, 1);
  // If most splats have stayed in place, position is better evidence than appearance.
  if (nearness.nearest <= spacing / 4)
    pairing.pair_within(std::min(8 * nearness.nearest, spacing / 4) + 1e-30, kAnyLooks);
  pairing.pair_ever_farther(close, 1);
  // If no splat was lost, the last few must be each other's partners. They have the largest errors.
  if (a.size() == b.size() && pairing.pairs.size() >= a.size() - a.size() / 100) {
    pairing.pair_ever_farther(close, kAnyLooks);
  }
  return std::move(pairing.pairs);
}

}  // namespace splatkiln
