#include "backend/backends.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"

namespace splatkiln::test {
namespace {

// Uploads the splats before each stage, as a job does once. A tiny budget has no room for that.
class Uploading : public Backend {
 public:
  explicit Uploading(uint64_t budget) : gpu_(cuda::make_backend(0, {budget})) {}

  [[nodiscard]] std::string description() const override { return gpu_->description(); }

  Ordering sort(SplatView splats, SplatOrder order, Progress& progress) override {
    return gpu_->sort({splats.host, upload(splats, progress).get()}, order, progress);
  }
  HostArray<ChunkRanges> pack(SplatView splats, const Ordering& order, const PackedSink& sink,
                              Progress& progress) override {
    return gpu_->pack({splats.host, upload(splats, progress).get()}, order, sink, progress);
  }
  Palette make_palette(const PaletteInput& input, const PaletteOptions& options,
                       Progress& progress) override {
    return gpu_->make_palette(input, options, progress);
  }
  MergedGroups merge_groups(HostArray<SplatGroup> groups, const MergeTask& task,
                            Progress& progress) override {
    return gpu_->merge_groups(std::move(groups), task, progress);
  }
  std::unique_ptr<Occupancy> rasterize(SplatView splats, const VoxelOptions& options,
                                       Progress& progress) override {
    return gpu_->rasterize({splats.host, upload(splats, progress).get()}, options, progress);
  }
  Octree build_octree(const Occupancy& occupancy, Progress& progress) override {
    return gpu_->build_octree(occupancy, progress);
  }
  HostCells to_host(std::unique_ptr<Occupancy> occupancy, Progress& progress) override {
    return gpu_->to_host(std::move(occupancy), progress);
  }

 private:
  std::unique_ptr<DeviceSplats> upload(SplatView splats, Progress& progress) {
    auto copy = gpu_->reserve(splats.size());
    if (!copy) return nullptr;
    copy->extend_to(splats.host.first(splats.size() / 3), progress);
    copy->extend_to(splats.host, progress);
    return copy;
  }

  std::unique_ptr<cuda::GpuBackend> gpu_;
};

std::vector<BackendChoice> all_choices() {
  std::vector<BackendChoice> choices;
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
    for (const int threads : {1, 5}) {
      choices.push_back(
          {std::string(kernels->name) + "_" + std::to_string(threads), threads, kernels, 0});
    }
  }
  choices.push_back({"cuda", 2, nullptr, 0});
  choices.push_back({"cuda_tiny", 2, nullptr, 120'000});
  return choices;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const BackendChoice& choice) {
  return stream << choice.name;
}

void EachBackend::SetUp() {
  const BackendChoice& choice = GetParam();
  try {
    backend_ = choice.kernels != nullptr ? cpu::make_backend(*choice.kernels)
                                         : std::make_unique<Uploading>(choice.gpu_memory);
  } catch (const DeviceError& error) {
    ASSERT_EQ(std::getenv("SPLATKILN_REQUIRE_GPU"), nullptr) << error.what();
    GTEST_SKIP() << "needs a GPU: " << error.what();
  }
}

void EachBackend::with_backend(const std::function<void(Backend&, Progress&)>& work) {
  Progress unheard;
  with_threads(GetParam().threads, [&] { work(*backend_, unheard); });
}

INSTANTIATE_TEST_SUITE_P(On, EachBackend, testing::ValuesIn(all_choices()),
                         testing::PrintToStringParamName());

}  // namespace splatkiln::test
