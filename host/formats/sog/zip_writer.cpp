#include "formats/sog/zip_writer.hpp"

#include <zlib.h>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

namespace splatkiln {
namespace {

// Little-endian fields, each as its value and its bytes.
std::string zip_fields(std::initializer_list<std::pair<uint64_t, int>> fields) {
  std::string record;
  for (const auto& [value, bytes] : fields) {
    for (int byte = 0; byte < bytes; ++byte) record += static_cast<char>(value >> 8 * byte);
  }
  return record;
}

// The part that an entry's own header shares with its record in the directory.
std::string entry_description(const NamedBytes& file) {
  constexpr uint64_t kVersionNeeded = 10;
  constexpr uint64_t kFirstOfJanuary1980 = 0x21;
  const uint64_t checksum =
      crc32_z(0, reinterpret_cast<const Bytef*>(file.bytes.data()), file.bytes.size());
  return zip_fields({{kVersionNeeded, 2},
                     {0, 6},  // flags, method and time of day
                     {kFirstOfJanuary1980, 2},
                     {checksum, 4},
                     {file.bytes.size(), 4},
                     {file.bytes.size(), 4},
                     {file.name.size(), 2},
                     {0, 2}});
}

}  // namespace

void write_zip(std::span<const NamedBytes> files, Sink& sink) {
  constexpr uint64_t kMadeByVersion = 20;
  std::vector<std::string> headers(files.size());
  parallel_for(files.size(), [&](size_t i) { headers[i] = entry_description(files[i]); });
  std::vector<uint64_t> starts;
  std::string directory;
  uint64_t end = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    // The zeros are a comment's length, a disk's number and the file's attributes.
    directory += "PK\1\2" + zip_fields({{kMadeByVersion, 2}}) + headers[i] +
                 zip_fields({{0, 4}, {0, 6}, {end, 4}}) + files[i].name;
    headers[i] = "PK\3\4" + headers[i] + files[i].name;
    starts.push_back(end);
    end += headers[i].size() + files[i].bytes.size();
  }
  directory +=
      "PK\5\6" +
      zip_fields(
          {{0, 4}, {files.size(), 2}, {files.size(), 2}, {directory.size(), 4}, {end, 4}, {0, 2}});
  if (end + directory.size() >= UINT32_MAX) {
    throw LimitError(
        code::kTooLarge, sink.name(),
        fmt::format("it would take {}, and viewers read a .sog only up to 4 GiB", size_text(end)),
        "write FOLDER/meta.json, which has its images beside it");
  }
  sink.reserve(end + directory.size());
  parallel_for(files.size(), [&](size_t i) {
    sink.write_text(sink.write_text(starts[i], headers[i]), files[i].bytes);
  });
  sink.write_text(end, directory);
}

}  // namespace splatkiln
