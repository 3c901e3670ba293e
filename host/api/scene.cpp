// The ways to get a Scene, and its edits.
#include <cmath>

#include "api/files.hpp"

namespace splatkiln::v1 {
namespace {

using api::Call;
using api::check_number;
using api::check_vector;

Source holding(Recipe recipe) { return {{{std::move(recipe)}}}; }

Source read_file(const std::string& path, const std::string& name, int level, Context& context) {
  Recipe recipe =
      std::move(open_source(std::array{InputPath{path}}, {}, level, context).inputs[0].recipe);
  detach_from_source(recipe, name, context);
  recipe.history.files[0].path = name;
  return holding(std::move(recipe));
}

// The action is made in the call, so that its arithmetic is safe from the caller's rounding mode.
Source after(const std::function<Action()>& action, Source source, const Control& control = {},
             const Vector& seed = {}) {
  return Call(control).result_of([&](Context& context) {
    source.actions = {action()};
    source.seed = seed;
    Recipe edited = edit(std::move(source), {}, context);
    context.device().wait(context);
    return holding(std::move(edited));
  });
}

Source after(const Action& action, const Source& source, const Control& control = {},
             const Vector& seed = {}) {
  return after([&] { return action; }, source, control, seed);
}

VoxelFilter voxel_filter(VoxelFilter filter, const auto& options) {
  api::check_voxel_values(filter.size = options.size, filter.opacity = options.opacity);
  filter.least_share = options.least_share;
  check_number("least_share", filter.least_share, filter.least_share >= 0, "0 or more");
  return filter;
}

}  // namespace

const char* version() { return SPLATKILN_VERSION; }

Scene::Scene(State state) : state_(std::make_shared<State>(std::move(state))) {}

size_t count_splats(const std::filesystem::path& path, const ReadOptions& options) {
  return Call(Control()).result_of(
      [&](Context& /*context*/) { return open_scene(path, options.level)->description().count; });
}

Scene Scene::read(const std::filesystem::path& path, const ReadOptions& options,
                  const Control& control) {
  return Scene(State{Call(control).result_of(
      [&](Context& context) { return read_file(path, path, options.level, context); })});
}

Scene Scene::decode(std::string_view bytes, const std::string& name, const Control& control) {
  const std::string file = std::filesystem::path(name).filename();
  if (file.empty() || file == "." || file == "..")
    api::refuse_argument("name", "it names no file; give one such as scene.ply, for its format");
  State state;
  api::read_from_memory({{file, bytes}}, control, [&](const std::string& path, Context& context) {
    state.source = read_file(path, name, 0, context);
  });
  return Scene(std::move(state));
}

Scene Scene::view(const SplatArrays& arrays) {
  return Scene(State{
      Call(Control()).result_of([&](Context& /*context*/) { return api::source_of(arrays); })});
}

Scene Scene::copy(const SplatArrays& arrays, const Control& control) {
  return Scene(State{Call(control).result_of([&](Context& context) {
    Recipe recipe = edit(api::source_of(arrays), {}, context);
    if (!arrays.gpu) detach_from_source(recipe, kArraysName, context);
    return holding(std::move(recipe));
  })});
}

Scene Scene::merge(const std::vector<Scene>& scenes, const Control& control) {
  if (scenes.empty()) api::refuse_argument("scenes", "there are none; give one or more");
  return Scene(State{Call(control).result_of([&](Context& context) {
    Source all;
    for (const Scene& scene : scenes)
      all.inputs.push_back({edit(scene.state_->source, {}, context)});
    return holding(edit(std::move(all), {}, context));
  })});
}

Scene Scene::translate(const Vector& offset) const {
  check_vector("offset", offset);
  return Scene(State{after(Transform{offset}, state_->source)});
}

Scene Scene::rotate(const Vector& degrees) const {
  check_vector("degrees", degrees);
  return Scene(State{after([&] { return Transform::of_degrees(degrees); }, state_->source)});
}

Scene Scene::scale(double factor) const {
  check_number("factor", factor, factor > 0 && std::isfinite(factor), "a number above 0");
  return Scene(State{after(Transform{.scale = factor}, state_->source)});
}

Scene Scene::filter_box(const Box& box) const {
  for (size_t axis = 0; axis < 3; ++axis) {
    if (!(box.min[axis] <= box.max[axis]))
      api::refuse_argument("box", "it is empty; give the minimum corner first, then the maximum");
  }
  return Scene(State{after(BoxFilter{{box.min, box.max}}, state_->source)});
}

Scene Scene::filter_sphere(const Vector& centre, double radius) const {
  check_vector("centre", centre);
  check_number("radius", radius, radius >= 0, "a length of 0 or more");
  return Scene(State{after(SphereFilter{centre, radius}, state_->source)});
}

Scene Scene::filter_value(const std::string& column, Comparison comparison, double value) const {
  check_number("value", value, std::isfinite(value), "a finite number");
  const ValueFilter filter{
      column,
      api::own_enum<ValueFilter::Comparison>("comparison", comparison, Comparison::kUnequal),
      value};
  return Scene(State{after(filter, state_->source)});
}

Scene Scene::filter_harmonics(int degree) const {
  check_number("degree", degree, degree >= 0 && degree <= kMaxShDegree, "0, 1, 2 or 3");
  return Scene(State{after(HarmonicsFilter{degree}, state_->source)});
}

Scene Scene::filter_floaters(const FloaterOptions& options, const Control& control) const {
  return Scene(State{after(voxel_filter({}, options), state_->source, control)});
}

Scene Scene::filter_cluster(const ClusterOptions& options, const Control& control) const {
  check_vector("seed", options.seed);
  return Scene(
      State{after(voxel_filter(kClusterFilter, options), state_->source, control, options.seed)});
}

Scene Scene::decimate(const DecimateOptions& options, const Control& control) const {
  check_number("percent", options.percent, options.percent >= 0 && options.percent <= 100,
               "a number above 0 and up to 100");
  const bool is_percentage = options.percent > 0;
  if (is_percentage == (options.count > 0))
    api::refuse_argument("count", "it or percent must be above 0; give one of them, and not both");
  const Decimation decimation{is_percentage ? options.percent : static_cast<double>(options.count),
                              is_percentage};
  return Scene(State{after(decimation, state_->source, control)});
}

}  // namespace splatkiln::v1
