// All that an operation needs besides its own options: a device, outputs, and someone to tell.
#pragma once

#include <chrono>

#include "device/device.hpp"
#include "io/outputs.hpp"
#include "operations/report.hpp"

namespace splatkiln {

// How work runs. None of this changes the bytes of its files.
struct RunOptions {
  DeviceRequest device = {};
  // Whether a GPU that was asked for must start even if no stage would use it.
  bool always_starts_device = true;
  std::string simd = {};  // empty for the fastest
  bool strict = false;
  std::string report_path = {};  // empty for none
};

// How a front end hears of the work. The base class ignores it all.
class JobListener : public Progress {
 public:
  virtual void device_chosen(const DeviceChoice& /*choice*/) {}
  virtual void note(const std::string& /*message*/) {}
  virtual void detail(const std::string& /*message*/) {}
  // With its repeats folded in.
  virtual void warn(const Diagnostic& /*warning*/) {}
  // Whole lines that say what to do next.
  virtual void advise(const std::string& /*text*/) {}
  // Whole lines that were asked for.
  virtual void print(const std::string& /*text*/) {}
  // The files are complete, and get their names unless this throws.
  virtual void before_commit(const std::vector<Sink*>& /*files*/) {}
};

// As a Progress, it times the stages into the report.
class Context final : public Progress {
 public:
  static Report run(const RunOptions& options, JobListener& listener, OutputGroup& outputs,
                    const std::function<void(Context&)>& work);

  // Only the first call has an effect, so its workload is that of all the work.
  Device& start_device(const Workload& workload, DeviceRequest request,
                       std::function<void()> leaving_gpu);
  Device& start_device(const Workload& workload);
  Device& device() { return device_.value(); }
  // For work that no GPU can do.
  void use_cpu(const std::string& reason);

  // Comes after the other outputs are added. `usual_path` counts if the options name none.
  void add_report_file(const std::string& usual_path = {});
  [[nodiscard]] const Sink* report_file() const { return report_file_; }
  // Writes the report, and gives all outputs their names.
  void commit();

  // For work that may be thrown away: returns its warnings in place of giving them. If the work
  // throws, they are given.
  std::vector<Diagnostic> warnings_held_during(const std::function<void()>& work);

  void begin(Stage stage) override;
  void advance(double share) override { listener.advance(share); }
  [[nodiscard]] bool wants_gpu_times() const override {
    return report_file_ != nullptr || listener.wants_gpu_times();
  }
  void used_gpu(const GpuUse& use) override;

  const RunOptions& options;
  JobListener& listener;
  OutputGroup& outputs;
  const cpu::Kernels& kernels;
  const Warn warn;
  Report report;

 private:
  using Clock = std::chrono::steady_clock;

  Context(const RunOptions& its_options, JobListener& its_listener, OutputGroup& its_outputs);
  void hold_warning(const Diagnostic& warning);
  void tell_new_warnings();
  void tell_all_warnings();
  void count_time();

  std::optional<Device> device_;
  Sink* report_file_ = nullptr;
  // A warning waits for the next stage, so that its repeats can join it. If one like it has been
  // told before, it waits for the end.
  std::vector<Diagnostic> new_warnings_;
  std::vector<Diagnostic> repeated_warnings_;
  std::optional<std::vector<Diagnostic>> held_warnings_;
  std::optional<Stage> stage_;
  Clock::time_point counted_until_ = Clock::now();
};

}  // namespace splatkiln
