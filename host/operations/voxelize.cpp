#include "operations/voxelize.hpp"

#include "analysis/dense_part.hpp"
#include "collision/set_search.hpp"
#include "collision/simplify.hpp"
#include "core/system_limits.hpp"
#include "formats/gltf/glb_writer.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "formats/voxel/voxel_writer.hpp"
#include "operations/stored_files.hpp"
#include "operations/voxel_advice.hpp"

namespace splatkiln {
namespace {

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

// Completes an error of a low layer, which names only a cause.
LimitError cannot_make(const std::string& name, const MadeVoxels& made, const LimitError& error,
                       const Phrase& remedy) {
  const std::string what = name == made.origin ? "go on" : "make it from " + made.origin;
  return {error.code(), name, phrase("cannot {}: {}", what, error.diagnostic().cause), remedy};
}

}  // namespace

std::optional<Double3> spawn_of(const Filled& filled) {
  if (!filled.walked) return std::nullopt;
  const Floors& floors = *filled.walked;
  const std::optional<Stand> stand =
      floors.stand_under(filled.seed.value(), floors.walker().radius);
  if (!stand) return std::nullopt;
  return floors.position_of(stand->foot);
}

Octree rasterize(const std::function<SplatView()>& splats, const VoxelOptions& options,
                 Context& context) {
  context.device().weigh_voxels(splats(), options);
  Octree octree;
  context.device().run(context, [&](Backend& backend) {
    octree = backend.build_octree(*backend.rasterize(splats(), options, context), context);
  });
  return octree;
}

MadeVoxels voxelize(WorkingScene& working, const CollisionOptions& options, const std::string& name,
                    Context& context, const std::optional<Box<double>>& dense) {
  const auto with_host_splats = [&](const std::function<void(std::span<const Splat>)>& use) {
    HostArray<Splat> storage;
    context.device().run(
        context, [&](Backend& /*backend*/) { use(working.scene().view().all_on_host(storage)); });
  };
  MadeVoxels made{name, working.name, nullptr, std::nullopt, options.voxels, dense};
  VoxelOptions& used = *made.rasterized;
  used.memory_bytes = std::min(used.memory_bytes, available_memory_bytes());
  if (!dense && (options.voxelizes_dense_part || options.fills.walk || !options.seed)) {
    context.begin(Stage::kRasterize);
    with_host_splats([&](auto splats) { made.dense = find_dense_part(splats).box; });
  }
  if (options.voxelizes_dense_part) {
    used.box = rounded_outward(made.dense.value());
    context.listener.note("voxel box: " + box_text(*used.box));
  }
  try {
    made.octree =
        std::make_shared<Octree>(rasterize([&] { return working.scene().view(); }, used, context));
  } catch (const LimitError& error) {
    VoxelAdvice advice;
    with_host_splats([&](auto splats) {
      advice = advise_on_voxels(splats, used, context.kernels, ProgressShare(context));
    });
    throw LimitError(error.code(), name,
                     phrase("cannot voxelize {} at size {}: {}",
                            name == working.name ? "the scene" : working.name, used.size,
                            error.diagnostic().cause),
                     advice.text());
  }
  if (!made.octree->nodes.empty()) return made;
  context.warn({code::kNoSolidVoxels, name, "no voxel is solid, so nothing will collide",
                phrase("lower {} (now {}), or change {} (now {}){}", setting::kVoxelOpacity,
                       used.opacity, setting::kVoxelSize, used.size,
                       used.box ? phrase(" or {}", setting::kVoxelBox) : "")});
  return made;
}

MadeVoxels open_voxels(const std::string& path, Context& context) {
  context.use_cpu("finished voxels need no GPU");
  context.begin(Stage::kRead);
  StoredVoxels stored = load_voxels(path, context.warn);
  if (stored.octree.nodes.empty())
    context.warn({code::kNoSolidVoxels, path, "no voxel is solid, so nothing will collide",
                  "voxelize the scene again"});
  return {path, path, std::make_shared<Octree>(std::move(stored.octree)),
          context.report.inputs.emplace_back(Recipe::InputFile{path, "voxel", stored.file_bytes})};
}

void run_steps(MadeVoxels& made, const CollisionOptions& options, Context& context) try {
  if (options.fills.any() && !made.rasterized && seems_filled(*made.octree)) {
    context.warn({code::kAlreadyFilled, made.origin,
                  "these voxels seem filled or carved already, and the solid outside that was "
                  "cropped from them now counts as air",
                  "start from plain voxels, with all steps in one run"});
  }
  FillOptions fills = options.fills;
  fills.dense = made.dense;
  const Warn warn = [&](Diagnostic warning) {
    warning.subject = made.name;
    context.warn(warning);
  };
  std::optional<CleanVoxels> clean = std::exchange(made.clean, std::nullopt);
  // A fill needs a wider grid than sealing had, and an empty result needs its warning.
  if (fills.has_fill() || (clean && clean->voxels.solid.root.is_empty())) clean.reset();
  made.filled = clean ? fill_and_carve(std::move(*clean), fills, options.seed, context, warn)
                      : fill_and_carve(*made.octree, fills, options.seed, context, warn);
  context.begin(Stage::kOctree);
  Octree result = to_octree(made.filled->voxels, ProgressShare(context));
  // A mesh alone must not crop what an earlier fill has kept.
  if (fills.any() || result.voxels_a_side() == made.octree->voxels_a_side())
    made.octree = std::make_shared<Octree>(std::move(result));
} catch (const LimitError& error) {
  throw cannot_make(
      made.name, made, error,
      phrase(
          "check the steps' sizes, which are in scene units, or voxelize with a larger {} or a {}",
          setting::kVoxelSize, setting::kVoxelBox));
} catch (const Error& error) {
  if (error.code() != code::kNoOpenSpace) throw;
  throw Error(error.code(), made.name, error.diagnostic().cause);
}

Report::Mesh write_mesh(MadeVoxels made, MeshShape shape, Sink& file, Context& context,
                        uint64_t most_triangles) {
  if (!made.filled) run_steps(made, {}, context);
  try {
    context.begin(Stage::kMesh);
    const ProgressShare stage(context);
    TriangleMesh mesh =
        collision_mesh(made.filled->voxels, shape, stage.part(most_triangles > 0 ? 0.2 : 1));
    const double error = most_triangles > 0 ? simplify(mesh, most_triangles, stage.part(0.8)) : 0;
    if (error > made.filled->voxels.voxel_size) {
      context.listener.note(fmt::format(
          "mesh: at {} triangles, parts may have moved by about {:.2g}, so check narrow passages",
          mesh.triangles.size(), error));
    }
    context.begin(Stage::kWrite);
    write_glb(mesh, file, made.spawn ? made.spawn : spawn_of(*made.filled));
    return {shape, mesh.positions.size(), mesh.triangles.size(), error};
  } catch (const LimitError& error) {
    throw cannot_make(
        file.name(), made, error,
        phrase("voxelize with a larger {} or a {}, or add {}, which hides what cannot be reached",
               setting::kVoxelSize, setting::kVoxelBox, setting::kCarve));
  }
}

VoxelFiles::VoxelFiles(const std::string& name, const CollisionOptions& options,
                       OutputGroup& outputs)
    : header(outputs.add_header(name)),
      data(outputs.add(companion_of(name))),
      mesh(options.mesh ? &outputs.add(companion_of(name, kMeshSuffix)) : nullptr) {}

void write_voxel_files(const MadeVoxels& made, const VoxelFiles& files,
                       const CollisionOptions& options, Context& context) {
  const Octree& octree = *made.octree;
  context.begin(Stage::kWrite);
  write_voxel_header(octree, files.header);
  write_voxel_data(octree, files.data);
  Report::Voxels& report = context.report.voxels.emplace(Report::Voxels{
      octree.voxel_size, octree.grid_bounds, octree.depth, octree.nodes.size(),
      octree.mixed_blocks.size(), options.fills, made.filled ? made.filled->seed : std::nullopt,
      std::nullopt, made.rasterized});
  if (!options.seed && report.seed)
    context.listener.note("seed: " + made.filled->voxels.point_text(*report.seed));
  const std::string mesh_name = companion_of(files.header.name(), kMeshSuffix);
  if (options.mesh) {
    report.mesh = write_mesh(made, *options.mesh, *files.mesh, context, options.mesh_triangles);
  } else if (context.outputs.has_older(mesh_name)) {
    context.warn({code::kStaleFile,
                  mesh_name,
                  "this mesh is from earlier voxels",
                  {"add --collision-mesh, or delete it", "make it again, or delete it"}});
  }
}

}  // namespace splatkiln
