// The camera's options. They have splat-transform's names.
#include <cfloat>
#include <charconv>

#include "cli/arguments.hpp"

namespace splatkiln::cli {
namespace {

using render::PictureOptions;

bool is_picture_format(const Format& format) { return format.is_picture(); }

template <void (*kTake)(PictureOptions&, const Value&)>
void take_picture_field(Job& job, const Value& value) {
  kTake(job.picture, value);
}

template <void (*kTake)(PictureOptions&, const Value&)>
constexpr auto kForPicture = take_for_format<is_picture_format, take_picture_field<kTake>>;

template <auto kField>
void take_point(PictureOptions& options, const Value& value) {
  options.*kField = parse_point(value);
}

template <auto kField>
void take_any_number(PictureOptions& options, const Value& value) {
  options.*kField = parse_number(value, -DBL_MAX, DBL_MAX, "a number");
}

void take_projection(PictureOptions& options, const Value& value) {
  options.projection =
      static_cast<render::Projection>(parse_choice(value, render::kProjectionNames));
}

void take_resolution(PictureOptions& options, const Value& value) {
  const char* end = value.text.data() + value.text.size();
  std::array<int, 2> sides{};
  auto read = std::from_chars(value.text.data(), end, sides[0]);
  const bool has_width = read.ec == std::errc() && (*read.ptr == 'x' || *read.ptr == 'X');
  if (has_width) read = std::from_chars(read.ptr + 1, end, sides[1]);
  if (!has_width || read.ec != std::errc() || read.ptr != end)
    value.refuse("a width and a height in pixels, such as 1920x1080");
  options.resolution = sides;
}

void take_background(PictureOptions& options, const Value& value) {
  const size_t count = fields_of(value.text).size() == 4 ? 4 : 3;
  options.background[3] = 1;
  std::ranges::copy(parse_numbers(value, count, "r,g,b or r,g,b,a, each from 0 to 1"),
                    options.background.begin());
}

void refuse_blur(PictureOptions& /*options*/, const Value& value) {
  throw UsageError(value.option +
                   " is not supported: splatkiln draws no depth of field or motion blur; leave it "
                   "out, or use splat-transform for this picture");
}

void refuse_track(PictureOptions& /*options*/, const Value& value) {
  throw UsageError(value.option +
                   " is not supported: splatkiln follows no camera track; draw each frame with "
                   "--camera-pos and --camera-target, or use splat-transform");
}

OptionGroup unsupported_picture_options() {
  OptionGroup group{{.heading = "", .unlisted = kWriters}, {}};
  for (const char* name :
       {"f-stop", "focus-distance", "sensor-size", "camera-pos-end", "camera-target-end",
        "camera-up-end", "shutter", "samples", "quality", "max-samples"})
    group.options.push_back({name, "VALUE", "", kForPicture<refuse_blur>});
  for (const char* name : {"camera-track", "frames"})
    group.options.push_back({name, "VALUE", "", kForPicture<refuse_track>});
  // splat-transform refuses these two for every output.
  for (const char* name : {"dof-samples", "motion-samples"}) {
    group.options.push_back({name, "[VALUE]", "", [](Command& command, const Value& value) {
                               refuse_blur(command.job.picture, value);
                             }});
  }
  return group;
}

void take_pictures(Command& command, const Value& value) {
  if (!value.text.empty() && !lower_case(value.text).ends_with(".png"))
    value.refuse("a name that ends in .png, or none");
  command.job.compares_pictures = true;
  command.job.outputs.assign(value.text.empty() ? 0 : 1, value.text);
}

}  // namespace

std::vector<OptionGroup> picture_options() {
  return {
      {{.explained = kCompare},
       {{"pictures", "[OUT.png]",
         "also draw both scenes from several views, and give the PSNR; OUT.png shows A, B and "
         "their difference",
         take_pictures}}},
      {{.heading = "Pictures (NAME.png or NAME.webp)",
        .explained = kConvert,
        .named = kBatch | kDemo | kCompare,
        .unlisted = kPublish},
       {{"camera-pos", "x,y,z",
         "where the camera is; with no position or target, it frames the scene",
         kForPicture<take_point<&PictureOptions::camera_pos>>},
        {"camera-target", "x,y,z", "the point that it looks at (0,0,0)",
         kForPicture<take_point<&PictureOptions::camera_target>>},
        {"camera-up", "x,y,z", "the direction that is up in the picture (0,1,0)",
         kForPicture<take_point<&PictureOptions::camera_up>>},
        {"camera-fov", "DEGREES", "the field of view, from top to bottom (60)",
         kForPicture<take_any_number<&PictureOptions::camera_fov>>},
        {"camera-near", "LENGTH", "leave out splats that are nearer (0.2)",
         kForPicture<take_any_number<&PictureOptions::camera_near>>},
        {"projection", "NAME", "pinhole, equirect for all round, or ortho (pinhole)",
         kForPicture<take_projection>},
        {"ortho-height", "LENGTH", "half of the height that an ortho picture shows",
         kForPicture<take_any_number<&PictureOptions::ortho_height>>},
        {"resolution", "WxH", "in pixels (1280x720, or 2048x1024 for equirect)",
         kForPicture<take_resolution>},
        {"background", "r,g,b,a", "each from 0 to 1; a is optional, and 0 is transparent (0,0,0,1)",
         kForPicture<take_background>},
        {"aa-filter-size", "AREA", "the blur of an antialiased scene, in square pixels (0.1)",
         kForPicture<take_any_number<&PictureOptions::aa_filter_size>>},
        {"compensation", "",
         "draw an opacity above 1 as such; --no-compensation draws it as 1 (on)",
         [](Command& c, const Value& v) { c.job.picture.compensation = v.is_on; }}}},
      unsupported_picture_options(),
  };
}

}  // namespace splatkiln::cli
