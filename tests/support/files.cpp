#include "support/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/error.hpp"
#include "formats/ply/ply_names.hpp"

namespace splatkiln::test {
namespace {

std::string encoded(float value, const std::string& type) {
  if (type == "double" || type == "float64") return bytes_of(std::array<double, 1>{value});
  if (type == "uchar") return bytes_of(std::array{static_cast<uint8_t>(value)});
  if (type == "ushort") return bytes_of(std::array{static_cast<uint16_t>(value)});
  if (type == "short") return bytes_of(std::array{static_cast<int16_t>(value)});
  return bytes_of(std::array{value});
}

}  // namespace

testing::AssertionResult same_bytes(const std::string& found, const std::string& expected) {
  if (found == expected) return testing::AssertionSuccess();
  const auto first =
      std::mismatch(found.begin(), found.end(), expected.begin(), expected.end()).first;
  return testing::AssertionFailure() << found.size() << " bytes differ from the expected "
                                     << expected.size() << " at " << first - found.begin();
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

Warn warn_into(std::vector<std::string>& messages) {
  return [&messages](const Diagnostic& warning) { messages.push_back(warning.message().command); };
}

std::vector<std::string> messages_of(const std::vector<Diagnostic>& warnings) {
  std::vector<std::string> messages;
  std::ranges::for_each(warnings, warn_into(messages));
  return messages;
}

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

PlyTable::PlyTable(const Splats& splats, size_t harmonics) {
  Random random(harmonics);
  for (size_t i = 0; i < kSplatFloats + harmonics; ++i) {
    Column column{i < kSplatFloats ? std::string(kSplatColumns[i]) : sh_column(i - kSplatFloats),
                  {}};
    for (const Splat& splat : splats) {
      column.values.push_back(i < kSplatFloats ? bits_as<std::array<float, kSplatFloats>>(splat)[i]
                                               : random.between(-1, 1));
    }
    columns.push_back(std::move(column));
  }
}

PlyTable::Column& PlyTable::column(const std::string& name) {
  return *std::find_if(columns.begin(), columns.end(),
                       [&](const Column& one) { return one.name == name; });
}

void PlyTable::erase(const std::string& name) {
  std::erase_if(columns, [&](const Column& one) { return one.name == name; });
}

std::string small_compressed_ply(size_t chunk_floats) {
  std::string file = "ply\nformat binary_little_endian 1.0\nelement chunk 1\n";
  std::vector<float> ranges;
  for (size_t i = 0; i < chunk_floats; ++i) {
    const std::string name = std::array{"x",       "y", "z", "scale_x", "scale_y",
                                        "scale_z", "r", "g", "b"}[i / 6 * 3 + i % 3];
    file += (i % 6 < 3 ? "property float min_" : "property float max_") + name + "\n";
    ranges.push_back(i % 6 < 3 ? 0 : i < 12 ? 1 : 0.5F);
  }
  file += "element vertex 2\n";
  for (const std::string name : {"position", "rotation", "scale", "color"})
    file += "property uint packed_" + name + "\n";
  file += "element sh 2\n";
  for (int i = 0; i < 9; ++i) file += "property uchar f_rest_" + std::to_string(i) + "\n";
  const std::array<uint32_t, 8> words{0xffe00000, 0x9ff7fdff, 0x000007ff, 0xff0000ff, 0, 0, 0, 0};
  return file + "end_header\n" + bytes_of(ranges) + bytes_of(words) +
         std::string("\x00\xff\x80", 3) + std::string(15, '\x7f');
}

std::string PlyTable::bytes() const {
  const auto value = [&](float number, const std::string& type) {
    std::string bytes =
        ascii ? fmt::format("{} ", static_cast<double>(number)) : encoded(number, type);
    if (big_endian && !ascii) std::reverse(bytes.begin(), bytes.end());
    return bytes;
  };
  const auto list = [&](size_t length) {
    std::string bytes = value(static_cast<float>(length), "short");
    for (size_t i = 0; i < length; ++i) bytes += value(10, "float");
    return bytes;
  };
  const std::string list_property = "property list short float items\n";
  const std::string row_end = ascii ? "\n" : "";
  const std::string faces = list(3) + row_end + list(0) + row_end + list(4) + row_end;

  const size_t rows = columns.front().values.size();
  std::string file =
      fmt::format("ply\nformat {} 1.0\n{}{}element vertex {}\n",
                  ascii        ? "ascii"
                  : big_endian ? "binary_big_endian"
                               : "binary_little_endian",
                  more_header, faces_before ? "element face 3\n" + list_property : "", rows);
  for (const Column& one : columns)
    file += fmt::format("property {} {}\n{}", one.type, one.name,
                        lists_in_rows && one.name == "y" ? list_property : "");
  file += fmt::format("{}end_header\n{}", faces_after ? "element edge 3\n" + list_property : "",
                      faces_before ? faces : "");
  for (size_t row = 0; row < rows; ++row) {
    for (const Column& one : columns)
      file += value(one.values[row], one.type) +
              (lists_in_rows && one.name == "y" ? list(row % 3) : "");
    file += row_end;
  }
  return faces_after ? file + faces : file;
}

std::string InFolder::save(const std::string& name, const std::string& bytes) {
  std::filesystem::remove(path(name));
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::vector<std::string> InFolder::names() const {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path()))
    found.push_back(entry.path().filename());
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace splatkiln::test
