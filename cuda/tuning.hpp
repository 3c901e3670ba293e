// The sizes that decide how the work is cut up. None changes a byte of any output. Counts are from
// the PTX judge, for both outputs at the defaults; docs/gpu.md says how to take them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace splatkiln::cuda {

// Of the kernels that give each item a thread.
inline constexpr unsigned kThreadsPerBlock = 128;

// Each thread's work is bounded, so this bounds a launch's, which a desktop's watchdog requires.
// TUNE
inline constexpr size_t kMostThreadsPerLaunch = size_t{1} << 23;

// Each of the two pinned buffers.
inline constexpr size_t kStagingBytes = size_t{16} << 20;

// A thread joins this many values of a reduction.
inline constexpr size_t kValuesPerPart = 16;

// The octree's top levels get room for all their possible cubes, up to this many, and need no wait.
inline constexpr size_t kSpareItems = size_t{1} << 15;

// A list of splats is stored in whole segments, and one thread bounds one segment.
inline constexpr uint32_t kSegmentSplats = 8;

// A block's list is cut into pieces of this many splats, and four threads add up one piece.
inline constexpr uint32_t kPieceSplats = 32;

// A descent that has opened this many cubes, and seems headed beyond the format's limit, asks the
// CPU for an estimate.
inline constexpr uint64_t kCubesBeforeEstimate = uint64_t{1} << 18;

// Splats stay on the GPU between stages while they take at most one part in this many of the
// budget.
inline constexpr uint64_t kBudgetPerResidentByte = 4;

// Between jobs, the pool keeps at most one part in this many of the GPU's memory.
inline constexpr uint64_t kMemoryPerKeptByte = 64;

}  // namespace splatkiln::cuda
