// One primitive of splats, in its mesh's own frame.
#pragma once

#include "core/scene.hpp"
#include "formats/gltf/glb_file.hpp"

namespace splatkiln::gltf {

inline constexpr const char* kSplatExtension = "KHR_gaussian_splatting";
// The name of SPZ compression, and two from its drafts.
inline constexpr std::array<std::string_view, 3> kSpzExtensions{
    "KHR_gaussian_splatting_compression_spz_2", "KHR_gaussian_splatting_compression_spz",
    "KHR_spz_gaussian_splats_compression"};

bool holds_splats(const JsonValue& primitive);

// Only all primitives together tell whether a file's scales are lengths or logarithms.
struct Scales {
  std::vector<double> sample;  // each primitive adds to it
  bool are_logarithms = false;
};

// Its batches may start at any row. `glb` and `scales` must outlive it.
std::unique_ptr<SplatSource> open_primitive(GlbFile& glb, const JsonValue& primitive,
                                            Scales& scales);

}  // namespace splatkiln::gltf
