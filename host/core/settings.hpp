// The settings that messages name, as the command and as the library call them.
#pragma once

#include <string_view>

namespace splatkiln::setting {

struct Name {
  std::string_view command;
  std::string_view library;
};

inline constexpr Name kTranslate{"-t", "translate"};
inline constexpr Name kRotate{"-r", "rotate"};
inline constexpr Name kScale{"-s", "scale"};
inline constexpr Name kFilterBox{"-B", "filter_box"};
inline constexpr Name kFilterSphere{"-S", "filter_sphere"};
inline constexpr Name kFilterValue{"-V", "filter_value"};
inline constexpr Name kFilterHarmonics{"-H", "filter_harmonics"};
inline constexpr Name kFilterFloaters{"-F", "filter_floaters"};
inline constexpr Name kFilterCluster{"-C", "filter_cluster"};
inline constexpr Name kDecimate{"-d", "decimate"};
inline constexpr Name kLevel{"-L", "level"};
inline constexpr Name kSogVersion{"--sog-version", "sog_version"};
inline constexpr Name kShColourError{"--sh-color-error", "sh_color_error"};
inline constexpr Name kShPaletteSize{"--sh-palette-size", "sh_palette_size"};
inline constexpr Name kSogExtras{"--sog-extras", "sog_extras"};
inline constexpr Name kSogBlind{"--sog-blind", "sog_blind"};
inline constexpr Name kVoxelSize{"--voxel-size", "size"};
inline constexpr Name kVoxelOpacity{"--voxel-opacity", "opacity"};
inline constexpr Name kVoxelModel{"--voxel-model", "model"};
inline constexpr Name kVoxelBox{"--voxel-box", "box"};
inline constexpr Name kMinIsland{"--voxel-min-island", "min_island"};
inline constexpr Name kExternalFill{"--voxel-external-fill", "external_fill"};
inline constexpr Name kFloorFill{"--voxel-floor-fill", "floor_fill"};
inline constexpr Name kCarve{"--voxel-carve", "carve"};
inline constexpr Name kWalk{"--voxel-walk", "walk"};
inline constexpr Name kSeed{"--seed-pos", "seed"};
inline constexpr Name kKnownLength{"--known-length", "known_length"};
inline constexpr Name kMinArea{"--min-area", "min_area"};
inline constexpr Name kProjection{"--projection", "projection"};
inline constexpr Name kCameraPos{"--camera-pos", "camera_pos"};
inline constexpr Name kCameraTarget{"--camera-target", "camera_target"};
inline constexpr Name kCameraUp{"--camera-up", "camera_up"};
inline constexpr Name kCameraFov{"--camera-fov", "camera_fov"};
inline constexpr Name kCameraNear{"--camera-near", "camera_near"};
inline constexpr Name kOrthoHeight{"--ortho-height", "ortho_height"};
inline constexpr Name kResolution{"--resolution", "resolution"};
inline constexpr Name kBackground{"--background", "background"};
inline constexpr Name kAaFilterSize{"--aa-filter-size", "aa_filter_size"};
inline constexpr Name kViewer{"--viewer", "viewer"};
inline constexpr Name kUnbundled{"--unbundled", "unbundled"};
inline constexpr Name kDevice{"--device", "device"};
inline constexpr Name kGpuMemory{"--gpu-memory", "gpu_memory"};
inline constexpr Name kInspect{"splatkiln inspect", "inspect"};
inline constexpr Name kCeilingHeight{"--ceiling-height", "ceiling_height"};
// Where an action goes to act on the merged scene.
inline constexpr Name kAfterOutput{" after the output's name", ""};

}  // namespace splatkiln::setting
