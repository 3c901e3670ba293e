// The files of the SuperSplat viewer.
#pragma once

#include <optional>
#include <string>

#include "core/diagnostic.hpp"

namespace splatkiln {

struct Viewer {
  std::string page;  // index.html, as its makers ship it
  std::string script;
  std::string style;
  std::string licences;
};

// The places in a viewer's page that we fill in or replace.
namespace page_part {
inline constexpr std::string_view kData = R"(<script type="application/json" id="sse-bootstrap">)";
inline constexpr std::string_view kStyle = R"(<link rel="stylesheet" href="./index.css" />)";
inline constexpr std::string_view kImport = "import { createViewer } from './index.js';";
inline constexpr std::string_view kStart =
    "createViewer({ container: document.body, settings, ...options })";
}  // namespace page_part

// The one in `folder`, which is its npm package or that package's public/. Throws an Error if it
// isn't there. For an empty `folder`, the embedded one, if the build could fetch it.
std::optional<Viewer> find_viewer(const std::string& folder);
std::optional<Viewer> embedded_viewer();

// What to do if there is none.
Phrase advice_to_get_viewer();

}  // namespace splatkiln
