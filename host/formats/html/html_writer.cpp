// .html: the viewer and the scene as a SOG, in one file or side by side.
#include <filesystem>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/html/page.hpp"
#include "formats/html/settings_file.hpp"
#include "formats/sog/sog_encoder.hpp"
#include "formats/viewer_settings.hpp"
#include "io/memory_outputs.hpp"
#include "render/views.hpp"

namespace splatkiln {
namespace {

// Chromium's strings hold under 2^29 characters, and base64 makes four of every three bytes.
constexpr uint64_t kMostBundledBytes = 400'000'000;

std::string settings_of_page(const WriteTask& task) {
  const std::string& path = task.options.page.settings_path;
  if (!path.empty()) return read_viewer_settings(path);
  HostArray<Splat> downloaded;
  std::span<const Splat> splats = task.scene.splats.span();
  if (task.scene.view().is_only_on_device())
    task.on_device(
        [&](Backend& /*backend*/) { splats = task.scene.view().all_on_host(downloaded); });
  const render::Camera camera =
      render::choose_views(splats, {.width = 1, .height = 1, .fov = kNarrowestViewerFov}, 1)
          .front();
  return viewer_settings(camera.position, camera.target);
}

std::string title_of_page(const WriteTask& task) {
  const std::string& given = task.options.page.title;
  return given.empty() ? std::filesystem::path(task.file.name()).stem().string() : given;
}

Written write_bundled_page(const WriteTask& task, const Viewer& viewer,
                           const std::string& settings) {
  EncodedSog sog = encode_sog(task);
  MemorySink archive(task.file.name());
  write_zip(std::exchange(sog.files, {}), archive);
  if (archive.size() > kMostBundledBytes) {
    throw LimitError(code::kTooLarge, task.file.name(),
                     fmt::format("the scene takes {}, and a browser opens at most {} in a page",
                                 size_text(archive.size()), size_text(kMostBundledBytes)),
                     phrase("add {}", setting::kUnbundled));
  }
  const std::string_view bytes(archive.bytes().data(), archive.size());
  task.file.write_text(
      0, html_of({.sog_bytes = bytes, .settings_json = settings, .title = title_of_page(task)},
                 viewer));
  return sog.written;
}

Written write_unbundled_page(const WriteTask& task, const Viewer& viewer,
                             const std::string& settings) {
  const std::filesystem::path path = task.file.name();
  const auto add_beside = [&](const std::string& name) -> Sink& {
    return task.outputs.add(path.parent_path() / name, OutputGroup::Role::kPart);
  };
  const Page page{.content_file = path.stem().string() + ".sog",
                  .settings_file = "settings.json",
                  .title = title_of_page(task),
                  .viewer_name = "index"};
  Sink& archive = add_beside(page.content_file);
  add_beside(page.settings_file).write_text(0, settings);
  add_beside("index.js").write_text(0, viewer.script);
  add_beside("index.css").write_text(0, viewer.style);
  const EncodedSog sog = encode_sog(task);
  write_zip(sog.files, archive);
  task.file.write_text(0, html_of(page, viewer));
  return sog.written;
}

}  // namespace

Written write_html(const WriteTask& task) {
  const std::optional<Viewer> viewer = find_viewer(task.options.page.viewer_folder);
  if (!viewer) {
    throw Error(code::kUnsupportedFormat, task.file.name(),
                "this splatkiln was built without the viewer that a page needs",
                advice_to_get_viewer());
  }
  const std::string settings = settings_of_page(task);
  return task.options.page.is_unbundled ? write_unbundled_page(task, *viewer, settings)
                                        : write_bundled_page(task, *viewer, settings);
}

}  // namespace splatkiln
