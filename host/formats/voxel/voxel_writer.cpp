#include "formats/voxel/voxel_writer.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace splatkiln {
namespace {

std::string corner_text(const Double3& corner) {
  return fmt::format("[\n      {},\n      {},\n      {}\n    ]", javascript_number(corner[0]),
                     javascript_number(corner[1]), javascript_number(corner[2]));
}

std::string bounds_text(const Box<double>& bounds) {
  return fmt::format("{{\n    \"min\": {},\n    \"max\": {}\n  }}", corner_text(bounds.min),
                     corner_text(bounds.max));
}

}  // namespace

std::string javascript_number(double number) {
  if (number == 0) return "0";
  const bool fixed = std::abs(number) >= 1e-6 && std::abs(number) < 1e21;
  std::array<char, 40> digits{};
  std::string text(digits.data(),
                   std::to_chars(digits.begin(), digits.end(), number,
                                 fixed ? std::chars_format::fixed : std::chars_format::scientific)
                       .ptr);
  if (const size_t padded = text.find("e-0"); padded != std::string::npos)
    text.erase(padded + 2, 1);
  return text;
}

void write_voxel_header(const Octree& octree, Sink& sink) {
  const std::string text =
      fmt::format(R"({{
  "version": "1.1",
  "asset": {{
    "generator": "{}"
  }},
  "gridBounds": {},
  "sceneBounds": {},
  "voxelResolution": {},
  "leafSize": 4,
  "treeDepth": {},
  "numInteriorNodes": {},
  "numMixedLeaves": {},
  "nodeCount": {},
  "leafDataCount": {}
}})",
                  kGenerator, bounds_text(octree.grid_bounds), bounds_text(octree.scene_bounds),
                  javascript_number(octree.voxel_size), octree.depth, octree.interior_nodes,
                  octree.mixed_blocks.size(), octree.nodes.size(), 2 * octree.mixed_blocks.size());
  sink.write_text(0, text);
}

void write_voxel_data(const Octree& octree, Sink& sink) {
  sink.reserve(octree.nodes.span().size_bytes() + octree.mixed_blocks.span().size_bytes());
  sink.write(sink.write(0, octree.nodes.span()), octree.mixed_blocks.span());
}

}  // namespace splatkiln
