#include "operations/inspect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "analysis/dense_part.hpp"
#include "core/footprint.hpp"
#include "operations/report_json.hpp"
#include "operations/voxel_advice.hpp"
#include "operations/working_scene.hpp"

namespace splatkiln {
namespace {

// A splat counts as large if its 3-sigma box is about as wide as the dense part.
constexpr double kLargeShare = 1.0 / 8;
// In metres, for rooms that people live in.
constexpr double kLowestCeiling = 2;
constexpr double kHighestCeiling = 4;

class Inspector {
 public:
  Inspector(std::span<const Splat> splats, double voxel_size,
            const std::optional<double>& ceiling_height, Context& context)
      : report_(context.report),
        voxel_size_(voxel_size),
        bounds_(centre_bounds(splats)),
        dense_(rounded_outward(find_dense_part(splats).box)),
        upright_(find_upright(splats, dense_)) {
    context.advance(0.1);
    count_odd_splats(splats);
    context.advance(0.1);
    VoxelOptions options;
    options.size = voxel_size;
    whole_ = estimate_voxel_job(splats, options, context.kernels, ProgressShare(context));
    context.advance(0.3);
    options.box = dense_;
    boxed_ = estimate_voxel_job(splats, options, context.kernels, ProgressShare(context));
    context.advance(0.3);
    if (!boxed_.fits)
      coarser_ = advise_on_voxels(splats, options, context.kernels, ProgressShare(context)).size;
    context.advance(0.2);
    suggest(ceiling_height);
  }

  [[nodiscard]] Inspection result() const {
    return {bounds_, inliers_, upright_, text(), text_of(json(), 2)};
  }

 private:
  [[nodiscard]] std::string text() const {
    std::string text;
    const auto line = [&](std::string_view name, const std::string& value) {
      text += fmt::format("{:<12}{}\n", name, value);
    };
    line("splats", fmt::format("{} of {} read, SH degree {}", report_.splats_kept,
                               report_.splats_read, report_.sh_degree));
    line("broken", report_.splats_dropped() == 0 ? "none" : describe_faults(report_.dropped));
    line("bounds", range_text(bounds_));
    line("dense part",
         fmt::format("{}; {} splats lie outside it", range_text(inliers_), outliers_));
    line("large",
         fmt::format("{} splats have a standard deviation over {:.3g}; the greatest is {:.3g}",
                     large_splats_, large_sigma(), largest_sigma_));
    line("up", up_text() + (upright_.doubt.empty() ? "" : "; unsure: " + upright_.doubt));
    const char* turned = upright_.up == Upright().up ? "" : ", once turned";
    line("floor",
         upright_.floor ? fmt::format("y = {:.2f}{}", *upright_.floor, turned) : "none found");
    line("ceiling",
         upright_.ceiling ? fmt::format("y = {:.2f}{}", *upright_.ceiling, turned) : "none found");
    line("voxels", fmt::format("at size {}: {} for all; {} for the dense part", voxel_size_,
                               job_text(whole_), job_text(boxed_)));
    line("flags", flags_.empty() ? "none needed" : fmt::format("{}", fmt::join(flags_, " ")));
    for (const std::string& note : notes_) line("note", note);
    return text;
  }

  [[nodiscard]] Json json() const {
    const auto job = [](const VoxelJob& one) {
      return Json{{"nodes", one.nodes ? Json(std::llround(*one.nodes)) : Json()},
                  {"fits", one.fits}};
    };
    return {
        {"version", 1},
        {"splats", splats_json(report_)},
        {"bounds", box_json(bounds_)},
        {"dense_bounds", box_json(inliers_)},
        {"outliers", outliers_},
        {"giants",
         {{"count", large_splats_},
          {"least_sigma", large_sigma()},
          {"largest_sigma", largest_sigma_}}},
        {"up",
         {{"direction", upright_.up}, {"sure", upright_.doubt.empty()}, {"doubt", upright_.doubt}}},
        {"floor", or_null(upright_.floor)},
        {"ceiling", or_null(upright_.ceiling)},
        {"voxels", {{"size", voxel_size_}, {"whole", job(whole_)}, {"dense", job(boxed_)}}},
        {"flags", flags_},
        {"notes", notes_}};
  }

  [[nodiscard]] double large_sigma() const { return kLargeShare * widest_side(dense_); }

  void count_odd_splats(std::span<const Splat> splats) {
    const double large = std::log(large_sigma());
    float largest = -std::numeric_limits<float>::infinity();
    for (const Splat& splat : splats) {
      const Double3 centre = world_position(splat);
      const bool is_inside = contains(dense_, {centre, centre});
      if (is_inside) inliers_ = Enclose()(inliers_, {centre, centre});
      outliers_ += is_inside ? 0 : 1;
      const float size = *std::max_element(splat.log_scale.begin(), splat.log_scale.end());
      large_splats_ += size > large ? 1 : 0;
      largest = std::max(largest, size);
    }
    largest_sigma_ = portable_exp(largest);
  }

  void suggest(const std::optional<double>& wanted) {
    if (upright_.up != Upright().up) {
      const std::string angles = fmt::format("{}", fmt::join(upright_.rotation(), ","));
      if (upright_.has_clear_axis) flags_.insert(flags_.end(), {"-r", angles});
      if (!upright_.has_clear_axis)
        notes_.push_back("look at splatkiln preview, and only if it agrees, add -r " + angles);
    }
    const double height = upright_.ceiling ? *upright_.ceiling - *upright_.floor : 0;
    if (wanted && height > 0) {
      if (std::abs(*wanted / height - 1) > 0.02)
        flags_.insert(flags_.end(), {"-s", fmt::format("{:.3g}", *wanted / height)});
    } else if (wanted) {
      notes_.emplace_back(
          "no ceiling was found, so --ceiling-height gives no scale; find -s from a length that "
          "you know");
    } else if (height > 0 && (height < kLowestCeiling || height > kHighestCeiling)) {
      notes_.push_back(fmt::format(
          "the ceiling is {:.3g} above the floor; if that is not in metres, pass --ceiling-height "
          "with the true height to get a scale",
          height));
    }
    if (!whole_.fits || whole_.nodes > 2 * boxed_.nodes.value_or(0))
      flags_.insert(flags_.end(), {"--voxel-box", "auto"});
    const bool is_scaled = std::count(flags_.begin(), flags_.end(), "-s") > 0;
    if (coarser_ && !is_scaled)
      flags_.insert(flags_.end(), {"--voxel-size", fmt::format("{}", *coarser_)});
  }

  [[nodiscard]] std::string up_text() const {
    std::string text = fmt::format("{:.3f}", fmt::join(upright_.up, ","));
    for (int axis = 0; axis < 3; ++axis) {
      if (std::abs(upright_.up[axis]) == 1) text = {upright_.up[axis] > 0 ? '+' : '-', "xyz"[axis]};
    }
    return upright_.up == Upright().up ? text
                                       : text + ", so the scene seems to " + posture_text(upright_);
  }

  static std::string range_text(const Box<double>& box) {
    return fmt::format("{:.2f} to {:.2f}", fmt::join(box.min, ","), fmt::join(box.max, ","));
  }

  static std::string job_text(const VoxelJob& job) {
    if (!job.nodes) return "too wide for the format";
    const std::string nodes = *job.nodes < 1e5 ? fmt::format("{:.0f}", *job.nodes)
                                               : fmt::format("{:.1f} million", *job.nodes / 1e6);
    return fmt::format("about {} nodes{}", nodes,
                       job.fits ? "" : " (too many for the format or the memory)");
  }

  const Report& report_;
  double voxel_size_;
  Box<double> bounds_;
  Box<double> dense_;
  Box<double> inliers_;
  Upright upright_;
  uint64_t outliers_ = 0;
  uint64_t large_splats_ = 0;
  double largest_sigma_ = 0;
  VoxelJob whole_;
  VoxelJob boxed_;
  std::optional<double> coarser_;
  std::vector<std::string> flags_;
  std::vector<std::string> notes_;
};

}  // namespace

const char* posture_text(const Upright& upright) {
  return upright.up[1] < -0.7  ? "be upside down"
         : upright.up[1] < 0.7 ? "lie on its side"
                               : "be tilted";
}

Inspection inspect(Source source, double voxel_size, const std::optional<double>& ceiling_height,
                   Context& context) {
  WorkingScene working(std::move(source), {}, {}, context);
  context.begin(Stage::kEdit);
  return Inspector(working.scene().splats.span(), voxel_size, ceiling_height, context).result();
}

}  // namespace splatkiln
