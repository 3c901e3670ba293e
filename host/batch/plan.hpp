// From a command line to the scenes of a batch, checked against each other.
#pragma once

#include "batch/out_folder.hpp"
#include "commands/job.hpp"

namespace splatkiln::batch {

inline constexpr std::string_view kPreviewFormat = "preview.png";
inline constexpr std::string_view kReportFormat = "report.json";
// All output formats, and then those two.
std::vector<std::string_view> formats();

// What to make of a scene.
struct Settings {
  Job job;                           // its one input has no path yet, and it has no outputs
  std::vector<std::string> formats;  // none for publish
  std::vector<std::string> flags;    // all that bear on the outputs, each in one spelling
  std::string error = {};            // if the flags are wrong
  bool picks_format = false;         // whether publish may write other splats than a compressed PLY

  [[nodiscard]] bool has(std::string_view format) const {
    return std::find(formats.begin(), formats.end(), format) != formats.end();
  }
  // Those of `formats` that hold the scene or its voxels.
  [[nodiscard]] std::vector<const Format*> outputs() const;
  [[nodiscard]] Workload workload() const;
  // What follows the scene's name in each of its files that are known before the work.
  [[nodiscard]] std::vector<std::string> endings() const;
  // Those, and the names that the work may choose from.
  [[nodiscard]] std::vector<std::string> possible_endings() const;
};

// Joins a scene's own flags to the command line's. Throws an Error if they are wrong.
using ReadFlags = std::function<Settings(const std::vector<std::string>&)>;

struct PlannedScene {
  std::vector<std::string> inputs;  // merged in this order
  std::string name;
  bool is_named_by_user;
  std::string line;                  // of its manifest, if any
  std::vector<std::string> sources;  // the inputs' real paths, from the output folder
  uint64_t bytes;
  std::shared_ptr<const Settings> settings;

  // A digest of what is asked: the sources, the flags and the program's version.
  [[nodiscard]] std::string task() const;
};

// 16 hex digits, the same in every build.
std::string digest_of(std::string_view text);

// Throws an Error if two scenes would write one file, or one would replace an input. Wrong flags
// are only their own scene's failure.
std::vector<PlannedScene> plan_scenes(const std::vector<std::string>& sources,
                                      const ReadFlags& read_flags, const OutFolder& out);

}  // namespace splatkiln::batch
