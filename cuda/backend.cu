#include <string>

#include "cuda/devices.hpp"
#include "cuda/resident_splats.cuh"
#include "cuda/run_stage.cuh"
#include "cuda/stages.cuh"

namespace splatkiln::cuda {
namespace {

struct DoNothing {
  __device__ void operator()(size_t /*index*/) const {}
};

class CudaBackend : public GpuBackend {
 public:
  CudaBackend(int gpu, const std::string& name)
      : gpu_(gpu),
        description_("CUDA GPU " + std::to_string(gpu) + " (" + name + ")"),
        stream_(gpu),
        uploads_(stream_) {
    // Fails now, not in the middle of a job, if this build has no code for the GPU.
    stream_.for_each(1, DoNothing{});
  }

  [[nodiscard]] std::string description() const override { return description_; }

  void begin_job(const JobLimits& limits) override {
    std::optional<cudaStream_t> callers;
    if (limits.stream) callers = static_cast<cudaStream_t>(*limits.stream);
    stream_.begin_job(limits.memory_budget, callers);
  }

  void end_job() override { stream_.end_job(); }

  [[nodiscard]] bool was_reset() const override { return stream_.was_reset(); }

  bool is_busy() override { return stream_.is_busy(); }

  std::unique_ptr<UploadedSplats> reserve(size_t splats) override {
    const auto turn = stream_.take_turn();
    return uploads_.reserve(splats);
  }

  BorrowedSplats borrow(const StridedSplats<const float*>& arrays, Progress& progress) override {
    BorrowedSplats borrowed;
    run(Stage::kRead, progress, [&] { borrowed = borrow_arrays(stream_, gpu_, arrays); });
    return borrowed;
  }

  void copy_to_host(const StridedSplats<const float*>& arrays, Scene& scene,
                    Progress& progress) override {
    run(Stage::kRead, progress, [&] { download_arrays(stream_, gpu_, arrays, scene); });
  }

  Ordering sort(SplatView splats, SplatOrder kind, Progress& progress) override {
    Ordering order;
    run(Stage::kSort, progress, [&] {
      const bool is_kd = kind == SplatOrder::kKd;
      const std::optional<SplatReader> resident = resident_reader(stream_, splats);
      if (!resident) {
        order = {is_kd ? kd_order(stream_, splats.host) : morton_order(stream_, splats.host)};
        return;
      }
      auto sorted = std::make_unique<ResidentRows>();
      sorted->stream = &stream_;
      sorted->rows = is_kd ? kd_order(stream_, *resident) : morton_order(stream_, *resident);
      order.rows = stream_.to_host(sorted->rows);
      order.on_device = std::move(sorted);
    });
    return order;
  }

  HostArray<ChunkRanges> pack(SplatView splats, const Ordering& order, const PackedSink& sink,
                              Progress& progress) override {
    HostArray<ChunkRanges> chunks;
    run(Stage::kPack, progress,
        [&] { chunks = pack_chunks(stream_, splats, order, sink, progress); });
    return chunks;
  }

  Palette make_palette(const PaletteInput& input, const PaletteOptions& options,
                       Progress& progress) override {
    Palette palette;
    run(Stage::kPalette, progress,
        [&] { palette = cuda::make_palette(stream_, input, options, progress); });
    return palette;
  }

  MergedGroups merge_groups(HostArray<SplatGroup> groups, const MergeTask& task,
                            Progress& progress) override {
    MergedGroups merged;
    run_in_stage(stream_, Stage::kDecimate, progress,
                 [&] { merged = cuda::merge_groups(stream_, std::move(groups), task); });
    return merged;
  }

  std::unique_ptr<Occupancy> rasterize(SplatView splats, const VoxelOptions& options,
                                       Progress& progress) override {
    auto occupancy = std::make_unique<DeviceOccupancy>();
    run(Stage::kRasterize, progress,
        [&] { rasterize_scene(stream_, splats, options, *occupancy, progress); });
    if (!options.cleans_up) return occupancy;
    run(Stage::kCleanup, progress, [&] { clean_up_cells(stream_, occupancy->cells); });
    return occupancy;
  }

  Octree build_octree(const Occupancy& occupancy, Progress& progress) override {
    Octree octree;
    run(Stage::kOctree, progress,
        [&] { octree = encode_octree(stream_, dynamic_cast<const DeviceOccupancy&>(occupancy)); });
    return octree;
  }

  HostCells to_host(std::unique_ptr<Occupancy> occupancy, Progress& progress) override {
    const auto& own = dynamic_cast<const DeviceOccupancy&>(*occupancy);
    HostCells cells{own.grid, {}, {}};
    run(Stage::kEdit, progress, [&] {
      cells.names = stream_.to_host(own.cells.names);
      cells.masks = stream_.to_host(own.cells.masks);
    });
    return cells;
  }

 private:
  // Uploaded splats only save time, so they give way to a stage that needs their memory.
  void run(Stage stage, Progress& progress, const std::function<void()>& work) {
    run_stage(stream_, stage, progress, [&] {
      try {
        work();
      } catch (const OutOfGpuMemory&) {
        if (!uploads_.evict()) throw;
        work();
      }
    });
  }

  int gpu_;
  std::string description_;
  Stream stream_;
  Uploads uploads_;
};

}  // namespace

std::unique_ptr<GpuBackend> make_backend(int gpu, const JobLimits& limits) {
  auto backend = std::make_unique<CudaBackend>(gpu, find_gpu(gpu).name);
  backend->begin_job(limits);
  return backend;
}

}  // namespace splatkiln::cuda
