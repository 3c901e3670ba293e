// SPZ 2 to 4: an array of bytes an attribute, in one gzip stream or in a zstd stream each.
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "formats/byte_values.hpp"
#include "formats/file_kind.hpp"
#include "formats/format.hpp"
#include "formats/read_limits.hpp"
#include "formats/scene_notes.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

struct SpzHeader {
  std::array<char, 4> magic;
  uint32_t version;
  uint32_t count;
  uint8_t sh_degree;
  uint8_t fraction_bits;
  uint8_t flags;
  uint8_t streams;
};

struct StreamSizes {
  uint64_t packed;
  uint64_t plain;
};

enum Attribute : size_t {
  kPositions,
  kAlphas,
  kColours,
  kScales,
  kRotations,
  kHarmonics,
  kAttributes
};

// The file's bytes in order, gunzipped if it is a gzip file.
class Unzipped {
 public:
  explicit Unzipped(const InputFile& file)
      : file_(file), stream_(gzopen(file.path().c_str(), "rbe"), gzclose) {
    if (!stream_)
      file.refuse(fmt::format("cannot open it: {}; check its permissions", error_text()));
    gzbuffer(stream_.get(), 1 << 17);
  }

  // Returns how many there were.
  size_t read_up_to(void* destination, size_t bytes) {
    const size_t got = gzfread(destination, 1, bytes, stream_.get());
    position_ += got;
    check_unpacked_size(file_.path(), file_.size(), position_);
    int error = Z_OK;
    gzerror(stream_.get(), &error);
    if (error == Z_BUF_ERROR) refuse_as_truncated();
    if (error != Z_OK) file_.refuse("its gzip stream is damaged; copy or export it again");
    return got;
  }

  void read(void* destination, size_t bytes) {
    if (read_up_to(destination, bytes) != bytes) refuse_as_truncated();
  }

  // Or to the end, where gzip keeps its checksum.
  void skip_to(uint64_t position) {
    std::array<char, 4096> skipped{};
    while (position_ < position &&
           read_up_to(skipped.data(), std::min(skipped.size(), position - position_)) > 0) {
    }
  }

 private:
  [[noreturn]] void refuse_as_truncated() const {
    file_.refuse(
        "the file is truncated: it ends before the splats that it declares; copy or export it "
        "again");
  }

  const InputFile& file_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> stream_;
  uint64_t position_ = 0;
};

std::array<float, 4> rotation_of_three_bytes(const uint8_t* bytes) {
  return completed_rotation({bytes[0] / 127.5 - 1, bytes[1] / 127.5 - 1, bytes[2] / 127.5 - 1}, 0);
}

std::array<float, 4> rotation_of_word(uint32_t word) {
  const uint32_t omitted = word >> 30;
  std::array<float, 4> rotation{};
  double squares = 0;
  // The file's order is x, y, z, w.
  for (uint32_t i = 4; i-- > 0;) {
    if (i == omitted) continue;
    const double magnitude = std::sqrt(0.5) * (word & 511) / 511;
    rotation[(i + 1) % 4] = static_cast<float>((word & 512) != 0 ? -magnitude : magnitude);
    squares += magnitude * magnitude;
    word >>= 10;
  }
  rotation[(omitted + 1) % 4] = static_cast<float>(std::sqrt(std::max(0.0, 1 - squares)));
  return rotation;
}

class SpzSource : public SplatSource {
 public:
  explicit SpzSource(const std::string& path) : file_(path) {
    read_header();
    description_.name = path;
    description_.format = "spz";
    description_.count = header_.count;
    description_.file_bytes = file_.size();
    description_.info.has_linear_opacity = true;
    if ((header_.flags & 1) != 0) description_.info.mode = RenderMode::kMip;
    set_sh_degree(description_, header_.sh_degree);
    widths_ = {9, 1, 3, 3, header_.version == 2 ? 3U : 4U, sh_per_splat(header_.sh_degree)};
    description_.prepared_bytes =
        header_.count * std::accumulate(widths_.begin(), widths_.end(), size_t{0});
    check_splat_count(path, header_.count);
    check_unpacked_size(path, file_.size(), description_.prepared_bytes);
  }

  void prepare() override {
    if (!arrays_[kPositions].empty()) return;
    for (size_t i = 0; i < kAttributes; ++i)
      arrays_[i] = HostArray<uint8_t>(header_.count * widths_[i]);
    Unzipped stream(file_);
    stream.skip_to(sizeof(SpzHeader));
    if (header_.version == 4) {
      unpack_streams(stream);
    } else {
      for (HostArray<uint8_t>& array : arrays_) stream.read(array.data(), array.size());
      refuse_more_splats(stream);
    }
    stream.skip_to(UINT64_MAX);
  }

  void read(Batch& batch) const override {
    const size_t coefficients = sh_per_channel(description_.info.sh_degree);
    const double unit = std::ldexp(1, -header_.fraction_bits);
    batch.make_sh_rows(description_.info.sh_degree);
    batch.opacities.resize(batch.splats.size());
    for (size_t i = 0; i < batch.splats.size(); ++i) {
      const auto bytes_of = [&](Attribute attribute) {
        return arrays_[attribute].data() + (batch.first + i) * widths_[attribute];
      };
      Splat& splat = batch.splats[i];
      for (size_t axis = 0; axis < 3; ++axis) {
        const uint8_t* fixed = bytes_of(kPositions) + 3 * axis;
        splat.position[axis] = static_cast<float>(
            (fixed[0] + 256 * fixed[1] + 65536 * load_value<int8_t>(fixed, 2)) * unit);
        splat.log_scale[axis] = static_cast<float>(bytes_of(kScales)[axis]) / 16 - 10;
        splat.f_dc[axis] = f_dc_[bytes_of(kColours)[axis]];
        for (size_t k = 0; k < coefficients; ++k) {
          batch.sh.row(i)[axis * coefficients + k] =
              static_cast<float>(bytes_of(kHarmonics)[3 * k + axis] - 128) / 128;
        }
      }
      splat.rotation = header_.version == 2
                           ? rotation_of_three_bytes(bytes_of(kRotations))
                           : rotation_of_word(load_value<uint32_t>(bytes_of(kRotations)));
      batch.set_opacity(i, opacity_.linear[*bytes_of(kAlphas)], opacity_.logit[*bytes_of(kAlphas)]);
    }
  }

 private:
  void read_header() {
    std::string start(kTellingBytes, '\0');
    start.resize(Unzipped(file_).read_up_to(start.data(), start.size()));
    if (!start.starts_with("NGSP")) {
      if (file_.head(2) != "\x1f\x8b") refuse_content(file_.path(), start, "an SPZ file");
      file_.refuse("this is a gzip file, but it holds no SPZ; unpack it first");
    }
    Unzipped(file_).read(&header_, sizeof(header_));
    if (header_.version < 2 || header_.version > 4) {
      file_.refuse(fmt::format(
          "this is SPZ version {}, and splatkiln reads 2 to 4; export the scene as one of those",
          header_.version));
    }
    if (header_.sh_degree > 4) {
      file_.refuse(fmt::format(
          "its spherical harmonics have degree {}, and SPZ has 0 to 4; export the scene again",
          header_.sh_degree));
    }
  }

  // With too low a count, every array but the first would be read from the wrong place.
  void refuse_more_splats(Unzipped& stream) const {
    // Any flag beyond the first may announce more data.
    constexpr uint8_t kHasExtensions = 0xfe;
    std::vector<uint8_t> splat(description_.prepared_bytes / header_.count);
    if ((header_.flags & kHasExtensions) != 0 ||
        stream.read_up_to(splat.data(), splat.size()) < splat.size())
      return;
    file_.refuse(fmt::format(
        "the header declares {} splats, but more bytes follow them; export the scene again",
        header_.count));
  }

  void unpack_streams(Unzipped& stream) {
    constexpr uint32_t kLongHeaderBytes = 32;
    const auto refuse = [&] {
      file_.refuse(
          "its zstd streams are damaged, or disagree with its header; copy or export it again");
    };
    uint32_t table_offset = 0;
    stream.read(&table_offset, sizeof(table_offset));
    if (table_offset < kLongHeaderBytes ||
        header_.streams != (header_.sh_degree > 0 ? kAttributes : kHarmonics))
      refuse();
    stream.skip_to(table_offset);
    std::vector<StreamSizes> table(header_.streams);
    stream.read(table.data(), table.size() * sizeof(StreamSizes));

    std::vector<HostArray<uint8_t>> packed;
    for (size_t i = 0; i < table.size(); ++i) {
      if (table[i].plain != arrays_[i].size() ||
          table[i].packed > 2 * ZSTD_compressBound(arrays_[i].size()))
        refuse();
      stream.read(packed.emplace_back(table[i].packed).data(), table[i].packed);
    }
    parallel_for(packed.size(), [&](size_t i) {
      if (ZSTD_decompress(arrays_[i].data(), arrays_[i].size(), packed[i].data(),
                          packed[i].size()) != arrays_[i].size())
        refuse();
    });
  }

  InputFile file_;
  SpzHeader header_{};
  std::array<size_t, kAttributes> widths_{};
  std::array<HostArray<uint8_t>, kAttributes> arrays_;
  ByteTable f_dc_ = table_of([](double byte) { return (byte / 255 - 0.5) / 0.15; });
  OpacityBytes opacity_;
};

}  // namespace

std::unique_ptr<SplatSource> open_spz(const std::string& path) {
  return std::make_unique<SpzSource>(path);
}

}  // namespace splatkiln
