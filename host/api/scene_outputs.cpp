// A Scene as arrays, as a plain PLY and as a compressed one.
#include "api/arguments.hpp"
#include "api/contents.hpp"
#include "api/files.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "pipeline/compress_scene.hpp"
#include "pipeline/loss_warnings.hpp"

namespace splatkiln::api {
namespace {

void compress(const Contents& contents, const v1::CompressOptions& options, const ByteSink& sink,
              Call& call) {
  const auto order = own_enum<SplatOrder>("order", options.order, v1::Order::kKd);
  WorkingScene working(contents, Workload().add(order), {true, false}, call);
  working.warn_of(loss_to_floats);
  working.warn_of(
      [&](SplatView splats) { return loss_to_clipping(working.clipped_splats(), splats.size()); });
  const Chunking made = compress_scene(working.scene(), order, {&sink, 1}, working.device(), call);
  working.warn_of([&](SplatView splats) {
    return loss_to_chunks(splats, made.order.rows.span(), made.chunks.span());
  });
}

Scene with_all_columns(const Contents& contents, Call& call) {
  return std::move(WorkingScene(contents, {}, {false, true}, call).scene());
}

void write_plain(const Contents& contents, const ByteSink& sink, Call& call) {
  const Scene scene = with_all_columns(contents, call);
  call.warn_of(name_of(contents), loss_to_floats(scene.splats.span()));
  call.begin(Stage::kWrite);
  write_plain_ply(scene, PlyLayout::kUsual, sink, call);
}

v1::Splats as_arrays(const Scene& scene) {
  const size_t count = scene.splats.size();
  const size_t coefficients = sh_per_channel(scene.info.sh_degree);
  const auto rows_of = [count](size_t width) { return std::vector<float>(count * width); };
  v1::Splats arrays{count,
                    rows_of(3),
                    rows_of(3),
                    rows_of(4),
                    rows_of(1),
                    rows_of(3),
                    rows_of(3 * coefficients),
                    scene.info.sh_degree,
                    static_cast<v1::RenderMode>(scene.info.mode)};
  parallel_pieces(count, 4096, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Splat& splat = scene.splats[i];
      std::copy_n(splat.position.data(), 3, &arrays.means[3 * i]);
      std::copy_n(splat.log_scale.data(), 3, &arrays.scales[3 * i]);
      std::copy_n(splat.rotation.data(), 4, &arrays.quats[4 * i]);
      arrays.opacities[i] = splat.opacity_logit;
      std::copy_n(splat.f_dc.data(), 3, &arrays.sh0[3 * i]);
      const size_t row = i * 3 * coefficients;
      for (size_t k = 0; k < coefficients; ++k) {
        for (size_t channel = 0; channel < 3; ++channel)
          arrays.shN[row + 3 * k + channel] = scene.sh_floats[row + channel * coefficients + k];
      }
    }
  });
  return arrays;
}

}  // namespace
}  // namespace splatkiln::api

namespace splatkiln::v1 {

using api::Call;

SplatArrays Splats::view() const {
  const auto of_width = [&](std::string_view name, const std::vector<float>& values, size_t width) {
    if (values.size() == count * width) return Array{values.empty() ? nullptr : values.data()};
    api::refuse_argument(name, fmt::format("it has {} floats; {} splats need {}", values.size(),
                                           count, count * width));
  };
  return {count,
          of_width("means", means, 3),
          of_width("scales", scales, 3),
          of_width("quats", quats, 4),
          of_width("opacities", opacities, 1),
          of_width("sh0", sh0, 3),
          of_width("shN", shN, sh_per_splat(sh_degree)),
          sh_degree,
          render_mode};
}

Splats Scene::splats(const Control& control) const {
  return Call::result_of(control, [&](Call& call) {
    return api::as_arrays(api::with_all_columns(state_->contents, call));
  });
}

Bytes Scene::to_ply(const Control& control) const {
  return Call::result_of(control, [&](Call& call) {
    return api::bytes_written_by(
        [&](const ByteSink& sink) { api::write_plain(state_->contents, sink, call); });
  });
}

Bytes Scene::compress(const CompressOptions& options, const Control& control) const {
  return Call::result_of(control, [&](Call& call) {
    return api::bytes_written_by(
        [&](const ByteSink& sink) { api::compress(state_->contents, options, sink, call); });
  });
}

void Scene::write(const std::filesystem::path& path, const WriteOptions& options,
                  const Control& control) const {
  const std::string lower = lower_case(path.string());
  if (!lower.ends_with(".ply")) {
    api::refuse_argument("path", fmt::format("{} names no format that a scene is written in; end "
                                             "it with .compressed.ply or .ply",
                                             path.string()));
  }
  Call::run(control, [&](Call& call) {
    api::Outputs outputs;
    const ByteSink sink = outputs.add(path);
    if (lower.ends_with(".compressed.ply")) {
      api::compress(state_->contents, {options.order}, sink, call);
    } else {
      api::write_plain(state_->contents, sink, call);
    }
    outputs.commit(call);
  });
}

}  // namespace splatkiln::v1
