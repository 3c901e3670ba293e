#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "io/scratch_folder.hpp"
#include "support/scenes.hpp"

namespace splatkiln::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

template <class Range>
std::string bytes_of(const Range& values) {
  const auto bytes = std::as_bytes(std::span(values.data(), values.size()));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Says where they first differ, in place of printing megabytes.
testing::AssertionResult same_bytes(const std::string& found, const std::string& expected);

// The message of the Error that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);

// Collects the command's wording of each warning.
Warn warn_into(std::vector<std::string>& messages);
std::vector<std::string> messages_of(const std::vector<Diagnostic>& warnings);

std::string read_file(const std::string& path);

// One chunk from 0 to 1 in every channel, and two splats.
std::string small_compressed_ply(size_t chunk_floats);

// A PLY of float columns that can be changed before it is saved.
struct PlyTable {
  struct Column {
    std::string name;
    std::vector<float> values;
    std::string type = "float";
  };

  // Harmonics are seeded noise.
  explicit PlyTable(const Splats& splats, size_t harmonics = 0);

  Column& column(const std::string& name);
  void erase(const std::string& name);
  [[nodiscard]] std::string bytes() const;

  std::vector<Column> columns;
  std::string more_header;  // lines after the format's
  bool big_endian = false;
  bool ascii = false;
  bool faces_before = false;
  bool faces_after = false;
  bool lists_in_rows = false;
};

// A test that works in a folder of its own.
class InFolder : public testing::Test {
 protected:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() / name; }
  // Returns the path.
  std::string save(const std::string& name, const std::string& bytes);
  [[nodiscard]] std::string load(const std::string& name) const { return read_file(path(name)); }
  // Sorted, hidden files included.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  ScratchFolder folder_;
};

}  // namespace splatkiln::test
