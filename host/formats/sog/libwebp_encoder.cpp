#include <webp/encode.h>

#include <exception>

#include "formats/sog/webp_encoder.hpp"

namespace splatkiln {
namespace {

// What libwebp's callbacks reach. No exception may pass through C, so they keep it here.
struct LibwebpCall {
  const ProgressShare& progress;
  int percent = 0;
  std::string bytes = {};
  std::exception_ptr failure = nullptr;

  template <class Work>
  static int run(const WebPPicture* picture, const Work& work) {
    auto& call = *static_cast<LibwebpCall*>(picture->custom_ptr);
    try {
      work(call);
    } catch (...) {
      call.failure = std::current_exception();
    }
    return call.failure ? 0 : 1;
  }
};

}  // namespace

std::string encode_with_libwebp(const PixelGrid& image, int effort, const ProgressShare& progress) {
  WebPConfig config;
  WebPConfigInit(&config);
  WebPConfigLosslessPreset(&config, effort);
  config.exact = 1;

  LibwebpCall state{progress};
  WebPPicture picture;
  WebPPictureInit(&picture);
  picture.use_argb = 1;
  picture.width = static_cast<int>(image.width);
  picture.height = static_cast<int>(image.height());
  picture.custom_ptr = &state;
  picture.writer = [](const uint8_t* bytes, size_t size, const WebPPicture* own) {
    return LibwebpCall::run(own,
                            [&](LibwebpCall& call) { call.bytes.append(bytes, bytes + size); });
  };
  picture.progress_hook = [](int percent, const WebPPicture* own) {
    return LibwebpCall::run(own, [&](LibwebpCall& call) {
      call.progress.advance(std::max(0, percent - call.percent) / 100.0);
      call.percent = std::max(call.percent, percent);
    });
  };
  const bool is_done =
      WebPPictureImportRGBA(&picture, image.pixels[0].data(),
                            picture.width * static_cast<int>(sizeof(Pixel))) != 0 &&
      WebPEncode(&config, &picture) != 0;
  WebPPictureFree(&picture);
  if (state.failure) std::rethrow_exception(state.failure);
  // The settings and the size are valid, which leaves no other cause.
  if (!is_done) throw std::bad_alloc();
  return std::move(state.bytes);
}

}  // namespace splatkiln
