#include "operations/working_scene.hpp"

#include <utility>

#include "core/system_limits.hpp"
#include "core/text.hpp"
#include "device/started_gpu.hpp"
#include "edit/high_opacity.hpp"
#include "formats/loss_warnings.hpp"

namespace splatkiln {
namespace {

// Copies a scene's splats to the job's GPU while they are read, or as soon as it has started.
class SceneUpload {
 public:
  SceneUpload(size_t most_splats, Context& context)
      : most_splats_(most_splats), context_(context) {}

  // The splats so far. It never waits for the GPU to start, nor for another job's stage.
  void offer(std::span<const Splat> splats) {
    context_.device().run_if_on_gpu([&](cuda::GpuBackend& gpu) {
      if (!gpu.is_busy()) send(gpu, splats);
    });
  }

  // Null if there is no GPU, or no room on it.
  std::unique_ptr<DeviceSplats> finish(std::span<const Splat> splats) {
    Device& device = context_.device();
    device.wait(context_);
    if (device.has_gpu() && (!has_reserved_ || (copy_ && copy_->size() < splats.size()))) {
      context_.begin(Stage::kRead);
      device.run_if_on_gpu([&](cuda::GpuBackend& gpu) { send(gpu, splats); });
    }
    return device.has_gpu() ? std::move(copy_) : nullptr;
  }

 private:
  void send(cuda::GpuBackend& gpu, std::span<const Splat> splats) {
    if (!std::exchange(has_reserved_, true)) copy_ = gpu.reserve(most_splats_);
    if (copy_) copy_->extend_to(splats, context_);
  }

  size_t most_splats_;
  Context& context_;
  bool has_reserved_ = false;
  std::unique_ptr<cuda::UploadedSplats> copy_;
};

}  // namespace

WorkingScene::WorkingScene(Source source, ScenePlan plan, const Workload& workload,
                           Context& context)
    : name(source.name()), plan_(std::move(plan)), context_(context), editor_(source, context) {
  if (source.on_gpu && workload.tasks.any() && !plan_.needs_host() &&
      context.options.device.kind != DeviceRequest::Kind::kCpu) {
    borrow(*source.on_gpu, workload);
  } else {
    load(edit(std::move(source), workload, context), workload.reads_splats());
  }
  context.device().wait(context);

  Report& report = context.report;
  report.inputs.insert(report.inputs.end(), history.files.begin(), history.files.end());
  report.splats_read += history.splats_read;
  report.splats_kept += scene().view().size();
  add_to(report.dropped, history.dropped);
  report.sh_degree = scene().info.sh_degree;
}

void WorkingScene::borrow(const GpuArrays& arrays, const Workload& workload) {
  DeviceRequest request = context_.options.device;
  if (request.names_gpu && request.gpu != arrays.gpu) {
    throw Error(
        code::kBadUsage, "device",
        fmt::format("it names GPU {}, but the arrays lie on GPU {}", request.gpu, arrays.gpu),
        "name that one, or none");
  }
  request.gpu = arrays.gpu;
  request.started = lease_gpu_of(arrays, context_);
  request.subject = name;
  const auto leaving_gpu = [this, arrays, gpu = request.started] {
    // They were told already if the arrays were borrowed.
    if (loaded_.scene.on_device) editor_.expect_broken_splats();
    loaded_ = {};
    load(copy_to_host(arrays, *gpu, context_), /*uploads=*/false);
  };
  context_.start_device(workload, request, leaving_gpu).run_if_on_gpu([&](cuda::GpuBackend& gpu) {
    cuda::BorrowedSplats borrowed = gpu.borrow(arrays.splats, context_);
    history = {{}, arrays.splats.count, borrowed.dropped};
    loaded_.scene.info = arrays.info;
    loaded_.scene.on_device = std::move(borrowed.valid);
    loaded_.clipped_splats = borrowed.clipped;
    refuse_if_empty();
    editor_.tell_of_broken(name, arrays.splats.count, borrowed.dropped);
  });
}

void WorkingScene::load(Recipe recipe, bool uploads) {
  // Turning the loaded scene would round twice, and flip the signs of some zeros and quaternions.
  if (plan_.world_frame && !plan_.only_world_frame) {
    Recipe turned = recipe;
    turned.move_into({});
    widen_merged_splats(turned);
    const ScenePlan all{.all_columns = true, .memory_bytes = available_memory_bytes()};
    world_scene_ = load_scene(turned, all, context_.kernels, context_).scene;
  }
  recipe.move_into(plan_.only_world_frame ? Transform() : Transform::of_ply_frame());
  if (!plan_.high_opacities) widen_merged_splats(recipe);
  ScenePlan plan = plan_;
  plan.all_columns |= plan.all_columns_of_files || plan.only_world_frame;
  if (recipe.info.has_merged_opacities) {
    // Its splats will still be widened, which a copy on the GPU would miss.
    plan.opacities = true;
    uploads = false;
  }
  plan.memory_bytes = available_memory_bytes();
  std::optional<SceneUpload> upload;
  if (uploads && context_.device().has_gpu())
    plan.on_splats_read =
        std::bind_front(&SceneUpload::offer, &upload.emplace(recipe.source_splats(), context_));
  loaded_ = load_scene(recipe, plan, context_.kernels, context_);
  history = recipe.history;
  for (const FaultCounts& counts : loaded_.dropped) add_to(history.dropped, counts);
  refuse_if_empty();
  editor_.tell_of_removed(recipe, loaded_);
  if (upload) scene().on_device = upload->finish(scene().splats.span());
}

void WorkingScene::refuse_if_empty() const {
  if (loaded_.scene.view().size() > 0) return;
  if (history.splats_read == 0)
    throw Error(code::kEmptyScene, name, "the file holds no splats", "export the scene again");
  if (total_of(history.dropped) == history.splats_read) {
    throw Error(code::kEmptyScene, name,
                fmt::format("no splat is usable: all {} are broken ({})", history.splats_read,
                            describe_faults(history.dropped)),
                phrase("export the scene again from an earlier checkpoint, or check any {} and {}",
                       setting::kScale, setting::kTranslate));
  }
  throw Error(
      code::kEmptyScene, name,
      fmt::format("no splats are left of {} after the filters", history.splats_read),
      {"loosen them, and note that they work in the world frame, where --stats shows the scene",
       "loosen them, and note that they work in the world frame"});
}

void WorkingScene::warn_if_far_from_origin() {
  // It may read splats from the GPU.
  context_.device().run(context_, [&](Backend& /*backend*/) {
    splatkiln::warn_if_far_from_origin(scene().view(), name, context_.warn, plan_.only_world_frame);
  });
}

}  // namespace splatkiln
