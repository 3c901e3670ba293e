#include "formats/html/page.hpp"

#include <fmt/format.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace splatkiln {
namespace {

constexpr std::string_view kMarkOfOurPage = "<!-- A page by splatkiln, which may replace it. -->";

// The viewer starts in an animation, and then guesses from the scene's bounds how a visitor wants
// to move. These follow the call that creates it, and choose in its place. So a room
// that is too small for the viewer to offer walking is walked in too.
constexpr std::string_view kStartWhenReady = R"(.then(({{ state, events }}) => {{
                const start = () => {{
                    if ({} && state.cameraMode === 'anim') state.cameraMode = '{}';
                }};
                events.on('loaded:changed', start);
                events.on('hasCollision:changed', start);
                start();
            }}))";

// A browser lets a page that is opened from a disk load no scripts, and would leave it blank.
constexpr std::string_view kAdviceToServe = R"(<script>
            if (location.protocol === 'file:') {
                document.body.innerHTML = '<p style="margin: 2rem; font: 1.1rem/1.5 system-ui">' +
                    'This page needs a web server. Upload its folder, or run <code>python3 -m ' +
                    'http.server --bind 127.0.0.1</code> in it and open http://127.0.0.1:8000/.';
            }
        </script>
    )";

std::string with_each_replaced(std::string text, std::string_view old, std::string_view with) {
  for (size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
    text.replace(at, old.size(), with);
  return text;
}

void append_base64(std::string& text, std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t bits = 0;
    for (size_t i = 0; i < count; ++i)
      bits |= uint32_t{static_cast<uint8_t>(bytes[at + i])} << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= count ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
}

// The JSON from which the viewer learns what to show.
void append_page_data(std::string& html, const Page& page) {
  nlohmann::ordered_json data = nlohmann::ordered_json::object();
  if (!page.settings_json.empty())
    data["settings"] = nlohmann::ordered_json::parse(page.settings_json);
  for (const auto& [key, file] : {std::pair{"contentUrl", page.content_file},
                                  {"settingsUrl", page.settings_file},
                                  {"collisionUrl", page.collision_file},
                                  {"posterUrl", page.poster_file}}) {
    if (!file.empty()) data[key] = url_of(file);
  }
  if (page.start != Page::Start::kAsViewerChooses) data["flags"]["noanim"] = true;
  if (page.content_file.empty()) data["contentFilename"] = "scene.sog";
  // So that no text in the settings can end the element.
  html += with_each_replaced(data.dump(), "<", "\\u003c");
  if (!page.content_file.empty()) return;
  // This may be hundreds of megabytes, so it goes straight into the page.
  html.back() = ',';
  html += R"("contentUrl":"data:application/octet-stream;base64,)";
  append_base64(html, page.sog_bytes);
  html += "\"}";
}

std::string start_script(Page::Start start) {
  if (start == Page::Start::kAsViewerChooses) return "";
  return start == Page::Start::kWalking
             ? fmt::format(kStartWhenReady, "state.loaded && state.hasCollision", "walk")
             : fmt::format(kStartWhenReady, "state.loaded", "orbit");
}

// The viewer's page with all but its data filled in.
std::string page_without_data(const Page& page, const Viewer& viewer) {
  std::string html = viewer.page;
  const auto replace = [&](std::string_view part, const std::string& with) {
    html = with_each_replaced(std::move(html), part, with);
  };
  replace("<head>", fmt::format("<head>\n        {}", kMarkOfOurPage));
  replace(page_part::kStart, std::string(page_part::kStart) + start_script(page.start));
  if (page.viewer_name.empty()) {
    replace(page_part::kStyle, "<style>\n" + viewer.style + "\n</style>");
    replace(page_part::kImport,
            with_each_replaced(viewer.script.substr(0, viewer.script.rfind("//# sourceMappingURL")),
                               "</script", "<\\/script"));
  } else {
    replace("</body>", fmt::format("    {}</body>", kAdviceToServe));
    replace("./index.css", fmt::format("./{}.css", page.viewer_name));
    replace("./index.js", fmt::format("./{}.js", page.viewer_name));
  }
  if (!page.title.empty())
    replace("<title>SuperSplat Viewer</title>",
            fmt::format("<title>{}</title>", as_html_text(page.title)));
  return fmt::format("{}<!-- The licences of the SuperSplat viewer:\n\n{}-->\n", html,
                     with_each_replaced(viewer.licences, "-->", "-- >"));
}

}  // namespace

std::string html_of(const Page& page, const Viewer& viewer) {
  const std::string frame = page_without_data(page, viewer);
  const size_t data_start = frame.find(page_part::kData) + page_part::kData.size();
  const size_t data_end = std::min(frame.find("</script>", data_start), frame.size());
  std::string html = frame.substr(0, data_start);
  html.reserve(frame.size() + page.settings_json.size() + page.sog_bytes.size() / 3 * 4 + 1000);
  append_page_data(html, page);
  html.append(frame, data_end);
  return html;
}

bool is_our_page(std::string_view html) { return html.find(kMarkOfOurPage) != std::string::npos; }

std::string as_html_text(std::string_view text) {
  std::string html;
  for (const char letter : on_one_line(std::string(text))) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string{letter};
  }
  return html;
}

std::string url_of(std::string_view path) {
  std::string url;
  for (const unsigned char byte : path) {
    const bool is_plain = (byte < 128 && std::isalnum(byte) != 0) || byte == '/' || byte == '.' ||
                          byte == '-' || byte == '_';
    url += is_plain ? std::string{static_cast<char>(byte)} : fmt::format("%{:02X}", byte);
  }
  return url;
}

}  // namespace splatkiln
