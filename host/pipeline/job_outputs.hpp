#pragma once

#include <vector>

#include "formats/output_set.hpp"
#include "pipeline/job.hpp"

namespace splatkiln {

// A job's output files by format, all checked and open before the work starts.
struct JobOutputs {
  struct VoxelFiles {
    OutputFile* header;
    OutputFile* data;
    OutputFile* mesh;  // null if none was asked for
  };

  explicit JobOutputs(const Job& job);

  OutputSet set;
  std::vector<OutputFile*> plain;
  std::vector<OutputFile*> compressed;
  std::vector<VoxelFiles> voxels;
  OutputFile* report = nullptr;
  OutputFile* picture = nullptr;
  OutputFile* settings = nullptr;

 private:
  void add(const std::string& name, const Job& job);
  void add_report(const Job& job);
};

}  // namespace splatkiln
