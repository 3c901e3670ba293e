#include "batch/find_scenes.hpp"

#include <glob.h>

#include <set>

#include "core/text.hpp"
#include "formats/format.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln::batch {
namespace {

namespace fs = std::filesystem;

// Sorted by bytes, whatever the worker's locale.
using Paths = std::set<std::string>;

Paths glob_matches(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE | GLOB_TILDE | GLOB_NOSORT, nullptr, &found);
  Paths paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string escaped(const std::string& path) {
  std::string pattern;
  for (const char letter : path) {
    if (std::string_view("*?[]{}\\~").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

// Adds **/, for any depth of folders. As in bash, it enters no hidden or linked one.
Paths matches(const std::string& pattern) {
  const size_t stars = ('/' + pattern).find("/**/");
  if (stars == std::string::npos) return glob_matches(pattern);
  const std::string start = pattern.substr(0, stars);
  Paths paths = matches(start + pattern.substr(stars + 3));
  for (const std::string& inner : glob_matches(start + '*')) {
    if (std::error_code gone; fs::is_directory(fs::symlink_status(inner, gone)))
      paths.merge(matches(escaped(inner) + '/' + pattern.substr(stars)));
  }
  return paths;
}

Paths expand(const std::string& source) {
  std::error_code absent;
  if (source.find_first_of("*?[{") == std::string::npos || fs::exists(source, absent))
    return {source};
  Paths paths = matches(source);
  if (!paths.empty()) return paths;
  const bool has_brackets = source.find_first_of("[{") != std::string::npos;
  refuse_file(source, fmt::format("no file matches this pattern; check it and its folder{}",
                                  has_brackets ? R"(, and put \ before a name's [ or {)" : ""));
}

}  // namespace

std::vector<Listed> find_scenes(const std::vector<std::string>& sources, const OutFolder& out) {
  std::vector<Listed> scenes;
  for (const std::string& source : sources) {
    for (const std::string& path : expand(source)) {
      if (is_manifest(path)) {
        for (Listed& scene : read_manifest(path)) scenes.push_back(std::move(scene));
      } else if (!names_picture(path) && !out.has_made(path)) {
        scenes.push_back({path});
      }
    }
  }
  return scenes;
}

std::string name_after(const std::string& input) {
  const fs::path path = (fs::current_path() / input).lexically_normal();
  const std::string file = path.filename();
  const Format* format = format_of(file);
  if (format != nullptr && format->suffix[0] == '.' && file.size() > format->suffix.size())
    return file.substr(0, file.size() - format->suffix.size());
  if (file.empty() ||
      (format != nullptr && format->suffix[0] != '.' && lower_case(file) == format->suffix))
    return path.parent_path().filename();
  return path.stem();
}

}  // namespace splatkiln::batch
