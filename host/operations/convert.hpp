// From a scene or voxels to files in any formats.
#pragma once

#include "formats/format.hpp"
#include "operations/source_levels.hpp"
#include "operations/voxelize.hpp"

namespace splatkiln {

struct OutputOptions : EncodeOptions, CollisionOptions {};

// These two write all files and commit them, or throw an Error. Each name's suffix picks its
// format.
void convert(Source source, std::span<const std::string> names, const OutputOptions& options,
             Context& context);
void convert(MadeVoxels made, std::span<const std::string> names, const CollisionOptions& options,
             Context& context);

// The voxels that convert would write, after their steps.
MadeVoxels make_voxels(Source source, const CollisionOptions& options, Context& context);

// What writing these formats asks of a device.
Workload workload_of(std::span<const Format* const> formats, const OutputOptions& options);

// The outputs of a conversion, checked and open before the work starts.
class OutputFiles {
 public:
  OutputFiles(std::span<const std::string> names, const CollisionOptions& options,
              OutputGroup& outputs);

  [[nodiscard]] ScenePlan plan(const EncodeOptions& options, const Context& context) const;
  // All but the voxels. It leaves the scene only its splats.
  void encode(WorkingScene& working, const EncodeOptions& options, Context& context,
              LoadedLevels levels = {}) const;

  std::vector<const Format*> formats;
  std::vector<VoxelFiles> voxels;

 private:
  struct SceneFile {
    const Format* format;
    Sink* sink;
  };

  std::vector<SceneFile> scenes_;  // in the order of Format::Needs
};

}  // namespace splatkiln
