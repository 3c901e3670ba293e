// The options of streamed inputs and outputs.
#include <cfloat>

#include "cli/arguments.hpp"
#include "operations/source_levels.hpp"

namespace splatkiln::cli {
namespace {

bool is_streamed(const Format& format) { return format.needs == Format::Needs::kLevels; }

void take_chosen_levels(Command& command, const Value& value) {
  std::vector<int> levels;
  for (const std::string& field : fields_of(value.text))
    levels.push_back(static_cast<int>(parse_count({value.option, field}, -1000, 1000)));
  if (levels.size() > 1 && (command.subcommand->bit & (kConvert | kBatch)) == 0)
    value.refuse("a single level of detail");
  if (command.has("select-lod") && levels.at(0) != command.job.level &&
      command.subcommand->bit == kCompare)
    throw UsageError(
        "compare takes one level for both scenes; convert the other level to a .ply first");
  command.job.level = levels.at(0);
  command.job.chosen_levels = levels;
}

void take_tag(Command& command, const Value& value) {
  const auto tag = static_cast<int>(parse_count(value, kEnvironmentTag, INT32_MAX));
  if (command.job.inputs.empty() || command.follows_output)
    throw UsageError(value.option + " tags the input before it; put it after an input's name");
  command.job.inputs.back().lod_tag = tag;
}

void take_level_count(Command& command, const Value& value) {
  const std::optional<double> count = finite_number(value.text);
  if (lower_case(value.text) != "auto" &&
      !(count >= 1 && count <= LodOptions::kMostLevels && *count == std::floor(*count)))
    value.refuse(fmt::format("auto, or a whole number from 1 to {}", LodOptions::kMostLevels));
  command.job.lod.levels = static_cast<int>(count.value_or(LodOptions::kAutomatic));
}

int parse_units(const Value& value, int least) {
  return static_cast<int>(parse_count(value, least, LodOptions::kMostUnits));
}

void take_chunk_count(Job& job, const Value& value) { job.lod.chunk_count = parse_units(value, 1); }

void take_chunk_min(Job& job, const Value& value) { job.lod.chunk_min = parse_units(value, 0); }

void take_chunk_extent(Job& job, const Value& value) {
  job.lod.chunk_extent = parse_number(value, 0, DBL_MAX, "a length of 0 or more");
}

void take_file_counts(Job& job, const Value& value) {
  std::vector<int> counts;
  for (const std::string& field : fields_of(value.text))
    counts.push_back(parse_units({value.option, field}, 1));
  job.lod.file_counts = counts;
}

}  // namespace

std::vector<OptionGroup> lod_options() {
  constexpr std::string_view kHeading = "Levels of detail";
  return {
      {{.heading = kHeading,
        .explained = kConvert | kInspect | kCompare,
        .named = (kEditors | kBench) & ~kDemo,
        .unlisted = kDemo},
       {{"L,select-lod", "N", "the level of a lod-meta.json; 0 is the finest, -1 the coarsest (0)",
         take_chosen_levels}}},
      {{.heading = kHeading, .explained = kConvert},
       {{"l,tag-lod", "N", "the input before it is this level of a streamed output; -1 is its sky",
         take_tag}}},
      {{.heading = kHeading, .explained = kConvert, .named = kBatch, .unlisted = kDemo | kPublish},
       {{"lod-levels", "N|auto",
         "levels in all, each with half the splats (auto, unless some are given)",
         take_level_count},
        {"lod-chunk-count", "K",
         "split a leaf with more than K times 1,024 splats of all levels ({})",
         take_for_format<is_streamed, take_chunk_count>,
         [](const Command& c) { return fmt::to_string(c.job.lod.chunk_count); }},
        {"lod-chunk-extent", "LENGTH", "also split one that is longer ({})",
         take_for_format<is_streamed, take_chunk_extent>,
         [](const Command& c) { return fmt::to_string(c.job.lod.chunk_extent); }},
        {"lod-chunk-min", "K", "unless it has at most K times 1,024 splats ({})",
         take_for_format<is_streamed, take_chunk_min>,
         [](const Command& c) { return fmt::to_string(c.job.lod.chunk_min); }},
        {"lod-file-count", "K,...",
         "about K times 1,024 splats a file, by level; the last repeats ({})",
         take_for_format<is_streamed, take_file_counts>,
         [](const Command& c) { return fmt::to_string(c.job.lod.file_counts[0]); }}}},
  };
}

void check_level_options(const Command& command, std::span<const Format* const> formats) {
  if (std::ranges::any_of(formats,
                          [](const Format* one) { return one != nullptr && is_streamed(*one); }))
    return;
  if (command.job.chosen_levels.size() > 1) {
    throw UsageError(
        "-L takes a single level of detail, since only a lod-meta.json holds several; give one");
  }
  if (command.has("tag-lod") && std::ranges::any_of(formats, std::identity())) {
    throw UsageError(
        "-l tags the levels of a streamed SOG; name FOLDER/lod-meta.json as the output, "
        "or leave it out to merge the inputs");
  }
}

}  // namespace splatkiln::cli
