// The few helpers that code shared between the host and CUDA devices is written with.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#ifdef __CUDACC__
#define SPLATKILN_HD __host__ __device__
#else
#define SPLATKILN_HD
#endif

namespace splatkiln {

using Float3 = std::array<float, 3>;
using Double3 = std::array<double, 3>;
using Int3 = std::array<int32_t, 3>;
using UInt3 = std::array<uint32_t, 3>;

template <class To, class From>
SPLATKILN_HD inline To bits_as(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof(To));
  return result;
}

// Between equal values, such as +0 and -0, both return `first`.
template <class T>
SPLATKILN_HD constexpr T lesser(T first, T second) {
  return second < first ? second : first;
}

template <class T>
SPLATKILN_HD constexpr T greater(T first, T second) {
  return first < second ? second : first;
}

template <class T>
SPLATKILN_HD constexpr T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

// One instruction on a GPU, where the two above take two. Only for sums in which the sign of a zero
// is lost. If `value` is a NaN, both return `limit`.
SPLATKILN_HD inline float at_least(float value, float limit) {
#ifdef __CUDA_ARCH__
  return fmaxf(value, limit);
#else
  return greater(limit, value);
#endif
}

SPLATKILN_HD inline float at_most(float value, float limit) {
#ifdef __CUDA_ARCH__
  return fminf(value, limit);
#else
  return lesser(limit, value);
#endif
}

SPLATKILN_HD constexpr size_t ceil_div(size_t count, size_t group) {
  return (count + group - 1) / group;
}

SPLATKILN_HD inline int count_ones(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

// `bits` must not be 0.
SPLATKILN_HD inline int lowest_bit(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

// `bits` must not be 0.
SPLATKILN_HD inline int highest_bit(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return 63 - __clzll(static_cast<long long>(bits));
#else
  return 63 - __builtin_clzll(bits);
#endif
}

// The first index in [begin, end) at which `holds` is true, or `end`. Once true, it must stay so.
template <class Predicate>
SPLATKILN_HD size_t first_where(size_t begin, size_t end, Predicate holds) {
  while (begin < end) {
    const size_t middle = begin + (end - begin) / 2;
    if (holds(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

// An axis-aligned box. The default one is empty, and is the identity of `Enclose`.
template <class T>
struct Box {
  static constexpr T kLargest = std::numeric_limits<T>::max();
  static constexpr T kSmallest = std::numeric_limits<T>::lowest();

  std::array<T, 3> min{kLargest, kLargest, kLargest};
  std::array<T, 3> max{kSmallest, kSmallest, kSmallest};

  [[nodiscard]] SPLATKILN_HD bool empty() const { return max[0] < min[0]; }
};

// Empty if they don't meet.
template <class T>
Box<T> overlap(Box<T> box, const Box<T>& other) {
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] = greater(box.min[axis], other.min[axis]);
    box.max[axis] = lesser(box.max[axis], other.max[axis]);
    if (box.max[axis] < box.min[axis]) return {};
  }
  return box;
}

template <class T>
bool contains(const Box<T>& box, const Box<T>& part) {
  for (int axis = 0; axis < 3; ++axis) {
    if (part.min[axis] < box.min[axis] || box.max[axis] < part.max[axis]) return false;
  }
  return true;
}

struct Enclose {
  template <class T>
  SPLATKILN_HD Box<T> operator()(Box<T> box, const Box<T>& other) const {
    for (int axis = 0; axis < 3; ++axis) {
      box.min[axis] = lesser(box.min[axis], other.min[axis]);
      box.max[axis] = greater(box.max[axis], other.max[axis]);
    }
    return box;
  }
};

}  // namespace splatkiln
