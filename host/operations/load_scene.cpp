#include "operations/load_scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "analysis/splat_differences.hpp"
#include "core/error.hpp"
#include "core/faults.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "core/unpack.hpp"
#include "edit/broken_splats.hpp"
#include "formats/byte_values.hpp"

namespace splatkiln {
namespace {

// With full harmonics, a batch's rows stay in a second-level cache of 512 KiB.
constexpr size_t kBatchSplats = 1024;
// For a plan that wants the splats so far. A wave fits one of a GPU's staging buffers.
constexpr size_t kWaveSplats = 256 * kBatchSplats;

// Calls visit(array, width) for each array of the scene that the plan fills.
template <class Visit>
void for_each_array(Scene& scene, const ScenePlan& plan, const Visit& visit) {
  const SceneInfo& info = scene.info;
  visit(scene.splats, 1);
  if (plan.sh_bytes) visit(scene.sh_bytes, sh_per_splat(info.sh_degree));
  if (plan.measures_errors && info.sh_degree > 0) visit(scene.sh_errors, 1);
  if (info.has_linear_opacity && (plan.all_columns || plan.opacities)) visit(scene.opacities, 1);
  if (info.has_exact_positions && (plan.all_columns || plan.measures_errors))
    visit(scene.positions, 1);
  if (!plan.all_columns) return;
  visit(scene.sh_floats, sh_per_splat(info.sh_degree));
  visit(scene.extras, info.extra_columns.size());
}

void check_size(const Recipe& recipe, const ScenePlan& plan) {
  const uint64_t count = recipe.source_splats();
  if (count > kMaxSplats) {
    throw LimitError(
        code::kTooLarge, recipe.name(),
        fmt::format("together they have more than the {} splats that one job takes", kMaxSplats),
        "merge fewer files");
  }
  // A compressed output also needs the order, and two buffers of codes to find it.
  constexpr size_t kSortBytes = 20;
  uint64_t needed = plan.sh_bytes ? count * kSortBytes : 0;
  for (const Recipe::Part& part : recipe.parts) needed += part.source->description().prepared_bytes;
  Scene layout;
  layout.info = recipe.info;
  for_each_array(layout, plan,
                 [&](auto& array, size_t width) { needed += count * width * sizeof(array[0]); });
  if (needed <= plan.memory_bytes) return;
  throw LimitError(code::kOutOfMemory, recipe.name(),
                   fmt::format("the scene's {} splats need {} of memory, and {} are left", count,
                               size_text(needed), size_text(plan.memory_bytes)),
                   "allow the job more, or split the scene");
}

class SceneLoader {
 public:
  SceneLoader(const Recipe& recipe, const ScenePlan& plan, const cpu::Kernels& kernels)
      : kernels_(kernels),
        plan_(plan),
        wants_extras_(plan.all_columns || recipe.needs_extras),
        batches_(thread_count()) {
    scene_.info = recipe.info;
    for_each_array(scene_, plan, [&]<class T>(HostArray<T>& array, size_t width) {
      array = HostArray<T>(recipe.source_splats() * width);
    });
  }

  FaultCounts append(const Recipe::Part& part, Progress& progress) {
    const size_t count = part.source->description().count;
    step_counts_ = std::vector<StepCounts>(part.steps.size());
    const size_t wave = plan_.on_splats_read ? kWaveSplats : count;
    for (size_t first = 0; first < count; first += wave) {
      append_rows(part, first, std::min(wave, count - first), progress);
      if (plan_.on_splats_read) plan_.on_splats_read(scene_.splats.span().first(kept_));
    }
    count_filtered(part);
    FaultCounts dropped{};
    for (Batch& batch : batches_) add_to(dropped, std::exchange(batch.dropped, {}));
    return dropped;
  }

  void hand_over(LoadedScene& loaded) {
    for_each_array(scene_, plan_,
                   [&](auto& array, size_t width) { array.truncate(kept_ * width); });
    loaded.scene = std::move(scene_);
    loaded.clipped_splats = clipped_splats_;
    loaded.filtered = std::move(filtered_);
  }

 private:
  struct StepCounts {
    std::atomic<uint64_t> before = 0;
    std::atomic<uint64_t> after = 0;
  };

  void count_filtered(const Recipe::Part& part) {
    for (size_t step = 0; step < part.steps.size(); ++step) {
      const auto& filter = part.steps[step].filter;
      if (!filter) continue;
      auto effect = std::ranges::find(filtered_, filter, &FilterEffect::filter);
      if (effect == filtered_.end()) effect = filtered_.insert(effect, {filter});
      effect->splats_before += step_counts_[step].before;
      effect->removed += step_counts_[step].before - step_counts_[step].after;
    }
  }

  // Each batch goes straight to the place that it has if all splats stay; the gaps that the others
  // leave are closed afterwards.
  void append_rows(const Recipe::Part& part, size_t first, size_t count, Progress& progress) {
    const size_t start = kept_;
    std::vector<size_t> kept_of_batch(ceil_div(count, kBatchSplats));
    parallel_pieces(count, kBatchSplats, [&](size_t begin, size_t end) {
      kept_of_batch[begin / kBatchSplats] =
          load_batch(part, first + begin, end - begin, start + begin);
      progress.advance(static_cast<double>(end - begin) /
                       static_cast<double>(scene_.splats.size()));
    });
    for (size_t batch = 0; batch < kept_of_batch.size(); ++batch) {
      move_rows(start + batch * kBatchSplats, kept_, kept_of_batch[batch]);
      kept_ += kept_of_batch[batch];
    }
  }

  void move_rows(size_t from, size_t to, size_t count) {
    if (from == to) return;
    for_each_array(scene_, plan_, [&](auto& array, size_t width) {
      std::copy_n(array.data() + from * width, count * width, array.data() + to * width);
    });
  }

  // Returns how many splats it kept, from `place` on.
  size_t load_batch(const Recipe::Part& part, size_t first, size_t count, size_t place) {
    Batch& batch = batches_[thread_index()];
    batch.first = first;
    batch.splats = scene_.splats.span().subspan(place, count);
    batch.wants_extras = wants_extras_;
    batch.extras.clear();
    batch.opacities.clear();
    batch.positions.clear();
    part.source->read(batch);
    for (size_t step = 0; step < part.steps.size(); ++step) {
      step_counts_[step].before += batch.splats.size();
      part.steps[step].edit(batch);
      step_counts_[step].after += batch.splats.size();
    }

    float magnitude = store_sh_bytes(batch.sh, place);
    if (!plan_.keeps_broken && !(std::isfinite(magnitude) && none_has_fault(batch.splats))) {
      drop_broken_splats(batch);
      magnitude = store_sh_bytes(batch.sh, place);
    }
    if (plan_.sh_bytes && magnitude > kFarBeyondShLimit) count_clipped(batch.sh);
    if (!scene_.sh_errors.empty()) measure_sh(batch.sh, place);
    if (!scene_.opacities.empty()) std::ranges::copy(batch.opacities, &scene_.opacities[place]);
    if (!scene_.positions.empty()) std::ranges::copy(batch.positions, &scene_.positions[place]);
    if (plan_.all_columns) store_other_columns(batch, place);
    return batch.splats.size();
  }

  // Returns their magnitude, whether or not the plan keeps them.
  float store_sh_bytes(const FloatRows& sh, size_t place) {
    if (sh.width == 0) return 0;
    return plan_.sh_bytes ? kernels_.quantize_sh(sh, &scene_.sh_bytes[place * sh.width])
                          : kernels_.magnitude(sh);
  }

  void count_clipped(const FloatRows& sh) {
    uint64_t clipped = 0;
    for (size_t row = 0; row < sh.count; ++row) {
      if (kernels_.magnitude({sh.row(row).data(), 0, sh.width, 1}) > kFarBeyondShLimit) ++clipped;
    }
    clipped_splats_ += clipped;
  }

  // A job keeps no float harmonics, so their errors are measured while they are at hand.
  void measure_sh(const FloatRows& sh, size_t place) {
    static const ByteTable sh_of_byte = table_of(unpack_sh);
    const uint8_t* byte = &scene_.sh_bytes[place * sh.width];
    for (size_t row = 0; row < sh.count; ++row) {
      const std::span<const float> values = sh.row(row);
      // Three sums, so that one addition doesn't wait for the last.
      Double3 squares{};
      for (size_t k = 0; k < values.size(); k += 3) {
        for (size_t i = 0; i < 3; ++i)
          squares[i] += std::pow(double{values[k + i]} - sh_of_byte[*byte++], 2);
      }
      scene_.sh_errors[place + row] =
          error_as_float(std::sqrt(squares[0] + squares[1] + squares[2]));
    }
  }

  void store_other_columns(const Batch& batch, size_t place) {
    const std::vector<ExtraColumn>& extras = scene_.info.extra_columns;
    for (size_t row = 0; row < batch.splats.size(); ++row, ++place) {
      std::copy_n(batch.sh.row(row).data(), batch.sh.width,
                  scene_.sh_floats.data() + place * batch.sh.width);
      for (size_t k = 0; k < extras.size(); ++k)
        scene_.extras[place * extras.size() + k] =
            extras[k].bits_of(batch.extras[row * extras.size() + k]);
    }
  }

  const cpu::Kernels& kernels_;
  ScenePlan plan_;
  bool wants_extras_;
  Scene scene_;
  std::vector<Batch> batches_;  // one a thread
  size_t kept_ = 0;
  std::atomic<uint64_t> clipped_splats_ = 0;
  std::vector<StepCounts> step_counts_;  // of the part that is being read
  std::vector<FilterEffect> filtered_;
};

}  // namespace

LoadedScene load_scene(const Recipe& recipe, const ScenePlan& plan, const cpu::Kernels& kernels,
                       Progress& progress) {
  progress.begin(Stage::kRead);
  check_size(recipe, plan);
  parallel_for(recipe.parts.size(), [&](size_t part) { recipe.parts[part].source->prepare(); });
  SceneLoader loader(recipe, plan, kernels);
  LoadedScene loaded;
  for (const Recipe::Part& part : recipe.parts)
    loaded.dropped.push_back(loader.append(part, progress));
  loader.hand_over(loaded);
  return loaded;
}

}  // namespace splatkiln
