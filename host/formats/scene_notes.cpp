#include "formats/scene_notes.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace splatkiln {

void set_sh_degree(SplatSource::Description& description, int stored_degree) {
  description.info.sh_degree = std::min(stored_degree, kMaxShDegree);
  if (stored_degree <= kMaxShDegree) return;
  description.warnings.push_back(fmt::format(
      "{}: spherical harmonics of degree {} are cut to degree {}, the most that viewers draw",
      description.name, stored_degree, kMaxShDegree));
}

void take_comments(const std::vector<std::string>& comments, SceneInfo& info) {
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
      info.comments.push_back(comment);
    }
  }
}

}  // namespace splatkiln
