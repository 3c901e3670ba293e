// Position alone would not do: a chunk that holds a distant floater moves its splats past their
// neighbours. So pairs are made in rounds, each among the splats that are left: first of those that
// look alike and lie close, then of those that look alike and lie ever farther apart.
#include "analysis/pairing.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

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

// The nodes that a round's searches may visit, for each splat of the larger scene. That is twice
// the way down a tree of 16 million; a splat that has a partner nearby needs little more than that
// way.
constexpr size_t kNodesPerSplat = 40;
constexpr size_t kCostSamples = 256;
constexpr size_t kNearnessSamples = 31;

constexpr size_t kPiece = 2048;
constexpr double kFar = std::numeric_limits<double>::infinity();

// Each feature is divided by its tolerance, so splats may pair if their distance is below 1.
Features features_of(const Splat& splat, double reach, double looks) {
  const auto [w, x, y, z] = std::array<double, 4>{splat.rotation[0], splat.rotation[1],
                                                  splat.rotation[2], splat.rotation[3]};
  const double s = 2 / (w * w + x * x + y * y + z * z);
  const std::array<Double3, 3> axes{
      {{1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)},
       {s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)},
       {s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)}}};
  Float3 log_scales{};
  std::ranges::transform(splat.log_scale, log_scales.begin(), visible_log_scale);
  const float longest = std::ranges::max(log_scales);
  // The ellipsoid as a symmetric matrix, with a longest axis of 1. Unlike a quaternion, it doesn't
  // depend on how the axes are named, and a SOG renames them.
  std::array<double, 16> values{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const double length = std::exp(log_scales[axis] - longest) * (looks / kAlikeAxis);
    for (size_t i = 0; i < 3; ++i) {
      values[i] += length * axes[axis][i] * axes[axis][i];
      values[3 + i] += length * axes[axis][i] * axes[axis][(i + 1) % 3];
    }
  }
  values[6] = linear_opacity(splat) * (looks / kAlikeOpacity);
  // A SOG may also have thickened the shortest axis.
  std::ranges::sort(log_scales);
  log_scales[0] = std::max(log_scales[0], log_scales[1] - 1);
  for (size_t i = 0; i < 3; ++i) {
    values[7 + i] = log_scales[i] * (looks / kAlikeLogScale);
    values[10 + i] = splat.f_dc[i] * (looks * (kShC0 / kAlikeColour));
    values[13 + i] = splat.position[i] * (1 / reach);
  }
  Features features;
  for (size_t i = 0; i < values.size(); ++i)
    features[i] = static_cast<float>(clamped(values[i], -1e37, 1e37));
  return features;
}

// The distances from a splat of one scene to the nearest of the other, and to the next.
struct Nearness {
  double nearest = kFar;
  double next = kFar;

  void add(double distance) {
    if (distance < next) *this = {lesser(nearest, distance), greater(nearest, distance)};
  }
};

// The medians of a sample.
Nearness nearness_of(std::span<const Splat> from, std::span<const Splat> to,
                     const ProgressShare& progress) {
  std::vector<Nearness> samples(std::min(from.size(), kNearnessSamples));
  parallel_for(samples.size(), [&](size_t sample) {
    const Float3 own = from[sample * from.size() / samples.size()].position;
    Nearness found;
    for (const Splat& other : to) {
      double squares = 0;
      for (int axis = 0; axis < 3; ++axis)
        squares += std::pow(double{own[axis]} - other.position[axis], 2);
      found.add(squares);
    }
    samples[sample] = found;
    progress.advance(1, samples.size());
  });
  return {std::sqrt(quantile(samples, 0.5, [](const Nearness& one) { return one.nearest; })),
          std::sqrt(quantile(samples, 0.5, [](const Nearness& one) { return one.next; }))};
}

class Pairing {
 public:
  Pairing(std::span<const Splat> a, std::span<const Splat> b, const ProgressShare& progress)
      : scenes_{a, b}, progress_left_(progress) {
    // Neighbours in space then share cache lines of the tree.
    for (size_t side = 0; side < 2; ++side) {
      const HostArray<uint32_t> order = cpu::morton_order(scenes_[side]);
      left_[side].assign(order.data(), order.data() + order.size());
      progress.keep_alive();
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
      progress_left_.keep_alive();
    });
    FeatureTree tree(std::move(points), take_progress(0.1));

    const size_t askers = left_[asking].size();
    const size_t most_nodes = search_limit(tree, asking, reach, looks);
    const ProgressShare searching = take_progress(0.3);

    std::vector<std::optional<FeatureTree::Match>> matches(askers);
    parallel_pieces(matches.size(), kPiece, [&](size_t begin, size_t end) {
      size_t visited = 0;
      for (size_t place = begin; place < end; ++place)
        matches[place] = tree.nearest(features(asking, place), most_nodes, visited);
      std::atomic_ref(visited_nodes) += visited;
      searching.advance(end - begin, askers);
    });
    const std::vector<uint32_t> places = by_priority(matches, left_[held].size());
    for (size_t turn = 0; turn < places.size(); ++turn) {
      progress_left_.part(0).at_item(turn, places.size());
      const uint32_t place = places[turn];
      std::optional<FeatureTree::Match> match = matches[place];
      if (match && tree.is_taken(match->point))
        match = tree.nearest(features(asking, place), most_nodes, visited_nodes);
      if (!match) continue;
      tree.take(match->point);
      SplatPair& pair = pairs.emplace_back();
      pair[held] = std::exchange(left_[held][match->point], kPaired);
      pair[asking] = std::exchange(left_[asking][place], kPaired);
    }
    for (std::vector<uint32_t>& rows : left_) std::erase(rows, kPaired);
    // Later rounds have that much less to do.
    take_progress(1 - static_cast<double>(left_[asking].size()) / static_cast<double>(askers))
        .advance(1);
  }

  void pair_ever_farther(double reach, double looks) {
    do {
      pair_within(reach *= 8, looks);
    } while (!is_done() && reach < 8 * width());
  }

  std::vector<SplatPair> finish() {
    progress_left_.advance(1);
    return std::move(pairs);
  }

  std::vector<SplatPair> pairs;
  size_t visited_nodes = 0;

 private:
  static constexpr uint32_t kPaired = UINT32_MAX;

  // The number of rounds is unknown, so each piece of work gets a fraction of what is left.
  ProgressShare take_progress(double fraction) {
    return std::exchange(progress_left_, progress_left_.part(1 - fraction)).part(fraction);
  }

  // The most nodes that one search may visit in this round. Among strangers, an exact search takes
  // ever longer as the scenes grow, only to find a chance likeness. So it is cut short if a sample
  // shows that the round would be slow, and that its splats have no true partners.
  [[nodiscard]] size_t search_limit(const FeatureTree& tree, size_t asking, double reach,
                                    double looks) const {
    const std::vector<uint32_t>& rows = left_[asking];
    std::vector<size_t> costs(std::min(rows.size(), kCostSamples));
    parallel_for(costs.size(), [&](size_t sample) {
      const Splat& splat = scenes_[asking][rows[sample * rows.size() / costs.size()]];
      tree.nearest(features_of(splat, reach, looks), SIZE_MAX, costs[sample]);
      progress_left_.keep_alive();
    });
    const size_t mean = std::accumulate(costs.begin(), costs.end(), size_t{0}) / costs.size();
    const size_t allowed =
        kNodesPerSplat * std::max(scenes_[0].size(), scenes_[1].size()) / rows.size();
    return mean <= allowed || most_have_twins(1 - asking) ? SIZE_MAX : allowed;
  }

  // Whether most unpaired splats of this side look far more like one splat of the other than like
  // any second one, as when a whole scene has moved.
  [[nodiscard]] bool most_have_twins(size_t side) const {
    const auto looks_of = [&](size_t of_side, size_t place) {
      return features_of(scenes_[of_side][left_[of_side][place]], kFar, 1);
    };
    std::vector<Features> samples(std::min(left_[side].size(), kNearnessSamples));
    for (size_t sample = 0; sample < samples.size(); ++sample)
      samples[sample] = looks_of(side, sample * left_[side].size() / samples.size());
    std::vector<Nearness> squares(samples.size());
    const size_t others = left_[1 - side].size();
    for (size_t place = 0; place < others; ++place) {
      progress_left_.part(0).at_item(place, others);
      const Features other = looks_of(1 - side, place);
      for (size_t sample = 0; sample < samples.size(); ++sample)
        squares[sample].add(squared_distance(samples[sample], other));
    }
    const auto has_twin = [](const Nearness& one) { return 4 * 4 * one.nearest < one.next; };
    return 2 * std::ranges::count_if(squares, has_twin) > std::ssize(squares);
  }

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
  ProgressShare progress_left_;
};

}  // namespace

std::vector<SplatPair> pair_splats(std::span<const Splat> a, std::span<const Splat> b,
                                   const ProgressShare& progress, size_t* visited_nodes) {
  if (a.empty() || b.empty()) return {};
  Pairing pairing(a, b, progress.part(0.9));
  const Nearness nearness = a.size() < b.size() ? nearness_of(a, b, progress.part(0.1))
                                                : nearness_of(b, a, progress.part(0.1));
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
  if (visited_nodes != nullptr) *visited_nodes = pairing.visited_nodes;
  return pairing.finish();
}

}  // namespace splatkiln
