#include "formats/voxel/voxel_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "formats/json_value.hpp"
#include "formats/read_limits.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

constexpr std::string_view kWayOut = "copy both files again, or make the voxels anew";

JsonValue parse_header(const InputFile& file) {
  if (file.size() > kMaxJsonBytes)
    file.refuse("this is too large for a voxel header; check the file's name");
  return JsonValue::parse(file.head(kMaxJsonBytes), file.path(), "a voxel header");
}

Box<double> read_box(const JsonValue& json) {
  Box<double> box;
  for (const auto& [key, corner] : {std::pair{"min", &box.min}, {"max", &box.max}}) {
    if (json[key].size() != 3) json[key].refuse("is not three numbers");
    for (size_t axis = 0; axis < 3; ++axis) (*corner)[axis] = json[key][axis].number();
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    if (box.max[axis] < box.min[axis]) json.refuse("has its min above its max");
  }
  return box;
}

class VoxelReader {
 public:
  explicit VoxelReader(const std::string& path) : file_(path), json_(parse_header(file_)) {}

  StoredVoxels run() {
    read_version();
    read_grid();
    read_arrays();
    check_tree();
    check_cover();
    return std::move(stored_);
  }

 private:
  void read_version() {
    if (!json_.has("version"))
      stored_.flaws.emplace_back(
          "'version' is missing, so they count as 1.0, which is turned by 180 degrees about z");
    const std::string& text = stored_.version =
        json_.has("version") ? json_["version"].text() : "1.0";
    const char* const end = text.data() + text.size();
    uint32_t major = 0;
    uint32_t minor = 0;
    auto parsed = std::from_chars(text.data(), end, major);
    const bool has_dot = parsed.ec == std::errc() && *parsed.ptr == '.';
    if (has_dot) parsed = std::from_chars(parsed.ptr + 1, end, minor);
    if (major > 1) {
      file_.refuse(fmt::format(
          "its version is {}, and splatkiln reads only versions 1.x; update splatkiln, or make the "
          "voxels anew from the scene",
          text));
    }
    if (major == 0 || !has_dot || parsed.ec != std::errc() || parsed.ptr != end)
      json_["version"].refuse("is not a version such as \"1.1\"");
    stored_.is_in_ply_frame = minor == 0;
  }

  void read_grid() {
    octree_.grid_bounds = octree_.scene_bounds = read_box(json_["gridBounds"]);
    if (json_.has("sceneBounds")) {
      octree_.scene_bounds = read_box(json_["sceneBounds"]);
    } else {
      stored_.flaws.emplace_back("'sceneBounds' is missing");
    }
    octree_.voxel_size = json_["voxelResolution"].number();
    if (octree_.voxel_size < kSmallestVoxelSize || octree_.voxel_size > kLargestVoxelSize)
      json_["voxelResolution"].refuse("is not a length above 0");
    if (json_["leafSize"].number() != kBlockSide) json_["leafSize"].refuse("is not 4");
    octree_.depth = static_cast<int>(json_["treeDepth"].whole(kMaxCubeLevel));
    if (octree_.depth == 0) json_["treeDepth"].refuse("is not at least 1");

    for (int axis = 0; axis < 3; ++axis) {
      const double blocks = (octree_.grid_bounds.max[axis] - octree_.grid_bounds.min[axis]) /
                            (kBlockSide * octree_.voxel_size);
      if (blocks > 1 << kMaxCubeLevel)
        json_["gridBounds"].refuse(fmt::format("spans over {} blocks", 1 << kMaxCubeLevel));
      // Enough for bounds that were once floats.
      if (std::abs(blocks - std::round(blocks)) < 0.05) continue;
      json_["gridBounds"].refuse(
          fmt::format("spans {:.2f} blocks in {}, which is no whole number", blocks, "xyz"[axis]));
    }
  }

  void read_arrays() {
    const uint64_t nodes = json_["nodeCount"].whole(kMaxOctreeEntries);
    const uint64_t words = json_["leafDataCount"].whole(2 * kMaxOctreeEntries);
    if (words % 2 != 0) json_["leafDataCount"].refuse("is odd, though each mask has two words");
    const std::string name = companion_of(file_.path());
    if (std::error_code error; !std::filesystem::exists(name, error) && !error)
      file_.refuse(fmt::format("{} is missing; put it beside this header",
                               std::filesystem::path(name).filename().string()),
                   code::kCannotRead);
    const InputFile data(name);
    const uint64_t bytes = 4 * (nodes + words);
    if (data.size() != bytes) {
      data.refuse(fmt::format(
          "the file has {} bytes, where its header's nodeCount and leafDataCount need {}: it is "
          "{}; {}",
          data.size(), bytes,
          data.size() < bytes ? "truncated, or another scene's" : "too long, or another scene's",
          kWayOut));
    }
    octree_.nodes = HostArray<uint32_t>(nodes);
    octree_.mixed_blocks = HostArray<uint64_t>(words / 2);
    data.read(0, 4 * nodes, octree_.nodes.data());
    data.read(4 * nodes, 4 * words, octree_.mixed_blocks.data());
    stored_.file_bytes = file_.size() + bytes;
  }

  [[noreturn]] void refuse_node(size_t node, std::string_view problem) const {
    refuse_file(companion_of(file_.path()), fmt::format("node {} {}; {}", node, problem, kWayOut));
  }

  // One pass in the stored order, which no link can send back.
  void check_tree() {
    const size_t count = octree_.nodes.size();
    size_t reached = std::min<size_t>(count, 1);
    size_t node = 0;
    is_mask_used_.resize(octree_.mixed_blocks.size());
    for (int depth = 0; node < reached; ++depth) {
      for (const size_t level_end = reached; node < level_end; ++node) {
        const uint32_t word = octree_.nodes[node];
        if (word == kSolidNode) continue;
        if (word < kMaxOctreeEntries) {
          check_leaf(node, depth);
          continue;
        }
        if (depth == octree_.depth)
          refuse_node(node, fmt::format("has children, though it lies at treeDepth {}", depth));
        if (word % kMaxOctreeEntries != reached) {
          refuse_node(node, fmt::format("has its first child at {}, where breadth-first order puts "
                                        "it at {}",
                                        word % kMaxOctreeEntries, reached));
        }
        reached += count_ones(word >> 24);
        if (reached > count)
          refuse_node(node, fmt::format("has children beyond nodeCount {}", count));
        ++octree_.interior_nodes;
      }
    }
    if (reached < count) refuse_node(reached, "is no node's child");
    check_count("numInteriorNodes", octree_.interior_nodes);
    check_count("numMixedLeaves", leaves_);
    check_count("leafDataCount", 2 * leaves_);
  }

  void check_leaf(size_t node, int depth) {
    const uint32_t index = octree_.nodes[node];
    if (depth != octree_.depth) {
      refuse_node(node, fmt::format("is a mixed leaf at depth {}, above treeDepth {}", depth,
                                    octree_.depth));
    }
    if (index >= octree_.mixed_blocks.size()) {
      refuse_node(node, fmt::format("names mask {}, beyond the {} of leafData", index,
                                    octree_.mixed_blocks.size()));
    }
    ++leaves_;
    const uint64_t mask = octree_.mixed_blocks[index];
    if (mask == 0 || mask == kFullMask)
      refuse_node(node, fmt::format("is a mixed leaf whose voxels are all {}",
                                    mask == 0 ? "empty" : "solid"));
    if (is_mask_used_[index])
      refuse_node(node, fmt::format("names mask {}, as an earlier node does", index));
    is_mask_used_[index] = true;
  }

  void check_count(const char* key, uint64_t found) {
    if (!json_.has(key)) {
      stored_.flaws.push_back(fmt::format("'{}' is missing", key));
    } else if (json_[key].whole() != found) {
      stored_.flaws.push_back(
          fmt::format("'{}' is {}, but the tree has {}", key, json_[key].whole(), found));
    }
  }

  void check_cover() {
    if (octree_.nodes.empty()) return;
    const Int3 sides = octree_.voxels_a_side();
    const int32_t root_side = static_cast<int32_t>(kBlockSide) << octree_.depth;
    if (const int32_t widest = std::max({sides[0], sides[1], sides[2]}); widest > root_side) {
      stored_.flaws.push_back(fmt::format(
          "the root is {} voxels wide and the grid {}, so the viewer repeats the solids", root_side,
          widest));
    }
    if (const auto node = node_outside(0, {}, root_side, sides))
      refuse_node(*node, "lies beyond 'gridBounds', where all is empty");
  }

  [[nodiscard]] std::optional<size_t> node_outside(size_t node, const Int3& corner, int32_t side,
                                                   const Int3& grid) const {
    if (corner[0] + side <= grid[0] && corner[1] + side <= grid[1] && corner[2] + side <= grid[2])
      return std::nullopt;
    const uint32_t word = octree_.nodes[node];
    if (word == kSolidNode || word < kMaxOctreeEntries) return node;
    size_t child = word % kMaxOctreeEntries;
    for (uint32_t rest = word >> 24; rest != 0; rest &= rest - 1) {
      Int3 inner = corner;
      for (int axis = 0; axis < 3; ++axis) inner[axis] += (lowest_bit(rest) >> axis & 1) * side / 2;
      if (const auto found = node_outside(child++, inner, side / 2, grid)) return found;
    }
    return std::nullopt;
  }

  InputFile file_;
  JsonValue json_;
  StoredVoxels stored_;
  Octree& octree_ = stored_.octree;
  uint64_t leaves_ = 0;
  std::vector<bool> is_mask_used_;
};

}  // namespace

StoredVoxels read_voxels(const std::string& path) {
  if (!is_voxel_header(path))
    refuse_file(path, "this is no voxel header; name a file that ends in .voxel.json");
  return VoxelReader(path).run();
}

}  // namespace splatkiln
