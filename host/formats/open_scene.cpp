#include "formats/open_scene.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "formats/other_sources.hpp"
#include "formats/ply_source.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln {
namespace {

void refuse_other_inputs(const std::string& path, const std::string& lower) {
  if (lower.starts_with("http://") || lower.starts_with("https://")) {
    refuse_file(path, "splatkiln doesn't read URLs; download the scene, and name the file");
  }
  for (const auto& [suffix, kind] : {std::pair{".csv", "CSV files"},
                                     {".lcc", "LCC scenes"},
                                     {".lcc2", "LCC scenes"},
                                     {".mjs", "generator scripts (.mjs)"}}) {
    if (!lower.ends_with(suffix)) continue;
    refuse_file(
        path,
        fmt::format("splatkiln doesn't read {}; convert it to .ply with splat-transform first",
                    kind));
  }
  if (lower.ends_with(".gltf")) {
    refuse_file(path, "splatkiln reads glTF only as one binary file; export the scene as .glb");
  }
  if (lower.ends_with(".voxel.json") || lower.ends_with(".voxel.bin")) {
    refuse_file(path,
                "this is a voxel octree, not a splat scene; name the scene that it was made from, "
                "or see splatkiln --help for what takes a .voxel.json");
  }
}

}  // namespace

std::unique_ptr<SplatSource> open_scene(const std::string& path, int level) {
  const std::string lower = lower_case(path);
  refuse_other_inputs(path, lower);
  if (lower.ends_with("lod-meta.json")) return open_streamed_sog(path, level);
  if (lower.ends_with(".json")) return open_sog_folder(path);
  if (lower.ends_with(".sog")) return open_sog_archive(path);
  if (lower.ends_with(".spz")) return open_spz(path);
  if (lower.ends_with(".splat")) return open_dot_splat(path);
  if (lower.ends_with(".ksplat")) return open_ksplat(path);
  if (lower.ends_with(".glb")) return open_glb(path);
  return open_ply(path);
}

}  // namespace splatkiln
