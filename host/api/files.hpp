#pragma once

#include "api/call.hpp"

namespace splatkiln::api {

struct MemoryFile {
  std::string name;  // without a folder
  std::string_view bytes;
};

// Runs a call. The readers take paths, so `read` gets the first of some links to the files, which
// stay in memory.
void read_from_memory(const std::vector<MemoryFile>& files, const v1::Control& control,
                      const std::function<void(const std::string& first_path, Context&)>& read);

}  // namespace splatkiln::api
