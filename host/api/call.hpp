// One call of the public API: its thread, its callbacks and its errors.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <set>

#include "pipeline/job.hpp"
#include "splatkiln/splatkiln.hpp"

namespace splatkiln::api {

// The work gets a thread of its own, so it cannot disturb the caller's current GPU, nor be
// disturbed by its floating-point mode. The calling thread runs the callbacks meanwhile.
class Call : public JobListener {
 public:
  // Throws only public errors, std::bad_alloc, and what a callback throws.
  static void run(const v1::Control& control, const std::function<void(Call&)>& work);

  template <class Work>
  static auto result_of(const v1::Control& control, const Work& work) {
    std::optional<decltype(work(std::declval<Call&>()))> result;
    run(control, [&](Call& call) { result.emplace(work(call)); });
    return std::move(*result);
  }

  // These four throw once the call is cancelled.
  void begin(Stage stage) override;
  void advance(double share) override;
  void warn(const std::string& message) override;
  // Before a step that cannot be undone. No callback runs after it.
  void ask_a_last_time();

  void warn_of(const std::string& name, const std::optional<std::string>& loss) {
    if (loss) warn(name + ": " + *loss);
  }

  void leave_out_of_messages(std::string text) { left_out_ = std::move(text); }

  // What the caller asked for.
  [[nodiscard]] DeviceRequest device_request() const;
  Device::Events device_events();

  const v1::Control& control;
  const cpu::Kernels& kernels = choose_kernels("");

 private:
  explicit Call(const v1::Control& its_control) : control(its_control) {}

  void work_apart(const std::function<void(Call&)>& work) noexcept;
  void serve() noexcept;
  void on_calling_thread(const std::function<void()>& errand);
  void report();
  [[nodiscard]] std::string reworded(const std::string& message) const;
  [[noreturn]] void rethrow_as_public() const;
  void stop_if_cancelled() const;

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* errand_ = nullptr;
  bool has_ended_ = false;
  std::exception_ptr failure_;  // of the work
  std::string left_out_;
  std::atomic<double> share_ = 0;
  std::atomic<bool> is_cancelled_ = false;

  // The calling thread's alone.
  std::optional<Stage> stage_;
  std::set<std::string> warnings_;  // which the CPU finds again when it takes over from a GPU
  bool may_cancel_ = true;
  std::exception_ptr cancellation_;
};

}  // namespace splatkiln::api
