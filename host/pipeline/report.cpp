#include "pipeline/report.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace splatkiln {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportVersion = 1;

double to_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

Json splats_json(const Report& report) {
  Json causes = Json::object();
  for (size_t fault = 0; fault < kFaultNames.size(); ++fault) {
    causes[std::string(kFaultNames[fault])] = report.dropped[fault];
  }
  return {{"read", report.splats_read},
          {"kept", report.splats_kept},
          {"filtered", report.splats_read - report.splats_kept - report.splats_dropped()},
          {"dropped", report.splats_dropped()},
          {"dropped_by_cause", causes},
          {"sh_degree", report.sh_degree}};
}

}  // namespace

std::string to_json(const Report& report) {
  Json json{{"version", kReportVersion},
            {"generator", kGenerator},
            {"device",
             {{"kind", report.device.is_cuda ? "cuda" : "cpu"},
              {"description", report.device.description},
              {"reason", report.device.reason},
              {"threads", report.threads},
              {"simd", report.simd}}},
            {"inputs", Json::array()},
            {"splats", splats_json(report)}};
  for (const Report::Input& input : report.inputs) {
    json["inputs"].push_back({{"path", input.path},
                              {"format", input.format},
                              {"bytes", input.bytes},
                              {"splats", input.splats}});
  }
  if (report.voxels) {
    json["voxels"] = {{"size", report.voxels->options.size},
                      {"opacity", report.voxels->options.opacity},
                      {"tree_depth", report.voxels->depth},
                      {"nodes", report.voxels->nodes},
                      {"mixed_blocks", report.voxels->mixed_blocks}};
    if (const auto& box = report.voxels->options.box) {
      json["voxels"]["box"] = {{"min", box->min}, {"max", box->max}};
    }
  }
  json["outputs"] = Json::array();
  for (const Report::Output& output : report.outputs) {
    json["outputs"].push_back({{"path", output.path}, {"bytes", output.bytes}});
  }
  json["warnings"] = report.warnings;
  for (size_t stage = 0; stage < kStageNames.size(); ++stage) {
    if (!report.stage_seconds[stage]) continue;
    json["stage_seconds"][std::string(kStageNames[stage])] =
        to_microseconds(*report.stage_seconds[stage]);
  }
  for (size_t stage = 0; stage < kStageNames.size(); ++stage) {
    if (const std::optional<GpuUse>& use = report.gpu_use[stage]) {
      json["gpu_stages"][std::string(kStageNames[stage])] = {
          {"kernel_seconds", to_microseconds(use->kernel_seconds)},
          {"transfer_seconds", to_microseconds(use->transfer_seconds)},
          {"peak_memory_bytes", use->peak_memory_bytes}};
    }
  }
  json["total_seconds"] = to_microseconds(report.total_seconds);
  json["peak_memory_bytes"] = report.peak_memory_bytes;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace splatkiln
