#include "formats/spz/spz_arrays.hpp"

#include <algorithm>

namespace splatkiln::spz {
namespace {

std::array<float, 4> rotation_of_three_bytes(const uint8_t* bytes) {
  return completed_rotation({bytes[0] / 127.5 - 1, bytes[1] / 127.5 - 1, bytes[2] / 127.5 - 1}, 0);
}

std::array<float, 4> rotation_of_word(uint32_t word) {
  const uint32_t omitted = word >> 30;
  std::array<float, 4> rotation{};
  double squares = 0;
  // The file's order is x, y, z, w.
  for (uint32_t i = 4; i-- > 0;) {
    if (i == omitted) continue;
    const double magnitude = std::sqrt(0.5) * (word & 511) / 511;
    rotation[(i + 1) % 4] = static_cast<float>((word & 512) != 0 ? -magnitude : magnitude);
    squares += magnitude * magnitude;
    word >>= 10;
  }
  rotation[(omitted + 1) % 4] = static_cast<float>(std::sqrt(std::max(0.0, 1 - squares)));
  return rotation;
}

}  // namespace

std::array<size_t, kAttributes> widths_of(const Header& header) {
  return {9, 1, 3, 3, header.version == 2 ? 3U : 4U, sh_per_splat(header.sh_degree)};
}

Arrays::Arrays(const Header& header)
    : widths_(widths_of(header)), position_step_(std::ldexp(1, -header.fraction_bits)) {
  for (size_t i = 0; i < kAttributes; ++i)
    arrays_[i] = HostArray<uint8_t>(header.count * widths_[i]);
}

void Arrays::decode(size_t index, Splat& splat, std::span<float> harmonics) const {
  const size_t coefficients = harmonics.size() / 3;
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint8_t* fixed = row(kPositions, index) + 3 * axis;
    splat.position[axis] = static_cast<float>(
        (fixed[0] + 256 * fixed[1] + 65536 * load_value<int8_t>(fixed, 2)) * position_step_);
    splat.log_scale[axis] = static_cast<float>(row(kScales, index)[axis]) / 16 - 10;
    splat.f_dc[axis] = f_dc_[row(kColours, index)[axis]];
    for (size_t k = 0; k < coefficients; ++k) {
      harmonics[axis * coefficients + k] =
          static_cast<float>(row(kHarmonics, index)[3 * k + axis] - 128) / 128;
    }
  }
  const uint8_t* rotation = row(kRotations, index);
  splat.rotation = widths_[kRotations] == 3 ? rotation_of_three_bytes(rotation)
                                            : rotation_of_word(load_value<uint32_t>(rotation));
}

}  // namespace splatkiln::spz
