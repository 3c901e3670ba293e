// CSV, as programs write it and as spreadsheets save it. The file is cut into pieces of whole
// lines. All threads count their rows when it is opened, and parse them in prepare().
#include <fmt/format.h>

#include "core/column_names.hpp"
#include "core/encodings.hpp"
#include "core/parallel.hpp"
#include "formats/csv/csv_rows.hpp"
#include "formats/csv/csv_text.hpp"
#include "formats/read_limits.hpp"
#include "formats/scene_notes.hpp"

namespace splatkiln::csv {
namespace {

class CsvSource : public SplatSource {
 public:
  explicit CsvSource(const std::string& path) : file_(path), header_(read_header(file_)) {
    description_.name = path;
    description_.format = "csv";
    description_.file_bytes = file_.size();
    SceneInfo& info = description_.info;
    info.has_linear_opacity = info.opacity_may_exceed_one = header_.has_linear_opacity;
    set_sh_degree(description_, header_.sh_degree);
    for (const size_t column : header_.extra_columns)
      info.extra_columns.push_back({header_.names[column]});
    cut_into_pieces();
    count_rows();
    check_splat_count(path, description_.count);
    description_.prepared_bytes =
        std::min(description_.count * header_.names.size(), file_.size()) * sizeof(float);
    warn_of_open_end();
  }

  void prepare() override {
    if (is_prepared_) return;
    for_each_text([&](Piece& piece, std::string_view text) {
      piece.rows = parse_rows(text, header_, piece.first_line, piece.counts.rows);
    });
    // In order, so that the message is about the first wrong line whatever the threads did.
    for (const Piece& piece : pieces_) {
      if (!piece.rows.problem.empty()) file_.refuse(piece.rows.problem);
      if (piece.rows.values.size() != piece.counts.rows * header_.names.size()) {
        file_.refuse("it changed while it was read; run again once nothing writes it",
                     code::kInputChanged);
      }
    }
    check_decimal_marks();
    is_prepared_ = true;
  }

  void read(Batch& batch) const override {
    batch.make_sh_rows(description_.info.sh_degree);
    if (header_.has_linear_opacity) batch.opacities.resize(batch.splats.size());
    auto piece = std::ranges::upper_bound(pieces_, batch.first, {}, &Piece::first_row) - 1;
    for (size_t i = 0; i < batch.splats.size(); ++i) {
      const uint64_t row = batch.first + i;
      while (row == piece->first_row + piece->counts.rows) ++piece;
      copy_row(&piece->rows.values[(row - piece->first_row) * header_.names.size()], i, batch);
    }
  }

 private:
  struct Piece {
    uint64_t offset = 0;
    size_t bytes = 0;
    LineCounts counts = {};
    uint64_t first_line = 0;
    uint64_t first_row = 0;
    Rows rows = {};
  };

  void cut_into_pieces() {
    constexpr uint64_t kPieceBytes = uint64_t{1} << 19;
    for (uint64_t offset = header_.bytes; offset < file_.size(); offset += pieces_.back().bytes)
      pieces_.push_back({offset, next_line_start(offset + kPieceBytes) - offset});
  }

  // Or the file's end.
  [[nodiscard]] uint64_t next_line_start(uint64_t from) const {
    std::string text;
    for (uint64_t offset = from; offset < file_.size(); offset += text.size()) {
      if (offset - from >= kMaxLineBytes) {
        file_.refuse(fmt::format(
            "the line at byte {} is over 1 MiB long; the file is damaged, so copy or save it again",
            from));
      }
      text.resize(std::min<uint64_t>(4096, file_.size() - offset));
      file_.read(offset, text.size(), text.data());
      const size_t end = text.find(header_.line_end);
      if (end != std::string::npos) return offset + end + 1;
    }
    return file_.size();
  }

  void for_each_text(const std::function<void(Piece&, std::string_view)>& use) {
    std::vector<std::string> texts(thread_count());
    parallel_for(pieces_.size(), [&](size_t i) {
      std::string& text = texts[thread_index()];
      text.resize(pieces_[i].bytes);
      file_.read(pieces_[i].offset, text.size(), text.data());
      use(pieces_[i], text);
    });
  }

  void count_rows() {
    for_each_text(
        [&](Piece& piece, std::string_view text) { piece.counts = count_lines(text, header_); });
    uint64_t line = header_.line + 1;
    for (Piece& piece : pieces_) {
      piece.first_line = std::exchange(line, line + piece.counts.lines);
      piece.first_row = description_.count;
      description_.count += piece.counts.rows;
    }
  }

  // A CSV states no count, so this is the only sign of a file that was cut within its last value.
  void warn_of_open_end() {
    char last = 0;
    file_.read(file_.size() - 1, 1, &last);
    if (has_no_values({&last, 1}, header_.separator)) return;
    description_.warnings.push_back(
        {code::kInputFlaw, file_.path(),
         "the last line has no line end, so its last value may be cut short",
         "add one if the file is whole"});
  }

  // With both in a file, one of them groups thousands, and 1,234 could mean either number.
  void check_decimal_marks() const {
    uint64_t point = 0;
    uint64_t comma = 0;
    for (const Piece& piece : pieces_) {
      if (point == 0) point = piece.rows.line_with_point;
      if (comma == 0) comma = piece.rows.line_with_comma;
    }
    if (point == 0 || comma == 0) return;
    file_.refuse(fmt::format(
        "line {} has a number with a point and line {} one with a comma, so the decimal mark is "
        "unclear; save all numbers with the same mark, and without thousands separators",
        point, comma));
  }

  void copy_row(const float* values, size_t place, Batch& batch) const {
    std::array<float, kSplatFloats> floats{};
    for (size_t i = 0; i < kSplatFloats; ++i) floats[i] = values[header_.splat_columns[i]];
    batch.splats[place] = bits_as<Splat>(floats);
    if (header_.has_linear_opacity)
      batch.set_opacity(place, floats[kOpacityColumn], logit_of_opacity(floats[kOpacityColumn]));
    const size_t kept = batch.sh.width / 3;
    const size_t stored = header_.sh_columns.size() / 3;
    for (size_t channel = 0; channel < 3; ++channel) {
      for (size_t k = 0; k < kept; ++k)
        batch.sh.row(place)[channel * kept + k] = values[header_.sh_columns[channel * stored + k]];
    }
    if (!batch.wants_extras) return;
    for (const size_t column : header_.extra_columns) batch.extras.push_back(values[column]);
  }

  InputFile file_;
  Header header_;
  std::vector<Piece> pieces_;
  bool is_prepared_ = false;
};

}  // namespace
}  // namespace splatkiln::csv

namespace splatkiln {

std::unique_ptr<SplatSource> open_csv(const std::string& path) {
  return std::make_unique<csv::CsvSource>(path);
}

}  // namespace splatkiln
