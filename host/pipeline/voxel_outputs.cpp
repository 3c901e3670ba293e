#include "pipeline/voxel_outputs.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "formats/glb_writer.hpp"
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

WorldVoxels fill(const Octree& octree, const std::string& name, const Job& job, Progress& progress,
                 const Warn& warn) {
  try {
    return fill_and_carve(octree, job.fills, job.seed, progress,
                          [&](const std::string& message) { warn(name + ": " + message); });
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

Report::Voxels write_voxel_outputs(Octree octree, const std::string& source, const Job& job,
                                   const JobOutputs& outputs, Progress& progress,
                                   const Warn& warn) {
  const JobOutputs::VoxelFiles& first = outputs.voxels.front();
  std::optional<WorldVoxels> voxels;
  if (job.fills.any() || job.mesh) {
    naming(*first.header, source,
           "make the fills smaller, or voxelize with a larger --voxel-size or a --voxel-box", [&] {
             voxels = fill(octree, first.header->name(), job, progress, warn);
             progress.begin(Stage::kOctree);
             Octree result = to_octree(*voxels);
             // A mesh alone must not crop what an earlier fill has kept.
             if (job.fills.any() || result.voxels_a_side() == octree.voxels_a_side())
               octree = std::move(result);
           });
  }
  progress.begin(Stage::kWrite);
  for (const JobOutputs::VoxelFiles& files : outputs.voxels)
    write_voxels(octree, *files.header, *files.data);
  Report::Voxels report{
      octree.voxel_size,          octree.grid_bounds, octree.depth, octree.nodes.size(),
      octree.mixed_blocks.size(), job.fills,          job.seed};
  if (job.mesh) {
    report.mesh = naming(*first.mesh, source,
                         "voxelize with a larger --voxel-size or a --voxel-box, or add "
                         "--voxel-carve, which hides what cannot be reached",
                         [&] { return write_mesh(*voxels, *job.mesh, outputs, progress); });
  }
  return report;
}

}  // namespace splatkiln
