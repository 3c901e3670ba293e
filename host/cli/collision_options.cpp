// The options of voxels, the steps on them, the walk check and queries.
#include <cfloat>
#include <cmath>
#include <limits>

#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

using enum OptionGroup::Role;

double parse_fill_size(const Value& value) {
  return value.text.empty() ? kDefaultFillSize
                            : parse_number(value, 0, DBL_MAX, "a length of 0 or more, such as 1.6");
}

std::optional<Body> parse_body(const Value& value) {
  if (value.text.empty()) return Body();
  constexpr std::string_view kExpected = "height,radius, both 0 or more, such as 1.6,0.2";
  const std::vector<double> sizes = parse_numbers(value, 2, kExpected);
  if (sizes[0] < 0 || sizes[1] < 0) value.refuse(kExpected);
  if (sizes[0] == 0) return std::nullopt;
  return Body{sizes[0], sizes[1]};
}

std::optional<Walker> parse_walker(const Value& value) {
  if (value.text.empty()) return Walker();
  if (finite_number(value.text) == 0) return std::nullopt;
  constexpr std::string_view kExpected =
      "height,radius,step, none below 0 and the step below the height, such as 1.7,0.2,0.3";
  const std::vector<double> sizes = parse_numbers(value, 3, kExpected);
  if (sizes[1] < 0 || sizes[2] < 0 || sizes[2] >= sizes[0]) value.refuse(kExpected);
  return Walker{sizes[0], sizes[1], sizes[2]};
}

std::optional<Double3> parse_seed(const Value& value) {
  if (lower_case(value.text) == "auto") return std::nullopt;
  if (fields_of(value.text).size() > 2) return parse_point(value);
  const std::vector<double> place = parse_numbers(value, 2, "three numbers x,y,z, or x,z, or auto");
  return Double3{place[0], kOnTheGround, place[1]};
}

void take_voxel_box(Command& command, const Value& value) {
  const std::string word = lower_case(value.text);
  command.job.voxelizes_dense_part = word == "auto";
  command.job.voxels.box =
      word == "auto" || word == "all" ? std::nullopt : std::optional(parse_voxel_box(value));
}

// Beyond this, squares of distances would overflow.
std::vector<double> parse_shape(const Value& value, size_t count, std::string_view expected) {
  constexpr double kGreatest = 1e30;
  std::vector<double> numbers = parse_numbers(value, count, expected);
  for (const double number : numbers) {
    if (std::abs(number) > kGreatest) value.refuse("numbers within 1e30");
  }
  return numbers;
}

Ray parse_ray(const Value& value) {
  constexpr std::string_view kExpected =
      "x,y,z,dx,dy,dz with a direction that is not zero, and if you like a greatest distance";
  const bool has_limit = fields_of(value.text).size() == 7;
  const std::vector<double> n = parse_shape(value, has_limit ? 7 : 6, kExpected);
  const Ray ray{{n[0], n[1], n[2]},
                {n[3], n[4], n[5]},
                has_limit ? n[6] : std::numeric_limits<double>::infinity()};
  if (ray.direction == Double3{} || ray.farthest < 0) value.refuse(kExpected);
  return ray;
}

Capsule parse_capsule(const Value& value, size_t count, std::string_view expected) {
  const std::vector<double> n = parse_shape(value, count, expected);
  const Capsule capsule{{n[0], n[1], n[2]}, count == 5 ? n[3] : 0, n.back()};
  if (capsule.half_height < 0 || capsule.radius <= 0) value.refuse(expected);
  return capsule;
}

}  // namespace

std::vector<OptionGroup> collision_options() {
  constexpr std::string_view kVoxels = "Voxels";
  constexpr std::string_view kSteps = "Steps on the voxels, which run in this order";
  constexpr std::string_view kWalking = "Walking";
  constexpr Subcommands kBuilders = kConvert | kPublish;
  constexpr auto fill_size = [](const Command& /*defaults*/) {
    return fmt::to_string(kDefaultFillSize);
  };
  const Option walk{
      "voxel-walk", "[HEIGHT,RADIUS,STEP]", "keep open only what a walker reaches on foot ({})",
      [](Command& c, const Value& v) { c.job.fills.walk = parse_walker(v); },
      [](const Command& /*defaults*/) {
        return fmt::format("{},{},{}", Walker().height, Walker().radius, Walker().step);
      }};
  return {
      {{.heading = kVoxels, .explained = kBuilders | kInspect | kBench, .named = kWriters},
       {{"voxel-size", "SIZE", "a voxel's edge, in scene units ({})",
         [](Command& c, const Value& v) {
           c.job.voxels.size = parse_voxel_size(v);
           c.job.sets_voxel_size = true;
         },
         [](const Command& c) { return fmt::to_string(c.job.voxels.size); }}}},
      {{.heading = kVoxels, .explained = kBuilders | kBench, .named = kWriters},
       {{"voxel-opacity", "T", "a voxel at least this opaque is solid ({})",
         [](Command& c, const Value& v) {
           c.job.voxels.opacity = parse_number(v, 0, 1, "a number from 0 to 1, such as 0.1");
         },
         [](const Command& c) { return fmt::to_string(c.job.voxels.opacity); }},
        {"voxel-model", "standard|watertight",
         "watertight leaves no holes in thin walls (standard)",
         [](Command& c, const Value& v) {
           c.job.voxels.model = static_cast<VoxelModel>(parse_choice(v, kVoxelModelNames));
           c.job.sets_voxel_model = true;
         }},
        {"voxel-box", "BOX", "voxelize only x,y,z,X,Y,Z; auto, for the dense part; or all ({})",
         take_voxel_box,
         [](const Command& c) -> std::string {
           return c.job.voxelizes_dense_part ? "auto" : "all";
         }}}},
      {{.heading = kSteps, .explained = kBuilders, .named = kWriters},
       {{"voxel-min-island", "VOLUME", "remove smaller floating solids ({})",
         [](Command& c, const Value& v) {
           c.job.fills.least_island =
               parse_number(v, 0, DBL_MAX, "a volume of 0 or more, such as 0.01");
         },
         [](const Command& c) { return fmt::to_string(c.job.fills.least_island); }},
        {"voxel-external-fill", "[SIZE]",
         "make a room's outside solid; closes gaps of 2 x SIZE ({})",
         [](Command& c, const Value& v) {
           const double size = parse_fill_size(v);
           c.job.fills.external_fill = size > 0 ? std::optional(size) : std::nullopt;
         },
         fill_size},
        {"voxel-floor-fill", "[SIZE]",
         "make all below the ground solid; closes holes of 2 x SIZE ({})",
         [](Command& c, const Value& v) { c.job.fills.floor_fill = parse_fill_size(v); },
         fill_size},
        {"voxel-carve", "[HEIGHT,RADIUS]", "keep open only what a body reaches from the seed ({})",
         [](Command& c, const Value& v) { c.job.fills.carve = parse_body(v); },
         [](const Command& /*defaults*/) {
           return fmt::format("{},{}", Body().height, Body().radius);
         }},
        walk,
        {"collision-mesh", "[smooth|faces]", "also write NAME.collision.glb (smooth)",
         [](Command& c, const Value& v) {
           constexpr std::array<std::string_view, 2> kShapes{"smooth", "faces"};
           c.job.mesh = static_cast<MeshShape>(v.text.empty() ? 0 : parse_choice(v, kShapes));
         }},
        {"mesh-triangles", "N", "write that mesh with at most N triangles",
         [](Command& c, const Value& v) {
           c.job.mesh_triangles = parse_count(v, kLeastMeshTriangles, INT32_MAX);
           c.job.mesh = c.job.mesh.value_or(MeshShape::kSmooth);
         }}}},
      {{.heading = kWalking, .explained = kCheck},
       {{"walk", "", "also fail voxels that are not walkable",
         [](Command& c, const Value& v) { c.checks_walk = v.is_on; }}}},
      {{.heading = kWalking, .explained = kCheck | kPreview},
       {{walk.names, walk.value, "the walker's size ({})", walk.take, walk.default_of}}},
      {{.heading = kWalking, .explained = kBuilders | kCheck | kPreview, .named = kEditors},
       {{"seed-pos", "x,y,z|x,z|auto", "where the walker, the steps and -C start ({})",
         [](Command& c, const Value& v) { c.job.seed = parse_seed(v); },
         [](const Command& c) -> std::string {
           return c.job.seed ? "0,0,0; auto with --voxel-walk" : "auto";
         }}}},
      {{.heading = kWalking, .explained = kPublish | kBatch | kCheck | kPreview},
       {{"min-area", "M2", "the walk check fails if less floor can be reached ({})",
         [](Command& c, const Value& v) {
           c.job.least_area = parse_number(v, 0, DBL_MAX, "an area of 0 or more, such as 20");
         },
         [](const Command& c) { return fmt::to_string(c.job.least_area); }}}},
      {{.heading = "Queries", .explained = kQuery, .role = kAction},
       {{"point", "x,y,z", "is it solid?",
         [](Command& c, const Value& v) { c.queries.emplace_back(parse_point(v)); }},
        {"ray", "x,y,z,dx,dy,dz[,MAX]", "the first solid on the way",
         [](Command& c, const Value& v) { c.queries.emplace_back(parse_ray(v)); }},
        {"sphere", "x,y,z,RADIUS", "the deepest contact, and a push that frees the sphere",
         [](Command& c, const Value& v) {
           c.queries.emplace_back(parse_capsule(v, 4, "x,y,z,radius with a radius above 0"));
         }},
        {"capsule", "x,y,z,HALF,RADIUS", "the same, around an upright segment of length 2 x HALF",
         [](Command& c, const Value& v) {
           c.queries.emplace_back(parse_capsule(
               v, 5, "x,y,z,half_height,radius with a radius above 0 and no size below 0"));
         }},
        {"outside", "empty|solid", "what lies beyond the grid (empty)",
         [](Command& c, const Value& v) {
           constexpr std::array<std::string_view, 2> kNames{"empty", "solid"};
           c.outside = static_cast<Outside>(parse_choice(v, kNames));
         }}}},
  };
}

}  // namespace splatkiln::cli
