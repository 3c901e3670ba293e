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

Example:
  splatkiln flat.ply -o flat.compressed.ply -o flat.voxel.json
)";

constexpr int kMostThreads = 4096;

class Parser {
 public:
  explicit Parser(bool is_demo) {
    Job& job = command_.job;
    app_.set_help_flag();
    app_.allow_extras();
    app_.add_option("files", files_);
    add_value("-o,--output", [&](const std::string& name) { job.outputs.push_back(name); });
    add_value("--voxel-size", [&](const auto& text) { job.voxels.size = parse_voxel_size(text); });
    add_value("--voxel-opacity",
              [&](const auto& text) { job.voxels.opacity = parse_voxel_opacity(text); });
    add_value("--voxel-box", [&](const auto& text) {
      job.voxelizes_dense_part = lower_case(text) == "auto";
      if (!job.voxelizes_dense_part) job.voxels.box = parse_voxel_box(text);
    });
    add_value("--device", [&](const auto& text) { job.device = parse_device(text); });
    add_value("-g,--gpu", [&](const auto& text) { job.device = parse_gpu(text); });
    add_value("--gpu-memory", [&](const auto& text) { gpu_memory_ = parse_gpu_memory(text); });
    add_value("--threads", [&](const auto& text) {
      job.threads = static_cast<int>(parse_count("--threads", text, 1, kMostThreads));
    });
    add_value("--report", [&](const std::string& name) {
      if (name.empty()) refuse_value("--report", name, "a file name");
      job.report_path = name;
    });
    add_switch("-w,--overwrite,!--no-overwrite", job.overwrite);
    add_switch("--strict,!--no-strict", job.strict);
    add_switch("-q,--quiet,!--no-quiet", command_.quiet);
    add_switch("-h,--help", help_);
    add_switch("-v,--version", version_);
    add_switch("--list-gpus", list_gpus_);
    app_.add_flag("-N,--filter-nan");
    if (!is_demo) return;
    job.demo.emplace();
    add_value("--splats", [&](const auto& text) {
      job.demo->splats = static_cast<uint64_t>(parse_count("--splats", text, 1, kMaxSplats));
    });
    add_value("--seed", [&](const auto& text) {
      job.demo->seed = static_cast<uint64_t>(parse_count("--seed", text, 0, (1LL << 53) - 1));
    });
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
      throw Error(fmt::format("there is no option {}; see splatkiln --help", unknown));
    }
    if (help_) return {Command::Action::kShowHelp, {}};
    if (version_) return {Command::Action::kShowVersion, {}};
    if (list_gpus_) return {Command::Action::kListGpus, {}};
    command_.job.device.gpu_memory = gpu_memory_;
    assign_files(command_.job);
    return command_;
  }

 private:
  // `take` gets each value in the order of the command line, so the last one wins.
  void add_value(const std::string& names, const std::function<void(const std::string&)>& take) {
    app_.add_option_function<std::string>(names, take)->trigger_on_parse()->type_name("value");
  }

  void add_switch(const std::string& names, bool& state) {
    app_.add_flag(names, state)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  void assign_files(Job& job) {
    if (job.demo) {
      job.outputs.insert(job.outputs.begin(), files_.begin(), files_.end());
      if (job.outputs.empty()) throw Error("name an output, as in: splatkiln demo demo.ply");
      return;
    }
    job.inputs = files_;
    if (job.outputs.empty() && !files_.empty()) {
      job.outputs.push_back(files_.back());
      job.inputs.pop_back();
    }
    if (job.inputs.empty()) {
      throw Error(
          "name an input and an output, as in: splatkiln scene.ply scene.compressed.ply; "
          "see splatkiln --help");
    }
  }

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
  const bool is_demo = !arguments.empty() && arguments.front() == "demo";
  if (is_demo) arguments.erase(arguments.begin());
  return Parser(is_demo).parse(std::move(arguments));
}

std::string_view help_text() { return kHelp; }

}  // namespace splatkiln::cli
