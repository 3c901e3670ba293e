// exp and log from IEEE operations alone. Maths libraries differ in the last bit between
// platforms and devices; these give the same bits everywhere, within 2 ulp of the true value.
#pragma once

#include "core/portable.hpp"

namespace splatkiln {

inline constexpr double kLog2E = 1.4426950408889634;
// ln 2 in two parts; the first has so few bits that its product with an exponent is exact.
inline constexpr double kLn2High = 0x1.62e42feep-1;
inline constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

// Returns 0 below -200 and e^200 above 200, so that products of results stay normal and finite.
SPLATKILN_HD inline double portable_exp(double x) {
  constexpr double kLimit = 200;
  // Adding this rounds to a whole number and leaves its biased exponent in the low bits.
  constexpr double kRounder = 0x1.8p52 + 1023;
  const double bounded = clamped(x, -kLimit, kLimit);
  const double rounded = bounded * kLog2E + kRounder;
  const double k = rounded - kRounder;
  const double r = (bounded - k * kLn2High) - k * kLn2Low;

  // Taylor's series to r^13, grouped so that the terms don't wait for each other.
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const double high =
      (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
  const double series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
  return x < -kLimit ? 0 : series * bits_as<double>(bits_as<uint64_t>(rounded) << 52);
}

// `x` must be positive, finite and normal.
SPLATKILN_HD inline double portable_log(double x) {
  // x = 2^k m, with m between sqrt(1/2) and sqrt(2).
  constexpr uint64_t kSqrtHalf = 0x3fe6a09e667f3bcd;
  constexpr uint64_t kOne = uint64_t{1023} << 52;
  const uint64_t exponent = (bits_as<uint64_t>(x) + (kOne - kSqrtHalf)) >> 52;
  const auto m = bits_as<double>(bits_as<uint64_t>(x) - (exponent << 52) + kOne);
  const double k = static_cast<int>(exponent) - 1023;

  // ln m = 2 atanh s
  const double s = (m - 1) / (m + 1);
  const double s2 = s * s;
  const double s4 = s2 * s2;
  const double s8 = s4 * s4;
  const double low = (1.0 / 3 + s2 * (1.0 / 5)) + s4 * (1.0 / 7 + s2 * (1.0 / 9));
  const double middle = (1.0 / 11 + s2 * (1.0 / 13)) + s4 * (1.0 / 15 + s2 * (1.0 / 17));
  const double tail = s2 * (low + s8 * (middle + s8 * (1.0 / 19 + s2 * (1.0 / 21))));
  return k * kLn2High + (2 * s + (2 * s * tail + k * kLn2Low));
}

}  // namespace splatkiln
