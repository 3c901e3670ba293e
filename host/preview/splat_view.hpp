#pragma once

#include <functional>
#include <span>

#include "core/progress_share.hpp"
#include "core/splat.hpp"
#include "preview/view.hpp"

namespace splatkiln::preview {

// How far a centre lies behind the cut, from 0 to 1. Splats outside that range are not drawn.
using DepthAt = std::function<double(const Double3& centre, int x, int y)>;

// Fills the panel with the splats in their base colours, without perspective, over white.
void draw_splats(Canvas& canvas, const View& view, std::span<const Splat> splats,
                 const DepthAt& depth_at, const ProgressShare& progress);

}  // namespace splatkiln::preview
