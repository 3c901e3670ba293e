// The sparse voxel set between rasterizing and the octree, and the "machine" that works on it.
//
// Cleanup and the octree are plain data-parallel recipes, so each is written once over a machine,
// which is the CPU's threads or a CUDA stream. A machine provides:
//
//   Array<T>, Span<T>              memory of its own, and views that its functors can index
//   array<T>(n), zeros<T>(n)       a new Array, uninitialized or zeroed
//   for_each(n, f)                 f(i) for each i below n, in any order
//   reduce(n, f, identity, join)   joins all f(i); `join` is associative and commutative
//   exclusive_scan(array)          prefix sums in place; returns the total
//   scan(array)                    the same without the total, for which a GPU's host must wait
//   spare_items()                  how many needless items cost less than such a wait
//   to_host(array)                 its contents as a HostArray
#pragma once

#include "core/cube.hpp"

namespace splatkiln {

template <class Machine, class T>
using ArrayOn = typename Machine::template Array<T>;

template <class Machine, class T>
using SpanOn = typename Machine::template Span<T>;

// Cubes that don't overlap, sorted by name, and their voxels. A cube larger than a block is all
// solid. Space outside every cube is empty, and so is a block whose mask cleanup has cleared.
template <class Machine>
struct Cells {
  ArrayOn<Machine, uint64_t> names;
  ArrayOn<Machine, uint64_t> masks;
};

struct Add {
  SPLATKILN_HD uint64_t operator()(uint64_t a, uint64_t b) const { return a + b; }
};

// The first index whose name is at least `name`, searching outward from `near`. Neighbours in
// space are mostly near in Morton order, so this takes a few steps where bisection takes twenty.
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

// The cell that holds a block, searching from `near`. The number of cells if there is none.
template <class Names>
SPLATKILN_HD size_t cell_holding(const Names& names, Cube block, size_t near) {
  // A larger cube's name lies in the middle of the names it covers.
  const size_t after = lower_bound_near(names, block.name, near);
  if (after < names.size() && Cube{names[after]}.first_name() <= block.name) return after;
  if (after > 0 && Cube{names[after - 1]}.last_name() >= block.name) return after - 1;
  return names.size();
}

}  // namespace splatkiln
