// Options come as a dict of checked values, so that their defaults stand in the C++ header alone.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "splatkiln/splatkiln.hpp"

namespace splatkiln::python {

namespace nb = nanobind;

template <class T>
void assign(T& field, nb::handle value) {
  if constexpr (std::is_enum_v<T>) {
    field = static_cast<T>(nb::cast<int>(value));
  } else if constexpr (std::is_same_v<T, Box>) {
    field = {nb::cast<Vector>(value[0]), nb::cast<Vector>(value[1])};
  } else if constexpr (std::is_same_v<T, KnownLength>) {
    field = {nb::cast<Vector>(value[0]), nb::cast<Vector>(value[1]), nb::cast<double>(value[2])};
  } else if constexpr (std::is_same_v<T, Body> || std::is_same_v<T, Walker>) {
    const auto sizes = nb::cast<std::vector<double>>(value);
    if (!sizes.empty()) field = {sizes[0], sizes.at(1)};
    if constexpr (std::is_same_v<T, Walker>) field.step = sizes.size() > 2 ? sizes[2] : field.step;
  } else {
    field = nb::cast<T>(value);
  }
}

template <class T>
void assign(std::optional<T>& field, nb::handle value) {
  value.is_none() ? field.reset() : assign(field.emplace(), value);
}

void take(const nb::dict& given, const char* name, auto& field) {
  if (given.contains(name)) assign(field, given[name]);
}

inline VoxelOptions voxel_options(const nb::dict& given, VoxelOptions options = {}) {
  take(given, "size", options.size);
  take(given, "opacity", options.opacity);
  take(given, "model", options.model);
  take(given, "box", options.box);
  take(given, "auto_box", options.auto_box);
  take(given, "min_island", options.steps.min_island);
  take(given, "external_fill", options.steps.external_fill);
  take(given, "floor_fill", options.steps.floor_fill);
  take(given, "carve", options.steps.carve);
  take(given, "walk", options.steps.walk);
  take(given, "seed", options.steps.seed);
  take(given, "auto_seed", options.steps.auto_seed);
  take(given, "seed_on_ground", options.steps.seed_on_ground);
  return options;
}

// With the options that writing and publishing share.
template <class Options>
Options file_options(const nb::dict& given) {
  Options options;
  options.voxels = voxel_options(given, options.voxels);
  take(given, "order", options.order);
  take(given, "mesh", options.mesh);
  take(given, "mesh_triangles", options.mesh_triangles);
  return options;
}

inline PictureOptions picture_options(const nb::dict& given) {
  PictureOptions options;
  take(given, "camera_pos", options.camera_pos);
  take(given, "camera_target", options.camera_target);
  take(given, "camera_up", options.camera_up);
  take(given, "camera_fov", options.camera_fov);
  take(given, "camera_near", options.camera_near);
  take(given, "projection", options.projection);
  take(given, "ortho_height", options.ortho_height);
  take(given, "resolution", options.resolution);
  take(given, "background", options.background);
  take(given, "aa_filter_size", options.aa_filter_size);
  take(given, "compensation", options.compensation);
  return options;
}

inline WriteOptions write_options(const nb::dict& given) {
  auto options = file_options<WriteOptions>(given);
  take(given, "ply_columns", options.ply_columns);
  take(given, "spz_version", options.spz_version);
  options.picture = picture_options(given);
  take(given, "sog_version", options.sog.sog_version);
  take(given, "sh_color_error", options.sog.sh_color_error);
  take(given, "sh_palette_size", options.sog.sh_palette_size);
  take(given, "sh_iterations", options.sog.sh_iterations);
  take(given, "webp_effort", options.sog.webp_effort);
  take(given, "sog_extras", options.sog.sog_extras);
  take(given, "sog_blind", options.sog.sog_blind);
  take(given, "lod_levels", options.lod.lod_levels);
  take(given, "lod_chunk_count", options.lod.lod_chunk_count);
  take(given, "lod_chunk_extent", options.lod.lod_chunk_extent);
  take(given, "lod_chunk_min", options.lod.lod_chunk_min);
  take(given, "lod_file_count", options.lod.lod_file_count);
  take(given, "coarser_levels", options.lod.coarser_levels);
  take(given, "environment", options.lod.environment);
  take(given, "viewer", options.page.viewer);
  take(given, "viewer_settings", options.page.viewer_settings);
  take(given, "unbundled", options.page.unbundled);
  take(given, "title", options.page.title);
  return options;
}

}  // namespace splatkiln::python
