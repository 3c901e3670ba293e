// The codes of errors and warnings. Their names are a promise to users, and docs/messages.md
// explains each.
#pragma once

#include <string_view>

namespace splatkiln {

struct Code {
  std::string_view name;  // a literal, so a zero byte follows it
  // Its warnings differ only in their figures, so the first can stand for the others.
  bool has_one_cause = false;

  bool operator==(const Code&) const = default;
};

namespace code {

inline constexpr Code kBadUsage{"bad_usage"};
inline constexpr Code kCannotRead{"cannot_read"};
inline constexpr Code kBadInput{"bad_input"};
inline constexpr Code kUnsupportedFormat{"unsupported_format"};
inline constexpr Code kInputChanged{"input_changed"};
inline constexpr Code kEmptyScene{"empty_scene"};
inline constexpr Code kNoSuchColumn{"no_such_column"};
inline constexpr Code kBadTransform{"bad_transform"};
inline constexpr Code kOutputExists{"output_exists"};
inline constexpr Code kCannotWrite{"cannot_write"};
inline constexpr Code kTooLarge{"too_large"};
inline constexpr Code kOutOfMemory{"out_of_memory"};
inline constexpr Code kGpuFailed{"gpu_failed"};
inline constexpr Code kNoOpenSpace{"no_open_space"};
inline constexpr Code kNotWalkable{"not_walkable"};
inline constexpr Code kCancelled{"cancelled"};
inline constexpr Code kInternalError{"internal_error"};

// Warnings. Under --strict they are errors with the same code.
inline constexpr Code kBrokenSplats{"broken_splats", /*has_one_cause=*/true};
inline constexpr Code kInputFlaw{"input_flaw"};
inline constexpr Code kOtherDialect{"other_dialect"};
inline constexpr Code kShDegreeCut{"sh_degree_cut"};
inline constexpr Code kEmptyInput{"empty_input"};
inline constexpr Code kRenderModesDiffer{"render_modes_differ"};
inline constexpr Code kOptionIgnored{"option_ignored"};
inline constexpr Code kOldOption{"old_option"};
inline constexpr Code kGpuNotUsed{"gpu_not_used"};
inline constexpr Code kFarFromOrigin{"far_from_origin", /*has_one_cause=*/true};
inline constexpr Code kCoarseChunks{"coarse_chunks", /*has_one_cause=*/true};
inline constexpr Code kShClipped{"sh_clipped", /*has_one_cause=*/true};
inline constexpr Code kValuesClipped{"values_clipped"};
inline constexpr Code kCoarsePositions{"coarse_positions", /*has_one_cause=*/true};
inline constexpr Code kRenderModeLost{"render_mode_lost"};
inline constexpr Code kPaletteError{"palette_error", /*has_one_cause=*/true};
inline constexpr Code kNotStored{"not_stored"};
inline constexpr Code kManyImages{"many_images"};
inline constexpr Code kOddLevels{"odd_levels"};
inline constexpr Code kNoSolidVoxels{"no_solid_voxels"};
inline constexpr Code kAlreadyFilled{"already_filled"};
inline constexpr Code kStaleFile{"stale_file"};
inline constexpr Code kStepSkipped{"step_skipped"};
inline constexpr Code kSeedMoved{"seed_moved"};
inline constexpr Code kSeedFilled{"seed_filled"};
inline constexpr Code kCarveLeaks{"carve_leaks"};
inline constexpr Code kSmallSpace{"small_space"};
inline constexpr Code kFloorCutOff{"floor_cut_off", /*has_one_cause=*/true};
inline constexpr Code kWallsNotSealed{"walls_not_sealed"};
inline constexpr Code kNotUpright{"not_upright"};
inline constexpr Code kOddScale{"odd_scale"};
inline constexpr Code kDoubtful{"doubtful"};
inline constexpr Code kScenesDiffer{"scenes_differ"};

}  // namespace code
}  // namespace splatkiln
