// Arithmetic on points and directions, for the host.
#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace splatkiln {

inline Double3 operator+(const Double3& a, const Double3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Double3 operator-(const Double3& a, const Double3& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline Double3 operator*(double factor, const Double3& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}

inline double dot(const Double3& a, const Double3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Double3 cross(const Double3& a, const Double3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double length(const Double3& a) { return std::sqrt(dot(a, a)); }
inline Double3 normalized(const Double3& a) { return (1 / length(a)) * a; }

}  // namespace splatkiln
