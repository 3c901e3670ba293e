#include "cli/option_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>
#include <sstream>

namespace splatkiln::cli {
namespace {

std::optional<int64_t> whole_number(const std::string& text, int64_t low, int64_t high) {
  const std::optional<double> number = finite_number(text);
  if (!number || *number != std::floor(*number) || *number < static_cast<double>(low) ||
      *number > static_cast<double>(high)) {
    return std::nullopt;
  }
  return static_cast<int64_t>(*number);
}

}  // namespace

std::optional<double> finite_number(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (end == text.c_str() || end[std::strspn(end, " ")] != '\0' || !std::isfinite(number))
    return std::nullopt;
  return number;
}

std::vector<std::string> fields_of(const std::string& list) {
  std::vector<std::string> fields;
  std::istringstream stream(list + ',');
  for (std::string field; std::getline(stream >> std::ws, field, ',');)
    fields.push_back(field.erase(field.find_last_not_of(' ') + 1));
  return fields;
}

void Value::refuse(std::string_view expected) const {
  throw UsageError(fmt::format("{} cannot be '{}'; give {}", option, text, expected));
}

double parse_number(const Value& value, double low, double high, std::string_view expected) {
  const std::optional<double> number = finite_number(value.text);
  if (!number || *number < low || *number > high) value.refuse(expected);
  return *number;
}

std::vector<double> parse_numbers(const Value& value, size_t count, std::string_view expected) {
  std::vector<double> numbers;
  for (const std::string& field : fields_of(value.text)) {
    const auto number = field.empty() && count > 1 ? 0 : finite_number(field);
    if (!number) value.refuse(expected);
    numbers.push_back(*number);
  }
  if (numbers.size() != count) value.refuse(expected);
  return numbers;
}

Double3 parse_point(const Value& value) {
  const std::vector<double> numbers = parse_numbers(value, 3, "three numbers x,y,z");
  return {numbers[0], numbers[1], numbers[2]};
}

int64_t parse_count(const Value& value, int64_t low, int64_t high) {
  const std::optional<int64_t> number = whole_number(value.text, low, high);
  if (!number) value.refuse(fmt::format("a whole number from {} to {}", low, high));
  return *number;
}

size_t parse_choice(const Value& value, std::span<const std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), lower_case(value.text));
  if (found == names.end()) value.refuse(fmt::to_string(fmt::join(names, " or ")));
  return found - names.begin();
}

double parse_voxel_size(const Value& value) {
  return parse_number(value, kSmallestVoxelSize, kLargestVoxelSize,
                      "a length above 0, such as 0.05");
}

void parse_device(const Value& value, DeviceRequest& request) {
  using enum DeviceRequest::Kind;
  const std::string device = lower_case(value.text);
  const auto gpu = device.starts_with("cuda:")
                       ? whole_number(device.substr(5), 0, std::numeric_limits<int>::max())
                       : std::nullopt;
  if (!gpu && device != "auto" && device != "cpu" && device != "cuda")
    value.refuse("auto, cpu, cuda or cuda:N");
  request.kind = device == "auto" ? kAuto : device == "cpu" ? kCpu : kCuda;
  request.gpu = static_cast<int>(gpu.value_or(0));
  request.names_gpu = gpu.has_value();
}

void parse_gpu(const Value& value, DeviceRequest& request) {
  using enum DeviceRequest::Kind;
  const bool is_cpu = lower_case(value.text) == "cpu";
  const auto gpu = is_cpu ? -1 : whole_number(value.text, -1, std::numeric_limits<int>::max());
  if (!gpu) value.refuse("a number from --list-gpus, or cpu");
  request.names_gpu = *gpu >= 0;
  request.kind = is_cpu ? kCpu : request.names_gpu ? kPreferCuda : kAuto;
  request.gpu = std::max(static_cast<int>(*gpu), 0);
}

Box<double> parse_voxel_box(const Value& value) {
  const std::vector<std::string> fields = fields_of(value.text);
  Box<double> box;
  for (size_t i = 0; i < 6; ++i) {
    const auto number = fields.size() == 6 ? finite_number(fields[i]) : std::nullopt;
    if (!number) value.refuse("six numbers x,y,z,X,Y,Z, auto or all");
    (i < 3 ? box.min : box.max)[i % 3] = *number;
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (box.min[axis] < box.max[axis]) continue;
    value.refuse("the minimum corner x,y,z, then the maximum X,Y,Z, with X > x, Y > y and Z > z");
  }
  return box;
}

uint64_t parse_gpu_memory(const Value& value) {
  static const std::map<std::string, double> units{
      {"", 1},         {"b", 1},       {"k", 1e3},     {"kb", 1e3},     {"ki", 0x1p10},
      {"kib", 0x1p10}, {"m", 1e6},     {"mb", 1e6},    {"mi", 0x1p20},  {"mib", 0x1p20},
      {"g", 1e9},      {"gb", 1e9},    {"gi", 0x1p30}, {"gib", 0x1p30}, {"t", 1e12},
      {"tb", 1e12},    {"ti", 0x1p40}, {"tib", 0x1p40}};
  char* end = nullptr;
  const double number = std::strtod(value.text.c_str(), &end);
  const auto unit = units.find(lower_case(*end == ' ' ? end + 1 : end));
  const double bytes = unit == units.end() ? 0 : number * unit->second;
  // Less than a chunk's worth is a forgotten unit.
  if (!(bytes >= 1e4 && bytes < 1e18)) value.refuse("a size with its unit, such as 800M or 8G");
  return static_cast<uint64_t>(bytes);
}

}  // namespace splatkiln::cli
