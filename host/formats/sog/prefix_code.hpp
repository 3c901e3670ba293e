// The bit stream and the prefix (Huffman) codes of lossless WebP, RFC 9649 section 3.7.2.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace splatkiln {

// Fills each byte from its lowest bit.
class BitWriter {
 public:
  // `value` must fit in `bits`, which are at most 32.
  void put(uint32_t value, unsigned bits) {
    pending_ |= uint64_t{value} << pending_bits_;
    pending_bits_ += bits;
    if (pending_bits_ < 32) return;
    words_.push_back(static_cast<uint32_t>(pending_));
    pending_ >>= 32;
    pending_bits_ -= 32;
  }

  void append(const BitWriter& other);
  // The last byte is padded with zeros.
  [[nodiscard]] std::string bytes() const;

 private:
  std::vector<uint32_t> words_;
  uint64_t pending_ = 0;
  unsigned pending_bits_ = 0;
};

class PrefixCode {
 public:
  PrefixCode() = default;
  // A short code for symbols that occur this often. If only one does, it must be below 256.
  explicit PrefixCode(std::span<const uint32_t> counts, unsigned most_bits = 15);

  // Writes the table from which a decoder builds the same code.
  void describe(BitWriter& out) const;

  void put(size_t symbol, BitWriter& out) const {
    out.put(words_[symbol].value, words_[symbol].bits);
  }

 private:
  struct Word {
    uint16_t value = 0;
    uint16_t bits = 0;
  };

  void describe_lengths(BitWriter& out) const;

  std::vector<Word> words_;
  // A code of one symbol spends no bits on it.
  bool has_choice_ = false;
  uint32_t only_symbol_ = 0;
};

}  // namespace splatkiln
