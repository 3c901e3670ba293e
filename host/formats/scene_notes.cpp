#include "formats/scene_notes.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace splatkiln {

void set_sh_degree(SplatSource::Description& description, int stored_degree) {
  description.info.sh_degree = std::min(stored_degree, kMaxShDegree);
  description.stored_sh_degree = stored_degree;
}

void take_comments(const std::vector<std::string>& comments,
                   SplatSource::Description& description) {
  // Keeps our outputs' headers within what we read.
  constexpr size_t kMostBytes = size_t{1} << 20;
  constexpr size_t kLineBytes = 10;
  SceneInfo& info = description.info;
  size_t bytes = 0;
  for (const std::string& comment : comments) {
    std::string key = lower_case(comment);
    std::erase_if(key, [](char letter) { return letter == ' ' || letter == '\t'; });
    if (key == "splatrendermode:default" || key == "postshot.anti_aliasing=0") {
      info.mode = RenderMode::kDefault;
    } else if (key == "splatrendermode:mip" || key == "postshot.anti_aliasing=1") {
      info.mode = RenderMode::kMip;
    } else if (key == "splatrendermode:2dgs") {
      info.mode = RenderMode::k2dgs;
    } else if (!key.starts_with("generatedbysplat-transform") &&
               !key.starts_with("generatedbysplatkiln")) {
      bytes += comment.size() + kLineBytes;
      if (bytes <= kMostBytes) info.comments.push_back(comment);
    }
  }
  if (bytes > kMostBytes)
    description.warnings.push_back(
        {code::kInputFlaw, description.name, "its comments beyond the first 1 MiB are left out"});
}

}  // namespace splatkiln
