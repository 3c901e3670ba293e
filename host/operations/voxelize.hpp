// From splats or a stored file to voxels, through the steps that follow, to their files.
#pragma once

#include "core/triangle_mesh.hpp"
#include "operations/working_scene.hpp"

namespace splatkiln {

// A box has as many.
inline constexpr int kLeastMeshTriangles = 12;

struct CollisionOptions {
  VoxelOptions voxels;
  bool voxelizes_dense_part = false;  // in place of the options' box
  bool sets_voxel_model = false;      // else publish also uses the watertight one, to seal walls
  FillOptions fills;
  std::optional<Double3> seed = Double3();  // none to find one
  std::optional<MeshShape> mesh;
  uint64_t mesh_triangles = 0;             // the most that it may have; 0 for no limit
  double least_area = kLeastWalkableArea;  // for the walk check

  [[nodiscard]] Walker walker() const { return fills.walk.value_or(Walker()); }
};

// Voxels, and how they were made. It is cheap to copy.
struct MadeVoxels {
  std::string name;    // the subject of messages
  std::string origin;  // what messages say that they were made from
  std::shared_ptr<const Octree> octree;
  std::optional<Recipe::InputFile> file = std::nullopt;   // if they were read
  std::optional<VoxelOptions> rasterized = std::nullopt;  // if they were not
  std::optional<Box<double>> dense = std::nullopt;  // the scene's dense part, if it was needed
  std::optional<Filled> filled = std::nullopt;      // if the steps ran
  // What sealing has found out about `octree`, so that the steps need not do it again.
  std::optional<CleanVoxels> clean = std::nullopt;
  std::optional<Double3> spawn = std::nullopt;  // for the mesh, if it is not under the seed
};

// The point on the floor where walk mode started, if it ran.
std::optional<Double3> spawn_of(const Filled& filled);

// Plain voxels. `dense` saves finding that part again.
MadeVoxels voxelize(WorkingScene& working, const CollisionOptions& options, const std::string& name,
                    Context& context, const std::optional<Box<double>>& dense = std::nullopt);
// Only the back end's part of that, whose LimitError names just a cause. `splats` is asked anew if
// the CPU takes over.
Octree rasterize(const std::function<SplatView()>& splats, const VoxelOptions& options,
                 Context& context);

MadeVoxels open_voxels(const std::string& path, Context& context);

// Islands, fills, carve and walk mode. Even without any, it sets `filled`.
void run_steps(MadeVoxels& made, const CollisionOptions& options, Context& context);

// After the steps, if there are any.
Report::Mesh write_mesh(MadeVoxels made, MeshShape shape, Sink& file, Context& context,
                        uint64_t most_triangles = 0);

struct VoxelFiles {
  // Adds NAME.voxel.json and the files that go with it.
  VoxelFiles(const std::string& name, const CollisionOptions& options, OutputGroup& outputs);

  Sink& header;
  Sink& data;
  Sink* mesh;  // null if none was asked for
};

// Also puts them in the report.
void write_voxel_files(const MadeVoxels& made, const VoxelFiles& files,
                       const CollisionOptions& options, Context& context);

}  // namespace splatkiln
