// The options that many subcommands share, and the list of all.
#include <cfloat>

#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

using enum OptionGroup::Role;

constexpr int kMostThreads = 4096;
constexpr Subcommands kComputers = kEditors | kBench;

bool is_spz_format(const Format& format) { return format.suffix == ".spz"; }

void take_spz_version(Job& job, const Value& value) {
  job.spz_version = static_cast<int>(parse_count(value, 3, 4));
}

std::vector<OptionGroup> file_options() {
  return {
      {{.explained = kConvert | kPreview | kDemo, .unlisted = kPublish | kBatch, .role = kRun},
       {{"o,output", "FILE", "an output; a conversion can write several from one read",
         [](Command& c, const Value& v) {
           c.job.outputs.push_back(v.text);
           c.follows_output = true;
         }}}},
      {{.explained = kWriters | kPreview | kCompare | kBench, .unlisted = kInspect},
       {{"w,overwrite", "", "replace existing files, and create missing folders",
         [](Command& c, const Value& v) { c.job.overwrite = v.is_on; }}}},
      {{.explained = kConvert | kPublish | kBench, .named = kBatch | kDemo},
       {{"order", "morton|kd",
         "of a compressed PLY; kd gives finer positions in the same size ({})",
         [](Command& c, const Value& v) {
           c.job.order = static_cast<SplatOrder>(parse_choice(v, kOrderNames));
         },
         [](const Command& c) -> std::string {
           return c.job.kind == Job::Kind::kPublish ? "kd" : "morton";
         }}}},
      {{.explained = kConvert, .named = kBatch | kDemo, .unlisted = kPublish | kPreview},
       {{"ply-logit-opacity", "",
         "in a plain PLY, write opacity as a logit even where it exceeds 1",
         [](Command& c, const Value& v) { c.ply_logit_opacity = v.is_on; }},
        {"ply-inria", "", "the same, with the original trainer's columns",
         [](Command& c, const Value& v) { c.ply_inria = v.is_on; }},
        {"spz-version", "3|4", "of an SPZ; older viewers need 3 ({})",
         take_for_format<is_spz_format, take_spz_version>,
         [](const Command& c) { return fmt::to_string(c.job.spz_version); }}}},
      {{.explained = kConvert | kPublish | kBatch, .named = kPreview | kDemo},
       {{"strict", "", "treat any warning as an error, and write nothing",
         [](Command& c, const Value& v) { c.job.strict = v.is_on; }}}},
      {{.explained = kConvert,
        .named = kPublish | kPreview | kDemo,
        .unlisted = kBatch,
        .role = kRun},
       {{"report", "FILE.json",
         "write the device, counts, warnings, sizes, errors, times and memory",
         [](Command& c, const Value& v) {
           if (v.text.empty()) v.refuse("a file name");
           c.job.report_path = v.text;
         }}}},
      {{.explained = kDemo | kBench},
       {{"splats", "N", "how many splats the demo scene has ({})",
         [](Command& c, const Value& v) {
           c.job.demo->splats = static_cast<uint64_t>(parse_count(v, 1, kMaxSplats));
         },
         [](const Command& c) { return fmt::to_string(c.job.demo->splats); }},
        {"seed", "S", "which random variation of it ({})",
         [](Command& c, const Value& v) {
           c.job.demo->seed = static_cast<uint64_t>(parse_count(v, 0, (1LL << 53) - 1));
         },
         [](const Command& c) { return fmt::to_string(c.job.demo->seed); }}}},
      {{.explained = kBench},
       {{"repeats", "N", "timed runs after the warm-up ({})",
         [](Command& c, const Value& v) {
           c.bench.repeats = static_cast<int>(parse_count(v, 1, 1000));
         },
         [](const Command& c) { return fmt::to_string(c.bench.repeats); }},
        {"sweep", "", "also measure fewer splats and fewer threads, and draw a chart",
         [](Command& c, const Value& v) { c.bench.sweeps = v.is_on; }},
        {"chart", "FILE.svg", "where that chart goes ({})",
         [](Command& c, const Value& v) {
           if (!lower_case(v.text).ends_with(".svg")) v.refuse("a name that ends in .svg");
           c.chart_path = v.text;
           c.bench.sweeps = true;
         },
         [](const Command& c) { return c.chart_path; }}}},
      {{.explained = kInspect},
       {{"ceiling-height", "METRES", "the ceiling's true height, from which it works out -s",
         [](Command& c, const Value& v) {
           c.job.ceiling_height =
               parse_number(v, DBL_TRUE_MIN, DBL_MAX, "metres above 0, such as 2.6");
         }}}},
      {{.explained = kBatch | kInspect | kCompare | kCheck | kBench, .role = kRun},
       {{"json", "", "print JSON in place of text",
         [](Command& c, const Value& v) { c.job.prints_json = v.is_on; }}}},
  };
}

std::vector<OptionGroup> run_options() {
  constexpr std::string_view kHeading = "Devices and messages";
  return {
      {{.heading = kHeading, .explained = kConvert | kBench, .named = kComputers, .role = kRun},
       {{"device", "auto|cpu|cuda",
         "where to compute, or cuda:N for GPU N; all give the same bytes (auto)",
         [](Command& c, const Value& v) { parse_device(v, c.job.device); }},
        {"g,gpu", "N|cpu", "as --device, but with a warning and the CPU if GPU N is unusable",
         [](Command& c, const Value& v) { parse_gpu(v, c.job.device); }},
        {"gpu-memory", "SIZE",
         "use at most this much of the GPU, such as 800M or 8G (what is free)",
         [](Command& c, const Value& v) { c.job.device.gpu_memory = parse_gpu_memory(v); }},
        {"threads", "N", "CPU threads (all cores)",
         [](Command& c, const Value& v) {
           c.job.threads = static_cast<int>(parse_count(v, 1, kMostThreads));
         }}}},
      {{.heading = kHeading, .explained = kConvert, .named = kComputers, .role = kRun},
       {{"verbose", "", "also show each input, each repeated warning, and each stage's time",
         [](Command& c, const Value& v) { c.verbose = v.is_on; }}}},
      {{.heading = kHeading, .explained = kConvert, .unlisted = kComputers, .role = kRun},
       {{"tty", "", "draw a progress bar; --no-tty for none (if stderr is a terminal)",
         [](Command& c, const Value& v) { c.is_terminal = v.is_on; }},
        {"list-gpus", "", "list the GPUs and exit",
         [](Command& c, const Value& v) { c.lists_gpus = v.is_on; }},
        {"v,version", "", "show the version and exit",
         [](Command& c, const Value& v) { c.shows_version = v.is_on; }}}},
      {{.heading = kHeading,
        .explained = kConvert | kCheck | kQuery | kBench,
        .named = ~0U,
        .role = kRun},
       {{"q,quiet", "", "show only warnings and errors",
         [](Command& c, const Value& v) { c.quiet = v.is_on; }},
        {"h,help", "", "show this text and exit",
         [](Command& c, const Value& v) { c.shows_help = v.is_on; }}}},
  };
}

// splat-transform's options that only tune work that we don't do. They are ignored.
OptionGroup reference_options() {
  OptionGroup group{{.heading = "", .unlisted = kWriters}, {}};
  const auto ignore = [](Command& /*command*/, const Value& /*value*/) {};
  for (const char* names : {"max-workers", "scratch-dir", "gpu-backend", "p,params"})
    group.options.push_back({names, "VALUE", "", ignore});
  group.options.push_back({"memory", "", "", ignore});
  return group;
}

}  // namespace

const std::vector<OptionGroup>& option_groups() {
  static const std::vector<OptionGroup> all = [] {
    std::vector<OptionGroup> groups{reference_options()};
    for (const auto part :
         {batch_options, file_options, publish_options, sog_options, lod_options, action_options,
          collision_options, picture_options, page_options, run_options})
      std::ranges::move(part(), std::back_inserter(groups));
    return groups;
  }();
  return all;
}

}  // namespace splatkiln::cli
