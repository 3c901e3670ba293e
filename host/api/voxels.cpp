// Making, keeping and asking Voxels.
#include "api/files.hpp"
#include "api/results.hpp"
#include "collision/queries.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "formats/voxel/voxel_writer.hpp"
#include "io/output_set.hpp"
#include "operations/stored_files.hpp"

namespace splatkiln::api {
namespace {

// Without what only the call that made them needed.
MadeVoxels to_keep(MadeVoxels made) {
  made.rasterized = std::nullopt;
  made.dense = std::nullopt;
  if (!made.filled) return made;
  made.spawn = spawn_of(*made.filled);
  made.filled->walked = nullptr;
  return made;
}

v1::Bytes written_by(void (*write)(const Octree&, Sink&), const Octree& octree) {
  const auto file = std::make_shared<MemorySink>("");
  write(octree, *file);
  return bytes_of(file);
}

void check_header_name(const std::string& path) {
  if (!is_voxel_header(path))
    refuse_argument("path", path + " is no name for voxels; end it with .voxel.json");
}

Collider collider_of(const Octree& octree, v1::Outside outside) {
  return {octree, own_enum<Outside>("outside", outside, v1::Outside::kSolid)};
}

}  // namespace
}  // namespace splatkiln::api

namespace splatkiln::v1 {

using api::Call;

struct Voxels::State : MadeVoxels {};

Voxels::Voxels(State state) : state_(std::make_shared<State>(std::move(state))) {}

Voxels Scene::voxelize(const VoxelOptions& options, const Control& control) const {
  const CollisionOptions own = api::own_options(options);
  return Voxels(Voxels::State{Call(control).result_of(
      [&](Context& context) { return api::to_keep(make_voxels(state_->source, own, context)); })});
}

Voxels Voxels::read(const std::filesystem::path& path, const Control& control) {
  api::check_header_name(path);
  return Voxels(State{Call(control).result_of(std::bind_front(open_voxels, path.string()))});
}

Voxels Voxels::decode(std::string_view json, std::string_view bin, const Control& control) {
  const std::string header = "decoded.voxel.json";
  MadeVoxels made;
  api::read_from_memory(
      {{header, json}, {companion_of(header), bin}}, control,
      [&](const std::string& path, Context& context) { made = open_voxels(path, context); });
  made.name = made.origin = made.file->path = header;
  return Voxels(State{made});
}

Voxels Voxels::fill(const VoxelSteps& steps, const Control& control) const {
  const CollisionOptions own = api::own_options(VoxelOptions{.steps = steps});
  if (!own.fills.any()) return *this;
  return Voxels(State{Call(control).result_of([&](Context& context) {
    MadeVoxels made = *state_;
    made.file = std::nullopt;
    run_steps(made, own, context);
    return api::to_keep(made);
  })});
}

WalkCheck Voxels::check_walk(const WalkOptions& options, const Control& control) const {
  const splatkiln::Walker walker = api::own_walker("walker", options.walker);
  api::check_vector("seed", options.seed.value_or(Vector{}));
  api::check_length("min_area", options.min_area);
  return Call(control).result_of([&](Context& context) {
    context.begin(Stage::kWalk);
    const ProgressShare stage(context);
    const Floors floors = floors_of(*state_->octree, walker, state_->name, stage.part(0.7));
    return api::to_public(
        splatkiln::check_walk(floors, options.seed, options.min_area, stage.part(0.3)));
  });
}

Differences Voxels::compare(const Voxels& other, const Control& control) const {
  return Call(control).result_of([&](Context& context) {
    return api::to_public(splatkiln::compare(*state_, *other.state_, context));
  });
}

Bytes Voxels::mesh(MeshShape shape, const Control& control) const {
  const auto own = api::own_enum<splatkiln::MeshShape>("shape", shape, MeshShape::kFaces);
  return Call(control).result_of([&](Context& context) {
    const auto file = std::make_shared<MemorySink>(state_->name);
    write_mesh(*state_, own, *file, context);
    return api::bytes_of(file);
  });
}

double Voxels::size() const { return state_->octree->voxel_size; }

Box Voxels::bounds() const {
  return {state_->octree->grid_bounds.min, state_->octree->grid_bounds.max};
}

bool Voxels::is_solid(const Vector& point, Outside outside) const {
  api::check_vector("point", point);
  return api::collider_of(*state_->octree, outside).is_solid(point);
}

std::optional<Hit> Voxels::raycast(const Ray& ray, Outside outside) const {
  api::check_vector("origin", ray.origin);
  api::check_vector("direction", ray.direction);
  if (ray.direction == Vector{})
    api::refuse_argument("direction", "it is zero; give a vector of any other length");
  api::check_number("max_distance", ray.max_distance, ray.max_distance >= 0, "0 or more");
  const std::optional<RayHit> hit =
      api::collider_of(*state_->octree, outside).cast(ray.origin, ray.direction, ray.max_distance);
  if (!hit) return std::nullopt;
  return Hit{hit->distance, hit->point, hit->normal};
}

std::optional<Contact> Voxels::contact(const Capsule& capsule, Outside outside) const {
  api::check_vector("centre", capsule.centre);
  api::check_number("radius", capsule.radius, capsule.radius > 0 && capsule.radius <= 1e30,
                    "a length above 0");
  api::check_length("half_height", capsule.half_height);
  const Collider collider = api::collider_of(*state_->octree, outside);
  const splatkiln::Capsule own{capsule.centre, capsule.half_height, capsule.radius};
  const std::optional<splatkiln::Contact> deepest = collider.deepest_contact(own);
  if (!deepest) return std::nullopt;
  return Contact{deepest->depth, deepest->point, deepest->normal, collider.push_out(own)};
}

Bytes Voxels::json() const { return api::written_by(write_voxel_header, *state_->octree); }

Bytes Voxels::bin() const { return api::written_by(write_voxel_data, *state_->octree); }

void Voxels::write(const std::filesystem::path& path, const Control& control) const {
  api::check_header_name(path);
  OutputSet outputs(/*overwrite=*/true);
  Call(control).run(
      outputs, [&](Context& context) { convert(*state_, std::array{path.string()}, {}, context); });
}

}  // namespace splatkiln::v1
