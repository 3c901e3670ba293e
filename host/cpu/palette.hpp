#pragma once

#include "core/palette.hpp"
#include "core/progress_share.hpp"
#include "cpu/kernels.hpp"

namespace splatkiln::cpu {

template <class T>
using HostSpan = std::span<T>;

// See core/palette_search.hpp.
void search_palette(const SearchArrays<HostSpan>& arrays, const Kernels& kernels,
                    const ProgressShare& progress);

// The harmonics must be on the host.
Palette make_palette(const PaletteInput& input, const PaletteOptions& options,
                     const Kernels& kernels, Progress& progress);

}  // namespace splatkiln::cpu
