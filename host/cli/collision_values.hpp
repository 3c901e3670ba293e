// The options of fills, meshes and queries.
#pragma once

#include <vector>

#include "cli/option_table.hpp"
#include "pipeline/job.hpp"
#include "pipeline/query.hpp"

namespace splatkiln::cli {

void add_collision_options(OptionTable& table, Job& job);
// --voxel-walk is also among those.
void add_walk_option(OptionTable& table, Job& job);
void add_area_option(OptionTable& table, Job& job);
void add_query_options(OptionTable& table, std::vector<Query>& queries, Outside& outside);

}  // namespace splatkiln::cli
