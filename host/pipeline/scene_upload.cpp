#include "pipeline/scene_upload.hpp"

namespace splatkiln {

void SceneUpload::send(cuda::GpuBackend& gpu, std::span<const Splat> splats) {
  if (!std::exchange(has_reserved_, true)) copy_ = gpu.reserve(most_splats_);
  if (copy_) copy_->extend_to(splats, progress_);
}

void SceneUpload::offer(std::span<const Splat> splats) {
  device_.run_if_on_gpu([&](cuda::GpuBackend& gpu) {
    if (!gpu.is_busy()) send(gpu, splats);
  });
}

std::unique_ptr<DeviceSplats> SceneUpload::finish(std::span<const Splat> splats) {
  device_.wait(progress_);
  if (device_.has_gpu() && (!has_reserved_ || (copy_ && copy_->size() < splats.size()))) {
    progress_.begin(Stage::kRead);
    device_.run_if_on_gpu([&](cuda::GpuBackend& gpu) { send(gpu, splats); });
  }
  return device_.has_gpu() ? std::move(copy_) : nullptr;
}

}  // namespace splatkiln
