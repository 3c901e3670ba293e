#include "pipeline/load_scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>
#include <optional>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

namespace splatkiln {
namespace {

// With full harmonics, a batch's rows stay in a second-level cache of 512 KiB.
constexpr size_t kBatchSplats = 1024;

enum Fault : size_t { kPosition, kRotation, kScale, kOpacity, kColour, kHarmonics };

template <class Floats>
bool all_finite(const Floats& values) {
  return std::all_of(values.begin(), values.end(),
                     [](float value) { return std::isfinite(value); });
}

std::optional<Fault> fault_of(const Splat& splat) {
  const auto is_scale = [](float value) { return value < std::numeric_limits<float>::infinity(); };
  if (!all_finite(splat.position)) return kPosition;
  if (!all_finite(splat.rotation) || splat.rotation == std::array<float, 4>{}) return kRotation;
  if (!std::all_of(splat.log_scale.begin(), splat.log_scale.end(), is_scale)) return kScale;
  if (std::isnan(splat.opacity_logit)) return kOpacity;
  if (!all_finite(splat.f_dc)) return kColour;
  return std::nullopt;
}

// Says what fault_of would of all splats, but without a branch a value, so that it vectorizes.
bool none_has_fault(std::span<const Splat> splats) {
  constexpr float kMost = std::numeric_limits<float>::max();
  constexpr float kAny = std::numeric_limits<float>::infinity();
  constexpr Splat kLow{{-kMost, -kMost, -kMost},
                       {-kMost, -kMost, -kMost, -kMost},
                       {-kAny, -kAny, -kAny},
                       -kAny,
                       {-kMost, -kMost, -kMost}};
  constexpr Splat kHigh{{kMost, kMost, kMost},
                        {kMost, kMost, kMost, kMost},
                        {kMost, kMost, kMost},
                        kAny,
                        {kMost, kMost, kMost}};
  // Two splats are a whole number of vectors.
  using Pair = std::array<float, 2 * kSplatFloats>;
  constexpr auto kLows = std::bit_cast<Pair>(std::array{kLow, kLow});
  constexpr auto kHighs = std::bit_cast<Pair>(std::array{kHigh, kHigh});

  int sound = splats.size() % 2 == 0 || !fault_of(splats.back()) ? -1 : 0;
  for (size_t first = 0; first + 1 < splats.size(); first += 2) {
    Pair values;
    memcpy(values.data(), &splats[first], sizeof(Pair));
#pragma GCC unroll 1
    for (size_t i = 0; i < values.size(); ++i)
      sound &= -int{values[i] >= kLows[i]} & -int{values[i] <= kHighs[i]};
  }
  return sound != 0 && std::none_of(splats.begin(), splats.end(), [](const Splat& splat) {
           return splat.rotation == std::array<float, 4>{};
         });
}

size_t column_named(const SceneInfo& info, const std::string& name) {
  return static_cast<size_t>(
      std::find_if(info.extra_columns.begin(), info.extra_columns.end(),
                   [&](const ExtraColumn& column) { return column.name == name; }) -
      info.extra_columns.begin());
}

// The highest degree and all extra columns; comments and the render mode only where all agree.
SceneInfo merged_info(const Sources& sources) {
  SceneInfo merged = sources.front()->description().info;
  for (const auto& source : sources) {
    const SceneInfo& info = source->description().info;
    merged.sh_degree = std::max(merged.sh_degree, info.sh_degree);
    if (info.mode != merged.mode) merged.mode = RenderMode::kDefault;
    if (info.comments != merged.comments) merged.comments.clear();
    for (const ExtraColumn& column : info.extra_columns) {
      const size_t place = column_named(merged, column.name);
      if (place == merged.extra_columns.size()) merged.extra_columns.push_back(column);
      ExtraColumn::Type& type = merged.extra_columns[place].type;
      if (type != column.type) type = ExtraColumn::Type::kFloat;
    }
  }
  return merged;
}

uint32_t extra_bits(double value, ExtraColumn::Type type) {
  return type == ExtraColumn::Type::kFloat ? bits_as<uint32_t>(static_cast<float>(value))
                                           : static_cast<uint32_t>(static_cast<int64_t>(value));
}

uint64_t bytes_per_splat(const SceneInfo& info, const ScenePlan& plan) {
  // A compressed output also needs the order, and two buffers of codes to find it.
  constexpr size_t kSortBytes = 20;
  const size_t harmonics = sh_per_splat(info.sh_degree);
  return sizeof(Splat) + (plan.sh_bytes ? harmonics + kSortBytes : 0) +
         (plan.all_columns ? 4 * (harmonics + info.extra_columns.size()) : 0);
}

class SceneLoader {
 public:
  SceneLoader(SceneInfo info, size_t count, const ScenePlan& plan, const cpu::Kernels& kernels)
      : kernels_(kernels),
        plan_(plan),
        harmonics_(sh_per_splat(info.sh_degree)),
        extras_(plan.all_columns ? info.extra_columns.size() : 0),
        scene_{std::move(info), HostArray<Splat>(count),
               HostArray<uint8_t>(plan.sh_bytes ? count * harmonics_ : 0),
               HostArray<float>(plan.all_columns ? count * harmonics_ : 0),
               HostArray<uint32_t>(count * extras_)},
        buffers_(thread_count()) {}

  // Appends the source's splats. Each batch goes straight to the place that it has if none is
  // broken; the gaps that broken ones leave are closed afterwards.
  FaultCounts append(const SplatSource& source, Progress& progress) {
    const size_t count = source.description().count;
    const size_t start = kept_;
    std::vector<size_t> kept_of_batch(ceil_div(count, kBatchSplats));
    dropped_ = {};
    parallel_pieces(count, kBatchSplats, [&](size_t begin, size_t end) {
      kept_of_batch[begin / kBatchSplats] = load_batch(source, begin, end - begin, start + begin);
      progress.advance(static_cast<double>(end - begin) /
                       static_cast<double>(scene_.splats.size()));
    });
    for (size_t batch = 0; batch < kept_of_batch.size(); ++batch) {
      move_rows(start + batch * kBatchSplats, kept_, kept_of_batch[batch]);
      kept_ += kept_of_batch[batch];
    }
    return dropped_;
  }

  Scene take_scene() {
    for_each_array([&](auto& array, size_t width) { array.truncate(kept_ * width); });
    return std::move(scene_);
  }

 private:
  struct Buffers {
    Batch batch;
    std::vector<float> widened_sh;
  };

  template <class Visit>
  void for_each_array(const Visit& visit) {
    visit(scene_.splats, 1);
    if (!scene_.sh_bytes.empty()) visit(scene_.sh_bytes, harmonics_);
    if (!scene_.sh_floats.empty()) visit(scene_.sh_floats, harmonics_);
    if (!scene_.extras.empty()) visit(scene_.extras, extras_);
  }

  void move_rows(size_t from, size_t to, size_t count) {
    if (from == to) return;
    for_each_array([&](auto& array, size_t width) {
      std::copy_n(array.data() + from * width, count * width, array.data() + to * width);
    });
  }

  // Returns how many splats it kept, from `place` on.
  size_t load_batch(const SplatSource& source, size_t first, size_t count, size_t place) {
    Buffers& buffers = buffers_[thread_index()];
    Batch& batch = buffers.batch;
    batch.first = first;
    batch.splats = scene_.splats.span().subspan(place, count);
    batch.wants_extras = extras_ > 0;
    source.read(batch);
    if (extras_ > 0) store_extras(batch, source.description().info, place);
    const FloatRows sh = widened(batch.sh, buffers.widened_sh);
    const bool sh_is_finite = harmonics_ == 0 || store_harmonics(sh, place);

    if (sh_is_finite && none_has_fault(batch.splats)) return count;

    size_t kept = 0;
    FaultCounts dropped{};
    for (size_t i = 0; i < count; ++i) {
      std::optional<Fault> fault = fault_of(batch.splats[i]);
      if (!fault && !sh_is_finite && !all_finite(sh.row(i))) fault = kHarmonics;
      if (fault) {
        ++dropped[*fault];
      } else {
        move_rows(place + i, place + kept++, 1);
      }
    }
    if (kept < count) {
      const std::lock_guard lock(dropped_mutex_);
      for (size_t fault = 0; fault < dropped.size(); ++fault) dropped_[fault] += dropped[fault];
    }
    return kept;
  }

  // Pads each colour channel of a lower degree with zeros.
  FloatRows widened(const FloatRows& sh, std::vector<float>& buffer) const {
    if (sh.width == harmonics_) return sh;
    buffer.assign(sh.count * harmonics_, 0);
    for (size_t row = 0; row < sh.count; ++row) {
      for (size_t channel = 0; channel < 3; ++channel) {
        std::copy_n(sh.row(row).data() + channel * sh.width / 3, sh.width / 3,
                    &buffer[row * harmonics_ + channel * harmonics_ / 3]);
      }
    }
    return {buffer.data(), harmonics_, harmonics_, sh.count};
  }

  // Returns whether all are finite.
  bool store_harmonics(const FloatRows& sh, size_t place) {
    for (size_t row = 0; plan_.all_columns && row < sh.count; ++row) {
      std::copy_n(sh.row(row).data(), harmonics_, &scene_.sh_floats[(place + row) * harmonics_]);
    }
    return plan_.sh_bytes ? kernels_.quantize_sh(sh, &scene_.sh_bytes[place * harmonics_])
                          : kernels_.all_finite(sh);
  }

  void store_extras(const Batch& batch, const SceneInfo& source, size_t place) {
    uint32_t* rows = &scene_.extras[place * extras_];
    std::fill_n(rows, batch.splats.size() * extras_, 0);
    const size_t width = source.extra_columns.size();
    for (size_t from = 0; from < width; ++from) {
      const size_t to = column_named(scene_.info, source.extra_columns[from].name);
      for (size_t row = 0; row < batch.splats.size(); ++row) {
        rows[row * extras_ + to] =
            extra_bits(batch.extras[row * width + from], scene_.info.extra_columns[to].type);
      }
    }
  }

  const cpu::Kernels& kernels_;
  ScenePlan plan_;
  size_t harmonics_;
  size_t extras_;
  Scene scene_;
  std::vector<Buffers> buffers_;
  size_t kept_ = 0;
  std::mutex dropped_mutex_;
  FaultCounts dropped_{};
};

}  // namespace

LoadedScene load_scene(const Sources& sources, const ScenePlan& plan, const cpu::Kernels& kernels,
                       Progress& progress) {
  progress.begin(Stage::kRead);
  uint64_t count = 0;
  for (const auto& source : sources) {
    count += source->description().count;
    if (count <= kMaxSplats) continue;
    throw Error(
        fmt::format("{}: with it, the scene has more than the {} splats that one job takes; "
                    "merge fewer files",
                    source->description().name, kMaxSplats));
  }
  SceneInfo info = merged_info(sources);
  if (const uint64_t needed = count * bytes_per_splat(info, plan); needed > plan.memory_bytes) {
    throw Error(
        fmt::format("{}: the scene's {} splats need {} of memory, and {} are left; allow the job "
                    "more, or split the scene",
                    sources.back()->description().name, count, size_text(needed),
                    size_text(plan.memory_bytes)));
  }
  SceneLoader loader(std::move(info), count, plan, kernels);
  LoadedScene loaded;
  for (const auto& source : sources) loaded.dropped.push_back(loader.append(*source, progress));
  loaded.scene = loader.take_scene();
  return loaded;
}

}  // namespace splatkiln
