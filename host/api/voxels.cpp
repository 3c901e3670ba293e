// Making, keeping and asking Voxels.
#include "api/arguments.hpp"
#include "api/contents.hpp"
#include "api/files.hpp"
#include "collision/queries.hpp"
#include "core/system_limits.hpp"
#include "formats/voxel_names.hpp"
#include "formats/voxel_writer.hpp"
#include "pipeline/loss_warnings.hpp"
#include "pipeline/stored_files.hpp"
#include "pipeline/voxel_advice.hpp"

namespace splatkiln::api {
namespace {

VoxelOptions own_options(const v1::VoxelOptions& given) {
  check_voxel_values(given.size, given.opacity);
  VoxelOptions options;
  options.size = given.size;
  options.opacity = given.opacity;
  options.model = own_enum<VoxelModel>("model", given.model, v1::VoxelModel::kWatertight);
  if (!given.box) return options;
  check_vector("box", given.box->min);
  check_vector("box", given.box->max);
  for (size_t axis = 0; axis < 3; ++axis) {
    if (given.box->min[axis] >= given.box->max[axis])
      refuse_argument("box", "it is empty; give the least corner first, then the greatest");
  }
  options.box = {given.box->min, given.box->max};
  return options;
}

Octree voxelize(const Contents& contents, VoxelOptions options, Call& call) {
  WorkingScene working(contents, Workload().add(options.model), {}, call);
  working.warn_of(loss_to_floats);
  options.memory_bytes = available_memory_bytes();
  Device& device = working.device();
  device.weigh_voxels(working.scene().view(), options);
  Octree octree;
  device.run(call, [&](Backend& backend) {
    const SplatView splats = working.scene().view();
    try {
      octree = backend.build_octree(*backend.rasterize(splats, options, call), call);
    } catch (const LimitError& error) {
      HostArray<Splat> storage;
      throw LimitError(fmt::format(
          "{}: cannot voxelize at size {}: {}; {}", name_of(contents), options.size, error.what(),
          advise_on_voxels(splats.all_on_host(storage), options, call.kernels).text()));
    }
  });
  return octree;
}

Octree read_octree(const std::string& path, Call& call) {
  call.begin(Stage::kRead);
  return load_voxels(path, [&](const std::string& message) { call.warn(message); }).octree;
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

struct Voxels::State {
  Octree octree;
};

Voxels::Voxels(State state) : state_(std::make_shared<State>(std::move(state))) {}

Voxels Scene::voxelize(const VoxelOptions& options, const Control& control) const {
  return Voxels(Voxels::State{Call::result_of(control, [&](Call& call) {
    Octree octree = api::voxelize(state_->contents, api::own_options(options), call);
    if (octree.nodes.empty()) {
      call.warn(fmt::format(
          "{}: no voxel is solid, so nothing will collide; lower opacity (now {}), or change size "
          "(now {}){}",
          api::name_of(state_->contents), options.opacity, options.size,
          options.box ? " or box" : ""));
    }
    return octree;
  })});
}

Voxels Voxels::read(const std::filesystem::path& path, const Control& control) {
  api::check_header_name(path);
  return Voxels(
      State{Call::result_of(control, [&](Call& call) { return api::read_octree(path, call); })});
}

Voxels Voxels::decode(std::string_view json, std::string_view bin, const Control& control) {
  const std::string header = "decoded.voxel.json";
  State state;
  Call::run(control, [&](Call& call) {
    api::read_from_memory({{header, json}, {companion_of(header), bin}}, call,
                          [&](const std::filesystem::path& folder) {
                            state.octree = api::read_octree(folder / header, call);
                          });
  });
  return Voxels(std::move(state));
}

double Voxels::size() const { return state_->octree.voxel_size; }

Box Voxels::bounds() const {
  return {state_->octree.grid_bounds.min, state_->octree.grid_bounds.max};
}

bool Voxels::is_solid(const Vector& point, Outside outside) const {
  api::check_vector("point", point);
  return api::collider_of(state_->octree, outside).is_solid(point);
}

std::optional<Hit> Voxels::raycast(const Ray& ray, Outside outside) const {
  api::check_vector("origin", ray.origin);
  api::check_vector("direction", ray.direction);
  if (ray.direction == Vector{})
    api::refuse_argument("direction", "it is zero; give a vector of any other length");
  api::check_number("max_distance", ray.max_distance, ray.max_distance >= 0, "0 or more");
  const std::optional<RayHit> hit =
      api::collider_of(state_->octree, outside).cast(ray.origin, ray.direction, ray.max_distance);
  if (!hit) return std::nullopt;
  return Hit{hit->distance, hit->point, hit->normal};
}

std::optional<Contact> Voxels::contact(const Capsule& capsule, Outside outside) const {
  api::check_vector("centre", capsule.centre);
  api::check_number("radius", capsule.radius, capsule.radius > 0 && capsule.radius <= 1e30,
                    "a length above 0");
  api::check_number("half_height", capsule.half_height,
                    capsule.half_height >= 0 && capsule.half_height <= 1e30,
                    "a length of 0 or more");
  const Collider collider = api::collider_of(state_->octree, outside);
  const splatkiln::Capsule own{capsule.centre, capsule.half_height, capsule.radius};
  const std::optional<splatkiln::Contact> deepest = collider.deepest_contact(own);
  if (!deepest) return std::nullopt;
  return Contact{deepest->depth, deepest->point, deepest->normal, collider.push_out(own)};
}

Bytes Voxels::json() const {
  return api::bytes_written_by(
      [&](const ByteSink& sink) { write_voxel_header(state_->octree, sink); });
}

Bytes Voxels::bin() const {
  return api::bytes_written_by(
      [&](const ByteSink& sink) { write_voxel_data(state_->octree, sink); });
}

void Voxels::write(const std::filesystem::path& path, const Control& control) const {
  api::check_header_name(path);
  Call::run(control, [&](Call& call) {
    call.begin(Stage::kWrite);
    api::Outputs outputs;
    const ByteSink header = outputs.add(path, true);
    write_voxels(state_->octree, header, outputs.add(companion_of(path)));
    const std::string mesh = companion_of(path, kMeshSuffix);
    if (std::error_code error; std::filesystem::exists(mesh, error))
      call.warn(mesh + ": this mesh is from earlier voxels; make it anew, or delete it");
    outputs.commit(call);
  });
}

}  // namespace splatkiln::v1
