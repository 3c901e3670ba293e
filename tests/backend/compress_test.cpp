#include <cfloat>

#include "backend/backends.hpp"
#include "support/obvious_compress.hpp"

namespace splatkiln::test {
namespace {

std::function<void(Backend&, Progress&)> compresses_right(const Splats& splats) {
  return [&splats](Backend& backend, Progress& progress) {
    const Compressed expected = obvious_compress(splats);
    const Ordering order = backend.sort(splats, SplatOrder::kMorton, progress);
    ASSERT_TRUE(same_bytes(bytes_of(order.rows), bytes_of(expected.order)));

    std::vector<PackedSplat> packed(splats.size());
    const HostArray<ChunkRanges> chunks = backend.pack(
        splats, order,
        [&](size_t first, std::span<const PackedSplat> piece) {
          std::copy(piece.begin(), piece.end(), &packed[first]);
        },
        progress);
    EXPECT_TRUE(same_bytes(bytes_of(chunks), bytes_of(expected.ranges)));
    EXPECT_TRUE(same_bytes(bytes_of(packed), bytes_of(expected.words)));
  };
}

TEST_P(EachBackend, CompressesAnyCount) {
  for (const size_t count : {0, 1, 2, 255, 256, 257, 3000}) {
    SCOPED_TRACE(count);
    with_backend(compresses_right(random_splats(count, count)));
  }
}

TEST_P(EachBackend, CompressesMoreThanOneTaskHolds) {
  with_backend(compresses_right(random_splats(34'000, 1)));
}

TEST_P(EachBackend, KeepsDuplicatesInTheirOrder) {
  Splats splats = random_splats(4000, 2);
  for (Splat& splat : splats) splat.position = splats[0].position;
  with_backend(compresses_right(splats));
  for (size_t i = 0; i < splats.size(); i += 4) splats[i].position[i % 3] += 1;
  with_backend(compresses_right(splats));
}

TEST_P(EachBackend, SortsOnlyRunsOfMoreThan256Again) {
  Splats splats{ball({-1e4, -1e4, -1e4}, 1), ball({1e4, 1e4, 1e4}, 1)};
  for (const size_t length : {255, 256, 257, 258}) {
    for (Splat splat : random_splats(length, length, 0.1)) {
      for (float& value : splat.position) value += 5 + static_cast<float>(length - 255) * 1000;
      splats.push_back(splat);
    }
  }
  with_backend(compresses_right(splats));
}

TEST_P(EachBackend, SortsClustersInsideClusters) {
  Random random(3);
  Splats splats;
  for (int i = 0; i < 6000; ++i) {
    const double reach =
        std::array{1e6, 1e2, 1e-2, 1e-6, 1e-6, 1e-10, 1e-10, 1e-30}[random.below(8)];
    splats.push_back(random.splat(reach, 0.01, 0.1));
  }
  with_backend(compresses_right(splats));
}

TEST_P(EachBackend, CompressesFarFromTheOrigin) {
  Splats splats = random_splats(700, 4, 20);
  for (Splat& splat : splats) {
    splat.position[0] += 5e5F;
    splat.position[2] -= 5.4e6F;
  }
  with_backend(compresses_right(splats));
}

TEST_P(EachBackend, CompressesExtremeValues) {
  constexpr std::array kFinite{0.0F,  -0.0F, 1e-6F, 9e-6F,  -1e-5F, FLT_TRUE_MIN, 0.5F,
                               -0.5F, 1.0F,  20.0F, -25.0F, 1e30F,  FLT_MAX,      -FLT_MAX};
  Random random(5);
  for (const size_t kinds : {size_t{2}, size_t{4}, size_t{9}, kFinite.size()}) {
    Splats splats(600);
    for (Splat& splat : splats) {
      std::array<float, kSplatFloats> floats{};
      for (float& value : floats) value = kFinite[random.below(kinds)];
      splat = bits_as<Splat>(floats);
      splat.rotation[random.below(4)] = random.below(2) == 0 ? 0.5F : -0.5F;
      if (random.below(50) == 0) splat.log_scale[2] = -kInfinity;
      if (random.below(9) == 0) splat.opacity_logit = random.below(2) == 0 ? kInfinity : -kInfinity;
    }
    with_backend(compresses_right(splats));
  }
}

}  // namespace
}  // namespace splatkiln::test
