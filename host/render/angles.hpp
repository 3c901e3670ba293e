// Trigonometry from IEEE operations alone, since maths libraries differ in the last bit. Angles
// are in degrees.
#pragma once

#include <numbers>

namespace splatkiln::render {

inline constexpr double kDegreesPerRadian = 180 / std::numbers::pi;

double sine(double degrees);
inline double cosine(double degrees) { return sine(degrees + 90); }
inline double tangent(double degrees) { return sine(degrees) / cosine(degrees); }

// As atan2: the angle from the x axis to (x, y), from -180 to 180. They must not both be 0.
double angle_of(double y, double x);

}  // namespace splatkiln::render
