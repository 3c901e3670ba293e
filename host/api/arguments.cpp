#include "api/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "edit/scene_source.hpp"

namespace splatkiln::api {
namespace {

void check_arrays(const v1::SplatArrays& arrays) {
  check_number("count", static_cast<double>(arrays.count),
               arrays.count > 0 && arrays.count <= kMaxSplats, "from 1 to 2147483647 splats");
  check_number("sh_degree", arrays.sh_degree,
               arrays.sh_degree >= 0 && arrays.sh_degree <= kMaxShDegree, "0, 1, 2 or 3");
  check_number("gpu", arrays.gpu.value_or(0), arrays.gpu.value_or(0) >= 0,
               "0 or more, or none for the host");
  const auto check = [](std::string_view name, const v1::Array& array) {
    if (array.data == nullptr) refuse_argument(name, "its data is null; point it at the floats");
    if (reinterpret_cast<uintptr_t>(array.data) % alignof(float) != 0)
      refuse_argument(name, "its address is no multiple of 4; copy the array");
  };
  check("means", arrays.means);
  check("scales", arrays.scales);
  check("quats", arrays.quats);
  check("opacities", arrays.opacities);
  check("sh0", arrays.sh0);
  if (arrays.sh_degree > 0) check("shN", arrays.shN);
  if (arrays.sh_degree == 0 && arrays.shN.data != nullptr)
    refuse_argument("sh_degree", "it is 0, but shN is given; set the degree, or leave shN null");

  constexpr uintptr_t kCudaStreamPerThread = 2;
  if (arrays.stream != nullptr && !arrays.gpu)
    refuse_argument("stream", "it is for arrays on a GPU; set gpu, or leave the stream null");
  if (reinterpret_cast<uintptr_t>(arrays.stream) == kCudaStreamPerThread) {
    refuse_argument("stream",
                    "the per-thread default stream cannot be reached from the library's own "
                    "thread; pass another stream, or wait for that one and pass none");
  }
}

int within(const char* name, int value, int least, int most) {
  check_number(name, value, value >= least && value <= most,
               fmt::format("a number from {} to {}", least, most));
  return value;
}

}  // namespace

void refuse_argument(std::string_view name, std::string_view reason) {
  throw public_error<v1::ArgumentError>(code::kBadUsage, fmt::format("{}: {}", name, reason));
}

void check_number(std::string_view name, double value, bool is_valid, std::string_view expected) {
  if (!is_valid) refuse_argument(name, fmt::format("it cannot be {}; give {}", value, expected));
}

void check_length(std::string_view name, double value) {
  check_number(name, value, value >= 0 && value <= 1e30, "a number of 0 or more");
}

void check_vector(std::string_view name, const v1::Vector& vector) {
  // Beyond this, squares of distances would overflow.
  constexpr double kGreatest = 1e30;
  for (const double number : vector) {
    if (std::abs(number) <= kGreatest) continue;
    refuse_argument(name, fmt::format("it cannot be ({}); give three numbers within 1e30",
                                      fmt::join(vector, ", ")));
  }
}

void check_voxel_values(double size, double opacity) {
  check_number("size", size, size >= kSmallestVoxelSize && size <= kLargestVoxelSize,
               "a length above 0, such as 0.05");
  check_number("opacity", opacity, opacity >= 0 && opacity <= 1, "a number from 0 to 1");
}

RunOptions own_options(const v1::Control& control) {
  check_number("gpu", control.gpu.value_or(0), control.gpu.value_or(0) >= 0, "0 or more");
  check_number("threads", control.threads, control.threads >= 0, "a count, or 0 for all cores");
  return {
      .device = {.kind = own_enum<DeviceRequest::Kind>("device", control.device, v1::Device::kCuda),
                 .gpu = control.gpu.value_or(0),
                 .gpu_memory = control.gpu_memory,
                 .names_gpu = control.gpu.has_value()},
      .always_starts_device = false};
}

Walker own_walker(std::string_view name, const v1::Walker& walker) {
  for (const double size : {walker.height, walker.radius, walker.step}) check_length(name, size);
  check_number(name, walker.height, walker.step < walker.height,
               "a height above the step, which is 0.3 unless it is set");
  return {walker.height, walker.radius, walker.step};
}

CollisionOptions own_options(const v1::VoxelOptions& given) {
  check_voxel_values(given.size, given.opacity);
  CollisionOptions options;
  options.voxels.size = given.size;
  options.voxels.opacity = given.opacity;
  options.voxels.model = own_enum<VoxelModel>("model", given.model, v1::VoxelModel::kWatertight);
  options.voxelizes_dense_part = given.auto_box && !given.box;
  if (given.box) {
    check_vector("box", given.box->min);
    check_vector("box", given.box->max);
    for (size_t axis = 0; axis < 3; ++axis) {
      if (given.box->min[axis] >= given.box->max[axis])
        refuse_argument("box", "it is empty; give the minimum corner first, then the maximum");
    }
    options.voxels.box = {given.box->min, given.box->max};
  }

  // As in the command, an external fill or a carve of size 0 is off.
  const v1::VoxelSteps& steps = given.steps;
  FillOptions& fills = options.fills;
  check_length("min_island", fills.least_island = steps.min_island);
  check_length("external_fill", steps.external_fill.value_or(0));
  if (steps.external_fill > 0) fills.external_fill = steps.external_fill;
  check_length("floor_fill", (fills.floor_fill = steps.floor_fill).value_or(0));
  if (steps.carve) {
    for (const double size : {steps.carve->height, steps.carve->radius})
      check_length("carve", size);
    if (steps.carve->height > 0) fills.carve = {steps.carve->height, steps.carve->radius};
  }
  if (steps.walk) fills.walk = own_walker("walk", *steps.walk);
  check_vector("seed", steps.seed.value_or(v1::Vector{}));
  if (steps.seed || steps.auto_seed || steps.walk) options.seed = steps.seed;
  if (steps.seed && steps.seed_on_ground) (*options.seed)[1] = kOnTheGround;
  return options;
}

SogOptions own_options(const v1::SogOptions& given) {
  SogOptions options;
  options.version = within("sog_version", given.sog_version, 2, 3);
  check_number("sh_color_error", given.sh_color_error,
               given.sh_color_error >= SogOptions::kLeastColourError, "colour levels from 0.01");
  options.sh_colour_error = given.sh_color_error;
  if (given.sh_palette_size) {
    options.sh_palette_size = within("sh_palette_size", *given.sh_palette_size, 1,
                                     static_cast<int>(options.most_palette_entries()));
  }
  options.sh_iterations =
      within("sh_iterations", given.sh_iterations, 0, SogOptions::kMostIterations);
  if (given.webp_effort)
    options.webp_effort = within("webp_effort", *given.webp_effort, 0, SogOptions::kMostWebpEffort);
  options.extras = given.sog_extras;
  options.blind = given.sog_blind;
  return options;
}

LodOptions own_options(const v1::LodOptions& given) {
  constexpr int kMost = LodOptions::kMostUnits;
  if (given.lod_levels) within("lod_levels", *given.lod_levels, 0, LodOptions::kMostLevels);
  check_length("lod_chunk_extent", given.lod_chunk_extent);
  if (given.lod_file_count.empty()) refuse_argument("lod_file_count", "it is empty; give a count");
  for (const int count : given.lod_file_count) within("lod_file_count", count, 1, kMost);
  if (std::ranges::count(given.coarser_levels, nullptr) > 0)
    refuse_argument("coarser_levels", "one is null; give a scene for each");
  return {given.lod_levels, within("lod_chunk_count", given.lod_chunk_count, 1, kMost),
          given.lod_chunk_extent, within("lod_chunk_min", given.lod_chunk_min, 0, kMost),
          given.lod_file_count};
}

OutputOptions own_options(const v1::WriteOptions& given) {
  // Not in braces: g++ 12 destroys a base twice if a later one throws.
  OutputOptions options;
  options.order = own_enum<SplatOrder>("order", given.order, v1::Order::kKd);
  options.ply_layout =
      own_enum<PlyLayout>("ply_columns", given.ply_columns, v1::PlyColumns::kInria);
  static_cast<CollisionOptions&>(options) = own_options(given.voxels);
  options.picture = own_options(given.picture);
  options.sog = own_options(given.sog);
  options.lod = own_options(given.lod);
  options.page = {given.page.viewer, given.page.viewer_settings, given.page.unbundled,
                  given.page.title};
  if (given.mesh) options.mesh = own_enum<MeshShape>("mesh", *given.mesh, v1::MeshShape::kFaces);
  if (given.mesh_triangles != 0) {
    check_number("mesh_triangles", given.mesh_triangles,
                 given.mesh_triangles >= kLeastMeshTriangles, "0, or at least 12");
    options.mesh_triangles = given.mesh_triangles;
    options.mesh = options.mesh.value_or(MeshShape::kSmooth);
  }
  check_number("spz_version", given.spz_version, given.spz_version == 3 || given.spz_version == 4,
               "3 or 4");
  options.spz_version = given.spz_version;
  return options;
}

Source source_of(const v1::SplatArrays& arrays) {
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
  if (arrays.gpu) return {.on_gpu = GpuArrays{splats, *arrays.gpu, arrays.stream, info}};
  return {{{Recipe(make_array_source(kArraysName, info, splats))}}};
}

}  // namespace splatkiln::api
