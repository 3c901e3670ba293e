#include "formats/spz/unzipped.hpp"

#include <algorithm>
#include <array>

#include "formats/read_limits.hpp"

namespace splatkiln {

Unzipped::Unzipped(const InputFile& file, uint64_t offset, uint64_t bytes)
    : file_(file),
      packed_bytes_(bytes),
      next_(offset),
      end_(offset + bytes),
      is_gzip_(starts_gzip(offset)) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
}

bool Unzipped::starts_gzip(uint64_t offset) const {
  std::array<uint8_t, 2> magic{};
  if (offset + magic.size() <= end_) file_.read(offset, magic.size(), magic.data());
  return magic[0] == 0x1f && magic[1] == 0x8b;
}

size_t Unzipped::inflate_some(Bytef* destination, size_t bytes) {
  if (stream_.avail_in == 0) {
    packed_.resize(std::min<uint64_t>(end_ - next_, 1 << 17));
    file_.read(std::exchange(next_, next_ + packed_.size()), packed_.size(), packed_.data());
    stream_.next_in = packed_.data();
    stream_.avail_in = static_cast<uInt>(packed_.size());
  }
  stream_.next_out = destination;
  stream_.avail_out = static_cast<uInt>(std::min<size_t>(bytes, 1 << 30));
  const int status = inflate(&stream_, Z_NO_FLUSH);
  if (status == Z_STREAM_END) {
    // One gzip stream may follow another.
    has_ended_ = !starts_gzip(next_ - stream_.avail_in);
    inflateReset(&stream_);
  } else if (status == Z_BUF_ERROR) {
    refuse_as_truncated();
  } else if (status != Z_OK) {
    file_.refuse("its gzip stream is damaged; copy or export it again");
  }
  return static_cast<size_t>(stream_.next_out - destination);
}

size_t Unzipped::read_up_to(void* destination, size_t bytes) {
  size_t got = 0;
  if (is_gzip_) {
    while (got < bytes && !has_ended_)
      got += inflate_some(static_cast<Bytef*>(destination) + got, bytes - got);
  } else {
    got = std::min(bytes, end_ - next_);
    file_.read(std::exchange(next_, next_ + got), got, destination);
  }
  position_ += got;
  check_unpacked_size(file_.path(), packed_bytes_, position_);
  return got;
}

void Unzipped::read(void* destination, size_t bytes) {
  if (read_up_to(destination, bytes) != bytes) refuse_as_truncated();
}

void Unzipped::skip_to(uint64_t position) {
  std::array<char, 4096> skipped{};
  while (position_ < position &&
         read_up_to(skipped.data(), std::min(skipped.size(), position - position_)) > 0) {
  }
}

void Unzipped::refuse_as_truncated() const {
  file_.refuse(
      "the file is truncated: it ends before the splats that it declares; copy or export it again");
}

}  // namespace splatkiln
