#include "formats/file_kind.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln {
namespace {

using namespace std::string_view_literals;

struct Kind {
  std::string_view signature;  // in lower case
  std::string_view what;
  std::string_view way_out;
};

constexpr std::string_view kDownload = "download the scene again";
constexpr std::string_view kNameScene = "name a splat scene";
constexpr std::array<Kind, 16> kKinds{{
    {"version https://git-lfs", "a Git LFS pointer", "run 'git lfs pull' to get the scene"},
    {"<!doctype html", "an HTML page", kDownload},
    {"<html", "an HTML page", kDownload},
    {"<head", "an HTML page", kDownload},
    {"<?xml", "an XML page", kDownload},
    {"ply\n", "a PLY file", "end its name with .ply"},
    {"ply\r\n", "a PLY file", "end its name with .ply"},
    {"\x1f\x8b\x08", "a gzip file", "unpack it first, or if it is an SPZ, end its name with .spz"},
    {"ngsp", "an SPZ file", "end its name with .spz"},
    {"pk\x03\x04", "a ZIP archive", "unpack it first, or if it is a SOG, end its name with .sog"},
    {"gltf", "a binary glTF file", "end its name with .glb"},
    {"\x89png", "a PNG picture", kNameScene},
    {"\xff\xd8\xff\xe0", "a JPEG picture", kNameScene},
    {"riff", "a WebP picture or other media",
     "name the meta.json beside it, if it is part of a SOG"},
    {"\xff\xfep\0l\0y\0"sv, "UTF-16 text", "save it as UTF-8"},
    {"\xff\xfe{\0"sv, "UTF-16 text", "save it as UTF-8"},
}};

}  // namespace

bool is_text(std::string_view bytes) {
  return std::all_of(bytes.begin(), bytes.end(), [](char letter) {
    return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\r' || letter == '\t';
  });
}

void refuse_known_content(std::string_view name, std::string_view start,
                          std::string_view expected) {
  if (start.empty()) refuse_file(name, "the file is empty; export or download the scene again");
  std::string lower = lower_case(start.substr(0, kTellingBytes));
  if (lower.starts_with("\xef\xbb\xbf")) lower.erase(0, 3);
  lower.erase(0, lower.find_first_not_of(" \t\r\n"));
  for (const Kind& kind : kKinds) {
    if (!lower.starts_with(kind.signature)) continue;
    refuse_file(name, fmt::format("this is {}, not {}; {}", kind.what, expected, kind.way_out));
  }
}

void refuse_unless_binary(std::string_view name, std::string_view start,
                          std::string_view expected) {
  refuse_known_content(name, start, expected);
  if (!is_text(start)) return;
  refuse_file(
      name,
      fmt::format(
          "this is text, such as a server's error, not {}; download or export the scene again",
          expected));
}

void refuse_content(std::string_view name, std::string_view start, std::string_view expected) {
  refuse_known_content(name, start, expected);
  refuse_file(name,
              fmt::format("this is not {}: it doesn't start with that format's signature; check "
                          "the file's name, or export the scene again",
                          expected));
}

}  // namespace splatkiln
