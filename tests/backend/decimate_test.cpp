#include "edit/decimate.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <tuple>

#include "backend/backends.hpp"
#include "core/error.hpp"
#include "core/merge_rounds.hpp"
#include "edit/broken_splats.hpp"
#include "edit/group_frame.hpp"

namespace splatkiln::test {
namespace {

// The rounds of docs/decimation.md, one splat at a time.
class ObviousMerges {
 public:
  struct Group {
    SplatGroup sums;
    std::vector<uint32_t> members;
  };

  ObviousMerges(std::span<const SplatGroup> singles, const MergeTask& task) {
    for (uint32_t i = 0; i < singles.size(); ++i) groups.push_back({singles[i], {i}});
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the product's curves
    std::minstd_rand numbers(1);
    while (groups.size() > task.count) {
      sort_along(merging::MergeCurve::random(numbers, task.radius));
      if (groups.size() == singles.size()) measure_contrasts();
      merge_some(groups.size() - task.count);
      std::erase_if(groups, [](const Group& group) { return group.members.empty(); });
    }
    for (Group& group : groups) std::ranges::sort(group.members);
  }

  std::vector<Group> groups;

 private:
  struct Choice {
    std::tuple<uint32_t, size_t, bool, bool> rank;
    size_t partner;
    bool partner_is_heavier;
  };

  void sort_along(const merging::MergeCurve& curve) {
    on_curve_.clear();
    for (Group& group : groups) on_curve_.push_back(&group);
    std::ranges::stable_sort(on_curve_, {},
                             [&](const Group* group) { return curve.key(group->sums.position); });
  }

  [[nodiscard]] std::vector<size_t> neighbours_of(size_t place) const {
    std::vector<size_t> places;
    for (size_t other = place - std::min<size_t>(place, merging::kMergeReach);
         other <= place + merging::kMergeReach && other < groups.size(); ++other) {
      if (other != place) places.push_back(other);
    }
    return places;
  }

  void measure_contrasts() {
    for (size_t place = 0; place < groups.size(); ++place) {
      SplatGroup& own = on_curve_[place]->sums;
      float differences = 0;
      float weights = 0;
      for (const size_t other : neighbours_of(place)) {
        const SplatGroup& neighbour = on_curve_[other]->sums;
        const float weight = merging::neighbour_weight(own, neighbour);
        differences += weight * merging::squared_distance(own.colour, neighbour.colour);
        weights += weight;
      }
      own.contrast = merging::contrast_of_sums(differences, weights);
    }
  }

  [[nodiscard]] Choice choice_of(size_t place) const {
    std::vector<Choice> choices;
    for (const size_t other : neighbours_of(place)) {
      const size_t first = std::min(place, other);
      const size_t distance = std::max(place, other) - first;
      const SplatGroup& a = on_curve_[first]->sums;
      const SplatGroup& b = on_curve_[first + distance]->sums;
      const float cost = merging::merge_cost(a, b);
      EXPECT_TRUE(std::isfinite(cost));
      const bool is_odd = first / std::gcd(distance, size_t{16}) % 2 == 1;
      choices.push_back(
          {{cost > 0 ? bits_as<uint32_t>(cost) >> 18 : 0, distance, is_odd, a.mass < b.mass},
           other,
           (a.mass < b.mass) == (first == place)});
    }
    return std::ranges::min(choices, {}, &Choice::rank);
  }

  void merge_some(size_t most) {
    const size_t count = groups.size();
    std::vector<Choice> choices(count);
    for (size_t place = 0; place < count; ++place) choices[place] = choice_of(place);
    std::vector<Choice> samples(std::min(count, merging::kRankSamples));
    for (size_t i = 0; i < samples.size(); ++i) samples[i] = choices[i * count / samples.size()];
    std::ranges::sort(samples, {}, &Choice::rank);
    const Choice worst = samples[samples.size() * merging::kConsideredPercent / 100];
    const auto wants_to_join = [&](size_t place) {
      return choices[place].rank <= worst.rank && choices[place].partner_is_heavier;
    };

    std::vector<size_t> joiners;
    for (size_t place = 0; place < count; ++place) {
      if (wants_to_join(place) && !wants_to_join(choices[place].partner)) joiners.push_back(place);
    }
    std::ranges::stable_sort(joiners, {}, [&](size_t place) { return choices[place].rank; });
    joiners.resize(std::min(joiners.size(), most));
    std::ranges::sort(joiners);
    for (const size_t place : joiners) {
      Group& joiner = *on_curve_[place];
      Group& partner = *on_curve_[choices[place].partner];
      partner.sums = merging::merged(partner.sums, joiner.sums);
      partner.members.insert(partner.members.end(), joiner.members.begin(), joiner.members.end());
      joiner.members.clear();
    }
  }

  std::vector<Group*> on_curve_;
};

Scene scene_to_decimate(const Splats& splats) {
  Scene scene;
  scene.splats = HostArray<Splat>(splats.size());
  std::ranges::copy(splats, scene.splats.data());
  return scene;
}

HostArray<SplatGroup> single_groups(const Scene& scene) {
  const GroupFrame frame(scene);
  HostArray<SplatGroup> groups(scene.splats.size());
  for (size_t row = 0; row < groups.size(); ++row) groups[row] = frame.group_of(row);
  return groups;
}

// A fifth of them are at the limits of what a valid splat can be.
Splats extreme_splats(size_t count, uint64_t seed) {
  Splats splats = random_splats(count, seed);
  Random random(seed);
  for (Splat& splat : splats) {
    switch (random.below(50)) {
      case 0: splat.log_scale = {-kInfinity, -kInfinity, -kInfinity}; break;
      case 1: splat.log_scale[random.below(3)] = -kInfinity; break;
      case 2: splat.log_scale = {8, 9, 3}; break;
      case 3: splat.log_scale[random.below(3)] = 3e38F; break;
      case 4: splat.position[random.below(3)] = random.below(2) == 0 ? 3.4e38F : -3.4e38F; break;
      case 5: splat.position = {1, 1, 1}; break;
      case 6: splat.opacity_logit = random.below(2) == 0 ? kInfinity : -kInfinity; break;
      case 7: splat.f_dc = {3.4e38F, -3.4e38F, 0}; break;
      case 8: splat.rotation = {0, 1e-40F, 0, 0}; break;
      case 9: splat = splats[0]; break;
      default: break;
    }
  }
  return splats;
}

// Counts the rounds: each reports one share that is not 0.
class RoundCounter : public Progress {
 public:
  void advance(double share) override {
    if (share == 0) return;
    if (++rounds > most_rounds) throw Error(code::kCancelled, "", "cancelled");
    done += share;
  }

  std::atomic<int> rounds = 0;
  std::atomic<double> done = 0;
  int most_rounds = 1000;
};

class DecimatesOn {
 public:
  DecimatesOn(Backend& backend, Progress& progress) : backend_(backend), progress_(progress) {}

  Scene operator()(const Scene& scene, size_t count, float most_opacity = kMostDrawnOpacity) const {
    Scene result = decimate(scene, {count, most_opacity}, backend_, progress_);
    EXPECT_EQ(result.splats.size(), count);
    EXPECT_TRUE(none_has_fault(result.splats.span()));
    EXPECT_THAT(result.opacities.span(),
                testing::Each(AllOf(testing::Ge(0), testing::Le(most_opacity))));
    return result;
  }

 private:
  Backend& backend_;
  Progress& progress_;
};

TEST_P(EachBackend, MergesAsTheObviousVersionDoes) {
  const std::vector<std::pair<Splats, size_t>> cases{{random_splats(2, 1), 1},
                                                     {random_splats(13, 2), 13},
                                                     {random_splats(373, 3), 90},
                                                     {random_splats(4500, 4), 3500},
                                                     {extreme_splats(300, 5), 1},
                                                     {extreme_splats(800, 6), 200},
                                                     {Splats(100, ball({1, 2, 3}, 0.1)), 7}};
  with_backend([&](Backend& backend, Progress& progress) {
    for (const auto& [splats, count] : cases) {
      SCOPED_TRACE(splats.size());
      const Scene scene = scene_to_decimate(splats);
      const MergeTask task{count, GroupFrame(scene).radius()};
      const ObviousMerges expected(single_groups(scene).span(), task);
      const MergedGroups found = backend.merge_groups(single_groups(scene), task, progress);
      ASSERT_EQ(found.groups.size(), count);
      for (size_t i = 0; i < count; ++i) {
        ASSERT_THAT(found.members_of(i), testing::ElementsAreArray(expected.groups[i].members));
        ASSERT_TRUE(same_bytes(bytes_of(found.groups.span().subspan(i, 1)),
                               bytes_of(std::span(&expected.groups[i].sums, 1))));
      }
    }
  });
}

TEST_P(EachBackend, DecimatesAnyValidSplatsToValidOnes) {
  with_backend([](Backend& backend, Progress& progress) {
    const DecimatesOn decimated(backend, progress);
    for (uint64_t seed = 1; seed <= 12; ++seed) {
      SCOPED_TRACE(seed);
      const size_t splats = 1 + Random(seed).below(seed % 2 == 0 ? 6 : 200);
      const Scene half =
          decimated(scene_to_decimate(extreme_splats(splats, seed)), (splats + 1) / 2);
      decimated(half, 1, 1);
    }
    Splat point = ball({}, 1);
    point.log_scale.fill(-kInfinity);
    decimated(scene_to_decimate(Splats(9, point)), 2);
  });
}

TEST_P(EachBackend, MergesNeedFewRoundsWhereNoChoiceStandsOut) {
  Splats line;
  for (int i = 0; i < 600; ++i) line.push_back(ball({0.01 * i, 0, 0}, 0.01 + 1e-6 * i));
  with_backend([&](Backend& backend, Progress& /*unheard*/) {
    for (const Splats& splats : {line, Splats(600, ball({}, 1))}) {
      RoundCounter counter;
      backend.merge_groups(single_groups(scene_to_decimate(splats)),
                           {150, 100, ProgressShare(counter)}, counter);
      EXPECT_LE(counter.rounds, 20);
      EXPECT_NEAR(counter.done, 1, 1e-9);
    }
  });
}

TEST_P(EachBackend, DecimationCanBeCancelledAndRunAgain) {
  const Scene scene = scene_to_decimate(random_splats(200, 1));
  with_backend([&](Backend& backend, Progress& progress) {
    RoundCounter counter;
    counter.most_rounds = 3;
    EXPECT_THAT(error_of([&] { decimate(scene, {10}, backend, counter); }), HasSubstr("cancelled"));
    DecimatesOn(backend, progress)(scene, 100);
  });
}

TEST_P(EachBackend, AMergedSplatSpansItsMembersAndMixesTheirColumns) {
  // Two balls 0.5 apart, far from the origin, the second with three times the opacity.
  Scene scene = scene_to_decimate({ball({}, 0.1), ball({}, 0.1)});
  scene.info.sh_degree = 1;
  scene.info.extra_columns = {{"label", ExtraColumn::Type::kInt}};
  scene.positions = HostArray<Double3>(2);
  scene.opacities = HostArray<float>(2);
  scene.extras = HostArray<uint32_t>(2);
  scene.sh_floats = HostArray<float>(18);
  for (uint32_t i = 0; i < 2; ++i) {
    scene.positions[i] = {1e8 + 0.3 * i, 0.4 * i, 0};
    scene.opacities[i] = i == 0 ? 0.01F : 0.03F;
    scene.extras[i] = 7 + i;
    scene.splats[i].f_dc.fill(static_cast<float>(i));
    std::fill_n(&scene.sh_floats[size_t{9} * i], 9, static_cast<float>(4 * i));
  }
  with_backend([&](Backend& backend, Progress& progress) {
    const Scene one = DecimatesOn(backend, progress)(scene, 1);
    const Splat& splat = one.splats[0];
    EXPECT_THAT(one.positions[0],
                testing::Pointwise(testing::DoubleNear(1e-6), Double3{1e8 + 0.225, 0.3, 0}));
    EXPECT_NEAR(std::exp(splat.log_scale[0]), std::sqrt(0.01 + 1.1 * 0.25 * 3 / 16), 1e-5);
    EXPECT_NEAR(std::exp(splat.log_scale[2]), 0.1, 1e-5);
    const auto [w, x, y, z] = splat.rotation;
    const Double3 longest = merging::turned_axes(w, x, y, z)[0];
    EXPECT_NEAR(std::abs(0.6 * longest[0] + 0.8 * longest[1]), 1, 1e-6);
    EXPECT_NEAR(one.opacities[0], 0.02, 0.002);
    EXPECT_FLOAT_EQ(splat.f_dc[1], 0.75F);
    EXPECT_THAT(one.sh_floats.span(), testing::Each(testing::FloatEq(3)));
    EXPECT_THAT(one.extras.span(), ElementsAre(8));
  });
}

TEST_P(EachBackend, DecimationMergesTheAlikeAndCopiesTheRest) {
  Splats splats{ball({0, 0, 0}, 0.1), ball({0.1, 0, 0}, 0.1), ball({0.2, 0, 0}, 0.1),
                ball({0, 300, 0}, 100)};
  splats[1].f_dc = {1.7F, -1.7F, 1.7F};
  with_backend([&](Backend& backend, Progress& progress) {
    const Scene three = DecimatesOn(backend, progress)(scene_to_decimate(splats), 3);
    EXPECT_THAT(bytes_of(three.splats.span()), AllOf(HasSubstr(bytes_of(Splats{splats[1]})),
                                                     HasSubstr(bytes_of(Splats{splats[3]}))));
  });
}

TEST_P(EachBackend, FlatSplatsStayFlatWhenMerged) {
  Scene scene = scene_to_decimate(random_splats(100, 1));
  scene.info.mode = RenderMode::k2dgs;
  for (Splat& splat : scene.splats.span()) splat.log_scale[2] = -kInfinity;
  with_backend([&](Backend& backend, Progress& progress) {
    const Scene fewer = DecimatesOn(backend, progress)(scene, 20);
    for (const Splat& splat : fewer.splats.span()) {
      EXPECT_TRUE(std::isfinite(splat.log_scale[1]));
      EXPECT_EQ(splat.log_scale[2], -kInfinity);
    }
  });
}

TEST_P(EachBackend, ALimitOnOpacityWidensSplatsToCoverAsMuch) {
  const Scene stack = scene_to_decimate(Splats(30, ball({}, 0.1)));
  with_backend([&](Backend& backend, Progress& progress) {
    const DecimatesOn decimated(backend, progress);
    const Scene high = decimated(stack, 1);
    const Scene wide = decimated(stack, 1, 1);
    EXPECT_EQ(high.opacities[0], kMostDrawnOpacity);
    EXPECT_NEAR(std::exp(high.splats[0].log_scale[0]), 0.1, 1e-6);
    EXPECT_EQ(wide.opacities[0], 1);
    EXPECT_NEAR(std::exp(wide.splats[0].log_scale[0]), 0.125, 1e-6);
    EXPECT_FALSE(wide.info.opacity_may_exceed_one);
  });
}

TEST(FittedSplat, OfOneSplatHasThatSplatsShape) {
  Scene scene = scene_to_decimate(random_splats(500, 9, 0.5, 0.001, 0.1));
  const GroupFrame frame(scene);
  for (size_t row = 0; row < scene.splats.size(); ++row) {
    const SplatGroup group = frame.group_of(row);
    Splat& splat = scene.splats[row];
    splat = frame.fit_splat(group).splat;
    EXPECT_TRUE(std::ranges::is_sorted(splat.log_scale, std::greater()));
    const SplatGroup again = frame.group_of(row);
    const float tolerance = 1e-5F * merging::trace_of(group.covariance);
    EXPECT_THAT(again.covariance,
                testing::Pointwise(testing::FloatNear(tolerance), group.covariance));
    EXPECT_NEAR(again.mass / group.mass, 1, 1e-3);
  }
}

TEST(RoughLogOfRatio, IsCloseToTheLogarithm) {
  Random random(1);
  for (int i = 0; i < 10000; ++i) {
    const float a = std::exp(random.between(0, 9));
    const float b = std::exp(random.between(0, 69));
    ASSERT_NEAR(merging::rough_log_of_ratio(a, b), std::log(double{a} / b), 1e-4);
  }
}

}  // namespace
}  // namespace splatkiln::test
