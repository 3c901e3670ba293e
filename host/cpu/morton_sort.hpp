#pragma once

#include <span>

#include "core/host_array.hpp"
#include "core/splat.hpp"

namespace splatkiln::cpu {

// The splats' indices in the order of core/morton.hpp.
HostArray<uint32_t> morton_order(std::span<const Splat> splats);

}  // namespace splatkiln::cpu
