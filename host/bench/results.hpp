// What a benchmark found. docs/bench.md describes the method and the JSON form.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/progress.hpp"

namespace splatkiln::bench {

// One stage or whole job, over all repeats.
struct Row {
  std::string name;
  bool is_job = false;
  double median_seconds = 0;
  double least_seconds = 0;
  double most_seconds = 0;
  uint64_t bytes = 0;  // what it takes in and gives out
  uint64_t peak_memory_bytes = 0;
  std::optional<GpuUse> gpu;  // median times
};

// One scene on one device.
struct Measurement {
  std::string scene;
  uint64_t splats = 0;
  std::string device;  // as --device takes it
  std::string description;
  int threads = 0;
  std::vector<Row> rows;

  // Each measurement has the same rows, but only one with harmonics has the palette's.
  [[nodiscard]] const Row& row(std::string_view name) const;
  [[nodiscard]] double splats_per_second(const Row& row) const {
    return static_cast<double>(splats) / row.median_seconds;
  }
};

struct GpuStart {
  std::string device;
  double seconds;
};

struct Results {
  std::string processor;
  int threads = 0;
  int repeats = 0;
  std::vector<GpuStart> gpu_starts;
  std::string why_no_gpu;
  // For each scene the CPU with all threads, then each GPU.
  std::vector<Measurement> whole;
  // The same on fewer splats, and the CPU on fewer threads. Both include the matching `whole` ones.
  std::vector<Measurement> by_splats;
  std::vector<Measurement> by_threads;
};

std::string to_text(const Results& results);
std::string to_json(const Results& results);
// The sweep.
std::string to_svg(const Results& results);

}  // namespace splatkiln::bench
