#include "formats/ply/ply_body.hpp"

#include <fmt/format.h>

#include <optional>

#include "core/error.hpp"
#include "core/portable.hpp"
#include "formats/file_kind.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln {

PlyBody::PlyBody(const InputFile& file, const PlyHeader& header) : file_(file), header_(header) {
  PlyCursor cursor(file, header.is_ascii, header.bytes);
  const PlyElement& vertex = *header.find("vertex");
  std::optional<uint64_t> vertex_offset;
  try {
    for (const PlyElement& element : header.elements) {
      if (&element == &vertex) vertex_offset = cursor.offset();
      places_.push_back(locate(element, cursor));
    }
    check_rest(cursor);
  } catch (const Error&) {
    // Text with too few or too many values mostly has a line to blame.
    if (header.is_ascii && vertex.lists.empty() && vertex_offset)
      refuse_uneven_line(vertex, *vertex_offset);
    throw;
  }
  if (vertex.count > 0) check_splat_count(file.path(), vertex.count);
}

std::string PlyBody::text_at(uint64_t offset, size_t most_bytes) const {
  std::string text(std::min<uint64_t>(most_bytes, file_.size() - offset), '\0');
  file_.read(offset, text.size(), text.data());
  return text;
}

bool PlyBody::ends_openly() const {
  return header_.is_ascii && text_at(file_.size() - 1, 1)[0] > ' ';
}

// Zeros, or a few other bytes, are padding or a final newline. A row may be a splat that would be
// lost.
void PlyBody::check_rest(PlyCursor& cursor) const {
  constexpr size_t kMostPadding = size_t{1} << 20;
  const PlyElement& vertex = *header_.find("vertex");
  const uint64_t rest = file_.size() - cursor.offset();
  std::string_view way_out = "correct the count, or export the scene again";
  if (header_.is_ascii) {
    if (!cursor.has_more_words()) return;
  } else {
    const PlyElement* sh = header_.find("sh");
    if (rest < vertex.row_bytes + (sh == nullptr ? 0 : sh->row_bytes) ||
        (rest <= kMostPadding && text_at(cursor.offset(), rest) == std::string(rest, '\0')))
      return;
    if (is_text(text_at(header_.bytes, kTellingBytes)))
      way_out = "the rows are text, so change the format line to 'format ascii 1.0'";
    if (text_at(header_.bytes - 2, 1) == "\r")
      way_out = "if it was copied as text, copy it again as binary; else correct the count";
  }
  file_.refuse(fmt::format("the header declares {} splats, but {} more bytes follow them; {}",
                           vertex.count, rest, way_out));
}

void PlyBody::refuse_uneven_line(const PlyElement& element, uint64_t offset) const {
  PlyCursor cursor(file_, true, offset);
  for (uint64_t row = 1; row <= element.count && cursor.has_more_words(); ++row) {
    const std::string start = row == 1 ? text_at(cursor.offset(), kTellingBytes) : "";
    if (!is_text(start.substr(0, start.find('\n'))))
      file_.refuse("the header says ASCII, but the rows are binary; correct its format line");
    size_t values = 0;
    for (; !cursor.is_at_end_of_line(); ++values) cursor.skip_words(1);
    if (values == element.properties.size() ||
        (values < element.properties.size() && !cursor.has_more_words()))
      continue;
    file_.refuse(
        fmt::format("the line of splat {} has {} values between spaces, but the header declares {} "
                    "columns; correct it, or export the scene again",
                    row, values, element.properties.size()));
  }
}

PlyBody::Place PlyBody::locate(const PlyElement& element, PlyCursor& cursor) const {
  Place place{{cursor.offset()}};
  if (has_even_rows(element) || element.properties.empty()) {
    cursor.skip_rows(element, element.count);
    return place;
  }
  for (uint64_t left = element.count; left > 0; place.offsets.push_back(cursor.offset())) {
    const uint64_t rows = std::min(left, kRowsPerMark);
    cursor.skip_rows(element, rows);
    left -= rows;
  }
  place.rows_are_lines =
      header_.is_ascii && element.count > 0 && first_row_is_a_line(element, place.offsets.front());
  return place;
}

bool PlyBody::first_row_is_a_line(const PlyElement& element, uint64_t offset) const {
  PlyCursor cursor(file_, true, offset);
  if (!cursor.has_more_words()) return false;
  const uint64_t start = cursor.offset();
  cursor.skip_rows(element, 1);
  return text_at(start, cursor.offset() - start).find('\n') == std::string::npos &&
         cursor.is_at_end_of_line();
}

const std::byte* PlyBody::read_rows(const PlyElement& element, uint64_t first, size_t count,
                                    std::vector<float>& buffer) const {
  const Place& place = places_[static_cast<size_t>(&element - header_.elements.data())];
  const size_t bytes = count * element.row_bytes;
  if (has_even_rows(element))
    return file_.read_into(buffer, place.offsets.front() + first * element.row_bytes, bytes);

  buffer.resize(std::max(buffer.size(), ceil_div(bytes, sizeof(float))));
  auto* rows = reinterpret_cast<std::byte*>(buffer.data());
  PlyCursor cursor(file_, header_.is_ascii, place.offsets[first / kRowsPerMark]);
  cursor.skip_rows(element, first % kRowsPerMark);
  for (size_t row = 0; row < count; ++row) {
    cursor.read_row(element, rows + row * element.row_bytes);
    // Else a line with a value too few, and a later one with one too many, would shift all between.
    if (place.rows_are_lines && !cursor.is_at_end_of_line()) {
      file_.refuse(
          fmt::format("the line of '{}' row {} has more or fewer values than the header declares; "
                      "correct it, or export the scene again",
                      element.name, first + row + 1));
    }
  }
  return rows;
}

}  // namespace splatkiln
