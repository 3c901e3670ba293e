#include "pipeline/job.hpp"

#include <fmt/format.h>

#include <new>

#include "collision/set_search.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "formats/voxel_names.hpp"
#include "pipeline/compare.hpp"
#include "pipeline/inspect.hpp"
#include "pipeline/publish.hpp"
#include "pipeline/voxel_outputs.hpp"

namespace splatkiln {
namespace {

void warn_of_idle_steps(JobRun& run, const JobOutputs& outputs) {
  const Job& job = run.job;
  if (outputs.compressed.empty() && job.order) {
    run.warn(scene_name(job) +
             ": --order does nothing without a compressed PLY; add an output NAME.compressed.ply");
  }
  if (!outputs.voxels.empty() || (!job.fills.any() && !job.mesh && !job.sets_voxel_model)) return;
  run.warn(scene_name(job) +
           ": the steps on voxels and --voxel-model do nothing without any; add an output "
           "NAME.voxel.json");
}

void convert_splats(JobRun& run) {
  run.open_inputs();
  JobOutputs outputs(run.job);
  warn_of_idle_steps(run, outputs);
  Scene scene = run.read(outputs);
  run.write_plys(scene, outputs, run.job.order.value_or(SplatOrder::kMorton));
  if (!outputs.voxels.empty()) {
    const VoxelOptions options = run.voxel_options(scene);
    Octree octree = run.voxelize(scene, options, outputs.voxels[0].header->name());
    scene = {};
    write_voxel_outputs(run, std::move(octree), options, outputs);
  }
  run.finish(outputs);
}

// A fill leaves solid faces, or a grid that reaches beyond its scene.
bool seems_filled(const Octree& octree) {
  Box<double> scene = octree.scene_bounds;
  for (int axis = 0; axis < 3; ++axis) {
    scene.min[axis] -= (kBlockSide + 0.01) * octree.voxel_size;
    scene.max[axis] += (kBlockSide + 0.01) * octree.voxel_size;
  }
  const VoxelSet solid = in_own_grid(octree).solid;
  int solid_faces = 0;
  for (int face = 0; face < 6; ++face)
    solid_faces += has_any(solid, Side::kOut, face_of(solid.grid, face)) ? 0 : 1;
  return !octree.nodes.empty() && (solid_faces >= 4 || !contains(scene, octree.grid_bounds));
}

void convert_voxels(JobRun& run, const JobInput& input) {
  const Job& job = run.job;
  JobOutputs outputs(job);
  if (job.inputs.size() > 1) {
    throw Error(input.path +
                ": voxels cannot be merged; name them as the only input, or if this is meant as an "
                "output, put -o before each output");
  }
  if (!input.actions.empty() || !job.actions.empty() || !outputs.plain.empty() ||
      !outputs.compressed.empty()) {
    throw Error(input.path +
                ": voxels hold no splats, so they take no action and give no PLY; name the "
                "scene that they were made from, or see splatkiln check and splatkiln query");
  }
  warn_of_idle_steps(run, outputs);
  Octree octree = run.read_voxels(input.path);
  if (job.sets_voxel_size && job.voxels.size != octree.voxel_size) {
    throw Error(fmt::format(
        "{}: its voxels have size {}, not {}; leave --voxel-size out, or voxelize the scene anew",
        input.path, octree.voxel_size, job.voxels.size));
  }
  if (job.voxels.opacity != VoxelOptions().opacity || job.voxels.box || job.voxelizes_dense_part ||
      job.sets_voxel_model || job.level != 0) {
    run.warn(input.path +
             ": --voxel-opacity, --voxel-box, --voxel-model and -L do nothing to finished voxels; "
             "to change them, voxelize the scene anew");
  }
  if (job.fills.any() && seems_filled(octree)) {
    run.warn(input.path +
             ": these voxels seem filled or carved already, and the solid outside that was cropped "
             "from them now counts as air; start from plain voxels, with all steps in one run");
  }
  if (!outputs.voxels.empty()) write_voxel_outputs(run, std::move(octree), std::nullopt, outputs);
  run.finish(outputs);
}

void convert(JobRun& run) {
  for (const JobInput& input : run.job.inputs) {
    if (is_voxel_header(input.path)) return convert_voxels(run, input);
  }
  convert_splats(run);
}

}  // namespace

Workload workload_of(const Job& job, uint64_t splats, bool compresses, bool voxelizes) {
  const bool publishes = job.kind == Job::Kind::kPublish;
  Workload workload{splats};
  if (compresses)
    workload.add(job.order.value_or(publishes ? SplatOrder::kKd : SplatOrder::kMorton));
  if (job.has<MortonOrder>()) workload.add(SplatOrder::kMorton);
  if (job.has<VoxelFilter>()) workload.add(VoxelModel::kStandard);
  if (voxelizes) workload.add(job.voxels.model);
  // publish also voxelizes thin walls with the watertight model, to seal them.
  if (publishes && !job.sets_voxel_model) workload.add(VoxelModel::kWatertight);
  return workload;
}

Report run_job(const Job& job, JobListener& listener) {
  Report report;
  try {
    with_threads(job.threads > 0 ? job.threads : available_threads(), [&] {
      JobRun run(job, listener);
      switch (job.kind) {
        case Job::Kind::kConvert: convert(run); break;
        case Job::Kind::kInspect: inspect(run); break;
        case Job::Kind::kPreview: write_preview(run); break;
        case Job::Kind::kPublish: publish(run); break;
        case Job::Kind::kCompare: compare(run); break;
      }
      report = run.report;
    });
  } catch (const std::bad_alloc&) {
    throw Error(
        fmt::format("{}: there is not enough memory for this job; allow it more, or for "
                    "voxels raise --voxel-size",
                    scene_name(job)));
  }
  return report;
}

}  // namespace splatkiln
