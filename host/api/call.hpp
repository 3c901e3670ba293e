// One call of the public API: its thread, its callbacks and its errors.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "api/arguments.hpp"
#include "io/memory_outputs.hpp"
#include "splatkiln/splatkiln.hpp"

namespace splatkiln::api {

// The work gets a thread of its own, so it cannot disturb the caller's current GPU, nor be
// disturbed by its floating-point mode. The calling thread runs the callbacks meanwhile.
class Call : public JobListener {
 public:
  using Work = std::function<void(Context&)>;

  explicit Call(const v1::Control& control) : control_(control) {}

  // Messages then name its files without it.
  void hide_folder(const std::string& folder) { hidden_folder_ = folder + '/'; }

  // Throws only public errors, std::bad_alloc, and what a callback throws.
  Report run(OutputGroup& outputs, const Work& work);
  // The same, for work that gives a value in place of files.
  template <class Make>
  auto result_of(const Make& make) {
    std::optional<decltype(make(std::declval<Context&>()))> result;
    MemoryOutputs none;
    run(none, [&](Context& context) { result.emplace(make(context)); });
    return std::move(*result);
  }

  // These four throw once the call is cancelled. No callback runs after the last.
  void begin(Stage stage) override;
  void advance(double share) override;
  void warn(const Diagnostic& warning) override;
  void before_commit(const std::vector<Sink*>& files) override;

 private:
  void work_apart(const std::function<void()>& work) noexcept;
  void serve() noexcept;
  void on_calling_thread(const std::function<void()>& errand);
  void report();
  [[nodiscard]] std::string message_of(Diagnostic diagnostic) const;
  [[noreturn]] void rethrow_as_public() const;
  void stop_if_cancelled() const;

  const v1::Control& control_;
  std::string hidden_folder_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* errand_ = nullptr;
  bool has_ended_ = false;
  std::exception_ptr failure_;  // of the work
  std::atomic<double> share_ = 0;
  std::atomic<bool> is_cancelled_ = false;

  // The calling thread's alone.
  std::optional<Stage> stage_;
  bool may_cancel_ = true;
  std::exception_ptr cancellation_;
};

v1::Bytes bytes_of(const std::shared_ptr<MemorySink>& file);

}  // namespace splatkiln::api

namespace splatkiln::v1 {

// In a scene from a file, broken splats are still there and transforms still pending, so that the
// same steps as in a command drop and round the same.
struct Scene::State {
  Source source;  // one input without actions, or arrays on a GPU

  // With the other levels and the environment that the options give.
  [[nodiscard]] Source source_with(const LodOptions& options) const {
    Source whole = source;
    for (const Scene* level : options.coarser_levels)
      whole.coarser_levels.push_back(level->state_->source);
    if (options.environment != nullptr) whole.environment = {options.environment->state_->source};
    return whole;
  }
};

}  // namespace splatkiln::v1
