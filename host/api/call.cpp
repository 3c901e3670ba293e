#include "api/call.hpp"

#include <tbb/task_arena.h>

#include <cfenv>
#include <chrono>
#include <thread>

#include "api/arguments.hpp"
#include "api/wording.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "cuda/backend.hpp"

namespace splatkiln::api {
namespace {

constexpr std::chrono::milliseconds kBetweenReports{50};

}  // namespace

void Call::run(const v1::Control& control, const std::function<void(Call&)>& work) {
  check_control(control);
  Call call(control);
  std::thread worker([&] { call.work_apart(work); });
  call.serve();
  worker.join();
  if (call.cancellation_) std::rethrow_exception(call.cancellation_);
  if (call.failure_) call.rethrow_as_public();
}

std::string Call::reworded(const std::string& message) const {
  return in_library_terms(left_out_.empty() ? message : replace_all(message, left_out_, ""));
}

void Call::rethrow_as_public() const {
  try {
    std::rethrow_exception(failure_);
  } catch (const cuda::MisplacedArray& error) {
    throw v1::ArgumentError(error.what());
  } catch (const LimitError& error) {
    throw v1::LimitError(reworded(error.what()));
  } catch (const DeviceError& error) {
    throw v1::DeviceError(reworded(error.what()));
  } catch (const Error& error) {
    // Those of outputs are public already.
    throw v1::InputError(reworded(error.what()));
  }
}

void Call::work_apart(const std::function<void(Call&)>& work) noexcept {
  try {
    std::fesetenv(FE_DFL_ENV);
    // Not with_threads, whose limit would hold for the whole of the caller's program.
    const int cores = available_threads();
    tbb::task_arena(control.threads > 0 ? std::min(control.threads, cores) : cores).execute([&] {
      work(*this);
    });
  } catch (...) {
    failure_ = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  changed_.notify_all();
}

void Call::serve() noexcept {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait_for(lock, kBetweenReports, [&] { return has_ended_ || errand_ != nullptr; });
    if (has_ended_) return;
    const std::function<void()>* errand = errand_;
    lock.unlock();
    try {
      if (!is_cancelled_ && may_cancel_) errand != nullptr ? (*errand)() : report();
    } catch (...) {
      cancellation_ = std::current_exception();
      is_cancelled_ = true;
    }
    lock.lock();
    if (errand == nullptr) continue;
    errand_ = nullptr;
    changed_.notify_all();
  }
}

void Call::on_calling_thread(const std::function<void()>& errand) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return errand_ == nullptr; });
  errand_ = &errand;
  changed_.notify_all();
  changed_.wait(lock, [&] { return errand_ != &errand; });
  stop_if_cancelled();
}

void Call::report() {
  if (control.progress && stage_) control.progress(stage_name(*stage_), std::min(1.0, +share_));
  if (control.cancel && control.cancel()) throw v1::Cancelled("the call was cancelled");
}

void Call::stop_if_cancelled() const {
  if (is_cancelled_) throw v1::Cancelled("the call was cancelled");
}

void Call::begin(Stage stage) {
  on_calling_thread([&] {
    stage_ = stage;
    share_ = 0;
    report();
  });
}

void Call::advance(double share) {
  share_ += share;
  stop_if_cancelled();
}

void Call::warn(const std::string& message) {
  if (!control.warning) return;
  on_calling_thread([&] {
    const auto [text, is_new] = warnings_.insert(reworded(message));
    if (is_new) control.warning(*text);
  });
}

void Call::ask_a_last_time() {
  on_calling_thread([&] {
    share_ = 1;
    report();
    may_cancel_ = false;
  });
}

DeviceRequest Call::device_request() const {
  using Kind = DeviceRequest::Kind;
  DeviceRequest request;
  request.kind = control.device == v1::Device::kCpu    ? Kind::kCpu
                 : control.device == v1::Device::kCuda ? Kind::kCuda
                                                       : Kind::kAuto;
  request.gpu = control.gpu.value_or(0);
  request.gpu_memory = control.gpu_memory;
  return request;
}

Device::Events Call::device_events() {
  return {[](const DeviceChoice& /*choice*/) {},
          [this](const std::string& message) { warn(message); }};
}

}  // namespace splatkiln::api
