#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pipeline/job.hpp"

namespace splatkiln::cli {

struct Command {
  enum class Action { kRunJob, kShowHelp, kShowVersion, kListGpus };

  Action action = Action::kRunJob;
  Job job;
  bool quiet = false;
};

// `arguments` excludes the program's name. Throws an Error for a wrong command line.
Command parse_arguments(std::vector<std::string> arguments);

std::string_view help_text();

}  // namespace splatkiln::cli
