// Section numbers are those of RFC 9649.
#include "formats/sog/webp_encoder.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/exp_log.hpp"
#include "core/parallel.hpp"
#include "formats/sog/prefix_code.hpp"

namespace splatkiln {
namespace {

// The format lets each tile of 4 × 4 pixels choose its prediction and its codes. Here a whole row
// of tiles, a strip, shares both.
constexpr size_t kTileSide = 4;

constexpr size_t kLengthSymbols = 24;
constexpr unsigned kCacheBits = 8;
constexpr size_t kFirstCacheSymbol = 256 + kLengthSymbols;
// A shorter run is about as cheap pixel by pixel.
constexpr size_t kShortestRun = 8;
constexpr size_t kLongestRun = 4096;
// The distance symbol that stands for the pixel to the left (3.6.2.2.1).
constexpr uint32_t kLeftDistance = 1;

// A pixel as the format holds it, from the high byte: alpha, red, green, blue.
using Argb = uint32_t;
constexpr Argb kOpaqueBlack = 0xff000000;

// The five alphabets, in the file's order. Green's also holds run lengths and places in the cache.
enum Alphabet : size_t { kGreen, kRed, kBlue, kAlpha, kDistance, kAlphabets };
constexpr std::array<size_t, kAlphabets + 1> kAlphabetStart{0, 536, 792, 1048, 1304, 1344};
static_assert(kAlphabetStart[kRed] == kFirstCacheSymbol + (1U << kCacheBits));

// Byte by byte, modulo 256.
Argb bytewise_difference(Argb a, Argb b) {
  constexpr Argb kHighBits = 0x80808080;
  return ((a | kHighBits) - (b & ~kHighBits)) ^ ((a ^ ~b) & kHighBits);
}

// Calls symbol(alphabet, value) and extra(value, bits) for all that stands for these pixels. It
// refers to no earlier ones, so strips can be coded apart.
template <class Symbol, class Extra>
void for_each_symbol(std::span<const Argb> pixels, bool has_cache, const Symbol& symbol,
                     const Extra& extra) {
  constexpr uint64_t kUnknown = UINT64_MAX;
  std::array<uint64_t, 1U << kCacheBits> cache{};
  cache.fill(kUnknown);
  for (size_t at = 0; at < pixels.size();) {
    const Argb pixel = pixels[at++];
    const uint32_t slot = pixel * 0x1e35a7bdU >> (32 - kCacheBits);
    if (has_cache && std::exchange(cache[slot], pixel) == pixel) {
      symbol(kGreen, kFirstCacheSymbol + slot);
    } else {
      symbol(kGreen, pixel >> 8 & 255);
      symbol(kRed, pixel >> 16 & 255);
      symbol(kBlue, pixel & 255);
      symbol(kAlpha, pixel >> 24);
    }
    if (at + kShortestRun > pixels.size() || pixels[at + kShortestRun - 1] != pixel) continue;
    uint32_t run = 0;
    while (run < kLongestRun && at + run < pixels.size() && pixels[at + run] == pixel) ++run;
    if (run < kShortestRun) continue;
    // A length is its two highest bits as a symbol, and then the others (3.6.2.2).
    const unsigned low_bits = std::bit_width(run - 1) - 2;
    symbol(kGreen, 256 + 2 * low_bits + ((run - 1) >> low_bits));
    extra((run - 1) & ((1U << low_bits) - 1), low_bits);
    symbol(kDistance, kLeftDistance);
    at += run;
  }
}

double count_times_log2(uint32_t count) {
  const auto exact = [](double value) { return value * portable_log(value) * kLog2E; };
  static const std::vector<double> known = [&] {
    std::vector<double> table(4096);
    for (size_t i = 1; i < table.size(); ++i) table[i] = exact(static_cast<double>(i));
    return table;
  }();
  return count < known.size() ? known[count] : exact(count);
}

struct SymbolCounts {
  std::array<uint32_t, kAlphabetStart.back()> of_symbol{};

  SymbolCounts() = default;
  SymbolCounts(std::span<const Argb> pixels, bool has_cache) {
    for_each_symbol(
        pixels, has_cache,
        [&](Alphabet alphabet, size_t value) { ++of_symbol[kAlphabetStart[alphabet] + value]; },
        [](uint32_t /*value*/, unsigned /*bits*/) {});
  }

  [[nodiscard]] std::span<const uint32_t> of(size_t alphabet) const {
    return {&of_symbol[kAlphabetStart[alphabet]],
            kAlphabetStart[alphabet + 1] - kAlphabetStart[alphabet]};
  }

  SymbolCounts operator+(SymbolCounts other) const {
    std::ranges::transform(of_symbol, other.of_symbol, other.of_symbol.begin(), std::plus());
    return other;
  }

  // An estimate, with the codes' tables.
  [[nodiscard]] double bits() const {
    constexpr double kBitsPerTable = 80;
    constexpr double kTableBitsPerSymbol = 4;
    double sum = 0;
    for (size_t alphabet = 0; alphabet < kAlphabets; ++alphabet) {
      uint32_t total = 0;
      for (const uint32_t count : of(alphabet)) {
        total += count;
        if (count > 0) sum += kTableBitsPerSymbol - count_times_log2(count);
      }
      sum += kBitsPerTable + count_times_log2(total);
    }
    return sum;
  }
};

class CodeGroup {
 public:
  CodeGroup(const SymbolCounts& counts, bool has_cache) : has_cache_(has_cache) {
    for (size_t alphabet = 0; alphabet < kAlphabets; ++alphabet) {
      const std::span<const uint32_t> all = counts.of(alphabet);
      codes_[alphabet] =
          PrefixCode(alphabet == kGreen && !has_cache ? all.first(kFirstCacheSymbol) : all);
    }
  }

  void describe(BitWriter& out) const {
    for (const PrefixCode& code : codes_) code.describe(out);
  }

  void put(std::span<const Argb> pixels, BitWriter& out) const {
    for_each_symbol(
        pixels, has_cache_,
        [&](Alphabet alphabet, size_t value) { codes_[alphabet].put(value, out); },
        [&](uint32_t value, unsigned bits) { out.put(value, bits); });
  }

 private:
  bool has_cache_;
  std::array<PrefixCode, kAlphabets> codes_;
};

class WebpEncoder {
 public:
  WebpEncoder(const PixelGrid& image, WebpHints hints)
      : image_(image),
        hints_(hints),
        residuals_(image.pixels.size()),
        strips_(ceil_div(image.height(), kTileSide)) {}

  BitWriter encode(const ProgressShare& progress) {
    parallel_for(strips_.size(), [&](size_t strip) {
      choose_prediction(strip);
      progress.advance(1, 2 * strips_.size());
    });
    const std::vector<CodeGroup> groups = group_strips();
    std::vector<BitWriter> coded(strips_.size());
    parallel_for(strips_.size(), [&](size_t strip) {
      BitWriter own;
      groups[strips_[strip].group].put(residuals_of(strip), own);
      coded[strip] = std::move(own);
      progress.advance(1, 2 * strips_.size());
    });
    BitWriter out = header();
    for (const CodeGroup& group : groups) group.describe(out);
    for (const BitWriter& strip : coded) out.append(strip);
    return out;
  }

 private:
  struct Strip {
    uint32_t mode = 0;  // of prediction; 0 is none
    uint32_t group = 0;
    SymbolCounts counts;
  };

  std::span<Argb> residuals_of(size_t strip) {
    const size_t first = strip * kTileSide * image_.width;
    return {&residuals_[first], std::min(kTileSide * image_.width, residuals_.size() - first)};
  }

  [[nodiscard]] Argb argb_at(size_t index) const {
    const auto rgba = bits_as<uint32_t>(image_.pixels[index]);
    const Argb argb = (rgba & 0xff00ff00) | std::rotl(rgba & 0x00ff00ff, 16);
    return bytewise_difference(argb, hints_.channels_are_alike ? (argb >> 8 & 255) * 0x10001 : 0);
  }

  // The top row and the left column have their own predictions, whatever the mode (3.5.1).
  void predict(size_t strip, uint32_t mode, std::span<Argb> residuals) const {
    const size_t width = image_.width;
    for (size_t done = 0; done < residuals.size(); done += width) {
      const size_t first = strip * kTileSide * width + done;
      Argb* const row = &residuals[done];
      row[0] =
          bytewise_difference(argb_at(first), first == 0 ? kOpaqueBlack : argb_at(first - width));
      if (first > 0 && mode == 0) {
        for (size_t x = 1; x < width; ++x)
          row[x] = bytewise_difference(argb_at(first + x), kOpaqueBlack);
        continue;
      }
      const size_t back = first == 0 || hints_.neighbour == WebpHints::Neighbour::kLeft ? 1 : width;
      for (size_t x = 1; x < width; ++x)
        row[x] = bytewise_difference(argb_at(first + x), argb_at(first + x - back));
    }
  }

  void choose_prediction(size_t strip) {
    const std::span<Argb> residuals = residuals_of(strip);
    const auto mode = static_cast<uint32_t>(hints_.neighbour);
    predict(strip, mode, residuals);
    strips_[strip] = {mode, 0, {residuals, hints_.has_few_differences}};
    std::vector<Argb> plain(residuals.size());
    predict(strip, 0, plain);
    const SymbolCounts counts(plain, hints_.has_few_differences);
    if (counts.bits() >= strips_[strip].counts.bits()) return;
    strips_[strip] = {0, 0, counts};
    std::ranges::copy(plain, residuals.begin());
  }

  // By their kinds of pixel, and else as they lie.
  [[nodiscard]] std::vector<size_t> strips_in_order_of_kind() const {
    const size_t pixels = kTileSide * image_.width;
    std::vector<int> kinds(strips_.size());
    for (size_t first = 0; first < hints_.kinds.size(); first += pixels) {
      const auto [least, greatest] = std::ranges::minmax(
          hints_.kinds.subspan(first, std::min(pixels, hints_.kinds.size() - first)));
      kinds[first / pixels] = least + greatest;
    }
    std::vector<size_t> order(strips_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t strip) { return kinds[strip]; });
    return order;
  }

  // Joins neighbours in that order, the most alike first, while sharing codes saves bits.
  std::vector<CodeGroup> group_strips() {
    const std::vector<size_t> order = strips_in_order_of_kind();
    struct Band {
      size_t first_strip;  // which holds the counts of all
      double bits;
      double saving = 0;  // if it is joined with the next band
    };
    std::vector<Band> bands(strips_.size());
    const auto counts_of = [&](size_t band) -> SymbolCounts& {
      return strips_[bands[band].first_strip].counts;
    };
    const auto weigh = [&](size_t band) {
      bands[band].saving = band + 1 == bands.size()
                               ? 0
                               : bands[band].bits + bands[band + 1].bits -
                                     (counts_of(band) + counts_of(band + 1)).bits();
    };
    parallel_for(bands.size(), [&](size_t i) {
      bands[i] = {order[i], strips_[order[i]].counts.bits()};
    });
    parallel_for(bands.size(), weigh);
    for (auto best = bands.begin();
         (best = std::ranges::max_element(bands, {}, &Band::saving))->saving > 0;) {
      const auto band = static_cast<size_t>(best - bands.begin());
      counts_of(band) = counts_of(band) + counts_of(band + 1);
      best->bits += best[1].bits - best->saving;
      bands.erase(best + 1);
      weigh(band);
      if (band > 0) weigh(band - 1);
    }
    std::vector<CodeGroup> groups;
    for (const size_t strip : order) {
      if (groups.size() < bands.size() && bands[groups.size()].first_strip == strip)
        groups.emplace_back(strips_[strip].counts, hints_.has_few_differences);
      strips_[strip].group = static_cast<uint32_t>(groups.size() - 1);
    }
    return groups;
  }

  // An image with a pixel for each tile, whose red and green hold a number of its strip.
  void put_tile_image(uint32_t Strip::*number, BitWriter& out) const {
    out.put(std::countr_zero(kTileSide) - 2, 3);
    std::vector<Argb> tiles;
    for (const Strip& strip : strips_)
      tiles.insert(tiles.end(), ceil_div(image_.width, kTileSide), strip.*number << 8);
    out.put(0, 1);  // no cache
    const CodeGroup codes({tiles, false}, false);
    codes.describe(out);
    codes.put(tiles, out);
  }

  // All that precedes the prefix codes (3.4, 3.8).
  [[nodiscard]] BitWriter header() const {
    constexpr uint32_t kSignature = 0x2f;
    constexpr uint32_t kPredictorTransform = 0;
    constexpr uint32_t kSubtractGreenTransform = 2;
    BitWriter out;
    out.put(kSignature, 8);
    out.put(static_cast<uint32_t>(image_.width - 1), 14);
    out.put(static_cast<uint32_t>(image_.height() - 1), 14);
    const bool uses_alpha =
        std::ranges::any_of(image_.pixels.span(), [](Pixel pixel) { return pixel[3] != 255; });
    out.put(uses_alpha ? 1 : 0, 1);
    out.put(0, 3);  // the version
    // A set bit announces each optional part.
    if (hints_.channels_are_alike) out.put(kSubtractGreenTransform << 1 | 1, 3);
    out.put(kPredictorTransform << 1 | 1, 3);
    put_tile_image(&Strip::mode, out);
    out.put(0, 1);  // no more transforms
    out.put(hints_.has_few_differences ? 1 : 0, 1);
    if (hints_.has_few_differences) out.put(kCacheBits, 4);
    out.put(1, 1);  // tiles choose their codes
    put_tile_image(&Strip::group, out);
    return out;
  }

  const PixelGrid& image_;
  WebpHints hints_;
  HostArray<Argb> residuals_;
  std::vector<Strip> strips_;
};

std::string riff_chunk(const char* name, std::string_view form, std::string content) {
  const auto size = static_cast<uint32_t>(form.size() + content.size());
  content.insert(0, std::string(name).append(reinterpret_cast<const char*>(&size), 4).append(form));
  return std::move(content.append(size % 2, '\0'));
}

}  // namespace

std::string encode_webp(const PixelGrid& image, WebpHints hints, const ProgressShare& progress) {
  return riff_chunk("RIFF", "WEBP",
                    riff_chunk("VP8L", "", WebpEncoder(image, hints).encode(progress).bytes()));
}

}  // namespace splatkiln
