#pragma once

#include "core/host_array.hpp"
#include "core/portable.hpp"

namespace splatkiln {

struct TriangleMesh {
  HostArray<Float3> positions;
  HostArray<UInt3> triangles;  // counter-clockwise from outside
};

}  // namespace splatkiln
