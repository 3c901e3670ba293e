#include "collision/marching_cell.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <span>

namespace splatkiln {
namespace {

using Triangles = std::vector<CellTriangle>;

Int3 twice_area(const CellTriangle& triangle) {
  const Int3 a = difference(triangle[1], triangle[0]);
  const Int3 b = difference(triangle[2], triangle[0]);
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// From each vertex to the next one around the surface's rim.
std::map<Int3, Int3> rim_segments(uint32_t solid_corners) {
  std::map<Int3, Int3> segments;
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const int side = face % 2;
    // Counter-clockwise from outside the cell.
    const auto corner = [&](int step) {
      Int3 place{};
      place[axis] = side;
      place[(axis + 2 - side) % 3] = (step + 1) / 2 % 2;
      place[(axis + 1 + side) % 3] = step / 2 % 2;
      return place;
    };
    const auto is_solid = [&](int step) {
      const Int3 place = corner(step);
      return (solid_corners >> (place[0] + 2 * place[1] + 4 * place[2]) & 1) != 0;
    };
    const auto middle_after = [&](int step) {
      const Int3 from = corner(step);
      const Int3 to = corner(step + 1);
      return Int3{from[0] + to[0], from[1] + to[1], from[2] + to[2]};
    };
    for (int enter = 0; enter < 4; ++enter) {
      if (is_solid(enter) || !is_solid(enter + 1)) continue;
      int leave = enter + 1;
      while (is_solid(leave + 1)) ++leave;
      segments[middle_after(enter)] = middle_after(leave);
    }
  }
  return segments;
}

// A diagonal there could meet the neighbouring cell's.
bool lies_in_a_face(const Int3& a, const Int3& b) {
  for (int axis = 0; axis < 3; ++axis) {
    if (a[axis] == b[axis] && a[axis] != 1) return true;
  }
  return false;
}

std::vector<Triangles> all_triangulations(std::span<const Int3> loop, bool is_whole) {
  if (loop.size() == 2) return {{}};
  if (!is_whole && lies_in_a_face(loop.front(), loop.back())) return {};
  std::vector<Triangles> all;
  for (size_t apex = 1; apex + 1 < loop.size(); ++apex) {
    for (const Triangles& before : all_triangulations(loop.first(apex + 1), false)) {
      for (const Triangles& after : all_triangulations(loop.subspan(apex), false)) {
        Triangles& both = all.emplace_back(before);
        both.push_back({loop.front(), loop[apex], loop.back()});
        both.insert(both.end(), after.begin(), after.end());
      }
    }
  }
  return all;
}

// Fewer planes merge into fewer triangles.
std::pair<size_t, double> cost_of(const Triangles& triangles) {
  std::set<Int3> normals;
  double area = 0;
  for (const CellTriangle& triangle : triangles) {
    normals.insert(normal_of(triangle));
    const Int3 twice = twice_area(triangle);
    area += std::sqrt(std::inner_product(twice.begin(), twice.end(), twice.begin(), 0));
  }
  return {normals.size(), area};
}

Triangles triangulate(uint32_t solid_corners) {
  Triangles triangles;
  for (std::map<Int3, Int3> rim = rim_segments(solid_corners); !rim.empty();) {
    std::vector<Int3> loop;
    for (Int3 at = rim.begin()->first; rim.contains(at); at = rim.extract(at).mapped())
      loop.push_back(at);
    const std::vector<Triangles> all = all_triangulations(loop, true);
    const Triangles& best =
        *std::min_element(all.begin(), all.end(),
                          [](const auto& a, const auto& b) { return cost_of(a) < cost_of(b); });
    triangles.insert(triangles.end(), best.begin(), best.end());
  }
  return triangles;
}

}  // namespace

const std::vector<CellTriangle>& marching_cell(uint32_t solid_corners) {
  static const std::array<Triangles, 256> table = [] {
    std::array<Triangles, 256> cases;
    for (uint32_t corners = 0; corners < cases.size(); ++corners)
      cases[corners] = triangulate(corners);
    return cases;
  }();
  return table[solid_corners];
}

Int3 direction_of(Int3 vector) {
  const int32_t common = std::gcd(vector[0], std::gcd(vector[1], vector[2]));
  for (int32_t& part : vector) part /= common;
  return vector;
}

Int3 normal_of(const CellTriangle& triangle) { return direction_of(twice_area(triangle)); }

}  // namespace splatkiln
