#include <algorithm>
#include <numeric>

#include "analysis/feature_tree.hpp"
#include "analysis/pairing.hpp"
#include "analysis/voxel_overlap.hpp"
#include "support/files.hpp"
#include "support/obvious_voxels.hpp"

namespace splatkiln::test {
namespace {

// Shuffles `changed`, whose row i came from row i of `original`, and expects those pairs back.
void expect_paired_back(const Splats& original, const Splats& changed, size_t pairs) {
  std::vector<uint32_t> source(changed.size());
  std::iota(source.begin(), source.end(), 0);
  Random random(9);
  for (size_t i = 1; i < source.size(); ++i) std::swap(source[i], source[random.below(i + 1)]);
  Splats shuffled;
  for (const uint32_t row : source) shuffled.push_back(changed[row]);
  const std::vector<SplatPair> found = pair_splats(original, shuffled);
  EXPECT_EQ(found.size(), pairs);
  EXPECT_EQ(std::count_if(found.begin(), found.end(),
                          [&](const SplatPair& pair) { return pair[0] == source[pair[1]]; }),
            pairs);
}

TEST(Pairing, FindsSplatsThatMovedPastTheirNeighboursOrChangedTheirLooks) {
  const Splats original = random_splats(5000, 1);
  Splats changed = original;
  Random random(2);
  for (size_t i = 0; i < changed.size(); ++i) {
    for (float& value : changed[i].position)
      value += random.between(-1, 1) * (i % 50 == 0 ? 30 : 1e-4F);
    for (float& value : changed[i].rotation) value *= -3;
    changed[i].log_scale[0] += i % 50 == 1 ? 5 : 0.01F;
  }
  expect_paired_back(original, changed, 5000);
  changed.resize(700);
  expect_paired_back(original, changed, 700);
}

TEST(Pairing, FindsAWholeSceneMovedOrRecoloured) {
  const Splats original = random_splats(3000, 3);
  Splats moved = original;
  Splats recoloured = original;
  for (Splat& splat : moved) splat.position[0] += 0.3F;
  for (Splat& splat : recoloured) splat.f_dc = {9, 9, 9};
  expect_paired_back(original, moved, 3000);
  expect_paired_back(original, recoloured, 3000);
}

TEST(Pairing, LeavesStrangersAlone) {
  Splats original = random_splats(1000, 4);
  Splats changed = original;
  for (const Splat& stranger : random_splats(20, 5, 50)) original.push_back(stranger);
  for (const Splat& stranger : random_splats(30, 6, 50)) changed.push_back(stranger);
  expect_paired_back(original, changed, 1000);
}

TEST(Pairing, LeavesStrangersAloneAmongTheOthers) {
  Splats original = random_splats(3000, 10);
  Splats changed = original;
  std::ranges::copy(random_splats(400, 11), changed.begin() + 2600);
  expect_paired_back(original, changed, 2600);
  for (const double reach : {0.5, 500.0})
    EXPECT_THAT(pair_splats(original, random_splats(3000, 12, reach)), IsEmpty());
}

TEST(Pairing, PairsTheFewThatAConversionHasRuined) {
  const Splats original = random_splats(3000, 13);
  Splats changed = original;
  changed[5] = ball({40, 0, 0}, 9);
  expect_paired_back(original, changed, 3000);
}

TEST(Pairing, PairsEachDuplicateOnce) {
  const Splat one = random_splats(1, 7)[0];
  EXPECT_EQ(pair_splats(Splats(1, one), Splats(1, one)).size(), 1);
  const std::vector<SplatPair> pairs = pair_splats(Splats(20'000, one), Splats(30'000, one));
  std::array<std::set<uint32_t>, 2> rows;
  for (const SplatPair& pair : pairs) {
    for (size_t side = 0; side < 2; ++side) rows[side].insert(pair[side]);
  }
  EXPECT_THAT((std::array{pairs.size(), rows[0].size(), rows[1].size()}), testing::Each(20'000));
}

// Each looks a little like many others, which makes an exact search slow.
Splats similar_splats(size_t count, uint64_t seed) {
  Splats splats(count, ball({}, 0.01));
  Random random(seed);
  for (Splat& splat : splats) {
    for (size_t i = 0; i < 3; ++i) {
      splat.position[i] = random.between(0, 1);
      splat.log_scale[i] += random.between(0, 0.5);
      splat.f_dc[i] = random.between(0, 0.5);
      splat.rotation[i + 1] = random.between(0, 0.15);
    }
  }
  return splats;
}

TEST(Pairing, TakesWorkInStepWithTheSizeOfScenesThatDontMatch) {
  const auto work = [](size_t count) {
    size_t visited_nodes = 0;
    pair_splats(similar_splats(count, 1), similar_splats(count, 2), {}, &visited_nodes);
    return visited_nodes;
  };
  EXPECT_LT(work(20'000), 13 * work(2000));
}

TEST(FeatureTree, FindsTheNearestFreePointAtAnySize) {
  Random random(8);
  const auto draw = [&] {
    Features point{};
    for (size_t i = 0; i < point.size(); i += 5)
      point[i] = static_cast<float>(random.below(64)) / 32;
    return point;
  };
  for (const size_t count : {1, 16, 17, 32, 33, 65, 500}) {
    std::vector<Features> plain(count);
    HostArray<Features> points(count);
    for (size_t i = 0; i < count; ++i) points[i] = plain[i] = draw();
    FeatureTree tree(std::move(points));
    for (size_t query = 0; query < 2 * count; ++query) {
      const Features asked = draw();
      float least = 1;
      for (uint32_t i = 0; i < count; ++i) {
        float distance = 0;
        for (size_t k = 0; k < asked.size(); ++k)
          distance += (asked[k] - plain[i][k]) * (asked[k] - plain[i][k]);
        if (!tree.is_taken(i)) least = std::min(least, distance);
      }
      const std::optional<FeatureTree::Match> match = tree.nearest(asked);
      ASSERT_EQ(match ? match->squared_distance : 1, least);
      if (match) tree.take(match->point);
    }
  }
}

TEST(VoxelOverlap, CountsAsSetsDo) {
  Random random(9);
  for (int round = 0; round < 30; ++round) {
    std::array<Voxels, 2> in_world;
    std::array<Octree, 2> trees;
    for (size_t side = 0; side < 2; ++side) {
      const int depth = 2 + static_cast<int>(random.below(2));
      const Voxel origin{-4 * static_cast<int>(random.below(3)),
                         4 * static_cast<int>(random.below(2)), 0};
      const auto solid_below = static_cast<int>(random.below(4U << depth));
      std::vector<Voxel> solid;
      for (int i = 0; i < 64 << 3 * depth; ++i) {
        const Voxel voxel{i % (4 << depth), (i >> (2 + depth)) % (4 << depth),
                          i >> (4 + 2 * depth)};
        if (voxel[2] >= solid_below && random.below(40) != 0) continue;
        solid.push_back(voxel);
        in_world[side].insert({voxel[0] + origin[0], voxel[1] + origin[1], voxel[2]});
      }
      trees[side] = obvious_tree(solid, depth);
      trees[side].depth = depth;
      trees[side].voxel_size = 0.05;
      trees[side].grid_bounds.min = {origin[0] * 0.05, origin[1] * 0.05, 0};
    }
    const VoxelOverlap overlap = overlap_of(trees[0], trees[1]).value();
    EXPECT_THAT(overlap.solid, ElementsAre(in_world[0].size(), in_world[1].size()));
    EXPECT_EQ(overlap.in_both,
              std::count_if(in_world[0].begin(), in_world[0].end(),
                            [&](const Voxel& voxel) { return in_world[1].contains(voxel); }));
    trees[1].grid_bounds.min[2] = 0.07;
    EXPECT_FALSE(overlap_of(trees[0], trees[1]));
  }
}

}  // namespace
}  // namespace splatkiln::test
