// The one list of formats. The command, batches, the library and Python all learn them from here.
#include "formats/format.hpp"

namespace splatkiln {

// The readers decode as splat-transform does: in doubles, with one rounding to float.
using OpenFile = std::unique_ptr<SplatSource>(const std::string& path);
OpenFile open_ply, open_sog_archive, open_sog_folder, open_spz, open_dot_splat, open_ksplat,
    open_glb, open_csv;
Format::Open open_streamed_sog;
Format::Write write_compressed_ply, write_ply, write_dot_splat, write_sog_archive, write_sog_folder,
    write_streamed_sog, write_spz, write_splat_glb, write_csv, write_png_view, write_webp_view,
    write_html;

namespace {

using enum Format::Needs;
using enum OutputGroup::Role;

// When a format holds opacities above 1.
bool always(const EncodeOptions& /*options*/) { return true; }
bool in_usual_layout(const EncodeOptions& options) {
  return options.ply_layout == PlyLayout::kUsual;
}
bool from_version_3(const EncodeOptions& options) { return options.sog.version >= 3; }

template <OpenFile* kOpen>
std::unique_ptr<SplatSource> one_level(const std::string& path, int /*level*/) {
  return kOpen(path);
}

// The first row whose suffix ends a name counts.
constexpr auto kFormats = std::to_array<Format>({
    {".compressed.ply", one_level<open_ply>, write_compressed_ply, kShBytes,
     "compressed PLY, to draw"},
    {".voxel.json", nullptr, nullptr, kVoxels,
     "voxel octree, to collide with; also writes NAME.voxel.bin"},
    {".ply", one_level<open_ply>, write_ply, kAllColumns, "plain PLY", kWhole, in_usual_layout},
    {".splat", one_level<open_dot_splat>, write_dot_splat, kOpacities,
     "32 bytes per splat, without spherical harmonics"},
    {".sog", one_level<open_sog_archive>, write_sog_archive, kPalette, "SOG, the smallest to draw",
     kWhole, from_version_3},
    {"lod-meta.json", open_streamed_sog, write_streamed_sog, kLevels,
     "streamed SOG, with levels of detail, for a large scene", kIndex, from_version_3},
    {"meta.json", one_level<open_sog_folder>, write_sog_folder, kPalette,
     "SOG, with its images beside it", kIndex, from_version_3},
    {".spz", one_level<open_spz>, write_spz, kAllColumns, "SPZ, version 4 or 3"},
    {".ksplat", one_level<open_ksplat>},
    {".glb", one_level<open_glb>, write_splat_glb, kWorldFrame,
     "binary glTF, with KHR_gaussian_splatting"},
    {".csv", one_level<open_csv>, write_csv, kAllColumns, "a table, with a line for each splat",
     kWhole, always},
    {".png", nullptr, write_png_view, kAllColumns, "a picture of the scene", kWhole, always},
    {".webp", nullptr, write_webp_view, kAllColumns, "the same, as lossless WebP", kWhole, always},
    {".html", nullptr, write_html, kPalette, "a web page that holds the viewer and the scene",
     kHeader, from_version_3},
});

}  // namespace

std::span<const Format> all_formats() { return kFormats; }

}  // namespace splatkiln
