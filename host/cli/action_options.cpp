#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

using enum OptionGroup::Role;

BoxFilter parse_box(const Value& value) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  const std::vector<std::string> fields = fields_of(value.text);
  BoxFilter filter{{{-kFar, -kFar, -kFar}, {kFar, kFar, kFar}}};
  for (size_t i = 0; i < 6; ++i) {
    if (fields.size() == 6 && (fields[i].empty() || fields[i] == "-")) continue;
    const auto number = fields.size() == 6 ? finite_number(fields[i]) : std::nullopt;
    if (!number) value.refuse("six numbers x,y,z,X,Y,Z; an empty one is no bound");
    (i < 3 ? filter.box.min : filter.box.max)[i % 3] = *number;
    if (filter.box.min[i % 3] > filter.box.max[i % 3])
      value.refuse("the minimum corner x,y,z first, then the maximum X,Y,Z");
  }
  return filter;
}

ValueFilter parse_comparison(const Value& value) {
  // In the order of ValueFilter::Comparison.
  constexpr std::array<std::string_view, 6> kNames{"lt", "lte", "gt", "gte", "eq", "neq"};
  std::vector<std::string> fields = fields_of(value.text);
  const bool has_three = fields.size() == 3;
  fields.resize(3);
  const auto* comparison = std::find(kNames.begin(), kNames.end(), fields[1]);
  const auto number = fields[2].empty() ? 0 : finite_number(fields[2]);
  if (!has_three || comparison == kNames.end() || !number) {
    value.refuse(
        "a column, one of lt, lte, gt, gte, eq and neq, and a number, as in opacity,gt,0.5");
  }
  return {fields[0], static_cast<ValueFilter::Comparison>(comparison - kNames.begin()), *number};
}

VoxelFilter parse_voxel_filter(const Value& value, VoxelFilter filter) {
  const std::vector<std::string> fields = fields_of(value.text);
  const std::array values{&filter.size, &filter.opacity, &filter.least_share};
  bool is_valid = fields.size() <= values.size();
  for (size_t i = 0; is_valid && i < fields.size(); ++i) {
    if (i == 0 && fields[i].empty()) continue;
    *values[i] = fields[i].empty() ? 0 : finite_number(fields[i]).value_or(-1);
    is_valid = *values[i] >= 0;
  }
  if (!is_valid || filter.size < kSmallestVoxelSize || filter.size > kLargestVoxelSize ||
      filter.opacity > 1) {
    value.refuse(
        "a voxel size above 0, an opacity from 0 to 1, and a least contribution of 0 or "
        "more, as in 0.05,0.1,0.004");
  }
  return filter;
}

Decimation parse_decimation(const Value& value) {
  const bool is_percentage = value.text.ends_with('%');
  const double amount =
      finite_number(value.text.substr(0, value.text.size() - (is_percentage ? 1 : 0))).value_or(0);
  if (amount <= 0 || (is_percentage ? amount > 100 : amount != std::floor(amount))) {
    value.refuse(
        "the splats to keep: a whole number above 0, or a percentage above 0 and up to 100, as in "
        "500000 or 25%");
  }
  return {amount, is_percentage};
}

bool asks_for_json(const Value& value) {
  constexpr std::array<std::string_view, 2> kNames{"text", "json"};
  return !value.text.empty() && parse_choice(value, kNames) == 1;
}

void add_action(Command& command, const Value& value, const Action& action) {
  Job& job = command.job;
  if (!value.is_on) return;
  if (command.follows_output || (command.subcommand->bit & (kDemo | kBatch)) != 0)
    return job.actions.push_back(action);
  if (job.inputs.empty()) {
    throw UsageError(value.option +
                     " comes before any file; put an action after the input that it is for, or "
                     "after the output for the merged scene");
  }
  job.inputs.back().actions.push_back(action);
}

void take_decimation(Command& command, const Value& value) {
  add_action(command, value, parse_decimation(value));
}

// Before splat-transform 3, -F took the number or the percentage of splats to keep.
void take_floater_filter(Command& command, const Value& value) {
  constexpr double kLeastCount = 100;
  const std::string cause = fmt::format(
      "{} {} was splat-transform's way to decimate before its version 3, but {} now drops floaters "
      "and takes a voxel size",
      value.option, value.text, value.option);
  if (value.text.ends_with('%')) throw UsageError(cause + "; to decimate, use -d");
  const double number = finite_number(value.text).value_or(0);
  if (value.option == "-F" && number >= kLeastCount && number == std::floor(number)) {
    command.job.warnings.push_back(
        {code::kOldOption, "", cause,
         fmt::format("to decimate, use -d, and for voxels of that size, write -F {},{}", value.text,
                     VoxelFilter().opacity)});
  }
  add_action(command, value, parse_voxel_filter(value, {}));
}

std::string values_of(const VoxelFilter& filter) {
  return fmt::format("{},{},{:.1g}", filter.size, filter.opacity, filter.least_share);
}

}  // namespace

std::vector<OptionGroup> action_options() {
  return {
      {{.heading =
            "Actions run in order, with Y up, on the input before them, or after an output on the "
            "merged scene",
        .explained = kConvert,
        .named = kEditors,
        .role = kAction},
       {
           {"t,translate", "x,y,z", "move the scene",
            [](Command& c, const Value& v) { add_action(c, v, Transform{parse_point(v)}); }},
           {"r,rotate", "x,y,z", "turn it, in degrees, about X, then Y, then Z",
            [](Command& c, const Value& v) {
              add_action(c, v, Transform::of_degrees(parse_point(v)));
            }},
           {"s,scale", "FACTOR", "scale it about the origin",
            [](Command& c, const Value& v) {
              add_action(c, v, Transform{.scale = parse_numbers(v, 1, "a factor, such as 0.5")[0]});
            }},
           {"B,filter-box", "x,y,z,X,Y,Z", "keep centres in the box; an empty field is no bound",
            [](Command& c, const Value& v) { add_action(c, v, parse_box(v)); }},
           {"S,filter-sphere", "x,y,z,r", "keep centres in the sphere",
            [](Command& c, const Value& v) {
              const std::vector<double> n = parse_numbers(v, 4, "a centre and a radius: x,y,z,r");
              if (n[3] < 0) v.refuse("a centre and a radius of 0 or more: x,y,z,r");
              add_action(c, v, SphereFilter{{n[0], n[1], n[2]}, n[3]});
            }},
           {"V,filter-value", "NAME,CMP,V",
            "keep splats by a column; CMP is lt, lte, gt, gte, eq or neq",
            [](Command& c, const Value& v) { add_action(c, v, parse_comparison(v)); }},
           {"H,filter-harmonics", "0..4", "drop the SH bands above this degree",
            [](Command& c, const Value& v) {
              add_action(c, v, HarmonicsFilter{static_cast<int>(parse_count(v, 0, 4))});
            }},
           {"N,filter-nan", "", "drop broken splats here, and without a warning",
            [](Command& c, const Value& v) { add_action(c, v, BrokenFilter{}); }},
           {"F,filter-floaters", "[SIZE,OP,MIN]", "keep splats that add to a solid voxel ({})",
            take_floater_filter, [](const Command& /*defaults*/) { return values_of({}); }},
           {"C,filter-cluster", "[SIZE,OP,MIN]", "keep the connected cluster at --seed-pos ({})",
            [](Command& c, const Value& v) {
              add_action(c, v, parse_voxel_filter(v, kClusterFilter));
            },
            [](const Command& /*defaults*/) { return values_of(kClusterFilter); }},
           {"d,decimate", "N|N%", "merge similar splats until this many are left", take_decimation},
           {"decimate-adaptive", "N|N%", "another name for --decimate", take_decimation},
           {"m,morton-order", "", "sort along a Morton curve",
            [](Command& c, const Value& v) { add_action(c, v, MortonOrder{}); }},
           {"info", "[text|json]", "print the count, the SH degree and the extra columns",
            [](Command& c, const Value& v) {
              add_action(c, v, Describe{.as_json = asks_for_json(v)});
            }},
           {"stats", "[text|json]", "print that, and each column's statistics",
            [](Command& c, const Value& v) {
              add_action(c, v, Describe{.with_statistics = true, .as_json = asks_for_json(v)});
            }},
       }}};
}

}  // namespace splatkiln::cli
