#include <numbers>
#include <set>

#include "backend/backends.hpp"
#include "cpu/backend.hpp"

namespace splatkiln::test {
namespace {

// Harmonics around a few kinds of surface, with heavy tails and uneven weights.
struct SeededHarmonics {
  SeededHarmonics(size_t count, int degree, uint64_t seed) : width(sh_per_splat(degree)) {
    Random random(seed);
    std::vector<float> kinds(40 * width);
    for (float& value : kinds) value = random.between(-0.2, 0.2);
    for (size_t splat = 0; splat < count; ++splat) {
      const size_t kind = random.below(40);
      const float spread = random.below(50) == 0 ? 1.5F : random.between(0, 0.1);
      for (size_t k = 0; k < width; ++k)
        values.push_back(kinds[kind * width + k] + random.between(-spread, spread));
      weights.push_back(random.between(0.01, 1));
      importances.push_back(weights.back() * weights.back());
    }
  }

  [[nodiscard]] PaletteInput input() const {
    return {weights, importances, static_cast<uint32_t>(width / 3), values};
  }

  // By the format's formula, in doubles.
  [[nodiscard]] double error_of(const Palette& palette) const {
    double squares = 0;
    double all_weights = 0;
    for (size_t splat = 0; splat < weights.size(); ++splat) {
      EXPECT_LT(palette.labels[splat], palette.size);
      for (size_t k = 0; k < width; ++k) {
        const double stored = palette.codebook[palette.entries[palette.labels[splat] * width + k]];
        squares += weights[splat] * std::pow(stored - values[splat * width + k], 2);
      }
      all_weights += weights[splat];
    }
    return 255 * std::sqrt(squares / all_weights / (12 * std::numbers::pi));
  }

  size_t width;
  std::vector<float> values, weights, importances;
};

// Also checks it against the plainest back end's, and against its own stated error.
Palette checked_palette(Backend& backend, const SeededHarmonics& scene,
                        const PaletteOptions& options) {
  Progress unheard;
  Palette found = backend.make_palette(scene.input(), options, unheard);
  const Palette right =
      cpu::make_backend(cpu::portable_kernels())->make_palette(scene.input(), options, unheard);
  EXPECT_TRUE(same_bytes(bytes_of(found.labels), bytes_of(right.labels)));
  EXPECT_TRUE(same_bytes(bytes_of(found.entries), bytes_of(right.entries)));
  EXPECT_EQ(found.codebook, right.codebook);
  EXPECT_EQ(found.error, right.error);
  EXPECT_NEAR(found.error, scene.error_of(found), 1e-4 * found.error + 1e-9);
  return found;
}

TEST_P(EachBackend, PaletteMeetsItsErrorWithoutManyMoreEntries) {
  with_backend([](Backend& backend, Progress& /*progress*/) {
    for (const auto& [degree, error] : {std::pair{1, 2.0}, {2, 8.0}, {3, 9.0}}) {
      const Palette palette = checked_palette(backend, {1200, degree, 1}, {.error = error});
      EXPECT_LE(palette.error, error);
      EXPECT_GT(palette.error, 0.85 * error);
    }
  });
}

TEST_P(EachBackend, PaletteHasAFixedSizeIfAsked) {
  with_backend([](Backend& backend, Progress& /*progress*/) {
    for (const uint32_t size : {1, 2, 100}) {
      EXPECT_EQ(checked_palette(backend, {700, 3, size}, {std::nullopt, size}).size, size);
    }
    // Too many to search in full.
    EXPECT_EQ(checked_palette(backend, {2400, 1, 2}, {std::nullopt, 2100, 1}).size, 2100);
    EXPECT_EQ(checked_palette(backend, {50, 3, 3}, {std::nullopt, 64}).size, 50);
  });
}

TEST_P(EachBackend, PaletteHasOneEntryForEachKindOfDuplicate) {
  SeededHarmonics scene(900, 2, 4);
  for (size_t i = 7 * scene.width; i < scene.values.size(); ++i)
    scene.values[i] = scene.values[i - 7 * scene.width];
  with_backend([&](Backend& backend, Progress& /*progress*/) {
    EXPECT_EQ(checked_palette(backend, scene, {.error = 0.01}).size, 7);
    std::ranges::fill(scene.values, 0);
    const Palette zeros = checked_palette(backend, scene, {});
    EXPECT_EQ(zeros.size, 1);
    EXPECT_EQ(zeros.error, 0);
    // One among more than an entry's sample.
    scene.values[500 * scene.width] = 4;
    scene.weights[500] = 1000;
    EXPECT_LE(checked_palette(backend, scene, {}).error, 5);
  });
}

TEST_P(EachBackend, PaletteStopsAtItsLimitAndTellsTheError) {
  with_backend([](Backend& backend, Progress& /*progress*/) {
    const Palette palette = checked_palette(backend, {600, 3, 5}, {.error = 1, .most_entries = 64});
    EXPECT_EQ(palette.size, 64);
    EXPECT_GT(palette.error, 1);
    EXPECT_EQ(checked_palette(backend, {1, 3, 6}, {}).size, 1);
  });
}

TEST_P(EachBackend, PaletteReportsProgressAndCanBeCancelled) {
  struct Counting : Progress {
    void advance(double share) override {
      const std::lock_guard lock(mutex);
      done += share;
      if (done > cancels_at) throw std::runtime_error("cancelled");
    }
    std::mutex mutex;
    double done = 0;
    double cancels_at = 2;
  } progress;
  const SeededHarmonics scene(500, 1, 7);
  with_backend([&](Backend& backend, Progress& /*unheard*/) {
    backend.make_palette(scene.input(), {}, progress);
    EXPECT_NEAR(progress.done, 1, 1e-6);
    progress.cancels_at = 1.5;
    EXPECT_THROW(backend.make_palette(scene.input(), {}, progress), std::runtime_error);
  });
}

}  // namespace
}  // namespace splatkiln::test
