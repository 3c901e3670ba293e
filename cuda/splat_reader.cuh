// How kernels read splats, whether they were uploaded or lie in a trainer's arrays.
#pragma once

#include "core/strided_splats.hpp"
#include "cuda/device_array.hpp"

namespace splatkiln::cuda {

using DeviceArrays = StridedSplats<DeviceSpan<const float>>;

struct SplatReader {
  DeviceSpan<const Splat> uploaded;
  // In its place: a trainer's arrays, and their rows that are not broken. No rows stand for all.
  DeviceArrays arrays = {};
  DeviceSpan<const uint32_t> valid_rows = {};

  [[nodiscard]] SPLATKILN_HD bool is_uploaded() const { return arrays.count == 0; }

  [[nodiscard]] SPLATKILN_HD size_t size() const {
    return is_uploaded() ? uploaded.size() : valid_rows.empty() ? arrays.count : valid_rows.size();
  }

  [[nodiscard]] SPLATKILN_HD size_t row_in_arrays(size_t splat) const {
    return valid_rows.empty() ? splat : valid_rows[splat];
  }

  SPLATKILN_HD Splat operator[](size_t splat) const {
    return is_uploaded() ? uploaded[splat] : arrays.splat(row_in_arrays(splat));
  }

  [[nodiscard]] SPLATKILN_HD Float3 position(size_t splat) const {
    return is_uploaded() ? uploaded[splat].position : arrays.position(row_in_arrays(splat));
  }
};

}  // namespace splatkiln::cuda
