// The options of SOG outputs.
#include <cfloat>

#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

bool is_sog_format(const Format& format) {
  return format.needs == Format::Needs::kPalette || format.needs == Format::Needs::kLevels;
}
// A picture may be a WebP too.
bool holds_webp(const Format& format) { return is_sog_format(format) || format.suffix == ".webp"; }

void take_version(Job& job, const Value& value) {
  job.sog.version =
      2 + static_cast<int>(parse_choice(value, std::array<std::string_view, 2>{"2", "3"}));
}

void take_colour_error(Job& job, const Value& value) {
  job.sog.sh_colour_error = parse_number(value, SogOptions::kLeastColourError, DBL_MAX,
                                         "colour levels from 0.01, such as 3");
}

void take_palette_size(Job& job, const Value& value) {
  job.sog.sh_palette_size = parse_count(value, 1, SogOptions().most_palette_entries());
}

void take_iterations(Job& job, const Value& value) {
  job.sog.sh_iterations = static_cast<int>(parse_count(value, 0, SogOptions::kMostIterations));
}

void take_webp_effort(Job& job, const Value& value) {
  job.sog.webp_effort = static_cast<int>(parse_count(value, 0, SogOptions::kMostWebpEffort));
}

void take_extras(Job& job, const Value& value) {
  if (value.text.empty() || value.text[0] == '{' || value.text[0] == '[')
    value.refuse("the name of a file that holds the JSON");
  job.sog.extras_path = value.text;
}

}  // namespace

std::vector<OptionGroup> sog_options() {
  const OptionScope scope{
      .heading = "SOG", .explained = kConvert, .named = kBatch, .unlisted = kDemo | kPublish};
  OptionScope repeated = scope;
  repeated.role = OptionScope::Role::kList;
  return {
      {scope,
       {{"sog-version", "2|3", "viewers before SuperSplat 1.43 and PlayCanvas 2.24 need 2 ({})",
         take_for_format<is_sog_format, take_version>,
         [](const Command& c) { return fmt::to_string(c.job.sog.version); }},
        {"sh-color-error", "LEVELS", "the error that the palette of harmonics may add, of 255 ({})",
         take_for_format<is_sog_format, take_colour_error>,
         [](const Command& c) { return fmt::to_string(c.job.sog.sh_colour_error); }},
        {"sh-palette-size", "N", "this many entries, in place of as many as that error needs",
         take_for_format<is_sog_format, take_palette_size>},
        {"i,sh-iterations", "N", "how often each splat looks for a nearer entry ({})",
         take_for_format<is_sog_format, take_iterations>,
         [](const Command& c) { return fmt::to_string(c.job.sog.sh_iterations); }},
        {"webp-effort", "0..9", "also try libwebp at this level, which is slow and saves little",
         take_for_format<holds_webp, take_webp_effort>},
        {"sog-extras", "FILE.json", "store this JSON value as extras (those of a SOG input)",
         take_for_format<is_sog_format, take_extras>}}},
      {repeated,
       {{"sog-blind", "FIELDS",
         "add an image of extra columns, such as id,heat:unorm8[0,40]; or none",
         [](Command& c, const Value& v) { c.job.sog.blind.push_back(v.text); }}}},
  };
}

}  // namespace splatkiln::cli
