#include "batch/input_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/read_limits.hpp"
#include "formats/voxel/voxel_names.hpp"
#include "io/input_file.hpp"

namespace splatkiln::batch {
namespace {

namespace fs = std::filesystem;

// A streamed SOG's index names the indexes of its parts, and those name images.
constexpr int kLevelsOfIndexes = 2;

// Any string may be a file's name, which saves knowing each version of SOG here.
class StringCollector : public nlohmann::json::json_sax_t {
 public:
  bool string(string_t& value) override {
    strings.insert(value);
    return true;
  }
  bool start_object(size_t /*size*/) override { return true; }
  bool start_array(size_t /*size*/) override { return true; }
  bool end_object() override { return true; }
  bool end_array() override { return true; }
  bool key(string_t& /*key*/) override { return true; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(size_t /*place*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

  std::set<std::string> strings;
};

// Empty if the file cannot be read: its scene then fails with the reason.
std::set<std::string> strings_in(const fs::path& index, uint64_t bytes) try {
  const bool is_streamed = lower_case(index.string()).ends_with("lod-meta.json");
  if (bytes > (is_streamed ? kMaxStreamedJsonBytes : kMaxJsonBytes)) return {};
  const std::string text = InputFile(index).head(bytes);
  check_json_limits(index.string(), text);
  StringCollector collector;
  nlohmann::json::sax_parse(text, &collector);
  return std::move(collector.strings);
} catch (const Error&) {
  return {};
} catch (const std::bad_alloc&) {
  return {};
}

void add(InputFiles& files, const fs::path& path, int levels) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  files.bytes += static_cast<uint64_t>(status.st_size);
  files.state += fmt::format("{} {} {}.{} {}.{}\n", path.filename().string(), status.st_size,
                             status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec);
  if (is_voxel_header(path.string())) return add(files, companion_of(path), 0);
  if (levels == 0 || !lower_case(path.string()).ends_with(".json")) return;
  for (const std::string& name : strings_in(path, static_cast<uint64_t>(status.st_size))) {
    if (fs::path(name).is_relative()) add(files, path.parent_path() / name, levels - 1);
  }
}

}  // namespace

InputFiles::InputFiles(const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) add(*this, input, kLevelsOfIndexes);
}

}  // namespace splatkiln::batch
