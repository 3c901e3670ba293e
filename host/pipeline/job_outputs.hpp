#pragma once

#include <vector>

#include "formats/output_set.hpp"
#include "pipeline/job.hpp"

namespace splatkiln {

// A job's output files by format, all checked and open before the work starts.
struct JobOutputs {
  struct VoxelPair {
    OutputFile* header;
    OutputFile* data;
  };

  explicit JobOutputs(const Job& job);

  OutputSet set;
  std::vector<OutputFile*> plain;
  std::vector<OutputFile*> compressed;
  std::vector<VoxelPair> voxels;
  OutputFile* report = nullptr;
};

}  // namespace splatkiln
