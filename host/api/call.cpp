#include "api/call.hpp"

#include <cfenv>
#include <chrono>
#include <thread>

#include "core/error.hpp"
#include "core/parallel.hpp"

namespace splatkiln::api {
namespace {

constexpr std::chrono::milliseconds kBetweenReports{50};

v1::Cancelled cancelled() {
  return public_error<v1::Cancelled>(code::kCancelled, "the call was cancelled");
}

}  // namespace

Report Call::run(OutputGroup& outputs, const Work& work) {
  const RunOptions options = own_options(control_);
  Report report;
  std::thread worker(
      [&] { work_apart([&] { report = Context::run(options, *this, outputs, work); }); });
  serve();
  worker.join();
  if (cancellation_) std::rethrow_exception(cancellation_);
  if (failure_) rethrow_as_public();
  return report;
}

std::string Call::message_of(Diagnostic diagnostic) const {
  const auto hide_folder = [&](Diagnostic& one) {
    if (one.subject.starts_with(hidden_folder_)) one.subject.erase(0, hidden_folder_.size());
  };
  hide_folder(diagnostic);
  std::ranges::for_each(diagnostic.repeats, hide_folder);
  return diagnostic.message().library;
}

void Call::rethrow_as_public() const {
  try {
    std::rethrow_exception(failure_);
  } catch (const LimitError& error) {
    throw public_error<v1::LimitError>(error.code(), message_of(error.diagnostic()));
  } catch (const DeviceError& error) {
    throw public_error<v1::DeviceError>(error.code(), message_of(error.diagnostic()));
  } catch (const Error& error) {
    const Code kind = error.code();
    const std::string message = message_of(error.diagnostic());
    if (kind == code::kBadUsage) throw public_error<v1::ArgumentError>(kind, message);
    if (kind == code::kNoSuchColumn)
      throw public_error<v1::ArgumentError>(kind, "column: " + message);
    if (kind == code::kCannotWrite) throw public_error<v1::OutputError>(kind, message);
    if (kind == code::kNotWalkable) throw public_error<v1::NotWalkable>(kind, message);
    throw public_error<v1::InputError>(kind, message);
  }
}

void Call::work_apart(const std::function<void()>& work) noexcept {
  try {
    std::fesetenv(FE_DFL_ENV);
    const int cores = available_threads();
    with_own_threads(control_.threads > 0 ? std::min(control_.threads, cores) : cores, work);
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
  if (control_.progress && stage_) control_.progress(stage_name(*stage_), std::min(1.0, +share_));
  if (control_.cancel && control_.cancel()) throw cancelled();
}

void Call::stop_if_cancelled() const {
  if (is_cancelled_) throw cancelled();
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

void Call::warn(const Diagnostic& warning) {
  if (!control_.warning && !control_.on_warning) return;
  const v1::Warning told{std::string(warning.code.name), message_of(warning),
                         1 + warning.repeats.size()};
  on_calling_thread([&] {
    if (control_.warning) control_.warning(told.message);
    if (control_.on_warning) control_.on_warning(told);
  });
}

void Call::before_commit(const std::vector<Sink*>& /*files*/) {
  on_calling_thread([&] {
    share_ = 1;
    report();
    may_cancel_ = false;
  });
}

v1::Bytes bytes_of(const std::shared_ptr<MemorySink>& file) {
  return {{file, file->bytes().data()}, file->size()};
}

}  // namespace splatkiln::api
