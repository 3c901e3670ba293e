#pragma once

#include "operations/pictures.hpp"
#include "operations/voxelize.hpp"

namespace splatkiln {

// How two scenes or two sets of voxels differ. docs/quality.md has the JSON's keys.
struct Differences {
  uint64_t in_both = 0;
  std::array<uint64_t, 2> only_in{};
  std::string text;
  std::string json;
  ComparedViews views;  // none unless pictures were compared
};

struct ComparedPictures {
  render::PictureOptions options;
  std::string sheet_name;  // of a PNG that shows them, which is committed; empty for none
};

Differences compare(Source a, Source b, Context& context,
                    const std::optional<ComparedPictures>& pictures = std::nullopt);
Differences compare(const MadeVoxels& a, const MadeVoxels& b, Context& context);

}  // namespace splatkiln
