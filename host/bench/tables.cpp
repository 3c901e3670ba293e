// The results as text for people and as JSON for programs.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "bench/results.hpp"
#include "core/text.hpp"

namespace splatkiln::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kBenchVersion = 1;

double gigabytes_per_second(const Row& row) {
  return static_cast<double>(row.bytes) / 1e9 / row.median_seconds;
}
double megabytes(uint64_t bytes) { return static_cast<double>(bytes) / 1e6; }

// The CPU's measurement of the same splats: the last one up to this.
const Measurement& baseline_of(const std::vector<Measurement>& all, size_t index) {
  while (all[index].device != "cpu") --index;
  return all[index];
}

// For a stage or job that ran on a GPU.
double times_the_cpu(const Row& row, const Measurement& cpu) {
  return cpu.row(row.name).median_seconds / row.median_seconds;
}

std::string table_of(const Measurement& measurement, const Measurement& cpu) {
  std::string text =
      fmt::format("\n{}: {} splats on {}\n{:<14}{:>11}{:>20}{:>11}{:>8}{:>9}",
                  on_one_line(measurement.scene), measurement.splats, measurement.description, "",
                  "median ms", "least - most", "Msplats/s", "GB/s", "peak MB");
  if (&measurement != &cpu)
    text += fmt::format("{:>12}{:>13}{:>8}{:>9}", "kernels ms", "transfer ms", "GPU MB", "GPU/CPU");
  for (const Row& row : measurement.rows) {
    text +=
        fmt::format("\n{:<14}{:>11.2f}{:>20}{:>11.2f}{:>8.2f}{:>9.0f}",
                    (row.is_job ? "job: " : "") + row.name, 1e3 * row.median_seconds,
                    fmt::format("{:.2f} - {:.2f}", 1e3 * row.least_seconds, 1e3 * row.most_seconds),
                    measurement.splats_per_second(row) / 1e6, gigabytes_per_second(row),
                    megabytes(row.peak_memory_bytes));
    if (!row.gpu) continue;
    text += fmt::format("{:>12.2f}{:>13.2f}{:>8.0f}{:>8.1f}x", 1e3 * row.gpu->kernel_seconds,
                        1e3 * row.gpu->transfer_seconds, megabytes(row.gpu->peak_memory_bytes),
                        times_the_cpu(row, cpu));
  }
  return text + '\n';
}

// A line a measurement, and a column a stage or job.
template <class Cell>
std::string sweep_table(std::string_view title, const std::vector<Measurement>& sweep,
                        const Cell& cell) {
  if (sweep.empty()) return "";
  std::string text = fmt::format("\n{}\n{:<8}{:>11}{:>8}", title, "device", "splats", "threads");
  const std::vector<Row>& columns = std::ranges::max_element(sweep, {}, [](const Measurement& one) {
                                      return one.rows.size();
                                    })->rows;
  for (const Row& row : columns) text += fmt::format("{:>10}", row.name);
  text += "  scene\n";
  for (const Measurement& measurement : sweep) {
    text += fmt::format("{:<8}{:>11}{:>8}", measurement.device, measurement.splats,
                        measurement.threads);
    for (const Row& column : columns) {
      const auto row = std::ranges::find(measurement.rows, column.name, &Row::name);
      text += row == measurement.rows.end() ? fmt::format("{:>10}", "-")
                                            : fmt::format("{:>10.2f}", cell(measurement, *row));
    }
    text += fmt::format("  {}\n", on_one_line(measurement.scene));
  }
  return text;
}

Json row_json(const Row& row, const Measurement& measurement, const Measurement& cpu) {
  Json json{{"median_seconds", row.median_seconds},
            {"least_seconds", row.least_seconds},
            {"most_seconds", row.most_seconds},
            {"splats_per_second", measurement.splats_per_second(row)},
            {"gigabytes_per_second", gigabytes_per_second(row)},
            {"peak_memory_bytes", row.peak_memory_bytes}};
  if (row.gpu) {
    json["gpu"] = {{"kernel_seconds", row.gpu->kernel_seconds},
                   {"transfer_seconds", row.gpu->transfer_seconds},
                   {"peak_memory_bytes", row.gpu->peak_memory_bytes},
                   {"times_the_cpu", times_the_cpu(row, cpu)}};
  }
  return json;
}

Json measurements_json(const std::vector<Measurement>& all) {
  Json list = Json::array();
  for (size_t i = 0; i < all.size(); ++i) {
    const Measurement& measurement = all[i];
    Json json{{"scene", measurement.scene},
              {"splats", measurement.splats},
              {"device", measurement.device},
              {"description", measurement.description},
              {"threads", measurement.threads}};
    for (const Row& row : measurement.rows) {
      json[row.is_job ? "jobs" : "stages"][row.name] =
          row_json(row, measurement, baseline_of(all, i));
    }
    list.push_back(std::move(json));
  }
  return list;
}

}  // namespace

const Row& Measurement::row(std::string_view name) const {
  return *std::find_if(rows.begin(), rows.end(), [&](const Row& one) { return one.name == name; });
}

std::string to_text(const Results& results) {
  std::string text = fmt::format("{} on {}; medians of {} after a warm-up\n", kGenerator,
                                 results.processor, results.repeats);
  for (const GpuStart& start : results.gpu_starts) {
    text += fmt::format("{} took {:.0f} ms to start, which no time below includes\n", start.device,
                        1e3 * start.seconds);
  }
  if (!results.why_no_gpu.empty())
    text += fmt::format("not measured on a GPU: {}\n", results.why_no_gpu);
  for (size_t i = 0; i < results.whole.size(); ++i)
    text += table_of(results.whole[i], baseline_of(results.whole, i));

  text += sweep_table("Million splats a second, by the number of splats", results.by_splats,
                      [](const Measurement& measurement, const Row& row) {
                        return measurement.splats_per_second(row) / 1e6;
                      });
  text += sweep_table("Speed-up over one thread", results.by_threads,
                      [](const Measurement& measurement, const Row& row) {
                        const Measurement* single = &measurement;
                        while (single->threads != 1) --single;
                        return single->row(row.name).median_seconds / row.median_seconds;
                      });
  return text + "\nAll runs of a scene wrote the same bytes.\n";
}

std::string to_json(const Results& results) {
  Json json{{"version", kBenchVersion},         {"generator", kGenerator},
            {"processor", results.processor},   {"threads", results.threads},
            {"repeats", results.repeats},       {"gpu_start_seconds", Json::object()},
            {"why_no_gpu", results.why_no_gpu}, {"results", measurements_json(results.whole)}};
  for (const GpuStart& start : results.gpu_starts)
    json["gpu_start_seconds"][start.device] = start.seconds;
  if (!results.by_splats.empty()) {
    json["by_splats"] = measurements_json(results.by_splats);
    json["by_threads"] = measurements_json(results.by_threads);
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace splatkiln::bench
