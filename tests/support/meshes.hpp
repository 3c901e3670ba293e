#pragma once

#include <gtest/gtest.h>

#include <string>

#include "core/triangle_mesh.hpp"

namespace splatkiln::test {

// A GLB with its positions first and then 32-bit indices.
TriangleMesh mesh_in_glb(const std::string& bytes);

// Each edge is run as often one way as the other, which a T-junction would break. No triangle is
// flat, and each vertex is used and has a place of its own.
testing::AssertionResult is_closed(const TriangleMesh& mesh);

// Negative if the mesh is wound inward.
double volume_of(const TriangleMesh& mesh);
double area_of(const TriangleMesh& mesh);
// 1 inside, 0 outside.
double winding_around(const TriangleMesh& mesh, const Double3& point);

}  // namespace splatkiln::test
