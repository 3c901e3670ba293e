#include "pipeline/voxel_outputs.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "formats/glb_writer.hpp"
#include "formats/voxel_names.hpp"
#include "formats/voxel_writer.hpp"

namespace splatkiln {
namespace {

// Runs `work`, and completes its errors, which name only a cause.
template <class Work>
auto naming(const OutputFile& file, const std::string& source, std::string_view way_out,
            const Work& work) {
  try {
    return work();
  } catch (const LimitError& error) {
    throw LimitError(fmt::format("{}: cannot make it from {}: {}; {}", file.name(), source,
                                 error.what(), way_out));
  }
}

Filled fill(JobRun& run, const Octree& octree, const std::string& name) {
  FillOptions options = run.job.fills;
  options.dense = run.dense;
  try {
    return fill_and_carve(octree, options, run.job.seed, run.clock,
                          [&](const std::string& message) { run.warn(name + ": " + message); });
  } catch (const NoSpaceError& error) {
    throw Error(name + ": " + error.what());
  }
}

Report::Mesh write_mesh(const WorldVoxels& voxels, MeshShape shape, const JobOutputs& outputs,
                        Progress& progress) {
  progress.begin(Stage::kMesh);
  const TriangleMesh mesh = collision_mesh(voxels, shape);
  progress.begin(Stage::kWrite);
  for (const JobOutputs::VoxelFiles& files : outputs.voxels) write_glb(mesh, *files.mesh);
  return {shape, mesh.positions.size(), mesh.triangles.size()};
}

}  // namespace

std::optional<Filled> write_voxel_outputs(JobRun& run, Octree octree,
                                          const std::optional<VoxelOptions>& rasterized,
                                          const JobOutputs& outputs) {
  const Job& job = run.job;
  const JobOutputs::VoxelFiles& first = outputs.voxels.front();
  std::optional<Filled> filled;
  if (job.fills.any() || job.mesh || job.kind == Job::Kind::kPublish) {
    naming(*first.header, scene_name(job),
           "check the steps' sizes, which are in scene units, or voxelize with a larger "
           "--voxel-size or a --voxel-box",
           [&] {
             filled = fill(run, octree, first.header->name());
             run.clock.begin(Stage::kOctree);
             Octree result = to_octree(filled->voxels);
             // A mesh alone must not crop what an earlier fill has kept.
             if (job.fills.any() || result.voxels_a_side() == octree.voxels_a_side())
               octree = std::move(result);
           });
  }
  run.clock.begin(Stage::kWrite);
  for (const JobOutputs::VoxelFiles& files : outputs.voxels) {
    write_voxels(octree, *files.header, *files.data);
    const std::string mesh = companion_of(files.header->name(), kMeshSuffix);
    if (std::error_code error; !job.mesh && std::filesystem::exists(mesh, error))
      run.warn(mesh + ": this mesh is from earlier voxels; add --collision-mesh, or delete it");
  }
  Report::Voxels& report = run.report.voxels.emplace(
      Report::Voxels{octree.voxel_size, octree.grid_bounds, octree.depth, octree.nodes.size(),
                     octree.mixed_blocks.size(), job.fills, filled ? filled->seed : std::nullopt,
                     std::nullopt, rasterized});
  if (!job.seed && report.seed)
    run.listener.note("seed: " + filled->voxels.point_text(*report.seed));
  if (job.mesh) {
    report.mesh = naming(*first.mesh, scene_name(job),
                         "voxelize with a larger --voxel-size or a --voxel-box, or add "
                         "--voxel-carve, which hides what cannot be reached",
                         [&] { return write_mesh(filled->voxels, *job.mesh, outputs, run.clock); });
  }
  return filled;
}

}  // namespace splatkiln
