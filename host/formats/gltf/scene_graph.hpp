#pragma once

#include "formats/gltf/glb_file.hpp"
#include "formats/placement.hpp"

namespace splatkiln::gltf {

inline constexpr std::string_view kInstancing = "EXT_mesh_gpu_instancing";
inline constexpr std::string_view kVisibility = "KHR_node_visibility";
inline constexpr size_t kMostInstances = size_t{1} << 20;

struct Instance {
  size_t mesh;
  Affine to_world;  // its linear part is zero if the mesh is hidden
};

// Where the file's scene places the meshes that are wanted, in the order of its tree. If it places
// none of them, each stands once where any node puts it, or else at the origin.
std::vector<Instance> instances_of(const GlbFile& glb, const std::vector<bool>& is_wanted);

}  // namespace splatkiln::gltf
