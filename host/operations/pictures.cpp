#include "operations/pictures.hpp"

#include <filesystem>

#include "core/error.hpp"
#include "core/system_limits.hpp"
#include "core/text.hpp"
#include "preview/comparison_sheet.hpp"

namespace splatkiln {
namespace {

constexpr size_t kComparedViews = 8;

// Without folders, which would make the picture depend on where the job ran.
std::string caption_of(WorkingScene& side) {
  const auto file_name = [](const Recipe::InputFile& file) {
    return std::filesystem::path(file.path).filename().string();
  };
  const auto& files = side.history.files;
  return fmt::format("{}, {} splats", files.empty() ? side.name : names_text(files, file_name),
                     side.scene().splats.size());
}

void check_room_for(const std::vector<render::Camera>& cameras, const Sink* sheet,
                    const std::string& subject) {
  // Three layers; and for the sheet three panels a view, as pixels and as a file.
  const uint64_t pixels = uint64_t{1} * cameras[0].width * cameras[0].height;
  const uint64_t sheet_bytes = sheet != nullptr ? 9 * pixels * cameras.size() : 0;
  if (3 * pixels * sizeof(render::Rgba) + 2 * sheet_bytes <= available_memory_bytes()) return;
  throw LimitError(code::kOutOfMemory, subject,
                   fmt::format("views of {} x {} are too large to compare in memory",
                               cameras[0].width, cameras[0].height),
                   phrase("lower {}", setting::kResolution));
}

}  // namespace

render::Image render_scene(Source source, const render::PictureOptions& options, Context& context) {
  WorkingScene working(std::move(source), {.all_columns = true, .high_opacities = true}, {},
                       context);
  context.begin(Stage::kRender);
  return render::picture_of(render::Drawable::of(working.scene()), options, working.name,
                            context.kernels, ProgressShare(context));
}

ComparedViews compare_views(WorkingScene& a, WorkingScene& b, render::PictureOptions options,
                            Sink* sheet, Context& context) {
  context.begin(Stage::kRender);
  if (!options.resolution) {
    options.resolution = options.projection == render::Projection::kEquirect ? std::array{1024, 512}
                                                                             : std::array{640, 360};
  }
  ComparedViews views;
  views.cameras = render::cameras_for(options, a.scene().splats.span(), kComparedViews, a.name);
  check_room_for(views.cameras, sheet, a.name);
  const auto count = static_cast<int>(views.cameras.size());
  std::optional<preview::ComparisonSheet> page;
  if (sheet != nullptr) page.emplace(count, views.cameras[0].width, views.cameras[0].height);

  const ProgressShare one_picture = ProgressShare(context).part(0.5 / count);
  const render::Rgba background = options.background_rgba();
  double sum_of_errors = 0;
  for (const render::Camera& camera : views.cameras) {
    const auto layer_of = [&](WorkingScene& side) {
      return render::draw(render::Drawable::of(side.scene()), camera, options, context.kernels,
                          one_picture);
    };
    const render::Layer first = layer_of(a);
    const render::Layer second = layer_of(b);
    const double error = render::mean_squared_error(first, second, background);
    sum_of_errors += error;
    views.psnr_of_view.push_back(render::psnr_of(error));
    if (page) page->add_view(first, second, background, views.psnr_of_view.back());
  }
  views.psnr = render::psnr_of(sum_of_errors / count);
  if (page) {
    context.begin(Stage::kWrite);
    sheet->write_text(0, page->finish({caption_of(a), caption_of(b)}, views.psnr));
  }
  return views;
}

}  // namespace splatkiln
