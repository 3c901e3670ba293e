// Small files in the formats that we only read, made of seeded noise. Change a member, then save.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/voxel_grid.hpp"

namespace splatkiln::test {

// From a relative path to its bytes.
using Files = std::map<std::string, std::string>;

void save_files(const Files& files, const std::string& folder);
std::string gzipped(const std::string& bytes);
std::string zipped(const Files& files, bool deflates = false);

// An SPZ extension whose payload is one word.
std::string spz_record(uint32_t type, uint32_t word);

struct SpzFile {
  SpzFile(uint32_t file_version, uint32_t splats, uint8_t degree);
  // Before gzip, which versions 2 and 3 have around all.
  [[nodiscard]] std::string plain_bytes() const;
  [[nodiscard]] std::string bytes() const;

  uint32_t version;
  uint32_t count;
  uint8_t sh_degree;
  uint8_t flags = 0;
  std::string extensions;           // after the arrays, or in version 4 before the table
  std::vector<std::string> arrays;  // positions with 12 bits of fraction, and so on
};

// Each section has buckets of 4 splats, a last one of the rest, and room for one splat more.
struct KsplatFile {
  struct Section {
    uint32_t count;
    uint16_t sh_degree;
    std::string records = {};
  };

  KsplatFile(uint16_t file_mode, std::vector<Section> file_sections);
  [[nodiscard]] std::string bytes() const;

  uint16_t mode;
  std::vector<Section> sections;
};

struct GlbFile {
  GlbFile(size_t splats, int degree);
  // Returns the new accessor.
  size_t add_accessor(const std::string& bytes, size_t count, size_t width, int component = 5126);
  // In place of the attributes.
  void use_spz(const std::string& spz);
  nlohmann::json& attribute(const std::string& name);
  nlohmann::json& primitive() { return json["meshes"][0]["primitives"][0]; }
  [[nodiscard]] std::string bytes() const;

  nlohmann::json json;
  std::string binary;
};

struct SogFiles {
  struct Image {
    int width;
    std::string pixels;
  };

  SogFiles(int version, size_t splats, int degree, uint64_t seed = 1);
  [[nodiscard]] Files files(const std::string& prefix = "") const;
  [[nodiscard]] std::string lossy(const std::string& image) const;

  nlohmann::json meta;
  std::map<std::string, Image> images;
};

struct VoxelFiles {
  explicit VoxelFiles(const Octree& octree);

  nlohmann::json header;
  std::vector<uint32_t> words;
};

// Level 0 is b/ and then a/, with 20 and 30 splats; level 1 is c/, with 7.
Files streamed_sog();

struct Sample {
  std::string reader;  // ply, sog, lod, spz, splat, ksplat or glb
  std::string scene;   // the file to open
  Files files;
};

// Every version and variant of every format.
std::vector<Sample> all_samples();
// Files that splat-transform reads otherwise, or not at all.
std::vector<Sample> dialect_samples();

}  // namespace splatkiln::test
