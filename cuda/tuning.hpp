// The sizes that decide how the work is cut up. None changes a byte of any output. Counts are from
// the PTX interpreter, for both outputs at the defaults; docs/gpu.md says how to take them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace splatkiln::cuda {

// Of the kernels that give each item a thread. The widest needs about 100 registers a thread, so
// small blocks leave fewer of them unused.
inline constexpr unsigned kThreadsPerBlock = 128;

// A desktop's display watchdog ends long kernels. No thread of the rasterizer takes more than one
// segment or piece, so this bounds a launch. flat.ply's largest step has 9.2 million threads.
inline constexpr size_t kMostThreadsPerLaunch = size_t{1} << 23;

// Each of the two pinned buffers. The host waits 20 times for room.ply, and 25 times with 4 MiB.
inline constexpr size_t kStagingBytes = size_t{16} << 20;

// A thread joins this many values of a reduction. For a scene's bounds, that is a critical path of
// 4,300 instructions.
inline constexpr size_t kValuesPerPart = 16;

// The octree's top levels get room for all their possible cubes, up to this many, and need no wait.
// That saves room.ply 5 waits, for 0.1% more instructions.
inline constexpr size_t kSpareItems = size_t{1} << 15;

// A list of splats is stored in whole segments, and one thread bounds one segment. With 4, room.ply
// has a critical path of 101 k in place of 117 k, but 2% more instructions and 19% more atomics.
inline constexpr uint32_t kSegmentSplats = 8;

// A block's list is cut into pieces of this many splats, and four threads add up one piece. With
// 16, 32 and 128, room.ply has a critical path of 109 k, 117 k and 169 k, and 10.9, 7.0 and 4.1
// million atomics.
inline constexpr uint32_t kPieceSplats = 32;

// A descent that has opened this many cubes, and seems headed beyond the format's limit, asks the
// CPU for an estimate. The sky beside flat.ply is then refused after 54 M instructions.
inline constexpr uint64_t kCubesBeforeEstimate = uint64_t{1} << 18;

// Splats stay on the GPU between stages while they take at most one part in this many of the
// budget.
inline constexpr uint64_t kBudgetPerResidentByte = 4;

// Between jobs, the pool keeps at most one part in this many of the GPU's memory.
inline constexpr uint64_t kMemoryPerKeptByte = 64;

}  // namespace splatkiln::cuda
