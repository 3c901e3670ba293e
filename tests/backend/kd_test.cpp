#include <algorithm>
#include <cfloat>
#include <numeric>

#include "backend/backends.hpp"
#include "core/kd_split.hpp"

namespace splatkiln::test {
namespace {

using Order = std::vector<uint32_t>;

// Sorts each node afresh along each axis.
class ObviousKd : KdLists {
 public:
  explicit ObviousKd(const Splats& splats) : splats_(splats) {
    for (const Splat& splat : splats) points_.push_back(kd_point(splat, points_.size()));
    const KdNode root{0, splats.size(), 0};
    if (const std::optional<FloaterCut> cut = choose_floater_cut(*this, splats.size())) {
      sort(root, cut->key);
      for (const KdNode& half : root.halves(cut->middle)) split(half);
    } else {
      split(root);
    }
  }

  Order order;

 private:
  template <class Key>
  void sort(const KdNode& node, const Key& key) {
    std::sort(points_.data() + node.begin, points_.data() + node.end,
              [&](const KdPoint& a, const KdPoint& b) { return key(a) < key(b); });
  }

  void split(const KdNode& node) {
    if (node.is_chunk()) {
      sort(node, [&](const KdPoint& point) {
        return std::tuple(kd_shade(splats_[point.splat]), point.position[0], point.splat);
      });
      for (size_t i = node.begin; i < node.end; ++i) order.push_back(points_[i].splat);
      return;
    }
    std::array<std::vector<Box<float>>, 3> bounds;
    for (int axis = 0; axis < 3; ++axis) {
      sort(node, AxisKey{axis});
      bounds[axis].resize(ceil_div(node.end, 256));
      for (size_t i = node.begin; i < node.end; ++i)
        bounds[axis][i / 256] =
            Enclose()(bounds[axis][i / 256], {points_[i].position, points_[i].position});
    }
    const KdCut cut = choose_cut(node, {bounds[0], bounds[1], bounds[2]});
    sort(node, AxisKey{cut.axis});
    for (const KdNode& half : node.halves(cut.middle)) split(half);
  }

  float coordinate(int axis, size_t place) override {
    sort({0, points_.size(), 0}, AxisKey{axis});
    return points_[place].position[axis];
  }
  Octaves octaves(const DistanceKey& key) override {
    Octaves all{};
    for (const KdPoint& point : points_)
      all[key.octave(point) / 64] |= 1ULL << key.octave(point) % 64;
    return all;
  }
  size_t count_from_octave(const DistanceKey& key, uint32_t octave) override {
    return std::count_if(points_.begin(), points_.end(),
                         [&](const KdPoint& point) { return key.octave(point) >= octave; });
  }

  const Splats& splats_;
  std::vector<KdPoint> points_;
};

Order order_of(Backend& backend, const Splats& splats, SplatOrder kind = SplatOrder::kKd) {
  Progress unheard;
  const HostArray<uint32_t> order = backend.sort(splats, kind, unheard).rows;
  return {order.data(), order.data() + order.size()};
}

double implied_error(const Splats& splats, const Order& order) {
  double sum = 0;
  for (size_t first = 0; first < order.size(); first += 256) {
    const auto chunk = std::span(order).subspan(first, std::min<size_t>(256, order.size() - first));
    Box<float> box;
    for (const uint32_t row : chunk)
      box = Enclose()(box, {splats[row].position, splats[row].position});
    for (int axis = 0; axis < 3; ++axis)
      sum += static_cast<double>(chunk.size()) *
             std::pow((double{box.max[axis]} - box.min[axis]) / (axis == 1 ? 1023 : 2047), 2);
  }
  return sum;
}

std::function<void(Backend&, Progress&)> orders_right(const Splats& splats) {
  return [&splats](Backend& backend, Progress& /*progress*/) {
    Order order = order_of(backend, splats);
    const Order kd = ObviousKd(splats).order;
    const Order morton = order_of(backend, splats, SplatOrder::kMorton);
    EXPECT_TRUE(same_bytes(
        bytes_of(order),
        bytes_of(implied_error(splats, morton) < implied_error(splats, kd) ? morton : kd)));
    std::sort(order.begin(), order.end());
    EXPECT_TRUE(same_bytes(bytes_of(order), bytes_of(numbers_below(splats.size()))));
  };
}

TEST_P(EachBackend, OrdersAnyCountByKd) {
  for (const size_t count : {0, 1, 255, 256, 257, 512, 513, 1000, 3000}) {
    SCOPED_TRACE(count);
    with_backend(orders_right(random_splats(count, count)));
  }
  // More than one task holds. Instruction sets play no part.
  if (GetParam().kernels == &cpu::portable_kernels() || GetParam().name == "cuda")
    with_backend(orders_right(random_splats(17'000, 1)));
}

TEST_P(EachBackend, OrdersTiesAndExtremesByKd) {
  constexpr std::array kValues{0.0F, -0.0F, 1.0F, FLT_TRUE_MIN, -1e-5F, 1e30F, FLT_MAX, -FLT_MAX};
  Random random(2);
  for (const size_t kinds : {size_t{1}, size_t{2}, size_t{5}, kValues.size()}) {
    Splats splats = random_splats(1500, kinds);
    for (Splat& splat : splats) {
      for (float& value : splat.position) value = kValues[random.below(kinds)];
      splat.f_dc[0] = kValues[random.below(kValues.size())];
    }
    with_backend(orders_right(splats));
  }
}

TEST_P(EachBackend, MakesSmallerChunksByKdThanByMorton) {
  Splats splats = random_splats(5000, 3, 4);
  for (size_t i = 0; i < splats.size(); ++i) splats[i].position[i % 3] = i % 2 == 0 ? -4 : 4;
  with_backend([&](Backend& backend, Progress& /*progress*/) {
    EXPECT_LT(implied_error(splats, order_of(backend, splats)),
              implied_error(splats, order_of(backend, splats, SplatOrder::kMorton)) / 2);
  });
}

TEST_P(EachBackend, TakesMortonsOrderWhereItBeatsKd) {
  int taken = 0;
  for (uint64_t seed = 0; seed < 6; ++seed) {
    Splats splats = random_splats(1100, seed, 1.57);
    for (Splat& splat : splats) {
      for (float& value : splat.position) value = std::tan(value);
    }
    with_backend(orders_right(splats));
    with_backend([&](Backend& backend, Progress& /*progress*/) {
      taken += order_of(backend, splats) == order_of(backend, splats, SplatOrder::kMorton) ? 1 : 0;
    });
  }
  EXPECT_GT(taken, 0);
}

TEST_P(EachBackend, GivesFloatersOnAllSidesChunksOfTheirOwn) {
  for (const auto& [near, far] :
       {std::pair<size_t, size_t>{1024, 12}, {1024, 300}, {1000, 256}, {1300, 512}}) {
    Splats splats = random_splats(near, near);
    for (Splat floater : random_splats(far, far, 100)) {
      floater.position[splats.size() % 3] = splats.size() % 2 == 0 ? 100 : -100;
      splats.push_back(floater);
    }
    with_backend(orders_right(splats));
    with_backend([&, first_floater = near](Backend& backend, Progress& /*progress*/) {
      const Order order = order_of(backend, splats);
      for (size_t place = 0; place < order.size(); ++place)
        ASSERT_EQ(order[place] < first_floater, order[place / 256 * 256] < first_floater)
            << splats.size();
    });
  }
}

TEST(KdCuts, HalveWhatNoCutShrinksAndWhatIsTooDeep) {
  std::vector<Box<float>> boxes(10, {{1, 1, 1}, {1, 1, 1}});
  EXPECT_EQ(choose_cut({0, 2560, 0}, {boxes, boxes, boxes}).middle, 1280);
  boxes.back().max[0] = 9;
  EXPECT_EQ(choose_cut({0, 2560, 0}, {boxes, boxes, boxes}).middle, 2304);
  EXPECT_EQ(choose_cut({0, 2560, 40}, {boxes, boxes, boxes}).middle, 1280);
}

}  // namespace
}  // namespace splatkiln::test
