// Covers the apartment's panels with splats. Each splat is a function of the seed and its own
// number alone, so batches can be made in any order.
#include "analysis/demo_scene.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/demo_apartment.hpp"
#include "core/exp_log.hpp"

namespace splatkiln {
namespace {

// SplitMix64. The standard library's distributions differ between implementations.
class Random {
 public:
  Random(uint64_t seed, uint64_t stream) : state_(mixed(mixed(seed) + stream)) {}

  uint64_t bits() { return mixed(state_ += 0x9e3779b97f4a7c15); }
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }
  double around_zero(double reach) { return between(-reach, reach); }

 private:
  static uint64_t mixed(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
  }

  uint64_t state_;
};

// A splat in linear units, before its values are encoded as a PLY stores them.
struct Blob {
  Double3 world_position;
  std::array<double, 4> rotation;
  Double3 sigma;
  double opacity;
  Double3 colour;

  [[nodiscard]] Splat to_splat() const {
    Splat splat{};
    const double length =
        std::sqrt(std::inner_product(rotation.begin(), rotation.end(), rotation.begin(), 0.0));
    for (int i = 0; i < 4; ++i) splat.rotation[i] = static_cast<float>(rotation[i] / length);
    for (int i = 0; i < 3; ++i) {
      splat.position[i] = static_cast<float>(i < 2 ? -world_position[i] : world_position[i]);
      splat.log_scale[i] = static_cast<float>(portable_log(sigma[i]));
      splat.f_dc[i] = static_cast<float>((colour[i] - 0.5) / kShC0);
    }
    splat.opacity_logit = static_cast<float>(portable_log(opacity / (1 - opacity)));
    return splat;
  }
};

double fraction_of(double value) { return value - std::floor(value); }

double side_of(const Panel& panel, int which) {
  const int axis = (panel.normal_axis + 1 + which) % 3;
  return panel.bounds.max[axis] - panel.bounds.min[axis];
}

double brightness(const Panel& panel, const Double3& at) {
  constexpr Double3 kLightByAxis{0.9, 1, 0.8};
  const double light = kLightByAxis[panel.normal_axis];
  const auto cell = [&](int axis, double size) {
    return axis == panel.normal_axis ? 0 : std::floor(at[axis] / size);
  };
  switch (panel.finish) {
    case Finish::kPlanks: return light * (0.82 + 0.25 * fraction_of(cell(2, 0.18) * 0.618));
    case Finish::kTiles:
      return light * (1 - 0.5 * fraction_of((cell(0, 0.4) + cell(1, 0.4) + cell(2, 0.4)) / 2));
    case Finish::kStripes:
      return light * (1 - 0.4 * fraction_of(cell(panel.normal_axis == 2 ? 0 : 2, 0.2) / 2));
    case Finish::kPlain: break;
  }
  return light;
}

// Faint, metres wide and well outside the walls, as the sky and reflections leave them.
Blob floater(uint64_t number, Random& random) {
  Blob blob{{random.around_zero(30), random.between(2, 20), random.around_zero(30)},
            {1, random.around_zero(1), random.around_zero(1), random.around_zero(1)},
            {random.between(1.5, 3), random.between(1, 2), random.between(0.2, 1)},
            random.between(0.15, 0.5),
            {0.7, 0.8, 0.95}};
  blob.world_position[number % 2 * 2] = random.between(25, 60) * (number % 4 < 2 ? 1 : -1);
  return blob;
}

class DemoScene : public SplatSource {
 public:
  explicit DemoScene(const DemoOptions& options)
      : seed_(options.seed),
        panels_(apartment_panels()),
        surface_splats_(options.splats - std::min<uint64_t>(kFloaters, options.splats / 100)),
        stride_(static_cast<uint64_t>(static_cast<double>(options.splats) * 0.618)) {
    description_.name = "the demo scene";
    description_.count = options.splats;
    description_.info.sh_degree = kMaxShDegree;
    while (std::gcd(stride_, options.splats) != 1) ++stride_;

    std::vector<double> area_before{0};
    for (const Panel& panel : panels_) {
      area_before.push_back(area_before.back() + side_of(panel, 0) * side_of(panel, 1));
    }
    const auto count = static_cast<double>(surface_splats_);
    for (const double area : area_before) {
      first_of_panel_.push_back(static_cast<uint64_t>(area / area_before.back() * count));
    }
    spacing_ = std::sqrt(area_before.back() / count);
  }

  void read(Batch& batch) const override {
    constexpr size_t kHarmonics = sh_per_splat(kMaxShDegree);
    const size_t count = batch.splats.size();
    batch.make_sh_rows(kMaxShDegree);
    for (size_t i = 0; i < count; ++i) {
      // A trainer's splats come in no spatial order, and neither do these.
      const uint64_t number = (batch.first + i) * stride_ % description_.count;
      Random random(seed_, number);
      batch.splats[i] =
          (number < surface_splats_ ? on_surface(number, random) : floater(number, random))
              .to_splat();
      for (size_t k = 0; k < kHarmonics; ++k) {
        const bool is_first_band = k % sh_per_channel(kMaxShDegree) < 3;
        batch.sh_buffer[i * kHarmonics + k] =
            static_cast<float>(random.around_zero(is_first_band ? 0.06 : 0.03));
      }
    }
  }

 private:
  static constexpr uint64_t kFloaters = 6;

  [[nodiscard]] Blob on_surface(uint64_t number, Random& random) const {
    const auto next = std::upper_bound(first_of_panel_.begin(), first_of_panel_.end(), number);
    const Panel& panel = panels_[static_cast<size_t>(next - first_of_panel_.begin()) - 1];
    const auto count = static_cast<double>(next[0] - next[-1]);
    const auto place = static_cast<double>(number - next[-1]);

    // Even rows of splats, which leave no holes where random places would.
    const double rows = clamped(std::round(side_of(panel, 0) / spacing_), 1.0, count);
    const double along_rows = (place + 0.5) * rows / count;
    const std::array<double, 2> fractions{(std::floor(along_rows) + 0.5) / rows,
                                          fraction_of(along_rows)};
    const int normal = panel.normal_axis;
    Blob blob{
        panel.bounds.min, {random.between(0.1, 1), 0, 0, 0}, {}, random.between(0.6, 0.99), {}};
    for (int which = 0; which < 2; ++which) {
      const int axis = (normal + 1 + which) % 3;
      const double side = side_of(panel, which);
      blob.world_position[axis] += fractions[which] * side + random.around_zero(0.15 * spacing_);
      blob.sigma[axis] = spacing_ * random.between(0.55, 0.85);
      blob.rotation[axis + 1] = blob.rotation[0] * random.around_zero(0.004);
    }
    blob.world_position[normal] += random.around_zero(0.002);
    blob.sigma[normal] = random.between(0.002, 0.005);
    blob.rotation[normal + 1] = random.around_zero(1);
    const double light = brightness(panel, blob.world_position) * random.between(0.97, 1.03);
    for (int i = 0; i < 3; ++i) blob.colour[i] = panel.colour[i] * light;
    return blob;
  }

  uint64_t seed_;
  std::vector<Panel> panels_;
  uint64_t surface_splats_;
  uint64_t stride_;
  std::vector<uint64_t> first_of_panel_;  // and the end of the last
  double spacing_;
};

}  // namespace

std::unique_ptr<SplatSource> make_demo_scene(const DemoOptions& options) {
  return std::make_unique<DemoScene>(options);
}

}  // namespace splatkiln
