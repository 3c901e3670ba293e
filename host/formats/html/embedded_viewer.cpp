// Embedding lets every package carry the viewer, wherever it is installed. cmake/viewer.cmake
// fetches it.
#include "formats/html/viewer.hpp"

#ifdef VIEWER_FOLDER

// Each text ends with a zero byte. The symbols are local to this file.
asm(".pushsection .rodata\n"
    "viewer_page: .incbin \"" VIEWER_FOLDER
    "/public/index.html\"\n.byte 0\n"
    "viewer_script: .incbin \"" VIEWER_FOLDER
    "/public/index.js\"\n.byte 0\n"
    "viewer_style: .incbin \"" VIEWER_FOLDER
    "/public/index.css\"\n.byte 0\n"
    "viewer_licences: .incbin \"" VIEWER_FOLDER
    "/LICENSE\"\n"
    ".incbin \"" VIEWER_FOLDER
    "/THIRD_PARTY_NOTICES.md\"\n.byte 0\n"
    ".popsection");

extern "C" [[gnu::visibility("hidden")]] const char viewer_page[], viewer_script[], viewer_style[],
    viewer_licences[];

std::optional<splatkiln::Viewer> splatkiln::embedded_viewer() {
  return Viewer{viewer_page, viewer_script, viewer_style, viewer_licences};
}

#else

std::optional<splatkiln::Viewer> splatkiln::embedded_viewer() { return std::nullopt; }

#endif
