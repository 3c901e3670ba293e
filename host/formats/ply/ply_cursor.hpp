// Walks the rows of a PLY element whose rows differ in length: text, or binary with lists.
#pragma once

#include <string>
#include <string_view>

#include "formats/ply/ply_header.hpp"

namespace splatkiln {

class PlyCursor {
 public:
  PlyCursor(const InputFile& file, bool is_ascii, uint64_t offset)
      : file_(file), is_ascii_(is_ascii), window_offset_(offset) {}

  [[nodiscard]] uint64_t offset() const { return window_offset_ + position_; }

  // Both refuse the file if it ends first.
  void skip_rows(const PlyElement& element, uint64_t count);
  // Writes the row's scalars as a binary file would hold them.
  void read_row(const PlyElement& element, std::byte* row);

  // The rest are for text.
  void skip_words(uint64_t count);
  [[nodiscard]] bool has_more_words();
  [[nodiscard]] bool is_at_end_of_line();

 private:
  // Moves the window up to the position. Returns false if that adds nothing to it.
  bool refill();
  void visit_row(const PlyElement& element, std::byte* row);
  void take_scalars(const PlyElement& element, size_t begin, size_t end, std::byte* row);
  void skip_list(const PlyList& list);
  void take_bytes(uint64_t count, std::byte* destination);
  double take_number();
  [[noreturn]] void refuse_end() const;
  [[noreturn]] void refuse_value(std::string_view problem) const;

  const InputFile& file_;
  bool is_ascii_;
  const PlyElement* element_ = nullptr;
  std::string window_;
  uint64_t window_offset_;
  size_t position_ = 0;
};

}  // namespace splatkiln
