#pragma once

#include <optional>

#include "core/triangle_mesh.hpp"
#include "io/outputs.hpp"

namespace splatkiln {

namespace gltf {

// What a buffer view holds.
inline constexpr int kVertexBuffer = 34962;
inline constexpr int kIndexBuffer = 34963;

// All of a GLB before its binary data. The caller checks that the two together fit 4 GiB.
std::string glb_header(std::string json, uint64_t data_bytes);

}  // namespace gltf

// Without triangles, the scene is empty. Throws LimitError if the mesh doesn't fit a GLB.
// A `spawn` becomes an empty node of that name.
void write_glb(const TriangleMesh& mesh, Sink& file,
               const std::optional<Double3>& spawn = std::nullopt);

}  // namespace splatkiln
