// The options of SOG outputs.
#include <cfloat>

#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

// Release 0.1.0 took any value for these, so a wrong one is an error only if a SOG is written.
template <void (*kTake)(SogOptions&, const Value&)>
void take_sog_option(Command& command, const Value& value) {
  try {
    kTake(command.job.sog, value);
  } catch (const UsageError& error) {
    command.job.bad_sog_option = error.diagnostic();
  }
}

void take_version(SogOptions& sog, const Value& value) {
  sog.version =
      2 + static_cast<int>(parse_choice(value, std::array<std::string_view, 2>{"2", "3"}));
}

void take_colour_error(SogOptions& sog, const Value& value) {
  sog.sh_colour_error = parse_number(value, SogOptions::kLeastColourError, DBL_MAX,
                                     "colour levels from 0.01, such as 3");
}

void take_palette_size(SogOptions& sog, const Value& value) {
  sog.sh_palette_size = parse_count(value, 1, SogOptions().most_palette_entries());
}

void take_iterations(SogOptions& sog, const Value& value) {
  sog.sh_iterations = static_cast<int>(parse_count(value, 0, SogOptions::kMostIterations));
}

void take_webp_effort(SogOptions& sog, const Value& value) {
  sog.webp_effort = static_cast<int>(parse_count(value, 0, SogOptions::kMostWebpEffort));
}

void take_extras(SogOptions& sog, const Value& value) {
  if (value.text.empty()) value.refuse("a JSON file's name");
  sog.extras_path = value.text;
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
         take_sog_option<take_version>,
         [](const Command& c) { return fmt::to_string(c.job.sog.version); }},
        {"sh-color-error", "LEVELS", "the error that the palette of harmonics may add, of 255 ({})",
         take_sog_option<take_colour_error>,
         [](const Command& c) { return fmt::to_string(c.job.sog.sh_colour_error); }},
        {"sh-palette-size", "N", "this many entries, in place of as many as that error needs",
         take_sog_option<take_palette_size>},
        {"i,sh-iterations", "N", "how often each splat looks for a nearer entry ({})",
         take_sog_option<take_iterations>,
         [](const Command& c) { return fmt::to_string(c.job.sog.sh_iterations); }},
        {"webp-effort", "0..9", "also try libwebp at this level, which is slow and saves little",
         take_sog_option<take_webp_effort>},
        {"sog-extras", "FILE.json", "store this JSON value as extras (those of a SOG input)",
         take_sog_option<take_extras>}}},
      {repeated,
       {{"sog-blind", "FIELDS",
         "add an image of extra columns, such as id,heat:unorm8[0,40]; or none",
         [](Command& c, const Value& v) { c.job.sog.blind.push_back(v.text); }}}},
  };
}

}  // namespace splatkiln::cli
