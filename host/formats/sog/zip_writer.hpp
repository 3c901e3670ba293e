#pragma once

#include <span>
#include <string>

#include "io/outputs.hpp"

namespace splatkiln {

struct NamedBytes {
  std::string name;
  std::string bytes;
};

// The plain ZIP that the engine requires: stored entries, no comment and no ZIP64. It holds no
// time, so the same files give the same bytes. Throws an Error from 4 GiB.
void write_zip(std::span<const NamedBytes> files, Sink& sink);

}  // namespace splatkiln
