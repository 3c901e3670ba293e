#include "pipeline/inspect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "analysis/dense_part.hpp"
#include "core/footprint.hpp"
#include "pipeline/report_json.hpp"
#include "pipeline/scene_editor.hpp"
#include "pipeline/voxel_advice.hpp"

namespace splatkiln {
namespace {

// A giant's 3-sigma box is about as wide as the dense part.
constexpr double kGiantShare = 1.0 / 8;
// In metres, for rooms that people live in.
constexpr double kLowestCeiling = 2;
constexpr double kHighestCeiling = 4;

class Inspection {
 public:
  Inspection(const JobRun& run, std::span<const Splat> splats)
      : run_(run),
        bounds_(centre_bounds(splats)),
        dense_(rounded_outward(find_dense_part(splats).box)),
        upright_(find_upright(splats, dense_)) {
    count_odd_splats(splats);
    VoxelOptions options = run.job.voxels;
    whole_ = estimate_voxel_job(splats, options, run.kernels);
    options.box = dense_;
    boxed_ = estimate_voxel_job(splats, options, run.kernels);
    if (!boxed_.fits) coarser_ = advise_on_voxels(splats, options, run.kernels).size;
    suggest();
  }

  [[nodiscard]] std::string text() const {
    const Report& report = run_.report;
    std::string text;
    const auto line = [&](std::string_view name, const std::string& value) {
      text += fmt::format("{:<12}{}\n", name, value);
    };
    line("splats", fmt::format("{} of {} read, SH degree {}", report.splats_kept,
                               report.splats_read, report.sh_degree));
    line("broken", report.splats_dropped() == 0 ? "none" : describe_faults(report.dropped));
    line("bounds", range_text(bounds_));
    line("dense part",
         fmt::format("{}; {} splats lie outside it", range_text(inliers_), outliers_));
    line("giants", fmt::format("{} with a sigma over {:.3g}; the largest sigma is {:.3g}", giants_,
                               giant_sigma(), largest_sigma_));
    line("up", up_text() + (upright_.doubt.empty() ? "" : "; unsure: " + upright_.doubt));
    const char* turned = upright_.up == Upright().up ? "" : ", once turned";
    line("floor",
         upright_.floor ? fmt::format("y = {:.2f}{}", *upright_.floor, turned) : "none found");
    line("ceiling",
         upright_.ceiling ? fmt::format("y = {:.2f}{}", *upright_.ceiling, turned) : "none found");
    line("voxels", fmt::format("at size {}: {} for all; {} for the dense part",
                               run_.job.voxels.size, job_text(whole_), job_text(boxed_)));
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
        {"splats", splats_json(run_.report)},
        {"bounds", box_json(bounds_)},
        {"dense_bounds", box_json(inliers_)},
        {"outliers", outliers_},
        {"giants",
         {{"count", giants_}, {"least_sigma", giant_sigma()}, {"largest_sigma", largest_sigma_}}},
        {"up",
         {{"direction", upright_.up}, {"sure", upright_.doubt.empty()}, {"doubt", upright_.doubt}}},
        {"floor", or_null(upright_.floor)},
        {"ceiling", or_null(upright_.ceiling)},
        {"voxels",
         {{"size", run_.job.voxels.size}, {"whole", job(whole_)}, {"dense", job(boxed_)}}},
        {"flags", flags_},
        {"notes", notes_}};
  }

 private:
  [[nodiscard]] double giant_sigma() const {
    return kGiantShare * std::max({dense_.max[0] - dense_.min[0], dense_.max[1] - dense_.min[1],
                                   dense_.max[2] - dense_.min[2]});
  }

  void count_odd_splats(std::span<const Splat> splats) {
    const double giant = std::log(giant_sigma());
    float largest = -std::numeric_limits<float>::infinity();
    for (const Splat& splat : splats) {
      const Double3 centre = world_position(splat);
      const bool is_inside = contains(dense_, {centre, centre});
      if (is_inside) inliers_ = Enclose()(inliers_, {centre, centre});
      outliers_ += is_inside ? 0 : 1;
      const float size = *std::max_element(splat.log_scale.begin(), splat.log_scale.end());
      giants_ += size > giant ? 1 : 0;
      largest = std::max(largest, size);
    }
    largest_sigma_ = portable_exp(largest);
  }

  void suggest() {
    if (upright_.up != Upright().up) {
      const std::string angles = fmt::format("{}", fmt::join(upright_.rotation(), ","));
      if (upright_.has_clear_axis) flags_.insert(flags_.end(), {"-r", angles});
      if (!upright_.has_clear_axis)
        notes_.push_back("look at splatkiln preview, and only if it agrees, add -r " + angles);
    }
    const std::optional<double>& wanted = run_.job.ceiling_height;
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
    return fmt::format("about {} nodes{}", nodes, job.fits ? "" : ", which is too many,");
  }

  const JobRun& run_;
  Box<double> bounds_;
  Box<double> dense_;
  Box<double> inliers_;
  Upright upright_;
  uint64_t outliers_ = 0;
  uint64_t giants_ = 0;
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

void inspect(JobRun& run) {
  run.open_inputs();
  JobOutputs none(run.job);
  const Scene scene = run.read(none);
  run.clock.begin(Stage::kEdit);
  const Inspection inspection(run, scene.splats.span());
  run.listener.print(run.job.prints_json ? inspection.json().dump(2) + '\n' : inspection.text());
  run.finish(none);
}

}  // namespace splatkiln
