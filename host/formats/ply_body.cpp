#include "formats/ply_body.hpp"

#include <fmt/format.h>

#include "core/portable.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln {

PlyBody::PlyBody(const InputFile& file, const PlyHeader& header) : file_(file), header_(header) {
  PlyCursor cursor(file, header.is_ascii, header.bytes);
  for (const PlyElement& element : header.elements) places_.push_back(locate(element, cursor));

  // A few bytes are padding or a final newline. A whole row may be a splat that would be lost.
  const PlyElement& vertex = *header.find("vertex");
  if (header.is_ascii ? cursor.has_more_words()
                      : file.size() - cursor.offset() >= vertex.row_bytes) {
    file.refuse(
        fmt::format("the header declares {} splats, but {} more bytes follow them; correct the "
                    "count, or export the scene again",
                    vertex.count, file.size() - cursor.offset()));
  }
  check_splat_count(file.path(), vertex.count);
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
  std::string row(cursor.offset() - start, '\0');
  file_.read(start, row.size(), row.data());
  return row.find('\n') == std::string::npos && cursor.is_at_end_of_line();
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
          fmt::format("near byte {}, a line has more or fewer values than the header declares; "
                      "correct it, or export the scene again",
                      cursor.offset()));
    }
  }
  return rows;
}

}  // namespace splatkiln
