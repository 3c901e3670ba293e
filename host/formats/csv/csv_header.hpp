#pragma once

#include <vector>

#include "core/scene.hpp"
#include "io/input_file.hpp"

namespace splatkiln::csv {

inline constexpr size_t kMaxLineBytes = size_t{1} << 20;

// What a CSV file's line of names says.
struct Header {
  char separator = ',';
  char line_end = '\n';
  uint64_t line = 0;               // its number, from 1
  uint64_t bytes = 0;              // up to the line after it
  std::vector<std::string> names;  // empty for a column without one, but the last has one

  // Indexes into `names`.
  std::array<size_t, kSplatFloats> splat_columns{};
  std::vector<size_t> sh_columns;  // all of the file's degree, in their order
  std::vector<size_t> extra_columns;

  int sh_degree = 0;
  bool has_linear_opacity = false;
};

// Finds it below any title, and refuses a file that lacks a splat's columns.
Header read_header(const InputFile& file);

// A piece of the file's text, in quotes and fit for a message.
std::string quoted_for_message(std::string_view text);

}  // namespace splatkiln::csv
