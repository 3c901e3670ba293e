#include "formats/voxel/voxel_writer.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/voxel/voxel_names.hpp"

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

void check_voxel_links(const std::string& header) {
  namespace fs = std::filesystem;
  std::error_code reported_later;
  const auto real = [&](const std::string& name) {
    return fs::weakly_canonical(fs::current_path() / name, reported_later).string();
  };
  const std::string data = companion_of(header);
  const auto refuse = [&](const std::string& link, const std::string& other_header) {
    throw Error(
        code::kCannotWrite, link,
        fmt::format("this is a link to {}, but the other file of the pair doesn't lead to "
                    "that one's partner, so only half of those voxels would be replaced",
                    real(link)),
        fmt::format("write to {} itself, link both files, or remove the link", other_header));
  };
  if (is_voxel_header(real(header)) && real(companion_of(real(header))) != real(data))
    refuse(header, real(header));
  std::string partner = real(data);
  if (!partner.ends_with(kVoxelDataSuffix) || !fs::is_symlink(data, reported_later)) return;
  partner.replace(partner.rfind(kVoxelDataSuffix), std::string::npos, kVoxelSuffix);
  if (fs::exists(partner, reported_later) && real(partner) != real(header)) refuse(data, partner);
}

}  // namespace splatkiln
