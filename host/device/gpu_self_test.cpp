#include "device/gpu_self_test.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include "core/parallel.hpp"
#include "cpu/backend.hpp"

namespace splatkiln {
namespace {

// Splats of many sizes, so that several levels have bins, solid cubes and mixed blocks. A tight
// cluster of faint ones takes a second round of the sort, and a list of many pieces.
std::vector<Splat> test_scene() {
  // More than CUB sorts with its kernel for small inputs.
  constexpr size_t kSplats = 6000;
  constexpr size_t kCluster = 300;
  constexpr size_t kLarge = 4;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run must test the same scene
  std::minstd_rand random(1);
  const auto between = [&](float low, float high) {
    return low + (high - low) * static_cast<float>(random() % 4096) / 4096;
  };
  std::vector<Splat> splats(kSplats);
  for (size_t i = 0; i < kSplats; ++i) {
    Splat& splat = splats[i];
    const bool is_in_cluster = i < kCluster;
    for (float& value : splat.position)
      value = is_in_cluster ? between(1.5F, 1.5001F) : between(-1.0F, 1.0F);
    for (float& value : splat.rotation)
      value = between(0.1F, 1.0F) * (random() % 2 == 0 ? 1.0F : -1.0F);
    for (float& value : splat.log_scale)
      value = i >= kSplats - kLarge ? between(-2.0F, -1.0F) : between(-7.0F, -3.5F);
    for (float& value : splat.f_dc) value = between(-2.0F, 2.0F);
    splat.opacity_logit = is_in_cluster ? -7 : between(-4.0F, 4.0F);
  }
  return splats;
}

template <class T>
bool have_same_bytes(const HostArray<T>& a, const HostArray<T>& b) {
  return std::ranges::equal(std::as_bytes(a.span()), std::as_bytes(b.span()));
}

class SelfTest {
 public:
  SelfTest(cuda::GpuBackend& gpu, const cpu::Kernels& kernels)
      : gpu_(gpu), cpu_(cpu::make_backend(kernels)), uploaded_(gpu.reserve(scene_.size())) {
    if (uploaded_) uploaded_->extend_to(scene_, unheard_);
  }

  std::string wrong_result(Workload::Task task) {
    switch (task) {
      case Workload::kMortonOrder: return wrong_compression(SplatOrder::kMorton);
      case Workload::kKdOrder: return wrong_compression(SplatOrder::kKd);
      case Workload::kWatertightVoxels: return wrong_voxels(VoxelModel::kWatertight);
      case Workload::kPalette: return wrong_palette();
      case Workload::kDecimation: return wrong_merges();
      default: return wrong_voxels(VoxelModel::kStandard);
    }
  }

 private:
  [[nodiscard]] SplatView view() const { return {scene_, uploaded_.get()}; }

  std::pair<HostArray<ChunkRanges>, HostArray<PackedSplat>> pack(Backend& backend,
                                                                 const Ordering& order) {
    HostArray<PackedSplat> words(scene_.size());
    const auto keep = [&](size_t first, std::span<const PackedSplat> piece) {
      std::copy(piece.begin(), piece.end(), &words[first]);
    };
    HostArray<ChunkRanges> chunks = backend.pack(view(), order, keep, unheard_);
    return {std::move(chunks), std::move(words)};
  }

  std::string wrong_compression(SplatOrder kind) {
    const Ordering order = gpu_.sort(view(), kind, unheard_);
    if (!have_same_bytes(order.rows, cpu_->sort(view(), kind, unheard_).rows))
      return "order of splats";
    const auto [chunks, words] = pack(gpu_, order);
    const auto [right_chunks, right_words] = pack(*cpu_, order);
    return have_same_bytes(chunks, right_chunks) && have_same_bytes(words, right_words)
               ? ""
               : "compressed splats";
  }

  // The splats' own numbers serve as harmonics of degree 1, and their logits as weights.
  std::string wrong_palette() {
    constexpr uint32_t kCoefficients = 3;
    std::vector<float> harmonics;
    std::vector<float> weights;
    for (const Splat& splat : scene_) {
      for (const Float3& values : {splat.position, splat.log_scale, splat.f_dc})
        harmonics.insert(harmonics.end(), values.begin(), values.end());
      weights.push_back(8 + splat.opacity_logit);
    }
    // More entries than are searched in full.
    const PaletteOptions options{.error = std::nullopt, .most_entries = 2000, .searches = 1};
    const PaletteInput input{weights, weights, kCoefficients, harmonics};
    const Palette found = gpu_.make_palette(input, options, unheard_);
    const Palette right = cpu_->make_palette(input, options, unheard_);
    return have_same_bytes(found.labels, right.labels) &&
                   have_same_bytes(found.entries, right.entries) && found.error == right.error
               ? ""
               : "palette";
  }

  std::string wrong_voxels(VoxelModel model) {
    VoxelOptions options;
    options.model = model;
    const auto voxelize = [&](Backend& backend) {
      return backend.build_octree(*backend.rasterize(view(), options, unheard_), unheard_);
    };
    const Octree right = voxelize(*cpu_);
    try {
      const Octree found = voxelize(gpu_);
      const auto is_same = [](const Box<double>& a, const Box<double>& b) {
        return a.min == b.min && a.max == b.max;
      };
      if (is_same(found.grid_bounds, right.grid_bounds) &&
          is_same(found.scene_bounds, right.scene_bounds) &&
          have_same_bytes(found.nodes, right.nodes) &&
          have_same_bytes(found.mixed_blocks, right.mixed_blocks))
        return "";
    } catch (const LimitError&) {
      return "size of the voxels";
    }
    return "voxels";
  }

  std::string wrong_merges() {
    const auto merge = [&](Backend& backend) {
      HostArray<SplatGroup> groups(scene_.size());
      for (size_t i = 0; i < groups.size(); ++i) {
        const Splat& splat = scene_[i];
        const float variance = std::abs(splat.rotation[0]) / 100;
        groups[i] = {.position = splat.position,
                     .covariance = {variance, variance / 2, variance / 9, variance / 4, 0, 0},
                     .mass = variance * std::abs(splat.rotation[1]),
                     .colour = splat.f_dc,
                     .contrast = 0,
                     .importance = 1,
                     .concentration = 1};
      }
      // Two or three rounds, the last of which must stop at the count.
      return backend.merge_groups(std::move(groups), {scene_.size() * 4 / 5, 1}, unheard_);
    };
    const MergedGroups found = merge(gpu_);
    const MergedGroups right = merge(*cpu_);
    return have_same_bytes(found.groups, right.groups) &&
                   have_same_bytes(found.members, right.members) &&
                   have_same_bytes(found.first_members, right.first_members)
               ? ""
               : "merged splats";
  }

  Progress unheard_;
  const std::vector<Splat> scene_ = test_scene();
  cuda::GpuBackend& gpu_;
  std::unique_ptr<Backend> cpu_;
  std::unique_ptr<cuda::UploadedSplats> uploaded_;
};

}  // namespace

std::string first_wrong_result(cuda::GpuBackend& gpu, std::bitset<Workload::kTaskCount> tasks,
                               const cpu::Kernels& kernels) {
  std::string wrong;
  // The job's threads are reading its file meanwhile.
  with_own_threads(1, [&] {
    SelfTest test(gpu, kernels);
    for (size_t task = 0; task < tasks.size() && wrong.empty(); ++task) {
      if (tasks[task]) wrong = test.wrong_result(static_cast<Workload::Task>(task));
    }
  });
  return wrong;
}

}  // namespace splatkiln
