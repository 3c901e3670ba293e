#pragma once

#include <array>
#include <string>

#include "core/host_array.hpp"
#include "formats/sog/sog_store.hpp"

namespace splatkiln {

using Pixel = std::array<uint8_t, 4>;

// A WebP image of a SOG. Its size is known at once, and its pixels after decode().
class SogImage {
 public:
  SogImage(const SogStore& store, std::string name);

  [[nodiscard]] size_t width() const { return width_; }
  [[nodiscard]] size_t pixel_count() const { return width_ * height_; }
  [[nodiscard]] uint64_t stored_bytes() const { return stored_bytes_; }

  void decode();

  // In row order.
  const Pixel& operator[](size_t index) const { return pixels_[index]; }

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  void refuse_other_images(std::string_view bytes) const;

  const SogStore& store_;
  std::string name_;
  uint64_t stored_bytes_;
  size_t width_;
  size_t height_;
  HostArray<Pixel> pixels_;
};

}  // namespace splatkiln
