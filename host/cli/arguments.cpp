#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/option_values.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace splatkiln::cli {
namespace {

constexpr std::string_view kHelp =
    R"(Turns a Gaussian-splat scene into a compressed PLY and a voxel octree.

Usage:
  splatkiln [OPTIONS] INPUT... OUTPUT
  splatkiln [OPTIONS] INPUT... -o OUTPUT [-o OUTPUT]...
  splatkiln demo [OPTIONS] OUTPUT [--splats N] [--seed S]
  splatkiln bench [OPTIONS] [SCENE]... [--json] [--sweep]

Inputs are binary splat PLY files, plain or compressed; several are merged.
An output's name picks its format:
  NAME.compressed.ply     compressed PLY, to draw
  NAME.voxel.json         voxel octree, to collide with; also writes NAME.voxel.bin
  NAME.ply                plain PLY

Options:
  -o, --output FILE       an output; repeat it to get several from one read
  -w, --overwrite         replace existing files, and create missing folders
      --voxel-size V      a voxel's edge, in scene units (0.05)
      --voxel-opacity T   a voxel at least this opaque is solid (0.1)
      --voxel-box BOX     voxelize only x,y,z,X,Y,Z in the world frame, or auto: the dense part
      --device D          auto, cpu, cuda or cuda:N (auto)
  -g, --gpu N|cpu         as --device, but with a warning and the CPU if GPU N is unusable
      --gpu-memory SIZE   use at most this much of the GPU, such as 800M or 8G (what is free)
      --list-gpus         list the GPUs and exit
      --threads N         CPU threads (all cores)
      --strict            treat any warning as an error, and write nothing
      --report FILE.json  write the device, counts, warnings, sizes, times and peak memory
  -N, --filter-nan        accepted; broken splats are always dropped
  -q, --quiet             show only warnings and errors
  -h, --help              show this text and exit
  -v, --version           show the version and exit

Options of demo, which generates a furnished apartment:
      --splats N          how many splats (1000000)
      --seed S            which random variation (1)

Options of bench, which times each stage and job on every device (on the demo, without a scene):
      --repeats N         timed runs after the warm-up (5)
      --json              print JSON in place of tables
      --sweep             also measure fewer splats and fewer threads, and draw a chart
      --chart FILE.svg    where the chart goes (bench.svg)

Example:
  splatkiln flat.ply -o flat.compressed.ply -o flat.voxel.json
)";

constexpr int kMostThreads = 4096;

enum class Subcommand { kNone, kDemo, kBench };

class Parser {
 public:
  explicit Parser(Subcommand subcommand) : subcommand_(subcommand) {
    app_.set_help_flag();
    app_.allow_extras();
    app_.add_option("files", files_);
    add_general_options();
    add_voxel_options();
    add_device_options();
    if (subcommand != Subcommand::kNone) add_demo_options();
    if (subcommand == Subcommand::kBench) {
      add_bench_options();
    } else {
      add_output_options();
    }
  }

  Command parse(std::vector<std::string> arguments) {
    std::reverse(arguments.begin(), arguments.end());
    try {
      app_.parse(arguments);
    } catch (const CLI::ParseError& error) {
      throw Error(fmt::format("{}; see splatkiln --help", error.what()));
    }
    for (const std::string& unknown : app_.remaining()) {
      if (unknown == "--") continue;
      throw Error(fmt::format("this command has no option {}; see splatkiln --help", unknown));
    }
    command_.job.device.gpu_memory = gpu_memory_;
    command_.action = help_        ? Command::Action::kShowHelp
                      : version_   ? Command::Action::kShowVersion
                      : list_gpus_ ? Command::Action::kListGpus
                                   : assign_files(command_.job);
    return command_;
  }

 private:
  void add_general_options() {
    add_switch("-w,--overwrite,!--no-overwrite", command_.job.overwrite);
    add_switch("-q,--quiet,!--no-quiet", command_.quiet);
    add_switch("-h,--help", help_);
    add_switch("-v,--version", version_);
    app_.add_flag("-N,--filter-nan");
  }

  void add_output_options() {
    Job& job = command_.job;
    add_value("-o,--output", [&](const std::string& name) { job.outputs.push_back(name); });
    add_value("--report", [&](const std::string& name) {
      if (name.empty()) refuse_value("--report", name, "a file name");
      job.report_path = name;
    });
    add_switch("--strict,!--no-strict", job.strict);
  }

  void add_voxel_options() {
    Job& job = command_.job;
    add_value("--voxel-size", [&](const auto& text) { job.voxels.size = parse_voxel_size(text); });
    add_value("--voxel-opacity",
              [&](const auto& text) { job.voxels.opacity = parse_voxel_opacity(text); });
    add_value("--voxel-box", [&](const auto& text) {
      job.voxelizes_dense_part = lower_case(text) == "auto";
      if (!job.voxelizes_dense_part) job.voxels.box = parse_voxel_box(text);
    });
  }

  void add_device_options() {
    Job& job = command_.job;
    add_value("--device", [&](const auto& text) { job.device = parse_device(text); });
    add_value("-g,--gpu", [&](const auto& text) { job.device = parse_gpu(text); });
    add_value("--gpu-memory", [&](const auto& text) { gpu_memory_ = parse_gpu_memory(text); });
    add_value("--threads", [&](const auto& text) {
      job.threads = static_cast<int>(parse_count("--threads", text, 1, kMostThreads));
    });
    add_switch("--list-gpus", list_gpus_);
  }

  void add_demo_options() {
    DemoOptions& demo = command_.job.demo.emplace();
    add_value("--splats", [&](const auto& text) {
      demo.splats = static_cast<uint64_t>(parse_count("--splats", text, 1, kMaxSplats));
    });
    add_value("--seed", [&](const auto& text) {
      demo.seed = static_cast<uint64_t>(parse_count("--seed", text, 0, (1LL << 53) - 1));
    });
  }

  void add_bench_options() {
    add_value("--repeats", [&](const auto& text) {
      command_.bench.repeats = static_cast<int>(parse_count("--repeats", text, 1, 1000));
    });
    add_value("--chart", [&](const std::string& name) {
      if (!lower_case(name).ends_with(".svg"))
        refuse_value("--chart", name, "a name that ends in .svg");
      command_.chart_path = name;
      command_.bench.sweeps = true;
    });
    add_switch("--sweep", command_.bench.sweeps);
    add_switch("--json", command_.prints_json);
  }

  // `take` gets each value in the order of the command line, so the last one wins.
  void add_value(const std::string& names, const std::function<void(const std::string&)>& take) {
    app_.add_option_function<std::string>(names, take)->trigger_on_parse()->type_name("value");
  }

  void add_switch(const std::string& names, bool& state) {
    app_.add_flag(names, state)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  Command::Action assign_files(Job& job) {
    if (subcommand_ == Subcommand::kDemo) {
      job.outputs.insert(job.outputs.begin(), files_.begin(), files_.end());
      if (job.outputs.empty()) throw Error("name an output, as in: splatkiln demo demo.ply");
      return Command::Action::kRunJob;
    }
    job.inputs = files_;
    if (subcommand_ == Subcommand::kBench) {
      if (!files_.empty() && app_.count("--splats") + app_.count("--seed") > 0) {
        throw Error("--splats and --seed shape the demo scene; leave them out, or name no scene");
      }
      return Command::Action::kBench;
    }
    if (job.outputs.empty() && !files_.empty()) {
      job.outputs.push_back(files_.back());
      job.inputs.pop_back();
    }
    if (job.inputs.empty()) {
      throw Error(
          "name an input and an output, as in: splatkiln scene.ply scene.compressed.ply; "
          "see splatkiln --help");
    }
    return Command::Action::kRunJob;
  }

  Subcommand subcommand_;
  CLI::App app_;
  Command command_;
  std::vector<std::string> files_;
  uint64_t gpu_memory_ = 0;
  bool help_ = false;
  bool version_ = false;
  bool list_gpus_ = false;
};

}  // namespace

Command parse_arguments(std::vector<std::string> arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  const Subcommand subcommand = first == "demo"    ? Subcommand::kDemo
                                : first == "bench" ? Subcommand::kBench
                                                   : Subcommand::kNone;
  if (subcommand != Subcommand::kNone) arguments.erase(arguments.begin());
  return Parser(subcommand).parse(std::move(arguments));
}

std::string_view help_text() { return kHelp; }

}  // namespace splatkiln::cli
