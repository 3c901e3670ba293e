#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace splatkiln::batch {

// A scene as the user listed it.
struct Listed {
  std::string input;
  std::string name = {};  // empty for the input's
  std::vector<std::string> flags = {};
  std::string line = {};                      // such as "scenes.jsonl:3"; empty on the command line
  std::vector<std::string> more_inputs = {};  // merged after `input`
};

bool is_manifest(std::string_view path);

// Throws an Error that names the first bad line. Relative inputs start at the manifest's folder.
std::vector<Listed> read_manifest(const std::string& path);

}  // namespace splatkiln::batch
