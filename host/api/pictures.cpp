// Pictures of a Scene, and the comparison of two scenes by their pictures.
#include "api/call.hpp"
#include "api/results.hpp"
#include "core/error.hpp"

namespace splatkiln::api {

render::PictureOptions own_options(const v1::PictureOptions& given) {
  render::PictureOptions options{
      {given.aa_filter_size, given.compensation},
      own_enum<render::Projection>("projection", given.projection, v1::Projection::kOrtho),
      given.camera_pos,
      given.camera_target,
      given.camera_up,
      given.camera_fov,
      given.camera_near,
      given.ortho_height,
      given.resolution,
      given.background};
  try {
    render::check_options(options);
  } catch (const UsageError& error) {
    throw public_error<v1::ArgumentError>(error.code(), error.diagnostic().message().library);
  }
  return options;
}

}  // namespace splatkiln::api

namespace splatkiln::v1 {

Picture Scene::render(const PictureOptions& options, const Control& control) const {
  const render::PictureOptions own = api::own_options(options);
  return api::Call(control).result_of([&](Context& context) {
    render::Image image = render_scene(state_->source, own, context);
    return Picture{image.width, image.height, image.channels, std::move(image.bytes)};
  });
}

PictureDifferences Scene::compare_pictures(const Scene& other, const PictureOptions& options,
                                           const Control& control) const {
  const ComparedPictures pictures{api::own_options(options), "difference.png"};
  MemoryOutputs outputs;
  splatkiln::Differences found;
  api::Call(control).run(outputs, [&](Context& context) {
    found = splatkiln::compare(state_->source, other.state_->source, context, pictures);
  });
  return {found.views.psnr, found.views.psnr_of_view, api::bytes_of(outputs.sinks.at(0)),
          found.text, found.json};
}

}  // namespace splatkiln::v1
