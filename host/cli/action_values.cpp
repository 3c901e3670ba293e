#include "cli/action_values.hpp"

#include <algorithm>
#include <limits>

#include "cli/option_values.hpp"
#include "core/text.hpp"

namespace splatkiln::cli {
namespace {

using Text = const std::string&;

BoxFilter parse_box(std::string_view option, Text text) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  const std::vector<std::string> fields = fields_of(text);
  BoxFilter filter{{{-kFar, -kFar, -kFar}, {kFar, kFar, kFar}}};
  for (size_t i = 0; i < 6; ++i) {
    if (fields.size() == 6 && (fields[i].empty() || fields[i] == "-")) continue;
    const auto number = fields.size() == 6 ? finite_number(fields[i]) : std::nullopt;
    if (!number) refuse_value(option, text, "six numbers x,y,z,X,Y,Z; an empty one is no bound");
    (i < 3 ? filter.box.min : filter.box.max)[i % 3] = *number;
    if (filter.box.min[i % 3] > filter.box.max[i % 3])
      refuse_value(option, text, "the least corner x,y,z first, then the greatest X,Y,Z");
  }
  return filter;
}

ValueFilter parse_comparison(std::string_view option, Text text) {
  // In the order of ValueFilter::Comparison.
  constexpr std::array<std::string_view, 6> kNames{"lt", "lte", "gt", "gte", "eq", "neq"};
  std::vector<std::string> fields = fields_of(text);
  const bool has_three = fields.size() == 3;
  fields.resize(3);
  const auto* comparison = std::find(kNames.begin(), kNames.end(), fields[1]);
  const auto number = fields[2].empty() ? 0 : finite_number(fields[2]);
  if (!has_three || comparison == kNames.end() || !number) {
    refuse_value(
        option, text,
        "a column, one of lt, lte, gt, gte, eq and neq, and a number, as in opacity,gt,0.5");
  }
  return {fields[0], static_cast<ValueFilter::Comparison>(comparison - kNames.begin()), *number};
}

VoxelFilter parse_voxel_filter(std::string_view option, Text text, VoxelFilter filter) {
  const std::vector<std::string> fields = fields_of(text);
  const std::array values{&filter.size, &filter.opacity, &filter.least_share};
  bool is_valid = fields.size() <= values.size();
  for (size_t i = 0; is_valid && i < fields.size(); ++i) {
    if (i == 0 && fields[i].empty()) continue;
    *values[i] = fields[i].empty() ? 0 : finite_number(fields[i]).value_or(-1);
    is_valid = *values[i] >= 0;
  }
  if (!is_valid || filter.size < kSmallestVoxelSize || filter.size > kLargestVoxelSize ||
      filter.opacity > 1) {
    refuse_value(option, text,
                 "a voxel size above 0, an opacity from 0 to 1, and a least contribution of 0 or "
                 "more, as in 0.05,0.1,0.004");
  }
  return filter;
}

Describe parse_describe(std::string_view option, Text text, bool with_statistics) {
  const std::string format = lower_case(text);
  if (!format.empty() && format != "text" && format != "json")
    refuse_value(option, text, "text or json");
  return {with_statistics, format == "json"};
}

}  // namespace

void add_action_options(OptionTable& table,
                        const std::function<void(std::string_view option, const Action&)>& take) {
  using Parse = std::function<Action(std::string_view option, Text text)>;
  const auto taking = [&](const std::string& names, const Parse& parse) {
    const std::string option = names[1] == ',' ? std::string{'-', names[0]} : "--" + names;
    return [=](Text text) { take(option, parse(option, text)); };
  };
  const auto add = [&](const std::string& names, const Parse& parse) {
    table.add_value(names, taking(names, parse));
  };

  add("t,translate", [](auto option, Text text) { return Transform{parse_point(option, text)}; });
  add("r,rotate",
      [](auto option, Text text) { return Transform::of_degrees(parse_point(option, text)); });
  add("s,scale", [](auto option, Text text) {
    return Transform{{}, {1, 0, 0, 0}, parse_numbers(option, text, 1, "a factor, such as 0.5")[0]};
  });
  add("V,filter-value", parse_comparison);
  add("B,filter-box", parse_box);
  add("S,filter-sphere", [](auto option, Text text) {
    const std::vector<double> numbers =
        parse_numbers(option, text, 4, "a centre and a radius: x,y,z,r");
    return SphereFilter{{numbers[0], numbers[1], numbers[2]}, numbers[3]};
  });
  add("H,filter-harmonics", [](auto option, Text text) {
    return HarmonicsFilter{static_cast<int>(parse_count(option, text, 0, 4))};
  });
  table.add_switch("N,filter-nan", [take](bool is_on) {
    if (is_on) take("-N", BrokenFilter{});
  });
  table.add_switch("m,morton-order", [take](bool is_on) {
    if (is_on) take("-m", MortonOrder{});
  });
  for (const auto& [names, defaults] :
       {std::pair{"F,filter-floaters", VoxelFilter{false, 0.05, 0.1, 1.0 / 255}},
        {"C,filter-cluster", VoxelFilter{true, 1, 0.999, 0.1}}}) {
    table.add_optional(names, {}, taking(names, [defaults = defaults](auto option, Text text) {
                         return parse_voxel_filter(option, text, defaults);
                       }));
  }
  for (const std::string name : {"info", "stats"}) {
    table.add_optional(name, {"text", "json"}, taking(name, [=](auto option, Text text) {
                         return parse_describe(option, text, name == "stats");
                       }));
  }
}

}  // namespace splatkiln::cli
