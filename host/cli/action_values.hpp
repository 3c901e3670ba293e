#pragma once

#include <functional>

#include "cli/option_table.hpp"
#include "edit/actions.hpp"

namespace splatkiln::cli {

// `take` gets each action and the option that asked for it.
void add_action_options(OptionTable& table,
                        const std::function<void(std::string_view option, const Action&)>& take);

}  // namespace splatkiln::cli
