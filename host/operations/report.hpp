#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collision/fills.hpp"
#include "collision/mesh.hpp"
#include "collision/walk_check.hpp"
#include "device/device.hpp"
#include "edit/recipe.hpp"
#include "formats/format.hpp"
#include "operations/publish_choices.hpp"

namespace splatkiln {

// What a job did. docs/report.md describes its JSON form.
struct Report {
  struct Output {
    std::string path;
    uint64_t bytes = 0;
    bool is_part = false;  // of another, which may have hundreds
  };
  struct Mesh {
    MeshShape shape;
    uint64_t vertices;
    uint64_t triangles;
    double error = 0;  // that simplifying it caused
  };
  struct Voxels {
    double size = 0;
    Box<double> grid_bounds;
    int depth = 0;
    uint64_t nodes = 0;
    uint64_t mixed_blocks = 0;
    FillOptions fills;
    std::optional<Double3> seed;
    std::optional<Mesh> mesh = std::nullopt;
    std::optional<VoxelOptions> rasterized = std::nullopt;  // unless they were read
    std::optional<bool> is_sealed = std::nullopt;           // from publish
  };

  DeviceChoice device;
  size_t threads = 0;
  std::string simd;
  std::vector<Recipe::InputFile> inputs;
  uint64_t splats_read = 0;
  uint64_t splats_kept = 0;
  FaultCounts dropped{};
  int sh_degree = 0;
  std::map<std::string, Written> written;  // by the output's name
  std::optional<Voxels> voxels;
  std::optional<WalkCheck> walk;
  std::optional<SiteReport> site;  // from publish
  std::vector<Output> outputs;
  std::vector<std::string> warnings;    // each, in the command's wording
  std::vector<Diagnostic> diagnostics;  // the same, with repeats folded
  std::optional<Code> error;            // of a job that failed, but still writes its report
  std::array<std::optional<double>, kStageNames.size()> stage_seconds;  // of those that ran
  std::array<std::optional<GpuUse>, kStageNames.size()> gpu_use;        // of those that a GPU ran
  double total_seconds = 0;
  uint64_t peak_memory_bytes = 0;

  // As broken. Filters removed the rest of those that were not kept.
  [[nodiscard]] uint64_t splats_dropped() const { return total_of(dropped); }
};

std::string to_json(const Report& report);

}  // namespace splatkiln
