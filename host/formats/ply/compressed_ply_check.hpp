#pragma once

#include <cstdint>
#include <string>

namespace splatkiln {

struct CheckedPly {
  uint64_t splats = 0;
  int sh_degree = 0;
};

// Holds a compressed PLY to its specification, where the reader takes whatever is clear. Throws an
// Error that names the first rule broken.
CheckedPly check_compressed_ply(const std::string& path);

}  // namespace splatkiln
