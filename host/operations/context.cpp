#include "operations/context.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/system_limits.hpp"

namespace splatkiln {

Context::Context(const RunOptions& its_options, JobListener& its_listener, OutputGroup& its_outputs)
    : options(its_options),
      listener(its_listener),
      outputs(its_outputs),
      kernels(choose_kernels(options.simd)),
      warn(std::bind_front(&Context::hold_warning, this)) {
  report.threads = thread_count();
  report.simd = kernels.name;
}

Report Context::run(const RunOptions& options, JobListener& listener, OutputGroup& outputs,
                    const std::function<void(Context&)>& work) {
  Context context(options, listener, outputs);
  try {
    work(context);
  } catch (...) {
    // They often explain the error.
    context.tell_all_warnings();
    throw;
  }
  context.tell_all_warnings();
  // The result says what the report's file says.
  if (context.report_file_ != nullptr) return std::move(context.report);
  context.count_time();
  context.report.peak_memory_bytes = peak_resident_bytes();
  return std::move(context.report);
}

Device& Context::start_device(const Workload& workload, DeviceRequest request,
                              std::function<void()> leaving_gpu) {
  if (device_) return *device_;
  if (workload.tasks.none() && !options.always_starts_device)
    request.kind = DeviceRequest::Kind::kCpu;
  const auto chosen = [this](const DeviceChoice& choice) {
    listener.device_chosen(report.device = choice);
  };
  return device_.emplace(request, workload, kernels,
                         Device::Events{chosen, warn, std::move(leaving_gpu)});
}

Device& Context::start_device(const Workload& workload) {
  return start_device(workload, options.device, [] {});
}

void Context::use_cpu(const std::string& reason) {
  const bool was_asked_for = options.device.kind == DeviceRequest::Kind::kCpu;
  start_device({}, {.kind = DeviceRequest::Kind::kCpu, .why_cpu = was_asked_for ? "" : reason},
               [] {});
}

void Context::add_report_file(const std::string& usual_path) {
  const std::string& path = options.report_path.empty() ? usual_path : options.report_path;
  if (!path.empty()) report_file_ = &outputs.add(path);
}

void Context::commit() {
  tell_all_warnings();
  for (Sink* file : outputs.files()) {
    if (file == report_file_) continue;
    // Here, so that the report includes the wait for the disk.
    file->close();
    report.outputs.push_back({file->name(), file->size(), file->is_part()});
  }
  count_time();
  report.peak_memory_bytes = peak_resident_bytes();
  if (report_file_ != nullptr) report_file_->write_text(0, to_json(report));
  listener.before_commit(outputs.files());
  outputs.commit();
}

void Context::begin(Stage stage) {
  tell_new_warnings();
  count_time();
  listener.begin(stage_.emplace(stage));
}

void Context::used_gpu(const GpuUse& use) {
  std::optional<GpuUse>& sum = report.gpu_use[static_cast<size_t>(stage_.value())];
  sum = sum.value_or(GpuUse{}) + use;
  listener.used_gpu(use);
}

std::vector<Diagnostic> Context::warnings_held_during(const std::function<void()>& work) {
  held_warnings_.emplace();
  try {
    work();
  } catch (const Error&) {
    std::ranges::for_each(std::exchange(held_warnings_, std::nullopt).value(), warn);
    throw;
  }
  return std::exchange(held_warnings_, std::nullopt).value();
}

void Context::hold_warning(const Diagnostic& warning) {
  // Leaving a GPU holds for all later work too.
  if (held_warnings_ && warning.code != code::kGpuNotUsed)
    return held_warnings_->push_back(warning);
  if (options.strict)
    throw Error(warning.code, "",
                warning.message() + " (an error under --strict: nothing was written)");
  const auto is_like_it = std::bind_front(&Diagnostic::is_like, &warning);
  const bool was_told = std::ranges::any_of(report.diagnostics, is_like_it) &&
                        std::ranges::none_of(new_warnings_, is_like_it);
  fold_into(was_told ? repeated_warnings_ : new_warnings_, warning);
  fold_into(report.diagnostics, warning);
  report.warnings.push_back(warning.message().command);
}

void Context::tell_new_warnings() {
  for (const Diagnostic& warning : std::exchange(new_warnings_, {})) listener.warn(warning);
}

void Context::tell_all_warnings() {
  tell_new_warnings();
  new_warnings_.swap(repeated_warnings_);
  tell_new_warnings();
}

void Context::count_time() {
  const Clock::time_point now = Clock::now();
  const double seconds =
      std::chrono::duration<double>(now - std::exchange(counted_until_, now)).count();
  report.total_seconds += seconds;
  if (!stage_) return;
  std::optional<double>& sum = report.stage_seconds[static_cast<size_t>(*stage_)];
  sum = sum.value_or(0) + seconds;
}

}  // namespace splatkiln
