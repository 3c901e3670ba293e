#include "collision/detail.hpp"

#include <algorithm>

#include "core/exp_log.hpp"
#include "core/footprint.hpp"

namespace splatkiln {

Detail sample_detail(std::span<const Splat> splats, const Box<double>& dense) {
  // A share that is measured on so many is good to about 1%.
  constexpr size_t kMostPoints = 4096;
  Detail detail;
  std::vector<double> sigmas;
  const size_t count = std::min(splats.size(), kMostPoints);
  for (size_t i = 0; i < count; ++i) {
    const Splat& splat = splats[i * splats.size() / count];
    const Double3 centre = world_position(splat);
    if (!contains(dense, {centre, centre})) continue;
    Float3 scales = splat.log_scale;
    std::ranges::sort(scales);
    const double sigma = portable_exp(clamped(scales[1], -40.0F, 40.0F));
    // Never 0, so that the shares can be divided by their sum.
    const double opacity = 1 / (1 + portable_exp(clamped(-splat.opacity_logit, -40.0F, 40.0F)));
    detail.push_back({centre, sigmas.emplace_back(sigma), opacity});
  }
  if (detail.empty()) return detail;
  // The smallest quarter count in full, so that a blurred part can be most of the splats.
  std::ranges::sort(sigmas);
  const double small = sigmas[sigmas.size() / 4];
  double sum = 0;
  for (DetailPoint& point : detail) sum += point.share *= std::min(1.0, small / point.sigma);
  for (DetailPoint& point : detail) point.share /= sum;
  return detail;
}

}  // namespace splatkiln
