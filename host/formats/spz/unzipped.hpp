#pragma once

#include <zlib.h>

#include "io/input_file.hpp"

namespace splatkiln {

// A range of a file's bytes in order, gunzipped if it is a gzip stream.
class Unzipped {
 public:
  Unzipped(const InputFile& file, uint64_t offset, uint64_t bytes);
  Unzipped(const Unzipped&) = delete;
  Unzipped& operator=(const Unzipped&) = delete;
  ~Unzipped() { inflateEnd(&stream_); }

  [[nodiscard]] bool is_gzip() const { return is_gzip_; }
  [[nodiscard]] uint64_t position() const { return position_; }

  // Returns how many there were.
  size_t read_up_to(void* destination, size_t bytes);
  void read(void* destination, size_t bytes);
  // Or to the end, where gzip keeps its checksum.
  void skip_to(uint64_t position);

 private:
  [[nodiscard]] bool starts_gzip(uint64_t offset) const;
  size_t inflate_some(Bytef* destination, size_t bytes);
  [[noreturn]] void refuse_as_truncated() const;

  const InputFile& file_;
  uint64_t packed_bytes_;
  uint64_t next_;  // in the file
  uint64_t end_;
  bool is_gzip_;
  bool has_ended_ = false;
  uint64_t position_ = 0;
  z_stream stream_{};
  std::vector<Bytef> packed_;
};

}  // namespace splatkiln
