// The projection is that of "EWA Volume Splatting" (Zwicker et al., 2001): linear around each
// splat's centre, so that a Gaussian stays a Gaussian.
#include "render/projector.hpp"

#include "core/encodings.hpp"
#include "core/footprint.hpp"
#include "core/vectors.hpp"
#include "edit/sh_rotation.hpp"
#include "render/angles.hpp"

namespace splatkiln::render {
namespace {

// The variance, in pixels², that keeps a small splat from falling between pixels.
constexpr double kUsualBlur = 0.3;
// The viewer draws a splat out to the square root of this many sigmas.
constexpr double kRimSquared = 8;
// A linear projection is far off beside the picture, so only centres within this multiple of its
// size are drawn.
constexpr double kViewMargin = 1.3;
constexpr double kGreatestOpacity = 1.5625;
// Far above white. It keeps sums finite.
constexpr double kGreatestColour = 1e6;
// Keeps a variance within a double's range. Such a splat is already wider than any picture.
constexpr double kGreatestPixelSigma = 1e15;

double pixels_per_unit(const Camera& camera) {
  if (camera.projection == Projection::kEquirect) return camera.height / std::numbers::pi;
  return camera.height / 2.0 /
         (camera.projection == Projection::kOrtho ? camera.ortho_height : tangent(camera.fov / 2));
}

// An opacity above 1 is drawn as an opaque core that makes the splat cover so many times as much,
// within the same rim. This returns the core's share of the radius.
double core_for(double opacity) {
  // The integrals of the falloff f(r), and of 2r f(r), from the centre to the rim.
  constexpr double kLineMean = 0.4306122;
  constexpr double kDiscMean = 0.2313426;
  // A core c covers c² + 2c (1 - c) kLineMean + (1 - c)² kDiscMean of the disc. Solve for c.
  constexpr double kSquareTerm = 1 - 2 * kLineMean + kDiscMean;
  constexpr double kShift = (kLineMean - kDiscMean) / kSquareTerm;
  if (opacity <= 1) return 0;
  const double added = (lesser(opacity, kGreatestOpacity) - 1) * kDiscMean;
  return std::sqrt(kShift * kShift + added / kSquareTerm) - kShift;
}

// The u² + v² beyond which a sprite is too faint to count, with room for rounding.
double visible_share(double opacity) {
  constexpr double kExp4 = 54.598150033144236;
  if (opacity > 1) return 1;
  return lesser(1.0, 1.005 - portable_log(1 + (kExp4 - 1) * kLeastAlpha / opacity) / 4);
}

// The first and the last of `count` pixels within `reach` of `centre`.
std::optional<std::array<uint16_t, 2>> pixels_around(double centre, double reach, int count) {
  const double last = count - 1;
  if (!(centre + reach >= 0 && centre - reach <= last)) return std::nullopt;
  // Counted back from the last pixel, so that dropping the fraction rounds up.
  const int first_pixel = count - 1 - static_cast<int>(last - greater(centre - reach, 0.0));
  const auto last_pixel = static_cast<int>(lesser(centre + reach, last));
  if (first_pixel > last_pixel) return std::nullopt;
  return std::array{static_cast<uint16_t>(first_pixel), static_cast<uint16_t>(last_pixel)};
}

}  // namespace

// A splat's covariance in the picture.
struct Projector::Spread {
  double xx = 0;
  double xy = 0;
  double yy = 0;
  double determinant = 0;

  Spread() = default;
  Spread(const Splat& splat, const Double3& x_gradient, const Double3& y_gradient) {
    const WorldGaussian gaussian = world_gaussian(splat);
    Double3 x{};
    Double3 y{};
    for (size_t i = 0; i < 3; ++i) {
      const auto along = [&](const Double3& gradient) {
        return clamped(gaussian.sigma[i] * dot(gaussian.axes[i], gradient), -kGreatestPixelSigma,
                       kGreatestPixelSigma);
      };
      x[i] = along(x_gradient);
      y[i] = along(y_gradient);
    }
    xx = dot(x, x);
    xy = dot(x, y);
    yy = dot(y, y);
    // The same as xx * yy - xy², which would lose all its digits for a long, thin splat.
    determinant = dot(cross(x, y), cross(x, y));
  }

  void blur(double variance) {
    determinant += variance * (xx + yy + variance);
    xx += variance;
    yy += variance;
  }
};

struct Projector::Candidate {
  size_t index;
  Landing landing;
  double depth;
  Spread spread = {};  // with its blur
  double opacity = 0;
  double reach = 0;  // the squared number of sigmas within which it is strong enough to count
};

Projector::Projector(const Drawable& scene, const Camera& camera, const DrawOptions& options)
    : scene_(scene),
      camera_(camera),
      options_(options),
      axes_(camera),
      scale_(pixels_per_unit(camera)),
      sh_per_splat_(scene.sh.empty() ? 0 : scene.sh.size() / scene.splats.size()) {}

std::optional<Projector::Landing> Projector::through_pinhole(const Double3& offset) const {
  const double depth = dot(offset, axes_.ahead);
  if (!(depth > camera_.near)) return std::nullopt;
  const double x = dot(offset, axes_.right) / depth;
  const double y = dot(offset, axes_.down) / depth;
  if (!(2 * scale_ * std::abs(x) < kViewMargin * camera_.width &&
        2 * scale_ * std::abs(y) < kViewMargin * camera_.height))
    return std::nullopt;
  return Landing{scale_ * x, scale_ * y, scale_ / depth * (axes_.right - x * axes_.ahead),
                 scale_ / depth * (axes_.down - y * axes_.ahead)};
}

std::optional<Projector::Landing> Projector::on_sphere(const Double3& offset) const {
  const double distance = length(offset);
  if (!(distance > camera_.near)) return std::nullopt;
  // Straight up or down has no longitude, so a centre there is moved a little ahead.
  double ahead = dot(offset, axes_.ahead);
  const double right = dot(offset, axes_.right);
  const double down = dot(offset, axes_.down);
  if (std::abs(ahead) + std::abs(right) < 1e-6 * distance) ahead = 1e-6 * distance;
  const double level = std::sqrt(ahead * ahead + right * right);
  const Double3 outwards = (1 / level) * (ahead * axes_.ahead + right * axes_.right);
  const Double3 eastwards = (1 / level) * (ahead * axes_.right - right * axes_.ahead);
  const double per_degree = scale_ / kDegreesPerRadian;
  return Landing{per_degree * angle_of(right, ahead), per_degree * angle_of(down, level),
                 scale_ / level * eastwards,
                 scale_ / (distance * distance) * (level * axes_.down - down * outwards)};
}

std::optional<Projector::Landing> Projector::on_plane(const Double3& offset) const {
  if (!options_.depth_of && !(dot(offset, axes_.ahead) > camera_.near)) return std::nullopt;
  return Landing{scale_ * dot(offset, axes_.right), scale_ * dot(offset, axes_.down),
                 scale_ * axes_.right, scale_ * axes_.down};
}

double Projector::opacity_of(size_t index) const {
  const double opacity = scene_.opacities.empty()
                             ? opacity_of_logit(scene_.splats[index].opacity_logit)
                             : scene_.opacities[index];
  return options_.compensation ? opacity : lesser(opacity, 1.0);
}

Float3 Projector::colour_of(size_t index) const {
  Double3 colour{};
  for (size_t channel = 0; channel < 3; ++channel)
    colour[channel] = 0.5 + kShC0 * scene_.splats[index].f_dc[channel];
  if (sh_per_splat_ > 0) {
    const Double3 sight = camera_.projection == Projection::kOrtho
                              ? axes_.ahead
                              : normalized(world_position(scene_.splats[index]) - camera_.position);
    // The coefficients are in the PLY frame.
    const auto basis = sh_basis({-sight[0], -sight[1], sight[2]});
    const float* row = &scene_.sh[index * sh_per_splat_];
    const size_t per_channel = sh_per_splat_ / 3;
    for (size_t k = 0; k < per_channel; ++k) {
      for (size_t channel = 0; channel < 3; ++channel)
        colour[channel] += basis[k] * row[channel * per_channel + k];
    }
  }
  const auto bounded = [](double value) {
    return static_cast<float>(clamped(value, 0.0, kGreatestColour));
  };
  return {bounded(colour[0]), bounded(colour[1]), bounded(colour[2])};
}

void Projector::add_if_in_view(size_t index, std::vector<Candidate>& candidates) const {
  const Splat& splat = scene_.splats[index];
  const Double3 offset = world_position(splat) - camera_.position;
  const bool is_ortho = camera_.projection == Projection::kOrtho;
  const bool is_panorama = camera_.projection == Projection::kEquirect;
  const std::optional<Landing> landing = is_ortho      ? on_plane(offset)
                                         : is_panorama ? on_sphere(offset)
                                                       : through_pinhole(offset);
  if (!landing) return;
  // The viewer sorts by distance, so that turning the camera doesn't change the order.
  const std::optional<double> depth = options_.depth_of ? options_.depth_of(splat)
                                      : is_ortho        ? dot(offset, axes_.ahead)
                                                        : length(offset);
  if (depth) candidates.push_back({index, *landing, *depth});
}

void Projector::find_shape(Candidate& candidate) const {
  Spread& spread = candidate.spread;
  spread = {scene_.splats[candidate.index], candidate.landing.x_gradient,
            candidate.landing.y_gradient};
  const double sharp_determinant = spread.determinant;
  const bool is_antialiased = scene_.mode == RenderMode::kMip;
  spread.blur(is_antialiased ? options_.aa_filter_size : kUsualBlur);
  // An antialiased splat gets as much fainter as the blur makes it larger.
  if (is_antialiased) candidate.opacity *= std::sqrt(sharp_determinant / spread.determinant);
  // Without blur, a splat may have no area.
  if (!(spread.determinant > 1e-12 && spread.yy > 1e-12)) candidate.opacity = 0;
}

void Projector::add_sprites(const Candidate& candidate, SpriteList& list) const {
  const auto& [index, landing, depth, spread, opacity, reach] = candidate;
  const double y = landing.y + (camera_.height - 1) / 2.0;
  const auto rows = pixels_around(y, std::sqrt(reach * spread.yy), camera_.height);
  if (!rows) return;
  const double half_width = std::sqrt(reach * spread.xx);
  const double u_per_x = std::sqrt(spread.yy / (kRimSquared * spread.determinant));
  const int most_turns = camera_.projection == Projection::kEquirect ? 1 : 0;
  for (int turn = -most_turns; turn <= most_turns; ++turn) {
    const double x = landing.x + (camera_.width - 1) / 2.0 + turn * camera_.width;
    const auto columns = pixels_around(x, half_width, camera_.width);
    if (!columns) continue;
    list.sprites.emplace_back() = {static_cast<float>(x),
                                   static_cast<float>(y),
                                   static_cast<float>(u_per_x),
                                   static_cast<float>(-u_per_x * (spread.xy / spread.yy)),
                                   static_cast<float>(1 / std::sqrt(kRimSquared * spread.yy)),
                                   static_cast<float>(lesser(opacity, 1.0)),
                                   static_cast<float>(core_for(opacity)),
                                   colour_of(index),
                                   (*columns)[0],
                                   (*rows)[0],
                                   (*columns)[1],
                                   (*rows)[1]};
    list.depths.push_back(static_cast<float>(depth));
  }
}

// Each step is a chain of slow operations. In a short loop for each, with all calls inlined, the
// processor works on several splats at once.
[[gnu::flatten]] SpriteList Projector::project(size_t begin, size_t end) const {
  constexpr size_t kSplatsPerStep = 128;
  SpriteList list;
  // Pages that are never written take no memory.
  list.sprites.reserve(end - begin);
  std::vector<Candidate> candidates;
  for (size_t first = begin; first < end; first += kSplatsPerStep) {
    candidates.clear();
    for (size_t i = first; i < std::min(end, first + kSplatsPerStep); ++i)
      add_if_in_view(i, candidates);
    for (Candidate& one : candidates) one.opacity = opacity_of(one.index);
    for (Candidate& one : candidates) find_shape(one);
    std::erase_if(candidates, [](const Candidate& one) { return !(one.opacity >= kLeastAlpha); });
    for (Candidate& one : candidates) one.reach = kRimSquared * visible_share(one.opacity);
    for (const Candidate& one : candidates) add_sprites(one, list);
  }
  return list;
}

}  // namespace splatkiln::render
