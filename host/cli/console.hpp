#pragma once

#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <string>

#include "operations/context.hpp"

namespace splatkiln::cli {

// Shows a job's progress and messages: a bar that is redrawn on a terminal, plain lines elsewhere.
class Console : public JobListener {
 public:
  struct Style {
    bool is_terminal = false;
    bool quiet = false;
    // How long work runs before it shows, and between two updates.
    std::chrono::milliseconds interval{0};
    bool verbose = false;
  };

  Console(std::FILE* stream, const Style& style);

  void begin(Stage stage) override;
  void advance(double share) override;
  void device_chosen(const DeviceChoice& choice) override;
  void note(const std::string& message) override;
  void detail(const std::string& message) override;
  void warn(const Diagnostic& warning) override;
  void warn(const std::string& message);
  // Held back until the summary.
  void advise(const std::string& text) override { advice_ += text; }
  // To stdout. Throws an Error if that fails.
  void print(const std::string& text) override;

  void fail(const std::string& message);
  void summarize(const Report& report);

 private:
  using Clock = std::chrono::steady_clock;

  void show_progress_if_due();
  void print_line(const std::string& line);

  std::FILE* stream_;
  Style style_;
  std::atomic<Stage> stage_ = Stage::kRead;
  std::atomic<double> done_ = 0;
  std::atomic<Clock::time_point> next_update_;
  std::string advice_;
  std::mutex mutex_;
  bool bar_is_shown_ = false;
};

}  // namespace splatkiln::cli
