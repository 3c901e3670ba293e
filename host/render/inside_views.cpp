#include "render/inside_views.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/quantile.hpp"
#include "core/vectors.hpp"
#include "render/angles.hpp"

namespace splatkiln::render {
namespace {

// The points that are tried lie this many cells apart.
constexpr int kLatticeStep = 4;
constexpr double kFanPitch = 65;
// Of the way from the floor to the ceiling.
constexpr double kEyeShare = 0.5;
constexpr double kLeastEyeCells = 2;
// An eye keeps this share of its height away from all that it sees.
constexpr double kClearance = 0.5;
constexpr double kLeastEnclosure = 0.49;
// A ray from a surface starts this many cells away, so that the surface doesn't hide itself.
constexpr double kSurfaceCells = 1.5;
constexpr size_t kMostTestedCells = 2000;
constexpr size_t kMostTestedEyes = 32;
constexpr double kLeastLead = 0.03;
constexpr double kLeastBackdrop = 0.25;
constexpr double kViewPitch = -8;
// Of the headings to each side of a view's own: 45 degrees.
constexpr size_t kHeadingsAside = 3;
// What a cell's detail still counts once a view has shown it.
constexpr float kSeenAgainShare = 0.1F;

// Rays that fan out around straight up or straight down.
class Fan {
 public:
  Fan(const Axes& level, double pitch) : share_along_(std::abs(sine(pitch))) {
    for (size_t i = 0; i < rays_.size(); ++i)
      rays_[i] = level.direction(360.0 / kRays * static_cast<double>(i), pitch);
  }

  // How far above or below the surface is that most rays meet. It goes by the longer ones, so that
  // a lamp, a table or a floater is not taken for a floor or a ceiling.
  [[nodiscard]] std::optional<double> gap(const SurfaceGrid& grid, const Double3& point) const {
    std::vector<double> gaps;
    for (const Double3& ray : rays_) {
      if (const auto hit = grid.cast(point, ray)) gaps.push_back(share_along_ * hit->distance);
    }
    if (2 * gaps.size() <= kRays) return std::nullopt;
    return quantile(gaps, 0.75, std::identity());
  }

 private:
  static constexpr size_t kRays = 8;

  std::array<Double3, kRays> rays_{};
  double share_along_;
};

}  // namespace

InsideViews::InsideViews(const SurfaceGrid& grid, const Double3& up)
    : grid_(grid), level_(Axes::level(up)) {
  for (size_t heading = 0; heading < kHeadings; ++heading) {
    for (size_t i = 0; i < kPitches.size(); ++i)
      rays_[heading][i] =
          level_.direction(360.0 / kHeadings * static_cast<double>(heading), kPitches[i]);
  }
  const Fan downwards(level_, -kFanPitch);
  const Fan upwards(level_, kFanPitch);
  std::set<uint32_t> tried;
  const Int3& across = grid.cells_across();
  for (int z = kLatticeStep / 2; z < across[2]; z += kLatticeStep) {
    for (int y = kLatticeStep / 2; y < across[1]; y += kLatticeStep) {
      for (int x = kLatticeStep / 2; x < across[0]; x += kLatticeStep) {
        const Double3 point = grid.centre_of(Int3{x, y, z});
        const std::optional<double> floor = downwards.gap(grid, point);
        if (!floor) continue;
        const std::optional<double> ceiling = upwards.gap(grid, point);
        const double height = ceiling ? kEyeShare * (*floor + *ceiling) : *floor;
        const Double3 eye = point + (*floor - height) * level_.down;
        const std::optional<uint32_t> cell = grid.cell_at(eye);
        if (cell && !grid.is_opaque(*cell) && tried.insert(*cell).second) try_lookout(eye, height);
      }
    }
  }
  if (lookouts_.empty()) return;
  // Eyes far lower than the others are in gaps, such as under a table or behind a wall.
  const double usual_height =
      quantile(lookouts_, 0.5, [](const Lookout& one) { return one.height; });
  std::erase_if(lookouts_, [&](const Lookout& one) { return one.height < 0.6 * usual_height; });
}

void InsideViews::try_lookout(const Double3& eye, double height) {
  if (height < kLeastEyeCells * grid_.cell_size()) return;
  Lookout lookout{eye, height, 0, {}};
  for (size_t heading = 0; heading < kHeadings; ++heading) {
    for (size_t i = 0; i < kPitches.size(); ++i) {
      const auto hit = lookout.hits[heading][i] = grid_.cast(eye, rays_[heading][i]);
      if (!hit) continue;
      if (hit->distance < kClearance * height) return;
      lookout.enclosure += 1.0 / (kHeadings * kPitches.size());
    }
  }
  if (lookout.enclosure >= kLeastEnclosure) lookouts_.push_back(lookout);
}

bool InsideViews::are_better_than_outside() const {
  return !lookouts_.empty() &&
         (grid_.backdrop() >= kLeastBackdrop || lead_over_outside() >= kLeastLead);
}

double InsideViews::lead_over_outside() const {
  const double offset = kSurfaceCells * grid_.cell_size();
  // Also from below, or a hollow object would seem to have a floor that only its inside shows.
  std::vector<Double3> ways_out;
  for (int heading = 0; heading < 360; heading += 30)
    ways_out.push_back(level_.direction(heading, heading % 60 == 0 ? 30 : -30));
  const auto is_seen_from_outside = [&](const Double3& point) {
    return std::ranges::any_of(
        ways_out, [&](const Double3& way) { return !grid_.cast(point + offset * way, way); });
  };
  const auto is_seen_from_inside = [&](const Double3& point) {
    const size_t eyes = std::min(lookouts_.size(), kMostTestedEyes);
    for (size_t i = 0; i < eyes; ++i) {
      const Double3 to_eye = lookouts_[i * lookouts_.size() / eyes].eye - point;
      const double distance = length(to_eye);
      if (distance <= offset) return true;
      const Double3 way = (1 / distance) * to_eye;
      if (!grid_.cast(point + offset * way, way, distance - offset)) return true;
    }
    return false;
  };

  // The cells that are tested lie at even steps through the running sum of the detail.
  const std::vector<float>& detail = grid_.detail();
  const double step = std::accumulate(detail.begin(), detail.end(), 0.0) / kMostTestedCells;
  double sum = 0;
  double lead = 0;
  for (uint32_t cell = 0; cell < detail.size(); ++cell) {
    const double steps_before = std::floor(sum / step);
    sum += detail[cell];
    const double tests = std::floor(sum / step) - steps_before;
    if (!(tests > 0)) continue;
    const Double3 point = grid_.centre_of(cell);
    lead += (is_seen_from_inside(point) ? tests : 0) - (is_seen_from_outside(point) ? tests : 0);
  }
  return lead / kMostTestedCells;
}

std::array<double, InsideViews::kHeadings> InsideViews::scores_of(
    const Lookout& lookout, const std::vector<float>& detail) const {
  // The inner root and the distance give the number of splats across one radian of the picture.
  // The outer root favours a view with detail everywhere over one with a single rich corner.
  std::array<double, kHeadings> columns{};
  for (size_t heading = 0; heading < kHeadings; ++heading) {
    for (const auto& hit : lookout.hits[heading]) {
      if (hit)
        columns[heading] +=
            std::sqrt(std::sqrt(detail[hit->cell]) * hit->distance / grid_.cell_size());
    }
  }
  std::array<double, kHeadings> scores{};
  for (size_t heading = 0; heading < kHeadings; ++heading) {
    for (size_t i = 0; i <= 2 * kHeadingsAside; ++i)
      scores[heading] += columns[(heading + kHeadings - kHeadingsAside + i) % kHeadings];
    // A capture is right only near where its camera went, which is seldom on its roof or its edge.
    scores[heading] *= lookout.enclosure * lookout.enclosure;
  }
  return scores;
}

void InsideViews::discount_seen(const Camera& camera, std::vector<float>& detail) const {
  constexpr int kRaysAside = 48;
  constexpr int kRaysAbove = 27;
  const Axes axes(camera);
  std::set<uint32_t> seen;
  for (int y = -kRaysAbove; y <= kRaysAbove; ++y) {
    for (int x = -kRaysAside; x <= kRaysAside; ++x) {
      const Double3 ray = normalized(kRaysAside * axes.ahead + x * axes.right + y * axes.down);
      if (const auto hit = grid_.cast(camera.position, ray)) seen.insert(hit->cell);
    }
  }
  for (const uint32_t cell : seen) detail[cell] *= kSeenAgainShare;
}

std::vector<Camera> InsideViews::best(Camera camera, size_t count) const {
  std::vector<float> detail = grid_.detail();
  std::vector<Camera> cameras;
  const double usual_near = camera.near;
  while (cameras.size() < count) {
    if (!cameras.empty()) discount_seen(cameras.back(), detail);
    double best_score = -1;
    for (const Lookout& lookout : lookouts_) {
      const std::array<double, kHeadings> scores = scores_of(lookout, detail);
      const auto heading = std::ranges::max_element(scores) - scores.begin();
      if (scores[heading] <= best_score) continue;
      best_score = scores[heading];
      // A panorama's horizon must be level, or it would be a wave.
      const double pitch = camera.projection == Projection::kEquirect ? 0 : kViewPitch;
      camera.position = lookout.eye;
      camera.target = lookout.eye +
                      lookout.height *
                          level_.direction(360.0 / kHeadings * static_cast<double>(heading), pitch);
      camera.near = std::min(usual_near, lookout.height / 4);
    }
    cameras.push_back(camera);
  }
  return cameras;
}

}  // namespace splatkiln::render
