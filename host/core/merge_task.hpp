// What a back end is asked in decimation, and what it answers.
#pragma once

#include "core/host_array.hpp"
#include "core/progress_share.hpp"
#include "core/splat_group.hpp"

namespace splatkiln {

struct MergeTask {
  size_t count;   // of the groups to leave; at least 1
  double radius;  // holds half of the groups' positions; from 1 to kLongestGroupLength
  ProgressShare progress = {};
};

struct MergedGroups {
  HostArray<SplatGroup> groups;
  // The indices of all groups that went in, listed by the group that they ended in.
  HostArray<uint32_t> members;
  HostArray<uint32_t> first_members;  // where each group's begin

  // Ascending, and never empty.
  [[nodiscard]] std::span<const uint32_t> members_of(size_t group) const {
    const size_t end = group + 1 < groups.size() ? first_members[group + 1] : members.size();
    return members.span().subspan(first_members[group], end - first_members[group]);
  }
};

}  // namespace splatkiln
