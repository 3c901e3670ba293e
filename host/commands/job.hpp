// What a command line asks for one scene, and the operation that does it. The command, a batch's
// scenes and the benchmark all run one.
#pragma once

#include "analysis/demo_scene.hpp"
#include "operations/convert.hpp"

namespace splatkiln {

struct Job : RunOptions, OutputOptions {
  enum class Kind { kConvert, kInspect, kPreview, kPublish, kCompare };

  Kind kind = Kind::kConvert;
  std::vector<InputPath> inputs;    // merged in this order; or one .voxel.json
  std::optional<DemoOptions> demo;  // in place of inputs
  int level = 0;                    // of streamed inputs; -1 is the coarsest
  std::vector<int> chosen_levels;  // for a streamed output, the first being that one; empty for all
  Actions actions;                 // on the merged scene
  // Each one's suffix picks its format, and "null" is none. For publish, a folder.
  std::vector<std::string> outputs;
  std::vector<Diagnostic> warnings;  // about the command line itself
  bool overwrite = false;
  int threads = 0;  // 0 for all cores

  PublishChoices choices;
  bool sets_voxel_size = false;
  bool prints_json = false;
  bool compares_pictures = false;        // then an output, if there is one, shows them
  std::optional<double> ceiling_height;  // the true one, for inspect
  std::string shown_voxels;              // for preview; empty for none
};

// Writes all outputs, or throws an Error and writes none.
Report run_job(const Job& job, JobListener& listener);
// The same, to these in place of the disk.
Report run_job(const Job& job, JobListener& listener, OutputGroup& outputs);

}  // namespace splatkiln
