// The filters that judge each splat by itself. They add an edit to the recipe.
#pragma once

#include "cpu/kernels.hpp"
#include "edit/actions.hpp"
#include "edit/recipe.hpp"

namespace splatkiln {

void add_filter(Recipe& recipe, const BrokenFilter& filter, const cpu::Kernels& kernels);
void add_filter(Recipe& recipe, const BoxFilter& filter);
void add_filter(Recipe& recipe, const SphereFilter& filter);
// Throws an Error if the scene has no such column.
void add_filter(Recipe& recipe, const ValueFilter& filter);

}  // namespace splatkiln
