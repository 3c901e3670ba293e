#include "cli/collision_values.hpp"

#include <cmath>
#include <limits>

#include "cli/option_values.hpp"
#include "core/text.hpp"

namespace splatkiln::cli {
namespace {

using Text = const std::string&;

double parse_fill_size(std::string_view option, Text text) {
  const std::optional<double> size = text.empty() ? kDefaultFillSize : finite_number(text);
  if (!size || *size < 0) refuse_value(option, text, "a length of 0 or more, such as 1.6");
  return *size;
}

std::optional<Body> parse_body(Text text) {
  if (text.empty()) return Body();
  constexpr std::string_view kExpected = "height,radius, both 0 or more, such as 1.6,0.2";
  const std::vector<double> sizes = parse_numbers("--voxel-carve", text, 2, kExpected);
  if (sizes[0] < 0 || sizes[1] < 0) refuse_value("--voxel-carve", text, kExpected);
  if (sizes[0] == 0) return std::nullopt;
  return Body{sizes[0], sizes[1]};
}

std::optional<Walker> parse_walker(Text text) {
  if (text.empty()) return Walker();
  if (finite_number(text) == 0) return std::nullopt;
  constexpr std::string_view kExpected =
      "height,radius,step, none below 0 and the step below the height, such as 1.7,0.2,0.3";
  const std::vector<double> sizes = parse_numbers("--voxel-walk", text, 3, kExpected);
  if (sizes[1] < 0 || sizes[2] < 0 || sizes[2] >= sizes[0])
    refuse_value("--voxel-walk", text, kExpected);
  return Walker{sizes[0], sizes[1], sizes[2]};
}

double parse_amount(std::string_view option, Text text, std::string_view expected) {
  const std::optional<double> amount = finite_number(text);
  if (!amount || *amount < 0) refuse_value(option, text, expected);
  return *amount;
}

MeshShape parse_mesh_shape(Text text) {
  const std::string shape = lower_case(text);
  if (shape == "faces") return MeshShape::kFaces;
  if (!shape.empty() && shape != "smooth")
    refuse_value("--collision-mesh", text, "smooth or faces");
  return MeshShape::kSmooth;
}

// Beyond this, squares of distances would overflow.
std::vector<double> parse_shape(std::string_view option, Text text, size_t count,
                                std::string_view expected) {
  constexpr double kGreatest = 1e30;
  std::vector<double> numbers = parse_numbers(option, text, count, expected);
  for (const double number : numbers) {
    if (std::abs(number) > kGreatest) refuse_value(option, text, "numbers within 1e30");
  }
  return numbers;
}

Ray parse_ray(Text text) {
  constexpr std::string_view kExpected =
      "x,y,z,dx,dy,dz with a direction that is not zero, and if you like a greatest distance";
  const bool has_limit = fields_of(text).size() == 7;
  const std::vector<double> n = parse_shape("--ray", text, has_limit ? 7 : 6, kExpected);
  const Ray ray{{n[0], n[1], n[2]},
                {n[3], n[4], n[5]},
                has_limit ? n[6] : std::numeric_limits<double>::infinity()};
  if (ray.direction == Double3{} || ray.farthest < 0) refuse_value("--ray", text, kExpected);
  return ray;
}

Capsule parse_capsule(std::string_view option, Text text, size_t count, std::string_view expected) {
  const std::vector<double> n = parse_shape(option, text, count, expected);
  const Capsule capsule{{n[0], n[1], n[2]}, count == 5 ? n[3] : 0, n.back()};
  if (capsule.half_height < 0 || capsule.radius <= 0) refuse_value(option, text, expected);
  return capsule;
}

}  // namespace

void add_walk_option(OptionTable& table, Job& job) {
  table.add_optional("voxel-walk", {}, [&job](Text text) { job.fills.walk = parse_walker(text); });
}

void add_area_option(OptionTable& table, Job& job) {
  table.add_value("min-area", [&job](Text text) {
    job.least_area = parse_amount("--min-area", text, "an area of 0 or more, such as 20");
  });
}

void add_collision_options(OptionTable& table, Job& job) {
  add_walk_option(table, job);
  table.add_value("voxel-min-island", [&job](Text text) {
    job.fills.least_island =
        parse_amount("--voxel-min-island", text, "a volume of 0 or more, such as 0.01");
  });
  table.add_optional("voxel-external-fill", {}, [&job](Text text) {
    const double size = parse_fill_size("--voxel-external-fill", text);
    job.fills.external_fill = size > 0 ? std::optional(size) : std::nullopt;
  });
  table.add_optional("voxel-floor-fill", {}, [&job](Text text) {
    job.fills.floor_fill = parse_fill_size("--voxel-floor-fill", text);
  });
  table.add_optional("voxel-carve", {}, [&job](Text text) { job.fills.carve = parse_body(text); });
  table.add_optional("collision-mesh", {"smooth", "faces"},
                     [&job](Text text) { job.mesh = parse_mesh_shape(text); });
}

void add_query_options(OptionTable& table, std::vector<Query>& queries, Outside& outside) {
  table.add_value("point", [&](Text text) { queries.emplace_back(parse_point("--point", text)); });
  table.add_value("ray", [&](Text text) { queries.emplace_back(parse_ray(text)); });
  table.add_value("sphere", [&](Text text) {
    queries.emplace_back(parse_capsule("--sphere", text, 4, "x,y,z,radius with a radius above 0"));
  });
  table.add_value("capsule", [&](Text text) {
    queries.emplace_back(
        parse_capsule("--capsule", text, 5,
                      "x,y,z,half_height,radius with a radius above 0 and no size below 0"));
  });
  table.add_value("outside", [&](Text text) {
    const std::string word = lower_case(text);
    if (word != "empty" && word != "solid") refuse_value("--outside", text, "empty or solid");
    outside = word == "solid" ? Outside::kSolid : Outside::kEmpty;
  });
}

}  // namespace splatkiln::cli
