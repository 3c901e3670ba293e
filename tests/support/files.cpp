#include "support/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/error.hpp"
#include "formats/ply_names.hpp"

namespace splatkiln::test {
namespace {

std::string encoded(float value, const std::string& type) {
  if (type == "double" || type == "float64") return bytes_of(std::array<double, 1>{value});
  if (type == "uchar") return bytes_of(std::array{static_cast<uint8_t>(value)});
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

std::string PlyTable::bytes() const {
  const size_t rows = columns.front().values.size();
  std::string file = fmt::format("ply\nformat binary_{}_endian 1.0\n{}element vertex {}\n",
                                 big_endian ? "big" : "little", more_header, rows);
  for (const Column& one : columns) file += fmt::format("property {} {}\n", one.type, one.name);
  file += "end_header\n";
  for (size_t row = 0; row < rows; ++row) {
    for (const Column& one : columns) {
      std::string value = encoded(one.values[row], one.type);
      if (big_endian) std::reverse(value.begin(), value.end());
      file += value;
    }
  }
  return file;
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
