#include "operations/report.hpp"

#include <cmath>

#include "core/text.hpp"
#include "operations/report_json.hpp"

namespace splatkiln {
namespace {

constexpr int kReportVersion = 1;

double to_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

Json voxels_json(const Report::Voxels& voxels) {
  Json json{{"size", voxels.size}};
  if (voxels.rasterized) {
    json["opacity"] = voxels.rasterized->opacity;
    json["model"] = kVoxelModelNames[static_cast<size_t>(voxels.rasterized->model)];
  }
  if (voxels.rasterized && voxels.rasterized->box) json["box"] = box_json(*voxels.rasterized->box);
  if (voxels.is_sealed) json["sealed"] = *voxels.is_sealed;
  const FillOptions& fills = voxels.fills;
  if (fills.external_fill) json["external_fill"] = *fills.external_fill;
  if (fills.floor_fill) json["floor_fill"] = *fills.floor_fill;
  if (fills.carve)
    json["carve"] = {{"height", fills.carve->height}, {"radius", fills.carve->radius}};
  if (const auto& walk = fills.walk)
    json["walk"] = {{"height", walk->height}, {"radius", walk->radius}, {"step", walk->step}};
  if (fills.least_island > 0) json["min_island"] = fills.least_island;
  if (fills.needs_seed()) json["seed"] = or_null(voxels.seed);
  json["grid"] = box_json(voxels.grid_bounds);
  json["tree_depth"] = voxels.depth;
  json["nodes"] = voxels.nodes;
  json["mixed_blocks"] = voxels.mixed_blocks;
  if (voxels.mesh) {
    json["mesh"] = {{"shape", voxels.mesh->shape == MeshShape::kFaces ? "faces" : "smooth"},
                    {"vertices", voxels.mesh->vertices},
                    {"triangles", voxels.mesh->triangles},
                    {"error", voxels.mesh->error}};
  }
  return json;
}

}  // namespace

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

Json errors_json(const SplatErrors& errors) {
  Json json;
  for (size_t attribute = 0; attribute < errors.size(); ++attribute) {
    const std::optional<ErrorSummary>& error = errors[attribute];
    json[std::string(kAttributeNames[attribute])] =
        error ? Json{{"rms", error->rms}, {"p99", error->p99}, {"max", error->max}} : Json();
  }
  return json;
}

Json walk_json(const WalkCheck& check) {
  return {{"walkable", !check.failure},
          {"reason", check.reason().command},
          {"spawn_valid", check.spawn.has_value()},
          {"spawn", or_null(check.spawn)},
          {"reachable_area", check.reachable_area},
          {"floor_area", check.floor_area},
          {"share", check.spawn ? check.reachable_area / check.floor_area : 0},
          {"falls", check.falls}};
}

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
  for (const Recipe::InputFile& input : report.inputs) {
    json["inputs"].push_back({{"path", input.path},
                              {"format", input.format},
                              {"bytes", input.bytes},
                              {"splats", input.splats}});
  }
  if (report.voxels) json["voxels"] = voxels_json(*report.voxels);
  if (report.walk) json["walk"] = walk_json(*report.walk);
  if (const std::optional<SiteReport>& site = report.site) {
    json["verdict"] = site->verdict.name();
    json["verdict_reasons"] = Json::array();
    for (const Diagnostic& reason : site->verdict.reasons)
      json["verdict_reasons"].push_back(reason.message().command);
    json["site"] = {{"mode", site->is_orbit ? "orbit" : "walk"},
                    {"format", kSiteFormatNames[static_cast<size_t>(site->format)]},
                    {"chosen_flags", site->chosen_flags},
                    {"detail_seen", or_null(site->detail_seen)},
                    {"view_sharpness", or_null(site->view_sharpness)}};
  }
  json["outputs"] = Json::array();
  for (const Report::Output& output : report.outputs) {
    json["outputs"].push_back({{"path", output.path}, {"bytes", output.bytes}});
    const auto written = report.written.find(output.path);
    if (written == report.written.end()) continue;
    Json& file = json["outputs"].back();
    if (!written->second.order.empty()) file["order"] = written->second.order;
    if (written->second.errors) file["errors"] = errors_json(*written->second.errors);
    for (const Written::Image& image : written->second.images)
      file["images"].push_back({{"name", image.name}, {"bytes", image.bytes}});
    if (written->second.leaves > 0)
      file.update({{"levels", written->second.level_counts}, {"leaves", written->second.leaves}});
    if (const auto& palette = written->second.palette)
      file["palette"] = {{"entries", palette->entries}, {"error", palette->error}};
  }
  json["warnings"] = report.warnings;
  json["diagnostics"] = Json::array();
  for (const Diagnostic& warning : report.diagnostics) {
    json["diagnostics"].push_back({{"code", warning.code.name},
                                   {"count", 1 + warning.repeats.size()},
                                   {"message", warning.message().command}});
  }
  json["error_code"] = report.error ? Json(report.error->name) : Json();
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
  return text_of(json, 2);
}

}  // namespace splatkiln
