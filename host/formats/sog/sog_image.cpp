#include "formats/sog/sog_image.hpp"

#include <webp/decode.h>

#include "formats/dialects.hpp"
#include "formats/file_kind.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln {
namespace {

constexpr std::string_view kDamaged =
    "the WebP image is truncated or damaged; copy or export the scene again";

const uint8_t* bytes_in(const std::string& text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

}  // namespace

SogImage::SogImage(const SogStore& store, std::string name)
    : store_(store), name_(std::move(name)), stored_bytes_(store.stored_bytes(name_)) {
  const std::string start = store.read(name_, kTellingBytes);
  refuse_other_images(start);
  if (!start.starts_with("RIFF")) refuse_content(store.path_of(name_), start, "a WebP image");
  int width = 0;
  int height = 0;
  if (WebPGetInfo(bytes_in(start), start.size(), &width, &height) == 0) refuse(kDamaged);
  width_ = static_cast<size_t>(width);
  height_ = static_cast<size_t>(height);
}

void SogImage::decode() {
  if (!pixels_.empty()) return;
  const std::string file = store_.read(name_);
  refuse_other_images(file);
  HostArray<Pixel> pixels(pixel_count());
  if (WebPDecodeRGBAInto(bytes_in(file), file.size(), pixels[0].data(), pixels.span().size_bytes(),
                         static_cast<int>(width_ * sizeof(Pixel))) == nullptr) {
    refuse(kDamaged);
  }
  pixels_ = std::move(pixels);
}

void SogImage::refuse_other_images(std::string_view bytes) const {
  std::vector<Diagnostic> no_warnings;
  recognize({.sog_image = bytes}, store_.path_of(name_), no_warnings);
}

void SogImage::refuse(std::string_view reason) const { refuse_file(store_.path_of(name_), reason); }

}  // namespace splatkiln
