// Depth first, so that all but the first few levels work in the cache.
#include "cpu/kd_sort.hpp"

#include <algorithm>
#include <numeric>

#include "core/kd_split.hpp"
#include "core/system_limits.hpp"
#include "cpu/morton_sort.hpp"
#include "cpu/radix_sort.hpp"
#include "cpu/thread_machine.hpp"

namespace splatkiln::cpu {
namespace {

// The halves of a smaller node stay on its thread.
constexpr size_t kTaskSplats = 16384;

Box<float> bounds_of(std::span<const KdPoint> points) {
  using Lanes [[gnu::vector_size(sizeof(KdPoint))]] = float;
  // Two independent accumulators, because each min or max must wait for the previous one.
  std::array<Lanes, 2> low{bits_as<Lanes>(points.back()), bits_as<Lanes>(points.back())};
  std::array<Lanes, 2> high = low;
  for (size_t i = 0; i + 1 < points.size(); i += 2) {
    for (size_t chain = 0; chain < 2; ++chain) {
      const auto point = bits_as<Lanes>(points[i + chain]);
      low[chain] = low[chain] < point ? low[chain] : point;
      high[chain] = high[chain] > point ? high[chain] : point;
    }
  }
  const auto box = [&](size_t chain) {
    return Box<float>{bits_as<KdPoint>(low[chain]).position,
                      bits_as<KdPoint>(high[chain]).position};
  };
  return Enclose()(box(0), box(1));
}

// Stable, and without a branch. `spare` is as long as `points`.
template <class IsFirst>
void partition(std::span<KdPoint> points, KdPoint* spare, const IsFirst is_first) {
  size_t firsts = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    const bool goes_first = is_first(points[i]);
    const KdPoint point = points[i];
    points[firsts] = point;
    spare[i - firsts] = point;
    firsts += goes_first ? 1 : 0;
  }
  std::copy_n(spare, points.size() - firsts, points.data() + firsts);
}

class KdSorter : KdLists {
 public:
  explicit KdSorter(std::span<const Splat> splats)
      : count_(splats.size()), spare_(count_), shades_(count_), order_(count_) {
    for (HostArray<KdPoint>& list : lists_) list = HostArray<KdPoint>(count_);
    machine_.for_each(count_, [&](size_t i) {
      lists_[0][i] = lists_[1][i] = lists_[2][i] = kd_point(splats[i], i);
      shades_[i] = kd_shade(splats[i]);
    });
    for (int axis = 0; axis < 3; ++axis) {
      radix_sort_in<11>(lists_[axis], spare_, 32, [axis](const KdPoint& point) {
        return ordered_bits(point.position[axis]);
      });
      bounds_[axis] = HostArray<Box<float>>(ceil_div(count_, kChunkSplats));
    }
  }

  struct Sorted {
    HostArray<uint32_t> order;
    double squared_steps;
  };

  Sorted sort() && {
    const KdNode root{0, count_, 0};
    const std::optional<FloaterCut> floaters = choose_floater_cut(*this, count_);
    if (floaters) cut_off(*floaters);
    parallel_pieces(count_, kTaskSplats, [&](size_t begin, size_t end) {
      for (int axis = 0; axis < 3; ++axis) bound(axis, begin, end);
    });
    if (floaters) {
      split_both(root, floaters->middle);
    } else {
      split(root);
    }
    return {std::move(order_), squared_steps(bounds_[0].span(), count_)};
  }

 private:
  float coordinate(int axis, size_t place) override { return lists_[axis][place].position[axis]; }

  Octaves octaves(const DistanceKey& key) override {
    return machine_.reduce(
        count_, [&](size_t i) { return key.octaves(lists_[0][i]); }, Octaves{}, JoinOctaves{});
  }

  size_t count_from_octave(const DistanceKey& key, uint32_t octave) override {
    return machine_.reduce(
        count_, [&](size_t i) -> size_t { return key.octave(lists_[0][i]) >= octave ? 1 : 0; },
        size_t{0}, std::plus<>());
  }

  void cut_off(const FloaterCut& cut) {
    KdPoint* const ranked = spare_.data();
    std::copy_n(lists_[0].data(), count_, ranked);
    std::nth_element(ranked, ranked + cut.middle, ranked + count_,
                     [&](const KdPoint& a, const KdPoint& b) { return cut.key(a) < cut.key(b); });
    const uint64_t pivot = cut.key(ranked[cut.middle]);
    for (HostArray<KdPoint>& list : lists_) {
      partition(list.span(), spare_.data(),
                [key = cut.key, pivot](const KdPoint& point) { return key(point) < pivot; });
    }
  }

  void bound(int axis, size_t begin, size_t end) {
    for (size_t first = begin; first < end; first += kChunkSplats) {
      bounds_[axis][first / kChunkSplats] =
          bounds_of(lists_[axis].span().subspan(first, std::min(kChunkSplats, end - first)));
    }
  }

  template <int kAxis>
  void cut_along(const KdNode& node, size_t middle) {
    const uint64_t pivot = AxisKey{kAxis}(lists_[kAxis][middle]);
    for (const int other : {(kAxis + 1) % 3, (kAxis + 2) % 3}) {
      partition(lists_[other].span().subspan(node.begin, node.size()), &spare_[node.begin],
                [pivot](const KdPoint& point) { return AxisKey{kAxis}(point) < pivot; });
      if (node.size() > 2 * kChunkSplats) bound(other, node.begin, node.end);
    }
  }

  void split(const KdNode& node) {
    if (node.is_chunk()) return order_chunk(node);
    constexpr std::array kCuts{&KdSorter::cut_along<0>, &KdSorter::cut_along<1>,
                               &KdSorter::cut_along<2>};
    const KdCut cut = choose_cut(node, {bounds_[0].span(), bounds_[1].span(), bounds_[2].span()});
    (this->*kCuts[cut.axis])(node, cut.middle);
    split_both(node, cut.middle);
  }

  void split_both(const KdNode& node, size_t middle) {
    const std::array<KdNode, 2> halves = node.halves(middle);
    if (node.size() >= kTaskSplats) return parallel_for(2, [&](size_t i) { split(halves[i]); });
    for (const KdNode& half : halves) split(half);
  }

  void order_chunk(const KdNode& chunk) {
    const auto points = lists_[0].span().subspan(chunk.begin, chunk.size());
    if (!points.empty()) bounds_[0][chunk.begin / kChunkSplats] = bounds_of(points);
    std::array<uint32_t, 256> places{};
    for (const KdPoint& point : points) ++places[shades_[point.splat]];
    std::exclusive_scan(places.begin(), places.end(), places.begin(),
                        static_cast<uint32_t>(chunk.begin));
    for (const KdPoint& point : points) order_[places[shades_[point.splat]]++] = point.splat;
  }

  ThreadMachine machine_;
  size_t count_;
  std::array<HostArray<KdPoint>, 3> lists_;
  std::array<HostArray<Box<float>>, 3> bounds_;
  HostArray<KdPoint> spare_;
  HostArray<uint8_t> shades_;
  HostArray<uint32_t> order_;
};

double squared_steps_of(std::span<const Splat> splats, std::span<const uint32_t> order) {
  std::vector<Box<float>> chunks(ceil_div(order.size(), kChunkSplats));
  parallel_pieces(order.size(), kTaskSplats, [&](size_t begin, size_t end) {
    for (size_t first = begin; first < end; first += kChunkSplats) {
      Box<float> box;
      for (size_t i = first; i < std::min(first + kChunkSplats, end); ++i) {
        fetch_early(&splats[order[std::min(i + kFetchAhead, end - 1)]].position);
        box = Enclose()(box, {splats[order[i]].position, splats[order[i]].position});
      }
      chunks[first / kChunkSplats] = box;
    }
  });
  return squared_steps(chunks, order.size());
}

}  // namespace

HostArray<uint32_t> kd_order(std::span<const Splat> splats) {
  // Four lists, the shades and the order. With overcommit, too much gets the process killed.
  if (splats.size() * (4 * sizeof(KdPoint) + 5) > available_memory_bytes()) throw std::bad_alloc();
  KdSorter::Sorted kd = KdSorter(splats).sort();
  HostArray<uint32_t> morton = morton_order(splats);
  return std::move(squared_steps_of(splats, morton.span()) < kd.squared_steps ? morton : kd.order);
}

}  // namespace splatkiln::cpu
