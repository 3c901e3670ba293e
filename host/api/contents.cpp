#include "api/contents.hpp"

#include <fmt/format.h>

#include <numeric>

#include "api/arguments.hpp"
#include "core/system_limits.hpp"
#include "edit/scene_source.hpp"
#include "formats/open_scene.hpp"
#include "formats/read_limits.hpp"
#include "pipeline/scene_editor.hpp"
#include "pipeline/started_gpu.hpp"

namespace splatkiln::api {
namespace {

constexpr const char* kArraysName = "the arrays";

Recipe recipe_of(std::string name, Scene scene) {
  HostArray<uint32_t> rows = numbers_below(scene.splats.size());
  return Recipe(make_scene_source(std::move(name), std::move(scene), std::move(rows)));
}

// For a recipe without edits.
Recipe in_own_memory(const Recipe& source, const std::string& name, Call& call) {
  const ScenePlan everything{false, true, available_memory_bytes(), true};
  Recipe own = recipe_of(name, load_scene(source, everything, call.kernels, call).scene);
  own.to_world = source.to_world;
  own.has_cut_sh = source.has_cut_sh;
  return own;
}

std::shared_ptr<StartedGpu> lease_gpu_of(const GpuArrays& given, Call& call) {
  call.begin(Stage::kDeviceStart);
  try {
    return lease_gpu(given.gpu, {call.control.gpu_memory, given.stream});
  } catch (const DeviceError& error) {
    throw v1::DeviceError(fmt::format(
        "means: cannot use GPU {}, where it lies: {}; copy the arrays to the host first", given.gpu,
        error.what()));
  }
}

Recipe copy_from(const StartedGpu& gpu, const GpuArrays& given, Call& call) {
  Scene scene;
  scene.info = given.info;
  try {
    gpu.backend().copy_to_host(given.splats, scene, call);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("{}: cannot copy them from GPU {}: {}; pass arrays on the host",
                                  kArraysName, given.gpu, error.what()));
  }
  return recipe_of(kArraysName, std::move(scene));
}

[[noreturn]] void refuse_empty(const std::string& name, uint64_t splats,
                               const FaultCounts& faults) {
  if (std::accumulate(faults.begin(), faults.end(), uint64_t{0}) == splats && splats > 0) {
    refuse_file(name, fmt::format("no splat is usable: all {} are broken ({}); go back to an "
                                  "earlier checkpoint, or check the transforms",
                                  splats, describe_faults(faults)));
  }
  refuse_file(name,
              "no splats are left after the filters; loosen them, and note that they work in the "
              "world frame");
}

SceneEditor editor_for(const Job& job, Device& device, Call& call) {
  return SceneEditor({job, call.kernels, device, call, call,
                      [&call](const std::string& message) { call.warn(message); }});
}

Device cpu_device(Call& call) {
  return {{DeviceRequest::Kind::kCpu}, {}, call.kernels, call.device_events()};
}

}  // namespace

Contents read_contents(const std::string& path, const std::string& name, int level, Call& call) {
  const std::shared_ptr<SplatSource> source = open_scene(path, level);
  const SplatSource::Description& file = source->description();
  check_splat_count(path, file.count);
  for (const std::string& message : file.warnings) call.warn(message);
  if (file.stored_sh_degree > kMaxShDegree) {
    call.warn(fmt::format(
        "{}: spherical harmonics of degree {} are cut to degree 3, the most that viewers draw",
        path, file.stored_sh_degree));
  }
  if (file.level_counts.empty() && level != 0 && level != -1) {
    call.warn(fmt::format("{}: level {} does nothing, since only a lod-meta.json has levels", path,
                          level));
  }
  return in_own_memory(Recipe(source), name, call);
}

Contents view_contents(const v1::SplatArrays& arrays) {
  check_arrays(arrays);
  SceneInfo info;
  info.sh_degree = arrays.sh_degree;
  info.mode = own_enum<RenderMode>("render_mode", arrays.render_mode, v1::RenderMode::k2dgs);
  const auto coefficients = static_cast<uint32_t>(sh_per_channel(arrays.sh_degree));
  const auto strided = [](const v1::Array& array, const std::array<int64_t, 3>& packed) {
    return StridedArray<const float*>{array.data, 0, array.strides.value_or(packed)};
  };
  const StridedSplats<const float*> splats{strided(arrays.means, {3, 1}),
                                           strided(arrays.scales, {3, 1}),
                                           strided(arrays.quats, {4, 1}),
                                           strided(arrays.opacities, {1}),
                                           strided(arrays.sh0, {3, 1}),
                                           strided(arrays.shN, {3 * int64_t{coefficients}, 3, 1}),
                                           arrays.count,
                                           coefficients};
  if (arrays.gpu) return GpuArrays{splats, *arrays.gpu, arrays.stream, info};
  return Recipe(make_array_source(kArraysName, info, splats));
}

Recipe copy_of(const Contents& view, Call& call) {
  if (const auto* recipe = std::get_if<Recipe>(&view))
    return in_own_memory(*recipe, kArraysName, call);
  return on_host(view, call);
}

Recipe on_host(const Contents& contents, Call& call) {
  const auto* given = std::get_if<GpuArrays>(&contents);
  if (given == nullptr) return std::get<Recipe>(contents);
  return copy_from(*lease_gpu_of(*given, call), *given, call);
}

void apply_action(const Action& action, Recipe& recipe, const Double3& seed, Call& call) {
  Job job;
  job.seed = seed;
  job.actions = {action};
  Device device(call.device_request(), workload_of(job, recipe.source_splats(), false, false),
                call.kernels, call.device_events());
  editor_for(job, device, call).apply(job.actions, recipe);
  device.wait(call);
}

WorkingScene::WorkingScene(const Contents& contents, Workload workload, ScenePlan plan, Call& call)
    : contents_(contents), plan_(std::move(plan)), call_(call) {
  DeviceRequest request = call.device_request();
  if (workload.tasks.none()) request.kind = DeviceRequest::Kind::kCpu;
  const auto* arrays = std::get_if<GpuArrays>(&contents);
  if (arrays != nullptr && request.kind != DeviceRequest::Kind::kCpu) {
    work_in_place(*arrays, workload);
    return;
  }
  Recipe recipe = on_host(contents, call);
  workload.splats = recipe.source_splats();
  load(std::move(recipe), device_.emplace(request, workload, call.kernels, call.device_events()));
}

void WorkingScene::work_in_place(const GpuArrays& arrays, const Workload& workload) {
  if (call_.control.gpu.value_or(arrays.gpu) != arrays.gpu) {
    refuse_argument("device",
                    fmt::format("it names GPU {}, but the arrays lie on GPU {}; name that "
                                "one, or none",
                                *call_.control.gpu, arrays.gpu));
  }
  DeviceRequest request = call_.device_request();
  request.gpu = arrays.gpu;
  request.started = lease_gpu_of(arrays, call_);
  request.subject = std::string(kArraysName) + ": ";
  Device::Events events = call_.device_events();
  events.leaving_gpu = [this, &arrays, gpu = request.started] {
    loaded_ = {};
    Device cpu = cpu_device(call_);
    load(copy_from(*gpu, arrays, call_), cpu);
  };
  device_.emplace(request, workload, call_.kernels, std::move(events));
  device_->run_if_on_gpu([&](cuda::GpuBackend& gpu) {
    cuda::BorrowedSplats borrowed = gpu.borrow(arrays.splats, call_);
    const size_t count = arrays.splats.count;
    if (!borrowed.valid || borrowed.valid->size() < count)
      call_.warn(describe_dropped(kArraysName, count, borrowed.dropped));
    if (!borrowed.valid) refuse_empty(kArraysName, count, borrowed.dropped);
    loaded_.scene.info = arrays.info;
    loaded_.scene.on_device = std::move(borrowed.valid);
    loaded_.clipped_splats = borrowed.clipped;
  });
}

void WorkingScene::load(Recipe recipe, Device& device) {
  const Job job;
  SceneEditor editor = editor_for(job, device, call_);
  recipe.move_into(Transform::of_ply_frame());
  loaded_ = editor.load_onto_device(recipe, plan_);
  if (loaded_.scene.splats.empty())
    refuse_empty(recipe.name(), recipe.source_splats(), editor.dropped());
}

void WorkingScene::warn_of(const std::function<std::optional<std::string>(SplatView)>& loss) {
  device_->run(call_, [&](Backend& /*backend*/) {
    call_.warn_of(name_of(contents_), loss(scene().view()));
  });
}

std::string name_of(const Contents& contents) {
  const auto* recipe = std::get_if<Recipe>(&contents);
  return recipe != nullptr ? recipe->name() : kArraysName;
}

}  // namespace splatkiln::api
