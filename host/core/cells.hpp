// The sparse voxel set that rasterizing produces and the octree is built from.
//
// Cleanup and the octree are data-parallel algorithms, written once as templates over a `Machine`:
// an executor that runs them on the CPU's threads or on a CUDA stream. A Machine provides:
//
//   Array<T>, Span<T>              owning arrays in its memory, and views that functors can index
//   array<T>(n), zeros<T>(n)       a new Array, uninitialized or zeroed
//   for_each(n, f)                 f(i) for each i below n, in any order
//   for_each_heavy(n, f)           the same, where each f(i) is a long loop
//   reduce(n, f, identity, join)   combines all f(i); `join` is associative and commutative
//   exclusive_scan(array)          prefix sums in place; returns the total
//   scan(array)                    the same without the total, so the host needn't wait for a GPU
//   spare_items()                  how many extra items are cheaper to process than that wait
//   sort_pairs(keys, values, bits) a stable sort by the low bits of 64-bit keys
//   to_device(span)                an Array with a copy of values on the host
//   to_host(array)                 its contents as a HostArray
#pragma once

#include "core/cube.hpp"

namespace splatkiln {

template <class Machine, class T>
using ArrayOn = typename Machine::template Array<T>;

template <class Machine, class T>
using SpanOn = typename Machine::template Span<T>;

// Cubes that don't overlap, sorted by Morton key, each with its voxel mask. A cube larger than a
// block is all solid. Space outside every cube is empty, and so is a block whose mask is zero.
template <class Machine>
struct Cells {
  ArrayOn<Machine, uint64_t> names;
  ArrayOn<Machine, uint64_t> masks;
};

struct Add {
  SPLATKILN_HD uint64_t operator()(uint64_t a, uint64_t b) const { return a + b; }
};

// Like std::lower_bound, but gallops outward from index `near`. Neighbours in space are mostly near
// in Morton order, so this takes a few steps where a binary search takes twenty.
template <class Names>
SPLATKILN_HD size_t lower_bound_near(const Names& names, uint64_t name, size_t near) {
  size_t begin = near;
  size_t end = near;
  for (size_t step = 1; begin > 0 && names[begin - 1] >= name; step *= 2) {
    end = begin - 1;
    begin -= lesser(step, begin);
  }
  for (size_t step = 1; end < names.size() && names[end] < name; step *= 2) {
    begin = end + 1;
    end = lesser(end + step, names.size());
  }
  return first_where(begin, end, [&](size_t index) { return names[index] >= name; });
}

// The index of the cell that holds `block`, searching from `near`; the cell count if there is none.
template <class Names>
SPLATKILN_HD size_t cell_holding(const Names& names, Cube block, size_t near) {
  // A larger cube's key lies in the middle of the keys it covers, so it may be on either side.
  const size_t after = lower_bound_near(names, block.name, near);
  if (after < names.size() && Cube{names[after]}.first_name() <= block.name) return after;
  if (after > 0 && Cube{names[after - 1]}.last_name() >= block.name) return after - 1;
  return names.size();
}

}  // namespace splatkiln
