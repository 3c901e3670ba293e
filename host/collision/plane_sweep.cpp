#include "collision/plane_sweep.hpp"

#include <algorithm>
#include <utility>

namespace splatkiln {

void PlaneSweep::start(const SmallVector& normal) {
  // Leaving out the last axis that the plane isn't parallel to keeps the vertices' order.
  const int hidden = normal[2] != 0 ? 2 : normal[1] != 0 ? 1 : 0;
  along_ = hidden == 0 ? 1 : 0;
  across_ = hidden == 2 ? 1 : 2;
  is_mirrored_ = (normal[hidden] < 0) != (hidden == 1);
  links_.clear();
}

// Positive if `to` lies to the left.
int64_t PlaneSweep::turn(Point from, Point step, Point to) {
  return int64_t{step.along} * (to.across - from.across) -
         int64_t{step.across} * (to.along - from.along);
}

void PlaneSweep::add(uint32_t vertex, const Int3& place, uint32_t rays) {
  const Link link{flatten(place), vertex};
  const auto side_of = [&](size_t ray) {
    return turn(rays_[ray].origin, rays_[ray].step, link.point);
  };
  const size_t first = first_where(0, rays_.size(), [&](size_t ray) { return side_of(ray) <= 0; });
  size_t end = first;
  while (end < rays_.size() && side_of(end) == 0) ++end;

  const bool is_inside_above = end % 2 == 1;
  Chain upper{};
  if (is_inside_above) {
    upper = first == end ? split_off_upper(rays_[end - 1].above) : rays_[end - 1].above;
    extend(upper, kLow, link);
  }
  // The gap below, if it is inside, and those that close here.
  for (size_t ray = first - first % 2; ray + 1 < std::max(end, first + first % 2); ray += 2)
    extend(rays_[ray].above, kHigh, link);

  replace_rays(first, end, link.point, rays);
  const size_t new_end = first + count_ones(rays);
  for (size_t ray = first + first % 2; ray < new_end; ray += 2)
    rays_[ray].above = ray + 1 < new_end ? chain_of(link) : upper;
  if (is_inside_above && rays == 0) merge(rays_[first - 1].above, upper);
}

PlaneSweep::Chain PlaneSweep::chain_of(Link link) {
  const auto index = static_cast<uint32_t>(links_.size());
  links_.push_back(link);
  return {{index, index}, index};
}

// Adds a vertex at one end, and cuts off every ear that it sees.
void PlaneSweep::extend(Chain& chain, End end, const Link& link) {
  const int inward = 1 - end;
  uint32_t last = chain.ends[end];
  for (; links_[last].toward[inward] != kNone; last = links_[last].toward[inward]) {
    const Link& ear = links_[last];
    const Link& inner = links_[ear.toward[inward]];
    const Point step{ear.point.along - inner.point.along, ear.point.across - inner.point.across};
    const int64_t bend = turn(inner.point, step, link.point);
    if (end == kLow ? bend <= 0 : bend >= 0) break;
    triangles_.push_back((end == kLow) != is_mirrored_
                             ? UInt3{inner.vertex, ear.vertex, link.vertex}
                             : UInt3{ear.vertex, inner.vertex, link.vertex});
  }
  chain.ends[end] = chain.latest = chain_of(link).latest;
  links_[last].toward[end] = chain.latest;
  links_[chain.latest].toward[inward] = last;
}

// Both parts keep the latest vertex, which a new one in the gap always sees.
PlaneSweep::Chain PlaneSweep::split_off_upper(Chain& chain) {
  Chain upper = chain_of(links_[chain.latest]);
  links_[upper.latest].toward[kLow] = kNone;
  if (const uint32_t next = std::exchange(links_[chain.latest].toward[kHigh], kNone);
      next != kNone) {
    links_[next].toward[kLow] = upper.latest;
    upper.ends[kHigh] = chain.ends[kHigh];
  }
  chain.ends[kHigh] = chain.latest;
  return upper;
}

// The lower chain ends with the vertex that the upper one starts with.
void PlaneSweep::merge(Chain& lower, const Chain& upper) {
  const uint32_t next = links_[upper.latest].toward[kHigh];
  links_[lower.latest].toward[kHigh] = next;
  links_[next].toward[kLow] = lower.latest;
  lower.ends[kHigh] = upper.ends[kHigh];
}

void PlaneSweep::replace_rays(size_t first, size_t end, Point origin, uint32_t rays) {
  const auto at = [&](size_t index) { return rays_.begin() + static_cast<ptrdiff_t>(index); };
  const size_t new_end = first + count_ones(rays);
  if (new_end < end) rays_.erase(at(new_end), at(end));
  if (new_end > end) rays_.insert(at(end), new_end - end, {});
  for (size_t ray = first; ray < new_end; ++ray, rays &= rays - 1)
    rays_[ray] = {origin, flatten(kRayDirections[lowest_bit(rays)]), {}};
  std::sort(at(first), at(new_end),
            [](const Ray& a, const Ray& b) { return turn({}, a.step, b.step) > 0; });
}

}  // namespace splatkiln
