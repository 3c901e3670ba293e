// From an option's text to its value. Each throws a UsageError that names the option and what it
// takes.
#pragma once

#include "commands/job.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace splatkiln::cli {

struct Value {
  std::string option;  // as it was typed
  std::string text = {};
  bool is_on = true;  // false for --no-OPTION

  [[noreturn]] void refuse(std::string_view expected) const;
};

// Takes the forms that splat-transform does, such as 1e-3, .5 and 0x10.
std::optional<double> finite_number(const std::string& text);
// Between commas, without the spaces around them.
std::vector<std::string> fields_of(const std::string& list);

double parse_number(const Value& value, double low, double high, std::string_view expected);
// An empty field is 0.
std::vector<double> parse_numbers(const Value& value, size_t count, std::string_view expected);
Double3 parse_point(const Value& value);
int64_t parse_count(const Value& value, int64_t low, int64_t high);
// The place of the text among the names, in any letter case.
size_t parse_choice(const Value& value, std::span<const std::string_view> names);

double parse_voxel_size(const Value& value);
Box<double> parse_voxel_box(const Value& value);
uint64_t parse_gpu_memory(const Value& value);

// --device and -g. They set the request's kind and GPU alone.
void parse_device(const Value& value, DeviceRequest& request);
void parse_gpu(const Value& value, DeviceRequest& request);

}  // namespace splatkiln::cli
