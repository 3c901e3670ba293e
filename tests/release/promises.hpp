// What the tests of promises share: scenes, hashes without the version, and shapes of JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "end_to_end/program.hpp"

namespace splatkiln::test {

// 64 bits of FNV-1a, in hexadecimal.
std::string fnv_of(std::string_view bytes);

// A plain PLY of noise within 1 of the origin, with the same bytes on any machine. `more_columns`
// follow the usual ones. The first `broken` splats have a NaN for x.
struct NoisePly {
  uint64_t seed;
  size_t splats;
  int sh_degree;
  std::vector<std::string> more_columns = {};
  std::string comments = {};
  size_t broken = 0;
  bool varies_opacity = true;  // or else each logit is 0

  [[nodiscard]] std::string bytes() const;
};

// Passes if `found` has all that `shape` has; it may have more keys. A shape is JSON with these
// words for any value of a type: TEXT, COUNT, NUMBER, TRUTH, LIST, POINT and BOX. In a shape's
// list, each object must fit some element, a lone value all elements, and other values one by one.
testing::AssertionResult has_shape(const nlohmann::json& found, const std::string& shape);

std::vector<nlohmann::json> json_lines(const std::string& text);

class Promises : public InShell {
 protected:
  // Commands that must all succeed, and all write `files` with this hash.
  struct Written {
    std::string files;
    std::string hash;
    std::vector<std::string> commands;
  };

  // Hides the GPUs and the scheduler, and copies stored/ into the folder.
  void SetUp() override;

  // Makes flat.ply, a demo that can be walked; a.ply and b.ply, with SH of degree 3 and 0; and
  // odd.ply, with a comment, a render mode, an extra column and three broken splats.
  void make_scenes();

  // Runs `script` after removing all that has appeared in the folder since the first such call.
  Finished afresh(const std::string& script);

  // Of the files, named with spaces between, less the generator and any later keys in JSON.
  [[nodiscard]] std::string hash_of(const std::string& files) const;

  void expect_written(const std::vector<Written>& table);

 private:
  std::vector<std::string> inputs_;
};

// The shapes of a .voxel.json, less its generator, and of a settings.json.
inline constexpr const char* kVoxelHeaderShape = R"({"version": "1.1", "gridBounds": BOX,
    "sceneBounds": BOX, "voxelResolution": NUMBER, "leafSize": 4, "treeDepth": COUNT,
    "numInteriorNodes": COUNT, "numMixedLeaves": COUNT, "nodeCount": COUNT, "leafDataCount": COUNT})";
inline constexpr const char* kSettingsShape = R"({"version": 2,
    "cameras": [{"initial": {"position": POINT, "target": POINT, "fov": NUMBER}}],
    "startMode": TEXT, "background": {"color": POINT}, "tonemapping": TEXT,
    "highPrecisionRendering": TRUTH, "animTracks": LIST, "annotations": LIST,
    "postEffectSettings": {
      "bloom": {"enabled": TRUTH, "intensity": NUMBER, "blurLevel": NUMBER},
      "fringing": {"enabled": TRUTH, "intensity": NUMBER},
      "grading": {"enabled": TRUTH, "brightness": NUMBER, "contrast": NUMBER,
                  "saturation": NUMBER, "tint": POINT},
      "sharpness": {"enabled": TRUTH, "amount": NUMBER},
      "vignette": {"enabled": TRUTH, "intensity": NUMBER, "inner": NUMBER, "outer": NUMBER,
                   "curvature": NUMBER}}})";

}  // namespace splatkiln::test
