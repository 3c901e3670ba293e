#pragma once

#include <span>

#include "core/host_array.hpp"
#include "core/splat.hpp"

namespace splatkiln::cpu {

// Puts `order`, which holds indices of some of the splats, into the order of core/morton.hpp.
void sort_by_morton_code(std::span<const Splat> splats, std::span<uint32_t> order);

// All splats' indices in the order of core/morton.hpp.
HostArray<uint32_t> morton_order(std::span<const Splat> splats);

}  // namespace splatkiln::cpu
