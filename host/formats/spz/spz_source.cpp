// SPZ 2 to 4: an array of bytes an attribute, in one gzip stream or in a zstd stream each.
#include "formats/spz/spz_source.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "formats/byte_values.hpp"
#include "formats/dialects.hpp"
#include "formats/file_kind.hpp"
#include "formats/placement.hpp"
#include "formats/read_limits.hpp"
#include "formats/scene_notes.hpp"
#include "formats/spz/spz_arrays.hpp"
#include "formats/spz/unzipped.hpp"

namespace splatkiln::spz {
namespace {

// From a coordinate system, numbered 1 to 16 as in the extension, to a PLY's: right, down, front.
// After 1 is taken off, the bits say: x is right; up is positive; depth is positive to the front
// (or for the last eight, to the back); z is the vertical axis.
Affine to_ply_axes(uint32_t system) {
  const auto has = [&](uint32_t bit) { return ((system - 1) & bit) != 0; };
  Affine map{Matrix3{}};
  map.linear[0][0] = has(1) ? 1 : -1;
  map.linear[1][has(8) ? 2 : 1] = has(2) ? -1 : 1;
  map.linear[2][has(8) ? 1 : 2] = has(4) != has(8) ? 1 : -1;
  return map;
}

class SpzSource : public SplatSource {
 public:
  // `from_ply_axes` applies only if the file states its coordinate system.
  SpzSource(std::shared_ptr<const InputFile> file, uint64_t offset, uint64_t bytes,
            const Affine& from_ply_axes)
      : shared_file_(std::move(file)), offset_(offset), from_ply_axes_(from_ply_axes) {
    const std::string& path = description_.name = file_.path();
    description_.file_bytes = bytes;
    read_header();
    description_.format = "spz";
    description_.count = header_.count;
    description_.info.has_linear_opacity = true;
    if ((header_.flags & kAntialiasedFlag) != 0) description_.info.mode = RenderMode::kMip;
    set_sh_degree(description_, header_.sh_degree);
    const std::array<size_t, kAttributes> widths = widths_of(header_);
    description_.prepared_bytes =
        header_.count * std::accumulate(widths.begin(), widths.end(), size_t{0});
    check_splat_count(path, header_.count);
    check_unpacked_size(path, bytes, description_.prepared_bytes);
    dialects_ = recognize({.spz_flags = header_.flags}, path, description_.warnings);
    // The count and the warnings depend on what follows the splats.
    if (dialects_.has(Dialect::kSparkTree) || dialects_.has(Dialect::kSpzExtensions)) unpack();
  }

  void prepare() override {
    if (!arrays_) unpack();
  }

  void read(Batch& batch) const override {
    batch.make_sh_rows(description_.info.sh_degree);
    batch.opacities.resize(batch.splats.size());
    for (size_t i = 0; i < batch.splats.size(); ++i) {
      const uint64_t row = leaves_.empty() ? batch.first + i : leaves_[batch.first + i];
      Splat& splat = batch.splats[i];
      arrays_->decode(row, splat, batch.sh.row(i));
      const uint8_t alpha = *arrays_->row(kAlphas, row);
      batch.set_opacity(i, opacity_.linear[alpha], opacity_.logit[alpha]);
      if (placement_) placement_->apply(splat, batch.sh.row(i));
    }
  }

 private:
  [[nodiscard]] Unzipped from_start() const { return {file_, offset_, description_.file_bytes}; }

  void unpack() {
    Arrays& arrays = arrays_.emplace(header_);
    Unzipped stream = from_start();
    stream.skip_to(sizeof(Header));
    if (header_.version == 4) {
      unpack_streams(stream, arrays);
    } else {
      for (size_t i = 0; i < kAttributes; ++i) stream.read(arrays[i].data(), arrays[i].size());
      if (dialects_.has(Dialect::kSparkTree)) keep_leaves(stream);
      read_extensions(stream, UINT64_MAX);
      refuse_more_splats(stream);
    }
    stream.skip_to(UINT64_MAX);
  }

  // Spark's tree holds coarse parents beside the scene's own splats, and halves every opacity.
  void keep_leaves(Unzipped& stream) {
    std::vector<uint16_t> children(header_.count);
    stream.read(children.data(), children.size() * sizeof(uint16_t));
    stream.skip_to(stream.position() + children.size() * sizeof(uint32_t));
    for (uint32_t row = 0; row < header_.count; ++row) {
      if (children[row] == 0) leaves_.push_back(row);
    }
    if (leaves_.empty())
      file_.refuse("Spark's tree of levels of detail has no leaf; export the scene without it");
    description_.count = leaves_.size();
    opacity_.linear = table_of([](double byte) { return std::min(2 * byte / 255, 1.0); });
    opacity_.logit = OpacityBytes::logits_of(opacity_.linear);
  }

  // Records of a type, a length and that many bytes, up to `end` or the end of the stream.
  void read_extensions(Unzipped& stream, uint64_t end) {
    constexpr uint32_t kCameraLimits = 0xadbe0002;
    constexpr uint32_t kCoordinateSystem = 0xadbe0003;
    std::optional<uint32_t> unknown;
    for (std::array<uint32_t, 2> record{}; dialects_.has(Dialect::kSpzExtensions) &&
                                           stream.position() + sizeof(record) <= end &&
                                           stream.read_up_to(&(record = {}), sizeof(record)) > 0;) {
      const auto [type, bytes] = record;
      const uint64_t next = std::min(stream.position() + bytes, end);
      if (type == kCoordinateSystem) {
        uint32_t system = UINT32_MAX;
        if (next - stream.position() == sizeof(system)) stream.read(&system, sizeof(system));
        if (system > 16)
          file_.refuse(
              "it states an unknown coordinate system, or that record is cut short; export the "
              "scene again as RUB");
        if (system > 0) placement_.emplace(from_ply_axes_.after(to_ply_axes(system)));
      } else if (type != kCameraLimits && type != 0) {
        unknown = type;
      }
      stream.skip_to(next);
    }
    if (!unknown) return;
    description_.warnings.push_back(
        {code::kOtherDialect, file_.path(),
         fmt::format("its extension {:#010x} is unknown, and was skipped", *unknown),
         "if the result looks wrong, export the scene without extensions"});
  }

  void read_header() {
    std::string start(kTellingBytes, '\0');
    Unzipped stream = from_start();
    start.resize(stream.read_up_to(start.data(), start.size()));
    if (!start.starts_with("NGSP")) {
      if (!stream.is_gzip()) refuse_content(file_.path(), start, "an SPZ file");
      file_.refuse("this is a gzip file, but it holds no SPZ; unpack it first");
    }
    from_start().read(&header_, sizeof(header_));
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

  void unpack_streams(Unzipped& stream, Arrays& arrays) {
    const auto refuse = [&] {
      file_.refuse(
          "its zstd streams are damaged, or disagree with its header; copy or export it again");
    };
    if (dialects_.has(Dialect::kSparkTree))
      file_.refuse(
          "Spark's levels of detail are read only in SPZ 2 and 3; export the scene without them");
    uint32_t table_offset = 0;
    stream.read(&table_offset, sizeof(table_offset));
    if (table_offset < kLongHeaderBytes ||
        header_.streams != (header_.sh_degree > 0 ? kAttributes : kHarmonics))
      refuse();
    stream.skip_to(kLongHeaderBytes);
    read_extensions(stream, table_offset);
    stream.skip_to(table_offset);
    std::vector<StreamSizes> table(header_.streams);
    stream.read(table.data(), table.size() * sizeof(StreamSizes));

    std::vector<HostArray<uint8_t>> packed;
    for (size_t i = 0; i < table.size(); ++i) {
      if (table[i].plain != arrays[i].size() ||
          table[i].packed > 2 * ZSTD_compressBound(arrays[i].size()))
        refuse();
      stream.read(packed.emplace_back(table[i].packed).data(), table[i].packed);
    }
    parallel_for(packed.size(), [&](size_t i) {
      if (ZSTD_decompress(arrays[i].data(), arrays[i].size(), packed[i].data(), packed[i].size()) !=
          arrays[i].size())
        refuse();
    });
  }

  std::shared_ptr<const InputFile> shared_file_;
  const InputFile& file_ = *shared_file_;
  uint64_t offset_;
  Affine from_ply_axes_;
  Recognized dialects_;
  std::optional<Placement> placement_;
  std::vector<uint32_t> leaves_;  // of Spark's tree
  Header header_{};
  std::optional<Arrays> arrays_;
  OpacityBytes opacity_;
};

}  // namespace
}  // namespace splatkiln::spz

namespace splatkiln {

std::unique_ptr<SplatSource> open_spz(const std::string& path) {
  const auto file = std::make_shared<InputFile>(path);
  return std::make_unique<spz::SpzSource>(file, 0, file->size(), Affine());
}

std::unique_ptr<SplatSource> open_spz_within(std::shared_ptr<const InputFile> file, uint64_t offset,
                                             uint64_t bytes) {
  return std::make_unique<spz::SpzSource>(std::move(file), offset, bytes,
                                          Affine::of({}, {1, 0, 0, 0}, {-1, -1, 1}));
}

}  // namespace splatkiln
