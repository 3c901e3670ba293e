#include "formats/sog/prefix_code.hpp"

#include <algorithm>
#include <array>

namespace splatkiln {
namespace {

// Huffman's code lengths for two or more weights in ascending order. The first is the longest.
std::vector<unsigned> huffman_lengths(std::vector<uint64_t> weights) {
  const size_t leaves = weights.size();
  // Joined nodes are appended in ascending order too, so the lightest heads one of the two lists.
  std::vector<size_t> parents(2 * leaves - 1);
  size_t next_leaf = 0;
  size_t next_joined = leaves;
  const auto take_lightest = [&] {
    const bool is_leaf = next_leaf < leaves && (next_joined == weights.size() ||
                                                weights[next_leaf] <= weights[next_joined]);
    const size_t node = is_leaf ? next_leaf++ : next_joined++;
    parents[node] = weights.size();
    return weights[node];
  };
  while (weights.size() < parents.size()) {
    const uint64_t first = take_lightest();
    weights.push_back(first + take_lightest());
  }
  std::vector<unsigned> depths(parents.size());
  for (size_t node = parents.size() - 1; node-- > 0;) depths[node] = depths[parents[node]] + 1;
  depths.resize(leaves);
  return depths;
}

uint16_t with_bits_reversed(uint32_t value, unsigned bits) {
  uint32_t reversed = 0;
  for (unsigned bit = 0; bit < bits; ++bit) reversed = reversed << 1 | (value >> bit & 1);
  return static_cast<uint16_t>(reversed);
}

// A table of code lengths is itself a row of symbols: a length, or one of these three.
struct Repeat {
  uint32_t symbol;
  size_t fewest;
  unsigned extra_bits;
};
constexpr Repeat kRepeatLast{16, 3, 2};
constexpr Repeat kFewZeros{17, 3, 3};
constexpr Repeat kManyZeros{18, 11, 7};
constexpr std::array<uint8_t, 19> kLengthSymbolOrder{17, 18, 0, 1,  2,  3,  4,  5,  16, 6,
                                                     7,  8,  9, 10, 11, 12, 13, 14, 15};

}  // namespace

void BitWriter::append(const BitWriter& other) {
  for (const uint32_t word : other.words_) put(word, 32);
  put(static_cast<uint32_t>(other.pending_), other.pending_bits_);
}

std::string BitWriter::bytes() const {
  std::string all(reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(uint32_t));
  return all.append(reinterpret_cast<const char*>(&pending_), (pending_bits_ + 7) / 8);
}

PrefixCode::PrefixCode(std::span<const uint32_t> counts, unsigned most_bits)
    : words_(counts.size()) {
  std::vector<uint32_t> used;
  for (uint32_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] > 0) used.push_back(only_symbol_ = symbol);
  }
  has_choice_ = used.size() > 1;
  if (!has_choice_) return;
  std::ranges::stable_sort(used, {}, [&](uint32_t symbol) { return counts[symbol]; });

  // Counting the rarest symbols as more frequent than they are shortens the longest words.
  std::vector<unsigned> lengths;
  for (uint64_t least = 1; lengths.empty() || lengths[0] > most_bits; least *= 2) {
    std::vector<uint64_t> weights(used.size());
    for (size_t i = 0; i < used.size(); ++i)
      weights[i] = std::max<uint64_t>(counts[used[i]], least);
    lengths = huffman_lengths(std::move(weights));
  }
  for (size_t i = 0; i < used.size(); ++i) words_[used[i]].bits = static_cast<uint16_t>(lengths[i]);

  uint32_t next = 0;
  for (unsigned bits = 1; bits <= lengths[0]; ++bits, next *= 2) {
    for (Word& word : words_) {
      if (word.bits == bits) word.value = with_bits_reversed(next++, bits);
    }
  }
}

void PrefixCode::describe(BitWriter& out) const {
  out.put(has_choice_ ? 0 : 1, 1);
  if (has_choice_) return describe_lengths(out);
  out.put(0, 1);  // one symbol,
  out.put(1, 1);  // in eight bits
  out.put(only_symbol_, 8);
}

void PrefixCode::describe_lengths(BitWriter& out) const {
  struct Item {
    uint32_t symbol;
    uint32_t extra = 0;
    unsigned extra_bits = 0;
  };
  std::vector<Item> items;
  for (size_t at = 0; at < words_.size();) {
    const unsigned length = words_[at].bits;
    size_t run = 1;
    while (at + run < words_.size() && words_[at + run].bits == length) ++run;
    const Repeat repeat = length > 0                ? kRepeatLast
                          : run < kManyZeros.fewest ? kFewZeros
                                                    : kManyZeros;
    if (run >= repeat.fewest && (length == 0 || (at > 0 && words_[at - 1].bits == length))) {
      run = std::min(run, repeat.fewest + (1U << repeat.extra_bits) - 1);
      items.push_back(
          {repeat.symbol, static_cast<uint32_t>(run - repeat.fewest), repeat.extra_bits});
      at += run;
    } else {
      items.push_back({length});
      ++at;
    }
  }
  std::array<uint32_t, kLengthSymbolOrder.size()> counts{};
  for (const Item& item : items) ++counts[item.symbol];
  // Equal lengths become a length and its repeats, so there are always two kinds of item.
  const PrefixCode of_lengths(counts, 7);
  out.put(kLengthSymbolOrder.size() - 4, 4);
  for (const uint8_t symbol : kLengthSymbolOrder) out.put(of_lengths.words_[symbol].bits, 3);
  out.put(0, 1);  // the table covers the whole alphabet
  for (const Item& item : items) {
    of_lengths.put(item.symbol, out);
    out.put(item.extra, item.extra_bits);
  }
}

}  // namespace splatkiln
