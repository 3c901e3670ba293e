#include "formats/ply/compressed_ply_check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "core/quantize.hpp"
#include "core/scene.hpp"
#include "formats/ply/ply_header.hpp"
#include "formats/ply/ply_names.hpp"

namespace splatkiln {
namespace {

constexpr size_t kFloatsWithoutColours = ChunkRanges::min_index(kFirstColourChannel);
constexpr float kScaleLimit = 20;
constexpr uint64_t kRowsPerRead = 1 << 16;

class PlyCheck {
 public:
  explicit PlyCheck(const std::string& path) : file_(path), header_(read_ply_header(file_)) {}

  CheckedPly run() {
    const PlyElement& vertex = *header_.find("vertex");
    if (vertex.find(kPackedColumns[0]) == nullptr && header_.find("chunk") == nullptr) {
      file_.refuse(
          "this is a plain PLY, and check takes a compressed one; to look into it, run splatkiln "
          "FILE null --stats");
    }
    splats_ = vertex.count;
    if (splats_ == 0) refuse("it holds no splats");
    if (splats_ > file_.size())
      refuse("it declares more splats than it has bytes: it is truncated");
    check_header(expected_header());
    check_size();
    check_chunks();
    check_rotations();
    return {splats_, sh_degree_};
  }

 private:
  [[noreturn]] void refuse(std::string_view rule) const {
    file_.refuse(fmt::format("{}; copy or export it again", rule));
  }

  [[nodiscard]] uint64_t chunks() const { return ceil_div(splats_, kChunkSplats); }

  // The format leaves two choices: colour ranges, and the degree.
  std::vector<std::string> expected_header() {
    const PlyElement* chunk = header_.find("chunk");
    if (chunk != nullptr && chunk->properties.size() <= kFloatsWithoutColours)
      chunk_floats_ = kFloatsWithoutColours;
    std::vector<std::string> lines{"ply", "format binary_little_endian 1.0",
                                   fmt::format("element chunk {}", chunks())};
    for (size_t i = 0; i < chunk_floats_; ++i)
      lines.push_back(fmt::format("property float {}", kChunkColumns[i]));
    lines.push_back(fmt::format("element vertex {}", splats_));
    for (const std::string_view name : kPackedColumns)
      lines.push_back(fmt::format("property uint {}", name));
    if (const PlyElement* sh = header_.find("sh")) {
      sh_degree_ = 1;
      while (sh_degree_ < kMaxShDegree && sh_bytes() < sh->properties.size()) ++sh_degree_;
      lines.push_back(fmt::format("element sh {}", splats_));
      for (size_t i = 0; i < sh_bytes(); ++i)
        lines.push_back(fmt::format("property uchar {}{}", kShPrefix, i));
    }
    lines.emplace_back("end_header");
    return lines;
  }

  [[nodiscard]] size_t sh_bytes() const { return size_t{3} * sh_degree_ * (sh_degree_ + 2); }

  void check_header(const std::vector<std::string>& expected) const {
    std::istringstream text(file_.head(header_.bytes));
    int number = 0;
    for (const std::string& wanted : expected) {
      std::string line;
      do {
        ++number;
      } while (std::getline(text, line) && number > 1 && line.starts_with("comment "));
      if (line == wanted) continue;
      if (line == "\xef\xbb\xbfply") refuse("it starts with a byte-order mark");
      if (line == wanted + '\r')
        refuse(fmt::format("header line {} ends with CRLF, not LF", number));
      refuse(fmt::format("header line {} is '{}', where the format has '{}'", number,
                         line.substr(0, 60), wanted));
    }
  }

  [[nodiscard]] uint64_t vertex_offset() const {
    return header_.bytes + chunks() * chunk_floats_ * sizeof(float);
  }

  void check_size() const {
    const uint64_t bytes = vertex_offset() + splats_ * (sizeof(PackedSplat) + sh_bytes());
    if (file_.size() == bytes) return;
    refuse(fmt::format("the file has {} bytes, where its header needs {}: it is {}", file_.size(),
                       bytes, file_.size() < bytes ? "truncated" : "too long"));
  }

  void check_chunks() const {
    std::vector<float> floats(chunks() * chunk_floats_);
    file_.read(header_.bytes, floats.size() * sizeof(float), floats.data());
    for (uint64_t chunk = 0; chunk < chunks(); ++chunk) {
      for (int channel = 0; channel < static_cast<int>(chunk_floats_ / 2); ++channel) {
        const float least = floats[chunk * chunk_floats_ + ChunkRanges::min_index(channel)];
        const float most = floats[chunk * chunk_floats_ + ChunkRanges::max_index(channel)];
        const bool is_scale = channel >= kFirstScaleChannel && channel < kFirstColourChannel;
        const char* problem = !std::isfinite(least) || !std::isfinite(most) ? "is not finite"
                              : least > most                                ? "runs backwards"
                              : is_scale && (least < -kScaleLimit || most > kScaleLimit)
                                  ? "leaves -20 to 20"
                                  : nullptr;
        if (problem == nullptr) continue;
        refuse(fmt::format("in chunk {}, the range from {} {} to {} {} {}", chunk,
                           kChunkColumns[ChunkRanges::min_index(channel)], least,
                           kChunkColumns[ChunkRanges::max_index(channel)], most, problem));
      }
    }
  }

  // The part left out is the largest, up to what rounding the others to 10 bits can change.
  static bool is_rotation(uint32_t word) {
    constexpr double kRounding = 0.005;
    double rest = 1;
    double largest = 0;
    for (int shift = 0; shift < 30; shift += 10) {
      const double part = ((word >> shift & 1023) / 1023.0 - 0.5) / kHalfSqrt2;
      rest -= part * part;
      largest = std::max(largest, part * part);
    }
    return rest >= largest - kRounding;
  }

  void check_rotations() const {
    std::vector<PackedSplat> rows(std::min(splats_, kRowsPerRead));
    for (uint64_t first = 0; first < splats_; first += kRowsPerRead) {
      const uint64_t count = std::min(kRowsPerRead, splats_ - first);
      file_.read(vertex_offset() + first * sizeof(PackedSplat), count * sizeof(PackedSplat),
                 rows.data());
      for (uint64_t i = 0; i < count; ++i) {
        if (is_rotation(rows[i].rotation)) continue;
        refuse(
            fmt::format("splat {} has packed_rotation {:#010x}, which is not the smallest three "
                        "parts of a unit "
                        "quaternion",
                        first + i, rows[i].rotation));
      }
    }
  }

  InputFile file_;
  PlyHeader header_;
  uint64_t splats_ = 0;
  size_t chunk_floats_ = kChunkColumns.size();
  int sh_degree_ = 0;
};

}  // namespace

CheckedPly check_compressed_ply(const std::string& path) { return PlyCheck(path).run(); }

}  // namespace splatkiln
