// The options that only publish takes, also in a batch.
#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

KnownLength parse_known_length(const Value& value) {
  constexpr std::string_view kExpected =
      "x,y,z,X,Y,Z,METRES: two different points, and their true distance, which is above 0";
  const std::vector<double> n = parse_numbers(value, 7, kExpected);
  const KnownLength length{{n[0], n[1], n[2]}, {n[3], n[4], n[5]}, n[6]};
  if (!length.scale()) value.refuse(kExpected);
  return length;
}

}  // namespace

std::vector<OptionGroup> publish_options() {
  return {
      {{.heading = "Publishing", .explained = kPublish | kBatch},
       {{"auto", "", "choose the rotation, voxel size, floor fill and format, unless given",
         [](Command& c, const Value& v) { c.job.choices.is_auto = v.is_on; }},
        {"format", "FORMAT", "of the splats: compressed.ply, sog or streamed (compressed.ply)",
         [](Command& c, const Value& v) {
           if (c.subcommand->bit == kBatch && output_format_named(v.text) != nullptr &&
               std::ranges::count(kSiteFormatNames, v.text) == 0)
             throw UsageError("--format is for --publish; did you mean --formats?");
           c.job.choices.format = static_cast<SiteFormat>(parse_choice(v, kSiteFormatNames));
         }},
        {"known-length", "x,y,z,X,Y,Z,METRES", "scale it so that two points are so far apart",
         [](Command& c, const Value& v) { c.job.choices.known_length = parse_known_length(v); }}}}};
}

}  // namespace splatkiln::cli
