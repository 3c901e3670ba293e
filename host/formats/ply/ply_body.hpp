// Finds the rows of a PLY file, so that several threads can read them at once.
#pragma once

#include <vector>

#include "formats/ply/ply_cursor.hpp"

namespace splatkiln {

class PlyBody {
 public:
  // Refuses a file that doesn't hold what its header declares.
  PlyBody(const InputFile& file, const PlyHeader& header);

  // Text that ends in the middle of a line may have lost the end of its last number.
  [[nodiscard]] bool ends_openly() const;

  // The rows' scalars, as a binary file would hold them. Valid until `buffer` is used again.
  const std::byte* read_rows(const PlyElement& element, uint64_t first, size_t count,
                             std::vector<float>& buffer) const;

 private:
  struct Place {
    // Of the first row, and where rows differ in length, of every kRowsPerMark-th.
    std::vector<uint64_t> offsets;
    bool rows_are_lines = false;
  };
  static constexpr uint64_t kRowsPerMark = 256;

  [[nodiscard]] bool has_even_rows(const PlyElement& element) const {
    return !header_.is_ascii && element.lists.empty();
  }
  Place locate(const PlyElement& element, PlyCursor& cursor) const;
  [[nodiscard]] bool first_row_is_a_line(const PlyElement& element, uint64_t offset) const;

  void check_rest(PlyCursor& cursor) const;
  void refuse_uneven_line(const PlyElement& element, uint64_t offset) const;
  [[nodiscard]] std::string text_at(uint64_t offset, size_t most_bytes) const;

  const InputFile& file_;
  const PlyHeader& header_;
  std::vector<Place> places_;  // of each element
};

}  // namespace splatkiln
