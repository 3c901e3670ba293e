#include "bench/bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "bench/measure.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "cpu/backend.hpp"
#include "device/started_gpu.hpp"
#include "edit/scene_source.hpp"
#include "formats/format.hpp"
#include "io/input_file.hpp"
#include "io/output_set.hpp"
#include "operations/working_scene.hpp"

namespace splatkiln::bench {
namespace {

namespace fs = std::filesystem;

// A sweep also takes a half of the splats, a quarter, and so on to this part.
constexpr uint64_t kSmallestPart = 16;

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unnamed processor";
}

bool have_same_bytes(const InputFile& a, const InputFile& b) {
  constexpr size_t kPiece = size_t{1} << 20;
  std::vector<char> from_a(kPiece);
  std::vector<char> from_b(kPiece);
  if (a.size() != b.size()) return false;
  for (uint64_t offset = 0; offset < a.size(); offset += kPiece) {
    const size_t bytes = std::min(kPiece, a.size() - offset);
    a.read(offset, bytes, from_a.data());
    b.read(offset, bytes, from_b.data());
    if (from_a != from_b) return false;
  }
  return true;
}

// Writes one in `part` of a file's splats.
void write_sample(const std::string& path, int level, uint64_t part, const std::string& name,
                  Context& context) {
  WorkingScene whole(open_source(std::array{InputPath{path}}, {}, level, context),
                     {.all_columns = true}, {}, context);
  HostArray<uint32_t> rows(ceil_div(whole.scene().splats.size(), part));
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<uint32_t>(i * part);
  const Recipe sample(make_scene_source(path, std::move(whole.scene()), std::move(rows)));
  OutputOptions options;
  options.ply_layout = PlyLayout::kLogitOpacity;
  convert(Source{{{sample}}}, std::array{name}, options, context);
}

class Benchmark {
 public:
  Benchmark(const Job& job, const Plan& plan, fs::path scratch, JobListener& listener)
      : job_(job),
        plan_(plan),
        scratch_(std::move(scratch)),
        listener_(listener),
        kernels_(choose_kernels(job.simd)) {
    results_.processor = processor_name();
    results_.threads = job.threads > 0 ? job.threads : available_threads();
    results_.repeats = plan.repeats;
  }

  Results run() {
    // A bad last file must not cost the time of all before it.
    for (const InputPath& input : job_.inputs) open_scene(input.path, job_.level);
    if (job_.device.kind != DeviceRequest::Kind::kCpu) start_gpus();
    for (const InputPath& input : job_.inputs.empty() ? std::vector<InputPath>(1) : job_.inputs) {
      for (uint64_t part = plan_.sweeps ? kSmallestPart : 1; part >= 1; part /= 2)
        measure_part(input.path, part);
    }
    return results_;
  }

 private:
  void start_gpus() {
    const bool takes_all = job_.device.kind == DeviceRequest::Kind::kAuto;
    try {
      const auto start = std::chrono::steady_clock::now();
      const int end = takes_all ? static_cast<int>(cuda::find_gpus().size()) : job_.device.gpu + 1;
      auto last = start;
      for (int gpu = takes_all ? 0 : job_.device.gpu; gpu < end; ++gpu) {
        gpus_.push_back(
            {DeviceRequest::Kind::kCuda, gpu, 0, lease_gpu(gpu, {job_.device.gpu_memory})});
        const auto now = std::chrono::steady_clock::now();
        results_.gpu_starts.push_back(
            {device_name(gpus_.back()),
             std::chrono::duration<double>(now - std::exchange(last, now)).count()});
      }
    } catch (const DeviceError& error) {
      if (job_.device.kind == DeviceRequest::Kind::kCuda) {
        throw DeviceError(fmt::format("cannot use GPU {}: {}; --device cpu measures the CPU alone",
                                      job_.device.gpu, error.what()),
                          error.code());
      }
      results_.why_no_gpu = error.what();
    }
  }

  static std::string device_name(const DeviceRequest& device) {
    return device.started ? fmt::format("cuda:{}", device.gpu) : "cpu";
  }

  // Returns a file with one in `part` of the scene's splats. An empty path is the demo.
  std::string prepare_input(const std::string& path, uint64_t part) {
    if (!path.empty() && part == 1) return path;
    std::string made = scratch_ / "scene.ply";
    OutputSet outputs(/*overwrite=*/true);
    if (path.empty()) {
      Job demo;
      demo.demo = job_.demo.value_or(DemoOptions{});
      demo.demo->splats = ceil_div(demo.demo->splats, part);
      demo.outputs = {made};
      run_job(demo, silent_, outputs);
    } else {
      Context::run({}, silent_, outputs,
                   std::bind_front(write_sample, path, job_.level, part, made));
    }
    return made;
  }

  void measure_part(const std::string& path, uint64_t part) {
    Job job = job_;
    job.demo = std::nullopt;
    job.outputs = {};
    job.inputs = {{prepare_input(path, part)}};
    job.threads = results_.threads;
    job.device = {DeviceRequest::Kind::kCpu};
    Measurement subject;
    subject.scene = path.empty() ? "demo" : path;
    subject.splats = open_scene(job.inputs.front().path, job.level)->description().count;

    std::vector<Measurement> found{measure_on(job, subject, "expected")};
    for (const DeviceRequest& gpu : gpus_) {
      Job on_gpu = job;
      on_gpu.device = gpu;
      found.push_back(measure_on(on_gpu, subject, "other"));
    }
    if (part == 1) results_.whole.insert(results_.whole.end(), found.begin(), found.end());
    if (!plan_.sweeps) return;
    results_.by_splats.insert(results_.by_splats.end(), found.begin(), found.end());
    if (part != 1) return;
    for (job.threads = 1; job.threads < results_.threads; job.threads *= 2) {
      results_.by_threads.push_back(measure_on(job, subject, "other"));
    }
    results_.by_threads.push_back(found.front());
  }

  Measurement measure_on(const Job& job, Measurement measurement, const char* folder) {
    measurement.device = device_name(job.device);
    measurement.threads = job.threads;
    with_threads(job.threads, [&] {
      measurement.description = job.device.started ? job.device.started->backend().description()
                                                   : cpu::make_backend(kernels_)->description();
    });
    listener_.note(fmt::format("measuring {}, {} splats, on {}", measurement.scene,
                               measurement.splats, measurement.description));
    measurement.rows = measure(job, plan_.repeats, scratch_ / folder);
    require_same_files(scratch_ / "expected", scratch_ / folder, measurement);
    return measurement;
  }

  const Job& job_;
  Plan plan_;
  fs::path scratch_;
  JobListener& listener_;
  JobListener silent_;
  const cpu::Kernels& kernels_;
  std::vector<DeviceRequest> gpus_;
  Results results_;
};

}  // namespace

Results run(const Job& job, const Plan& plan, const fs::path& scratch, JobListener& listener) {
  return Benchmark(job, plan, scratch, listener).run();
}

void require_same_files(const fs::path& expected, const fs::path& folder,
                        const Measurement& measurement) {
  for (const std::string& name : measured_files()) {
    const std::string suffix = name.substr(name.find('.'));
    if (have_same_bytes(InputFile(expected / ("both" + suffix)), InputFile(folder / name)))
      continue;
    throw Error(code::kInternalError, measurement.scene,
                fmt::format("{} wrote a different {} than the CPU's whole job",
                            measurement.description, suffix),
                "don't use this device's files, and report the fault");
  }
}

}  // namespace splatkiln::bench
