#include "support/sample_files.hpp"

#include <fmt/format.h>
#include <webp/encode.h>
#include <zip.h>
#include <zlib.h>
#include <zstd.h>

#include <fstream>

#include "support/files.hpp"

namespace splatkiln::test {
namespace {

constexpr const char* kPrefix = "KHR_gaussian_splatting:";

template <class T>
std::string bytes_of_one(T value) {
  return bytes_of(std::array{value});
}

// No zeros: a WebP encoder may change the colour of a pixel whose alpha is 0.
std::string noise(Random& random, size_t bytes) {
  std::string text(bytes, '\0');
  for (char& byte : text) byte = static_cast<char>(1 + random.below(255));
  return text;
}

std::vector<float> floats(Random& random, size_t count, double low, double high) {
  std::vector<float> values(count);
  for (float& value : values) value = random.between(low, high);
  return values;
}

// From 1/64 to 1, with either sign if `has_sign`.
std::string halves(Random& random, size_t count, bool has_sign) {
  std::vector<uint16_t> values(count);
  for (uint16_t& value : values)
    value = static_cast<uint16_t>(0x2400 + random.below(0x1800) +
                                  (has_sign ? random.below(2) << 15 : 0));
  return bytes_of(values);
}

void put(std::string& bytes, size_t offset, const std::string& value) {
  bytes.replace(offset, value.size(), value);
}

std::string webp_of(const SogFiles::Image& image) {
  uint8_t* encoded = nullptr;
  const size_t size = WebPEncodeLosslessRGBA(
      reinterpret_cast<const uint8_t*>(image.pixels.data()), image.width,
      static_cast<int>(image.pixels.size()) / 4 / image.width, 4 * image.width, &encoded);
  std::string bytes = bytes_of(std::span(encoded, size));
  WebPFree(encoded);
  return bytes;
}

std::string dot_splat_bytes(size_t count) {
  Random random(3);
  std::string bytes;
  for (size_t i = 0; i < count; ++i) {
    bytes += bytes_of(floats(random, 3, -1, 1));
    bytes += bytes_of(floats(random, 3, 0.01, 0.1));
    bytes += noise(random, 8);
  }
  return bytes;
}

std::vector<Sample> ply_samples() {
  PlyTable table(random_splats(3, 1), 9);
  std::vector<Sample> samples{{"ply", "plain.ply", {{"plain.ply", table.bytes()}}}};
  table.faces_before = table.faces_after = table.lists_in_rows = true;
  table.columns[0].type = "double";
  table.big_endian = true;
  samples.push_back({"ply", "lists.ply", {{"lists.ply", table.bytes()}}});
  table.ascii = true;
  samples.push_back({"ply", "ascii.ply", {{"ascii.ply", table.bytes()}}});
  samples.push_back({"ply", "a.compressed.ply", {{"a.compressed.ply", small_compressed_ply(18)}}});
  return samples;
}

}  // namespace

void save_files(const Files& files, const std::string& folder) {
  for (const auto& [name, bytes] : files) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::filesystem::create_directories(path.parent_path());
    // Truncating a file would make ext4 sync it.
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
  }
}

std::string gzipped(const std::string& bytes) {
  const ScratchFolder folder;
  const std::string path = folder.path() / "a.gz";
  gzFile file = gzopen(path.c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
  return read_file(path);
}

std::string zipped(const Files& files, bool deflates) {
  const ScratchFolder folder;
  const std::string path = folder.path() / "a.zip";
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, bytes] : files) {
    const zip_int64_t entry = zip_file_add(
        archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
    zip_set_file_compression(archive, static_cast<zip_uint64_t>(entry),
                             deflates ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 0);
  }
  zip_close(archive);
  return read_file(path);
}

std::string spz_record(uint32_t type, uint32_t word) {
  return bytes_of(std::array<uint32_t, 3>{type, sizeof(word), word});
}

SpzFile::SpzFile(uint32_t file_version, uint32_t splats, uint8_t degree)
    : version(file_version), count(splats), sh_degree(degree) {
  Random random(version);
  for (const size_t width : {size_t{9}, size_t{1}, size_t{3}, size_t{3},
                             size_t{version == 2 ? 3U : 4U}, sh_per_splat(degree)}) {
    if (width > 0) arrays.push_back(noise(random, count * width));
  }
}

std::string SpzFile::plain_bytes() const {
  const auto streams = static_cast<uint8_t>(version == 4 ? arrays.size() : 0);
  std::string file = "NGSP" + bytes_of(std::array{version, count}) +
                     bytes_of(std::array<uint8_t, 4>{sh_degree, 12, flags, streams});
  std::string data;
  if (version == 4)
    file += bytes_of(std::array<uint32_t, 4>{static_cast<uint32_t>(32 + extensions.size())}) +
            extensions;
  for (std::string array : arrays) {
    if (version == 4) {
      std::string packed(ZSTD_compressBound(array.size()), '\0');
      packed.resize(ZSTD_compress(packed.data(), packed.size(), array.data(), array.size(), 1));
      file += bytes_of(std::array<uint64_t, 2>{packed.size(), array.size()});
      array = packed;
    }
    data += array;
  }
  return file + data + (version == 4 ? "" : extensions);
}

std::string SpzFile::bytes() const { return version == 4 ? plain_bytes() : gzipped(plain_bytes()); }

KsplatFile::KsplatFile(uint16_t file_mode, std::vector<Section> file_sections)
    : mode(file_mode), sections(std::move(file_sections)) {
  Random random(mode);
  for (Section& section : sections) {
    const size_t harmonics = sh_per_splat(section.sh_degree);
    for (size_t i = 0; i <= section.count; ++i) {
      section.records += mode == 0 ? bytes_of(floats(random, 3, -1, 1)) : noise(random, 6);
      section.records +=
          mode == 0 ? bytes_of(floats(random, 3, 0.01, 0.1)) : halves(random, 3, false);
      section.records += mode == 0 ? bytes_of(floats(random, 4, -1, 1)) : halves(random, 4, true);
      section.records += noise(random, 4);
      section.records += mode == 0   ? bytes_of(floats(random, harmonics, -1, 1))
                         : mode == 1 ? halves(random, harmonics, true)
                                     : noise(random, harmonics);
    }
  }
}

std::string KsplatFile::bytes() const {
  std::string headers(4096, '\0');
  std::string data;
  uint32_t total = 0;
  for (const Section& section : sections) {
    const uint32_t full = mode == 0 ? 0 : section.count / 4;
    const uint32_t partial = mode == 0 ? 0 : 1;
    std::string header(1024, '\0');
    put(header, 0,
        bytes_of(std::array<uint32_t, 11>{section.count, section.count + 1, 4, full + partial,
                                          bits_as<uint32_t>(5.0F), 12, 0, 0, full, partial,
                                          section.sh_degree}));
    headers += header;
    if (partial > 0) data += bytes_of_one(section.count % 4);
    for (uint32_t bucket = 0; bucket < full + partial; ++bucket)
      data += bytes_of(Float3{static_cast<float>(bucket), 10, -10});
    data += section.records;
    total += section.count;
  }
  const auto count = static_cast<uint32_t>(sections.size());
  put(headers, 0, bytes_of(std::array<uint32_t, 6>{0x100, count, count, total, total, mode}));
  return headers + data;
}

GlbFile::GlbFile(size_t splats, int degree)
    : json(nlohmann::json::parse(
          R"({"asset": {"version": "2.0"}, "extensionsUsed": ["KHR_gaussian_splatting"],
        "scenes": [{"nodes": [0]}], "nodes": [{"children": [1]}, {"mesh": 0}], "buffers": [{}],
        "meshes": [{"primitives": [{"mode": 0, "extensions": {"KHR_gaussian_splatting":
          {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}}}]}]})")) {
  Random random(4);
  const auto add = [&](size_t width, double low, double high) {
    return add_accessor(bytes_of(floats(random, splats * width, low, high)), splats, width);
  };
  primitive()["attributes"]["POSITION"] = add(3, -1, 1);
  attribute("ROTATION") = add(4, -1, 1);
  attribute("SCALE") = add(3, 0.01, 0.1);
  attribute("OPACITY") = add(1, 0, 1);
  for (int band = 0; band <= degree; ++band) {
    for (int m = 0; m <= 2 * band; ++m)
      attribute(fmt::format("SH_DEGREE_{}_COEF_{}", band, m)) = add(3, -1, 1);
  }
}

size_t GlbFile::add_accessor(const std::string& bytes, size_t count, size_t width, int component) {
  const size_t index = json["accessors"].size();
  json["bufferViews"].push_back(
      {{"buffer", 0}, {"byteOffset", binary.size()}, {"byteLength", bytes.size()}});
  json["accessors"].push_back({{"bufferView", index},
                               {"count", count},
                               {"componentType", component},
                               {"type", width == 1 ? "SCALAR" : fmt::format("VEC{}", width)}});
  binary += bytes;
  binary.resize(ceil_div(binary.size(), 4) * 4);
  json["buffers"][0]["byteLength"] = binary.size();
  return index;
}

void GlbFile::use_spz(const std::string& spz) {
  constexpr const char* kName = "KHR_gaussian_splatting_compression_spz_2";
  primitive()["extensions"].front()["extensions"][kName]["bufferView"] = add_accessor(spz, 1, 1);
  json["extensionsRequired"] = {kName};
}

nlohmann::json& GlbFile::attribute(const std::string& name) {
  return primitive()["attributes"][kPrefix + name];
}

std::string GlbFile::bytes() const {
  std::string text = json.dump();
  text.resize(ceil_div(text.size(), 4) * 4, ' ');
  const auto size = [](size_t bytes) { return bytes_of_one(static_cast<uint32_t>(bytes)); };
  return fmt::format("glTF{}{}{}JSON{}{}BIN{}{}", size(2), size(28 + text.size() + binary.size()),
                     size(text.size()), text, size(binary.size()), '\0', binary);
}

SogFiles::SogFiles(int version, size_t splats, int degree, uint64_t seed) {
  Random random(seed);
  const auto add_group = [&](const std::string& key, const std::vector<std::string>& names,
                             double low, double high) {
    for (const std::string& name : names) {
      images[name + ".webp"] = {4, noise(random, ceil_div(splats, 4) * 16)};
      meta[key]["files"].push_back(name + ".webp");
    }
    if (version == 1 || key == "means") {
      meta[key]["shape"] = {splats, 3};
      meta[key]["mins"] = std::vector(key == "sh0" ? 4 : 3, low);
      meta[key]["maxs"] = std::vector(key == "sh0" ? 4 : 3, high);
    }
    for (int i = 0; version > 1 && low < high && key != "means" && i < 256; ++i)
      meta[key]["codebook"].push_back(low + (high - low) * i / 256);
  };
  if (version > 1) meta = {{"version", version}, {"count", splats}};
  add_group("means", {"means_l", "means_u"}, -1, 1);
  add_group("quats", {"quats"}, 0, 0);
  add_group("scales", {"scales"}, -5, -1);
  add_group("sh0", {"sh0"}, -2, 2);
  for (size_t i = 0; i < splats; ++i)
    images["quats.webp"].pixels[4 * i + 3] = static_cast<char>(251 + random.below(5));
  if (degree == 0) return;

  // Two rows of the palette, and labels up to a few past them.
  add_group("shN", {"palette", "labels"}, -1, 1);
  images["palette.webp"] = {static_cast<int>(64 * sh_per_channel(degree)),
                            noise(random, 2 * 64 * sh_per_channel(degree) * 4)};
  for (size_t i = 0; i < splats; ++i)
    put(images["labels.webp"].pixels, 4 * i,
        bytes_of(std::array<uint8_t, 3>{static_cast<uint8_t>(random.below(140))}));
  meta["shN"].update(version == 1 ? nlohmann::json{{"mins", -1}, {"maxs", 1}}
                                  : nlohmann::json{{"bands", degree}, {"count", 120}});
}

Files SogFiles::files(const std::string& prefix) const {
  Files all{{prefix + "meta.json", meta.dump()}};
  for (const auto& [name, image] : images) all[prefix + name] = webp_of(image);
  return all;
}

std::string SogFiles::lossy(const std::string& image) const {
  const auto& [width, pixels] = images.at(image);
  uint8_t* encoded = nullptr;
  const size_t size =
      WebPEncodeRGBA(reinterpret_cast<const uint8_t*>(pixels.data()), width,
                     static_cast<int>(pixels.size()) / 4 / width, 4 * width, 90, &encoded);
  const std::unique_ptr<uint8_t, decltype(&WebPFree)> owner(encoded, WebPFree);
  return bytes_of(std::span(encoded, size));
}

VoxelFiles::VoxelFiles(const Octree& octree)
    : header{{"version", "1.1"},
             {"gridBounds", {{"min", octree.grid_bounds.min}, {"max", octree.grid_bounds.max}}},
             {"sceneBounds", {{"min", octree.scene_bounds.min}, {"max", octree.scene_bounds.max}}},
             {"voxelResolution", octree.voxel_size},
             {"leafSize", 4},
             {"treeDepth", octree.depth},
             {"numInteriorNodes", octree.interior_nodes},
             {"numMixedLeaves", octree.mixed_blocks.size()},
             {"nodeCount", octree.nodes.size()},
             {"leafDataCount", 2 * octree.mixed_blocks.size()}},
      words(octree.nodes.span().begin(), octree.nodes.span().end()) {
  for (const uint64_t mask : octree.mixed_blocks.span())
    words.insert(words.end(), {static_cast<uint32_t>(mask), static_cast<uint32_t>(mask >> 32)});
}

Files streamed_sog() {
  Files files{{"lod-meta.json",
               R"({"lodLevels": 2, "counts": [50, 7], "comments": ["streamed"], "environment": null,
      "filenames": ["b/meta.json", "c/meta.json", "a/meta.json"], "tree": {"children": [
        {"lods": {"0": {"file": 2, "offset": 0, "count": 30}, "1": {"file": 1, "offset": 0, "count": 3}}},
        {"lods": {"0": {"file": 0, "offset": 0, "count": 20}, "1": {"file": 1, "offset": 3, "count": 4}}}]}})"}};
  files.merge(SogFiles(2, 30, 0, 1).files("a/"));
  files.merge(SogFiles(2, 20, 0, 2).files("b/"));
  files.merge(SogFiles(2, 7, 0, 3).files("c/"));
  return files;
}

std::vector<Sample> all_samples() {
  std::vector<Sample> samples = ply_samples();
  const auto add = [&](const std::string& reader, const std::string& stem,
                       const std::string& bytes) {
    samples.push_back({reader, stem + "." + reader, {{stem + "." + reader, bytes}}});
  };
  for (int i = 0; i < 3; ++i) {
    const std::string number = std::to_string(i);
    SogFiles sog(i + 1, 9, 1);
    if (i == 2)
      sog.meta["blind"] = nlohmann::json::parse(
          R"([{"files": ["sh0.webp"], "fields": [{"name": "id", "type": "u16"}, {"name": "heat", "type": "unorm8", "range": [1, 3]}]}])");
    samples.push_back({"sog", number + "/meta.json", sog.files(number + "/")});
    add("spz", number, SpzFile(i + 2, 9, static_cast<uint8_t>(i + 1)).bytes());
    const auto degree = static_cast<uint16_t>(i + 1);
    add("ksplat", number, KsplatFile(static_cast<uint16_t>(i), {{7, degree}, {3, degree}}).bytes());
  }
  add("spz", "bare", SpzFile(3, 9, 0).plain_bytes());
  add("sog", "stored", zipped(SogFiles(1, 9, 0).files()));
  add("sog", "deflated", zipped(SogFiles(3, 9, 0).files(), true));
  samples.push_back({"lod", "lod-meta.json", streamed_sog()});
  add("splat", "a", dot_splat_bytes(9));

  GlbFile glb(5, 1);
  add("glb", "floats", glb.bytes());
  Random random(5);
  for (const auto& [name, width, component] :
       {std::tuple{"ROTATION", 4, 5122}, {"SCALE", 3, 5123}, {"OPACITY", 1, 5121}}) {
    const size_t index = glb.add_accessor(noise(random, 40), 5, width, component);
    glb.attribute(name) = index;
    glb.json["accessors"][index]["normalized"] = true;
    glb.json["bufferViews"][index]["byteStride"] = 8;
  }
  glb.primitive()["indices"] =
      glb.add_accessor(bytes_of(std::array<uint16_t, 3>{4, 0, 2}), 3, 1, 5123);
  add("glb", "whole-numbers", glb.bytes());
  return samples;
}

std::vector<Sample> dialect_samples() {
  std::vector<Sample> samples;
  const auto add = [&](const std::string& reader, const std::string& stem,
                       const std::string& bytes) {
    samples.push_back({reader, stem + "." + reader, {{stem + "." + reader, bytes}}});
  };
  GlbFile placed(5, 1);
  placed.json["meshes"][0]["primitives"].push_back(placed.primitive());
  placed.use_spz(SpzFile(3, 4, 2).bytes());
  placed.json["nodes"] = nlohmann::json::parse(R"([
      {"children": [1], "mesh": 0, "scale": [1, -2, 3], "rotation": [0.5, 0.5, 0.5, 0.5]},
      {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 2, 3, 4, 1],
       "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}}])");
  add("glb", "placed", placed.bytes());
  for (const uint32_t version : {3, 4}) {
    SpzFile tagged(version, 9, 1);
    tagged.flags = 2;
    tagged.extensions = spz_record(0xadbe0003, 11);
    add("spz", "tagged" + std::to_string(version), tagged.bytes());
  }
  SpzFile tree(3, 2, 0);
  tree.flags = 0x80;
  tree.extensions = bytes_of(std::array<uint16_t, 6>{1, 0, 1});
  add("spz", "tree", tree.bytes());
  PlyTable foreign(random_splats(40, 1));
  foreign.columns.push_back({"scalar_filter_3D", std::vector(40, 0.01F)});
  foreign.column("opacity") = {"scal_opacity", std::vector(40, 200.0F), "uchar"};
  foreign.column("rot_0") = {"rot_0", std::vector(40, float{0x3c00}), "ushort"};
  add("ply", "foreign", foreign.bytes());
  add("splat", "long", dot_splat_bytes(40));
  return samples;
}

}  // namespace splatkiln::test
