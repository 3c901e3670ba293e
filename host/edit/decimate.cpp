#include "edit/decimate.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/system_limits.hpp"
#include "core/text.hpp"
#include "edit/group_frame.hpp"

namespace splatkiln {
namespace {

constexpr size_t kGroupsPerTask = 4096;
constexpr double kShareOfPreparing = 0.05;
constexpr double kShareOfFitting = 0.1;

// Fills a smaller scene, one group at a time.
class MergedSceneWriter {
 public:
  MergedSceneWriter(const Scene& scene, const GroupFrame& frame, std::span<const float> masses,
                    Scene& result)
      : scene_(scene),
        frame_(frame),
        masses_(masses),
        result_(result),
        sh_width_(scene.sh_floats.size() / scene.splats.size()),
        extras_width_(scene.extras.size() / scene.splats.size()) {}

  void allocate(size_t count) const {
    result_.splats = HostArray<Splat>(count);
    result_.opacities = HostArray<float>(count);
    result_.sh_floats = HostArray<float>(count * sh_width_);
    result_.extras = HostArray<uint32_t>(count * extras_width_);
    if (!scene_.positions.empty()) result_.positions = HostArray<Double3>(count);
  }

  void write(size_t row, const SplatGroup& group, std::span<const uint32_t> members) const {
    if (members.size() == 1) {
      copy_splat(row, members[0]);
    } else {
      const GroupFrame::Fitted fitted = frame_.fit_splat(group);
      result_.splats[row] = fitted.splat;
      result_.opacities[row] = fitted.opacity;
      if (!result_.positions.empty()) result_.positions[row] = fitted.position;
      mix_colours(row, members);
    }
    if (extras_width_ == 0) return;
    // They may be labels, whose mean would be meaningless.
    const size_t heaviest =
        *std::ranges::max_element(members, {}, [&](uint32_t member) { return masses_[member]; });
    std::copy_n(&scene_.extras[heaviest * extras_width_], extras_width_,
                &result_.extras[row * extras_width_]);
  }

 private:
  void copy_splat(size_t row, size_t member) const {
    result_.splats[row] = scene_.splats[member];
    result_.opacities[row] = opacity_in(scene_, member);
    if (!result_.positions.empty()) result_.positions[row] = scene_.positions[member];
    std::copy_n(scene_.sh_floats.data() + member * sh_width_, sh_width_,
                result_.sh_floats.data() + row * sh_width_);
  }

  void mix_colours(size_t row, std::span<const uint32_t> members) const {
    // A colour below black is drawn as black, unless harmonics lift it.
    const double darkest =
        scene_.info.sh_degree == 0 ? f_dc_of_colour(0) : std::numeric_limits<double>::lowest();
    Double3 f_dc{};
    std::array<double, sh_per_splat(kMaxShDegree)> harmonics{};
    double total = 0;
    for (const size_t member : members) {
      const double mass = masses_[member];
      total += mass;
      for (size_t k = 0; k < 3; ++k)
        f_dc[k] += mass * std::max<double>(scene_.splats[member].f_dc[k], darkest);
      for (size_t k = 0; k < sh_width_; ++k)
        harmonics[k] += mass * scene_.sh_floats[member * sh_width_ + k];
    }
    for (size_t k = 0; k < 3; ++k)
      result_.splats[row].f_dc[k] = static_cast<float>(f_dc[k] / total);
    for (size_t k = 0; k < sh_width_; ++k)
      result_.sh_floats[row * sh_width_ + k] = static_cast<float>(harmonics[k] / total);
  }

  const Scene& scene_;
  const GroupFrame& frame_;
  std::span<const float> masses_;
  Scene& result_;
  size_t sh_width_;
  size_t extras_width_;
};

}  // namespace

Scene decimate(const Scene& scene, const DecimationTarget& target, Backend& backend,
               Progress& progress) {
  progress.begin(Stage::kDecimate);
  const ProgressShare stage(progress);
  const size_t splats = scene.splats.size();
  const size_t count = std::min(target.count, splats);

  const GroupFrame frame(scene);
  HostArray<SplatGroup> singles(splats);
  HostArray<float> masses(splats);
  parallel_pieces(splats, kGroupsPerTask, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row)
      masses[row] = (singles[row] = frame.group_of(row)).mass;
    stage.part(kShareOfPreparing).advance(end - begin, splats);
  });
  const MergedGroups merged = backend.merge_groups(
      std::move(singles),
      {count, frame.radius(), stage.part(1 - kShareOfPreparing - kShareOfFitting)}, progress);

  Scene result;
  result.info = scene.info;
  result.info.has_linear_opacity = true;
  result.info.has_exact_positions = !scene.positions.empty();
  result.info.has_merged_opacities = result.info.opacity_may_exceed_one = target.most_opacity > 1;
  const MergedSceneWriter writer(scene, frame, masses.span(), result);
  writer.allocate(count);
  parallel_pieces(count, kGroupsPerTask, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      writer.write(row, merged.groups[row], merged.members_of(row));
      widen_to_opacity(target.most_opacity, result.splats[row], result.opacities[row]);
    }
    stage.part(kShareOfFitting).advance(end - begin, count);
  });
  return result;
}

uint64_t decimation_bytes(const Scene& scene, size_t count) {
  // A mass, two lists of rows, and keys and rows with the sort's two buffers.
  constexpr size_t kSortingBytes = 4 + 8 + 44;
  // A mass, a key, and two lists of rows.
  constexpr size_t kCollectingBytes = 4 + 8 + 8;
  const uint64_t splats = scene.splats.size();
  const uint64_t column_bytes = scene.sh_floats.span().size_bytes() +
                                scene.extras.span().size_bytes() +
                                scene.positions.span().size_bytes();
  const uint64_t merged_bytes = count * (sizeof(SplatGroup) + 4);
  return std::max(
      {splats * (sizeof(SplatGroup) + kSortingBytes) + count * 4,
       splats * (sizeof(SplatGroup) + kCollectingBytes) + merged_bytes,
       splats * 8 + merged_bytes + count * (sizeof(Splat) + 4 + column_bytes / splats)});
}

void refuse_to_decimate_beyond_memory(const Scene& scene, size_t count, const std::string& name) {
  const uint64_t needed = decimation_bytes(scene, count);
  if (const uint64_t left = available_memory_bytes(); needed > left) {
    throw LimitError(code::kOutOfMemory, name,
                     fmt::format("decimating its {} splats needs {} of memory, and {} are left",
                                 scene.splats.size(), size_text(needed), size_text(left)),
                     "allow the job more, or split the scene");
  }
}

}  // namespace splatkiln
