// From public arguments to the operations' own. Each check throws v1::ArgumentError, which names
// the argument and what it must be.
#pragma once

#include <string_view>

#include "operations/convert.hpp"
#include "splatkiln/splatkiln.hpp"

namespace splatkiln::api {

template <class Public>
Public public_error(Code code, const std::string& message) {
  Public error(message);
  error.code = code.name.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): a literal
  return error;
}

[[noreturn]] void refuse_argument(std::string_view name, std::string_view reason);

void check_number(std::string_view name, double value, bool is_valid, std::string_view expected);
void check_length(std::string_view name, double value);
void check_vector(std::string_view name, const v1::Vector& vector);
void check_voxel_values(double size, double opacity);

RunOptions own_options(const v1::Control& control);
Walker own_walker(std::string_view name, const v1::Walker& walker);
CollisionOptions own_options(const v1::VoxelOptions& given);
render::PictureOptions own_options(const v1::PictureOptions& given);
SogOptions own_options(const v1::SogOptions& given);
LodOptions own_options(const v1::LodOptions& given);
OutputOptions own_options(const v1::WriteOptions& given);
// It copies nothing.
Source source_of(const v1::SplatArrays& arrays);

// The public enums list their values in the order of the layers' own.
template <class Own, class Public>
Own own_enum(std::string_view name, Public value, Public last) {
  const auto number = static_cast<int>(value);
  check_number(name, number, number >= 0 && value <= last, "one of its enum's values");
  return static_cast<Own>(value);
}

}  // namespace splatkiln::api
