#pragma once

#include "core/merge_task.hpp"
#include "cpu/kernels.hpp"

namespace splatkiln::cpu {

// See Backend::merge_groups. `kernels` only names the instruction set.
MergedGroups merge_groups(HostArray<SplatGroup> groups, const MergeTask& task,
                          const Kernels& kernels);

}  // namespace splatkiln::cpu
