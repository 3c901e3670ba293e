// CSV: a line of names, then a line for each splat, with numbers as JavaScript prints them.
#include <fmt/compile.h>

#include <charconv>

#include "core/parallel.hpp"
#include "core/progress_share.hpp"
#include "formats/csv/csv_names.hpp"
#include "formats/format.hpp"
#include "formats/loss_warnings.hpp"
#include "formats/ply/ply_names.hpp"
#include "formats/written_opacity.hpp"

namespace splatkiln::csv {
namespace {

// The longest number is like -0.0000012345678901234567, and a comma follows it.
constexpr size_t kMostCellBytes = 26;

char* put_text(char* next, std::string_view text) { return std::ranges::copy(text, next).out; }

// For the numbers that fmt would give an exponent. JavaScript gives one only below 1e-6 and from
// 1e21 on, and doesn't pad it to two digits.
char* put_extreme_number(char* next, double value) {
  if (value < 0) *next++ = '-';
  std::array<char, kMostCellBytes> buffer{};
  char* end = fmt::format_to(buffer.data(), FMT_COMPILE("{}"), std::abs(value));
  const std::string_view text(buffer.data(), end);
  const std::string_view mantissa = text.substr(0, text.find('e'));
  int exponent = 0;
  std::from_chars(&text[mantissa.size() + 2], end, exponent);
  const bool is_small = std::abs(value) < 1;
  if (exponent > (is_small ? 6 : 20))
    return fmt::format_to(next, FMT_COMPILE("{}e{}{}"), mantissa, is_small ? '-' : '+', exponent);
  if (is_small) {
    next = std::fill_n(put_text(next, "0."), exponent - 1, '0');
    return std::ranges::remove_copy(mantissa, next, '.').out;
  }
  std::fill_n(next, exponent + 1, '0');
  std::ranges::remove_copy(mantissa, next, '.');
  return next + exponent + 1;
}

// The fewest digits that give the same double again.
char* put_number(char* next, double value) {
  const double magnitude = std::abs(value);
  if (magnitude >= 1e-4 && magnitude < 1e16) return fmt::format_to(next, FMT_COMPILE("{}"), value);
  if (value == 0) return put_text(next, "0");
  if (std::isnan(value)) return put_text(next, "NaN");
  if (std::isinf(value)) return put_text(next, value < 0 ? "-Infinity" : "Infinity");
  return put_extreme_number(next, value);
}

class TableText {
 public:
  explicit TableText(const Scene& scene)
      : scene_(scene),
        // The logit stops just short of an opacity of 1.
        adds_linear_opacity_(
            std::ranges::any_of(scene.opacities.span(), [](float one) { return one > 1; })) {
    for (size_t i = 0; i < kSplatFloats; ++i) {
      names_.emplace_back(kSplatColumns[i]);
      if (i == kOpacityColumn && adds_linear_opacity_) names_.emplace_back(kLinearOpacityName);
    }
    for (size_t i = 0; i < sh_per_splat(scene.info.sh_degree); ++i) names_.push_back(sh_column(i));
    for (const ExtraColumn& column : scene.info.extra_columns)
      names_.push_back(escaped_name(column.name));
  }

  [[nodiscard]] std::string header() const { return fmt::format("{}\n", fmt::join(names_, ",")); }
  [[nodiscard]] size_t most_line_bytes() const { return names_.size() * kMostCellBytes; }

  // Returns the line's end.
  char* put_line(char* next, size_t row) const {
    const auto put = [&](double value) {
      next = put_number(next, value);
      *next++ = ',';
    };
    const Splat& splat = scene_.splats[row];
    std::ranges::for_each(splat.position, put);
    std::ranges::for_each(splat.rotation, put);
    std::ranges::for_each(splat.log_scale, put);
    put(written_logit_of(scene_, row));
    if (adds_linear_opacity_) put(scene_.opacities[row]);
    std::ranges::for_each(splat.f_dc, put);
    const size_t harmonics = sh_per_splat(scene_.info.sh_degree);
    std::ranges::for_each(scene_.sh_floats.span().subspan(row * harmonics, harmonics), put);
    const std::vector<ExtraColumn>& extras = scene_.info.extra_columns;
    for (size_t k = 0; k < extras.size(); ++k)
      put(extras[k].value_of(scene_.extras[row * extras.size() + k]));
    next[-1] = '\n';
    return next;
  }

 private:
  const Scene& scene_;
  bool adds_linear_opacity_;
  std::vector<std::string> names_;
};

}  // namespace
}  // namespace splatkiln::csv

namespace splatkiln {

Written write_csv(const WriteTask& task) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  constexpr size_t kPiecesPerThread = 4;
  warn_of_lost_mode(task.scene.info, "CSV", task.file.name(), task.warn);
  task.progress.begin(Stage::kWrite);
  const csv::TableText table(task.scene);
  const size_t count = task.scene.splats.size();
  const size_t piece_rows = std::min(count, ceil_div(kPieceBytes, table.most_line_bytes()));

  // A line's place is known only once all before it are made. So the threads make some pieces of
  // text, write them, and go on to the next ones.
  std::vector<HostArray<char>> texts(
      std::min(kPiecesPerThread * thread_count(), ceil_div(count, piece_rows)));
  for (HostArray<char>& text : texts) text = HostArray<char>(piece_rows * table.most_line_bytes());
  std::vector<uint64_t> offsets{task.file.write_text(0, table.header())};
  for (size_t first = 0; first < count; first += texts.size() * piece_rows) {
    const size_t rows = std::min(texts.size() * piece_rows, count - first);
    std::vector<size_t> sizes(ceil_div(rows, piece_rows));
    parallel_pieces(rows, piece_rows, [&](size_t begin, size_t end) {
      char* const start = texts[begin / piece_rows].data();
      char* next = start;
      for (size_t row = first + begin; row < first + end; ++row) next = table.put_line(next, row);
      sizes[begin / piece_rows] = static_cast<size_t>(next - start);
    });
    offsets = {offsets.back()};
    for (const size_t size : sizes) offsets.push_back(offsets.back() + size);
    parallel_for(sizes.size(),
                 [&](size_t i) { task.file.write(offsets[i], texts[i].span().first(sizes[i])); });
    ProgressShare(task.progress).advance(rows, count);
  }
  return {};
}

}  // namespace splatkiln
