// Pictures of scenes that are not a conversion's output files.
#pragma once

#include "operations/working_scene.hpp"
#include "render/picture_options.hpp"

namespace splatkiln {

// The pixels that a .png would get.
render::Image render_scene(Source source, const render::PictureOptions& options, Context& context);

struct ComparedViews {
  std::vector<render::Camera> cameras;
  std::vector<double> psnr_of_view;
  double psnr = 0;  // of the mean squared error over all views
};

// Draws both scenes from views that suit `a`, so that several b's can be ranked against one a. The
// scenes need all their columns. If `sheet` is not null, it gets a PNG of the views.
ComparedViews compare_views(WorkingScene& a, WorkingScene& b, render::PictureOptions options,
                            Sink* sheet, Context& context);

}  // namespace splatkiln
