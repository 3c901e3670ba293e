// What a Scene gives: arrays, files and findings.
#include <fmt/ranges.h>

#include "api/call.hpp"
#include "api/results.hpp"
#include "core/parallel.hpp"
#include "io/output_set.hpp"
#include "operations/inspect.hpp"
#include "operations/publish.hpp"

namespace splatkiln::api {
namespace {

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

std::vector<std::string> output_formats() {
  const std::vector<std::string_view> names = splatkiln::output_formats();
  return {names.begin(), names.end()};
}

size_t Scene::count(const Control& control) const {
  return Call(control).result_of([&](Context& context) {
    return WorkingScene(state_->source, {}, {}, context).scene().splats.size();
  });
}

Splats Scene::splats(const Control& control) const {
  return Call(control).result_of([&](Context& context) {
    return api::as_arrays(WorkingScene(state_->source, {.all_columns = true}, {}, context).scene());
  });
}

Bytes Scene::to_ply(const Control& control) const {
  return encode("ply", {}, "scene", control)[0].bytes;
}

Bytes Scene::compress(const CompressOptions& options, const Control& control) const {
  return encode("compressed.ply", {options.order}, "scene", control)[0].bytes;
}

std::vector<EncodedFile> Scene::encode(const std::string& format, const WriteOptions& options,
                                       const std::string& name, const Control& control) const {
  const Format* known = output_format_named(format);
  if (known == nullptr)
    api::refuse_argument("format", fmt::format("it cannot be '{}'; give one of {}", format,
                                               fmt::join(output_formats(), ", ")));
  const std::array names{name + known->ending()};
  if (format_of(names[0]) != known)
    api::refuse_argument("name",
                         names[0] + " would name another format; give a name without a suffix");
  const OutputOptions own = api::own_options(options);
  MemoryOutputs outputs;
  Call(control).run(outputs, [&](Context& context) {
    convert(state_->source_with(options.lod), names, own, context);
  });
  std::vector<EncodedFile> files;
  files.reserve(outputs.sinks.size());
  for (const auto& file : outputs.sinks) files.push_back({file->name(), api::bytes_of(file)});
  return files;
}

void Scene::write(const std::filesystem::path& path, const WriteOptions& options,
                  const Control& control) const {
  if (const Format* format = format_of(path.string()); format == nullptr || !format->is_output()) {
    api::refuse_argument(
        "path", fmt::format("{} names no format that a scene is written in; end it with {}",
                            path.string(), output_suffixes()));
  }
  const OutputOptions own = api::own_options(options);
  OutputSet outputs(/*overwrite=*/true);
  Call(control).run(outputs, [&](Context& context) {
    convert(state_->source_with(options.lod), std::array{path.string()}, own, context);
  });
}

Inspection Scene::inspect(const InspectOptions& options, const Control& control) const {
  api::check_voxel_values(options.size, 0);
  const double height = options.ceiling_height.value_or(1);
  api::check_number("ceiling_height", height, height > 0 && std::isfinite(height),
                    "metres above 0, such as 2.6");
  return Call(control).result_of([&](Context& context) {
    const auto [bounds, dense, upright, text, json] =
        splatkiln::inspect(state_->source, options.size, options.ceiling_height, context);
    return Inspection{{bounds.min, bounds.max},
                      {dense.min, dense.max},
                      upright.up,
                      upright.rotation(),
                      upright.floor,
                      upright.ceiling,
                      text,
                      json};
  });
}

Differences Scene::compare(const Scene& other, const Control& control) const {
  return Call(control).result_of([&](Context& context) {
    return api::to_public(splatkiln::compare(state_->source, other.state_->source, context));
  });
}

Published Scene::publish(const std::filesystem::path& folder, const PublishOptions& options,
                         const Control& control) const {
  if (!is_folder_name(folder))
    api::refuse_argument(
        "folder", fmt::format("'{}' is no name for one; give one such as site", folder.string()));
  OutputOptions own = api::own_options(WriteOptions{.order = options.order.value_or(Order::kKd),
                                                    .voxels = options.voxels,
                                                    .mesh = options.mesh,
                                                    .mesh_triangles = options.mesh_triangles});
  if (!options.order) own.order = std::nullopt;
  own.sets_voxel_model = !options.seal_walls || options.voxels.model != VoxelModel::kStandard;
  own.page = {.viewer_folder = options.viewer,
              .settings_path = options.viewer_settings,
              .title = options.title};
  api::check_length("min_area", own.least_area = options.min_area);
  PublishChoices choices{
      .is_auto = options.automatic,
      .has_rotation = options.keep_rotation,
      .has_voxel_size = options.keep_size || options.voxels.size != VoxelOptions().size,
      .has_voxel_opacity =
          options.keep_opacity || options.voxels.opacity != VoxelOptions().opacity};
  if (options.format) {
    if (static_cast<size_t>(*options.format) >= kSiteFormatNames.size())
      api::refuse_argument("format", "it is none of SiteFormat's values");
    choices.format = static_cast<splatkiln::SiteFormat>(*options.format);
  }
  if (const auto& length = options.known_length) {
    choices.known_length = {length->from, length->to, length->metres};
    if (!choices.known_length->scale())
      api::refuse_argument("known_length", "give two different points, and a distance above 0");
  }
  OutputSet outputs(/*overwrite=*/true);
  const Report report = Call(control).run(outputs, [&](Context& context) {
    splatkiln::publish(state_->source, folder, own, choices, context);
  });
  const splatkiln::Verdict& verdict = report.site.value().verdict;
  const splatkiln::WalkCheck no_floor{
      .spawn = std::nullopt,
      .falls = {},
      .failure = Diagnostic{code::kNotWalkable, "", "it is an object with no floor"}};
  Published site{api::to_public(report.walk.value_or(no_floor)), to_json(report),
                 static_cast<Verdict>(verdict.kind)};
  for (const Diagnostic& reason : verdict.reasons)
    site.verdict_reasons.push_back(reason.message().library);
  return site;
}

}  // namespace splatkiln::v1
