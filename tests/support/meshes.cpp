#include "support/meshes.hpp"

#include <cmath>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <numbers>
#include <set>

namespace splatkiln::test {
namespace {

double inner(const Double3& a, const Double3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double length(const Double3& a) { return std::sqrt(inner(a, a)); }
Double3 outer(const Double3& a, const Double3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Double3 place_of(const TriangleMesh& mesh, uint32_t vertex, const Double3& from = {}) {
  const Float3& place = mesh.positions[vertex];
  return {place[0] - from[0], place[1] - from[1], place[2] - from[2]};
}

double area(const TriangleMesh& mesh, const UInt3& triangle) {
  const Double3 first = place_of(mesh, triangle[0]);
  return length(outer(place_of(mesh, triangle[1], first), place_of(mesh, triangle[2], first))) / 2;
}

template <class Term>
double sum_over(const TriangleMesh& mesh, const Double3& from, const Term& term) {
  double sum = 0;
  for (const auto& [a, b, c] : mesh.triangles.span())
    sum += term(place_of(mesh, a, from), place_of(mesh, b, from), place_of(mesh, c, from));
  return sum;
}

}  // namespace

TriangleMesh mesh_in_glb(const std::string& bytes) {
  uint32_t json_bytes = 0;
  std::memcpy(&json_bytes, &bytes.at(12), 4);
  const auto json = nlohmann::json::parse(bytes.substr(20, json_bytes));
  if (!json.contains("meshes")) return {};
  TriangleMesh mesh{HostArray<Float3>(json["accessors"][0]["count"].get<size_t>()),
                    HostArray<UInt3>(json["accessors"][1]["count"].get<size_t>() / 3)};
  const size_t position_bytes = mesh.positions.span().size_bytes();
  bytes.copy(reinterpret_cast<char*>(mesh.positions.data()), position_bytes, 28 + json_bytes);
  bytes.copy(reinterpret_cast<char*>(mesh.triangles.data()), mesh.triangles.span().size_bytes(),
             28 + json_bytes + position_bytes);
  return mesh;
}

testing::AssertionResult is_closed(const TriangleMesh& mesh) {
  std::map<std::pair<uint32_t, uint32_t>, int> balance;
  std::set<Float3> used;
  for (const UInt3& triangle : mesh.triangles.span()) {
    if (area(mesh, triangle) < 1e-5) return testing::AssertionFailure() << "a flat triangle";
    for (int side = 0; side < 3; ++side) {
      const uint32_t from = triangle[side];
      const uint32_t to = triangle[(side + 1) % 3];
      balance[std::minmax(from, to)] += from < to ? 1 : -1;
      used.insert(mesh.positions[from]);
    }
  }
  for (const auto& [edge, runs] : balance) {
    if (runs != 0) return testing::AssertionFailure() << "open at vertex " << edge.first;
  }
  return testing::AssertionResult(used.size() == mesh.positions.size()) << "spare vertices";
}

double volume_of(const TriangleMesh& mesh) {
  return sum_over(mesh, {}, [](const Double3& a, const Double3& b, const Double3& c) {
    return inner(a, outer(b, c)) / 6;
  });
}

double area_of(const TriangleMesh& mesh) {
  double sum = 0;
  for (const UInt3& triangle : mesh.triangles.span()) sum += area(mesh, triangle);
  return sum;
}

// The triangles' solid angles, after Van Oosterom and Strackee.
double winding_around(const TriangleMesh& mesh, const Double3& point) {
  return sum_over(mesh, point, [](const Double3& a, const Double3& b, const Double3& c) {
    return std::atan2(inner(a, outer(b, c)), length(a) * length(b) * length(c) +
                                                 inner(a, b) * length(c) + inner(b, c) * length(a) +
                                                 inner(c, a) * length(b)) /
           (2 * std::numbers::pi);
  });
}

}  // namespace splatkiln::test
