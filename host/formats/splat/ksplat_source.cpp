// .ksplat: sections of records, whose positions may be relative to the centre of a bucket.
#include <fmt/format.h>

#include <algorithm>

#include "formats/byte_values.hpp"
#include "formats/file_kind.hpp"
#include "formats/format.hpp"
#include "formats/read_limits.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

constexpr size_t kHeaderBytes = 4096;
constexpr size_t kSectionHeaderBytes = 1024;

struct Header {
  uint8_t major;
  uint8_t minor;
  uint32_t sections;
  std::array<uint32_t, 2> unused;
  uint32_t count;
  uint16_t mode;  // 0: floats; 1: halves; 2: halves, but harmonics in bytes
  Float3 unused_centre;
  float least_sh;
  float greatest_sh;
};
static_assert(offsetof(Header, least_sh) == 36);

struct SectionHeader {
  uint32_t count;
  uint32_t capacity;
  uint32_t bucket_splats;
  uint32_t buckets;
  float block_size;
  uint16_t bucket_bytes;
  uint32_t range;
  uint32_t unused;
  uint32_t full_buckets;
  uint32_t partial_buckets;
  uint16_t sh_degree;
};
static_assert(offsetof(SectionHeader, sh_degree) == 40);

struct Section {
  SectionHeader header;
  uint64_t first_splat;
  uint64_t records_offset;
  size_t record_bytes;
  std::vector<uint64_t> partial_ends;  // among the section's splats
  std::vector<Float3> centres;

  [[nodiscard]] uint64_t in_full_buckets() const {
    return uint64_t{header.full_buckets} * header.bucket_splats;
  }

  [[nodiscard]] size_t bucket_of(uint64_t splat) const {
    if (splat < in_full_buckets()) return splat / header.bucket_splats;
    return header.full_buckets +
           first_where(0, partial_ends.size(), [&](size_t i) { return partial_ends[i] > splat; });
  }
};

class KsplatSource : public SplatSource {
 public:
  explicit KsplatSource(const std::string& path) : file_(path) {
    description_.name = path;
    description_.format = "ksplat";
    description_.file_bytes = file_.size();
    read_header();
    uint64_t offset = kHeaderBytes + uint64_t{header_.sections} * kSectionHeaderBytes;
    file_.require_size(offset, "its section headers");
    for (size_t i = 0; i < header_.sections; ++i) offset = add_section(i, offset);
    if (description_.count != header_.count) {
      file_.refuse(fmt::format(
          "its header declares {} splats, but its sections hold {}; export the scene again",
          header_.count, description_.count));
    }
    check_splat_count(path, description_.count);

    const double least = header_.least_sh == 0 ? -1.5 : header_.least_sh;
    const double greatest = header_.greatest_sh == 0 ? 1.5 : header_.greatest_sh;
    sh_of_byte_ = table_of([&](double byte) { return least + byte / 255 * (greatest - least); });
  }

  void read(Batch& batch) const override {
    batch.make_sh_rows(description_.info.sh_degree);
    std::fill(batch.sh_buffer.begin(), batch.sh_buffer.end(), 0.0F);
    size_t next = first_where(0, sections_.size(),
                              [&](size_t i) { return sections_[i].first_splat > batch.first; }) -
                  1;
    for (size_t row = 0; row < batch.splats.size(); ++next) {
      const Section& section = sections_[next];
      const uint64_t first = batch.first + row - section.first_splat;
      const size_t count = std::min(batch.splats.size() - row, section.header.count - first);
      const std::byte* record =
          file_.read_into(batch.file_buffer, section.records_offset + first * section.record_bytes,
                          count * section.record_bytes);
      for (size_t i = 0; i < count; ++i, ++row, record += section.record_bytes) {
        decode_splat(section, first + i, record, batch.splats[row]);
        decode_harmonics(section, record + splat_bytes(), batch.sh.row(row));
      }
    }
  }

 private:
  [[nodiscard]] size_t splat_bytes() const { return header_.mode == 0 ? 44 : 24; }

  [[nodiscard]] float real(const std::byte* values, size_t index) const {
    return header_.mode == 0 ? load_value<float>(values, index)
                             : float_of_half(load_value<uint16_t>(values, index));
  }

  void read_header() {
    refuse_unless_binary(file_.path(), file_.head(kTellingBytes), "a .ksplat file");
    file_.require_size(kHeaderBytes, "its headers");
    file_.read(0, sizeof(header_), &header_);
    if (header_.major != 0 || header_.minor < 1 || header_.mode > 2) {
      file_.refuse(
          fmt::format("this is not a .ksplat of version 0.1 or later and compression 0 to 2: it "
                      "states version {}.{} and compression {}; export the scene again",
                      header_.major, header_.minor, header_.mode));
    }
  }

  // Returns the offset after the section's data.
  uint64_t add_section(size_t number, uint64_t offset) {
    Section section{};
    SectionHeader& header = section.header;
    file_.read(kHeaderBytes + number * kSectionHeaderBytes, sizeof(header), &header);
    const auto refuse = [&](std::string_view problem) {
      file_.refuse(fmt::format("section {} has {}; export the scene again", number, problem));
    };
    if (header.sh_degree > kMaxShDegree) refuse("spherical harmonics of a degree above 3");
    if (header.count > header.capacity) refuse("more splats than room for them");
    if (header.range == 0) header.range = 32767;
    section.first_splat = description_.count;
    section.record_bytes = splat_bytes() + (4U >> header_.mode) * sh_per_splat(header.sh_degree);
    const uint64_t centres_offset = offset + uint64_t{header.partial_buckets} * sizeof(uint32_t);
    section.records_offset = centres_offset + uint64_t{header.buckets} * header.bucket_bytes;
    const uint64_t end = section.records_offset + header.capacity * section.record_bytes;
    file_.require_size(end, "its sections");
    if (header.count == 0) return end;

    if (header_.mode != 0) {
      std::vector<uint32_t> sizes(header.partial_buckets);
      file_.read(offset, sizes.size() * sizeof(uint32_t), sizes.data());
      uint64_t splats = section.in_full_buckets();
      for (size_t i = 0; i < sizes.size() && splats < header.count; ++i)
        section.partial_ends.push_back(splats += sizes[i]);
      if (splats < header.count || header.bucket_bytes < sizeof(Float3) ||
          section.bucket_of(header.count - 1) >= header.buckets) {
        refuse("too few buckets for its splats");
      }
      section.centres.resize(header.buckets);
      file_.read(centres_offset, section.centres.size() * sizeof(Float3), section.centres.data());
    }
    description_.count += header.count;
    description_.info.sh_degree = std::max<int>(description_.info.sh_degree, header.sh_degree);
    sections_.push_back(std::move(section));
    return end;
  }

  void decode_splat(const Section& section, uint64_t number, const std::byte* record,
                    Splat& splat) const {
    if (header_.mode == 0) {
      splat.position = load_value<Float3>(record);
    } else {
      const Float3& centre = section.centres[section.bucket_of(number)];
      const double range = section.header.range;
      const double step = section.header.block_size / 2.0 / range;
      for (size_t axis = 0; axis < 3; ++axis) {
        splat.position[axis] =
            static_cast<float>((load_value<uint16_t>(record, axis) - range) * step + centre[axis]);
      }
    }
    const auto colour = load_value<std::array<uint8_t, 4>>(record + splat_bytes() - 4);
    for (size_t axis = 0; axis < 3; ++axis) {
      const float scale = real(record, 3 + axis);
      splat.log_scale[axis] = scale > 0 ? static_cast<float>(log_of(scale)) : -10;
      splat.f_dc[axis] = f_dc_[colour[axis]];
    }
    for (size_t i = 0; i < 4; ++i) splat.rotation[i] = real(record, 6 + i);
    splat.opacity_logit = logit_[colour[3]];
  }

  // They lie band by band, and within a band channel by channel.
  void decode_harmonics(const Section& section, const std::byte* values,
                        std::span<float> row) const {
    size_t next = 0;
    for (int band = 1; band <= section.header.sh_degree; ++band) {
      for (size_t channel = 0; channel < 3; ++channel) {
        for (size_t k = sh_per_channel(band - 1); k < sh_per_channel(band); ++k, ++next) {
          row[channel * row.size() / 3 + k] = header_.mode == 2
                                                  ? sh_of_byte_[load_value<uint8_t>(values, next)]
                                                  : real(values, next);
        }
      }
    }
  }

  InputFile file_;
  Header header_{};
  std::vector<Section> sections_;  // those with splats
  ByteTable sh_of_byte_{};
  ByteTable f_dc_ = table_of([](double byte) { return f_dc_of_colour(byte / 255); });
  ByteTable logit_ = table_of([](double byte) {
    const double opacity = clamped(byte / 255, 1e-6, 1 - 1e-6);
    return log_of(opacity / (1 - opacity));
  });
};

}  // namespace

std::unique_ptr<SplatSource> open_ksplat(const std::string& path) {
  return std::make_unique<KsplatSource>(path);
}

}  // namespace splatkiln
