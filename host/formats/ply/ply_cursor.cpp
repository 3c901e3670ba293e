#include "formats/ply/ply_cursor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace splatkiln {
namespace {

constexpr size_t kWindowBytes = size_t{64} << 10;
// A double written out in full has over 700 digits.
constexpr size_t kLongestNumber = 2048;

// Padding with zeros, and the Ctrl-Z that ends a DOS file, count too.
bool is_space(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

template <class T>
bool store(double value, std::byte* place) {
  if (std::is_integral_v<T> &&
      !(value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max() &&
        value == std::floor(value))) {
    return false;
  }
  const auto narrowed = static_cast<T>(value);
  memcpy(place, &narrowed, sizeof(T));
  return true;
}

// Returns whether the type holds the value.
bool store_as(PlyType type, double value, std::byte* place) {
  switch (type) {
    case PlyType::kInt8: return store<int8_t>(value, place);
    case PlyType::kUint8: return store<uint8_t>(value, place);
    case PlyType::kInt16: return store<int16_t>(value, place);
    case PlyType::kUint16: return store<uint16_t>(value, place);
    case PlyType::kInt32: return store<int32_t>(value, place);
    case PlyType::kUint32: return store<uint32_t>(value, place);
    case PlyType::kFloat: return store<float>(value, place);
    case PlyType::kDouble: break;
  }
  return store<double>(value, place);
}

}  // namespace

bool PlyCursor::refill() {
  const size_t left = window_.size() - position_;
  window_offset_ += std::exchange(position_, 0);
  window_.resize(std::min<uint64_t>(kWindowBytes, file_.size() - window_offset_));
  file_.read(window_offset_, window_.size(), window_.data());
  return window_.size() > left;
}

void PlyCursor::skip_rows(const PlyElement& element, uint64_t count) {
  element_ = &element;
  if (element.properties.empty() && element.lists.empty()) return;
  // Every value takes a byte or more, which also keeps the products below from overflowing.
  if (count > file_.size()) refuse_end();
  if (!element.lists.empty()) {
    for (uint64_t row = 0; row < count; ++row) visit_row(element, nullptr);
  } else if (is_ascii_) {
    skip_words(count * element.properties.size());
  } else {
    take_bytes(count * element.row_bytes, nullptr);
  }
}

void PlyCursor::read_row(const PlyElement& element, std::byte* row) {
  element_ = &element;
  visit_row(element, row);
}

void PlyCursor::visit_row(const PlyElement& element, std::byte* row) {
  size_t done = 0;
  for (const PlyList& list : element.lists) {
    take_scalars(element, std::exchange(done, list.scalars_before), list.scalars_before, row);
    skip_list(list);
  }
  take_scalars(element, done, element.properties.size(), row);
}

void PlyCursor::take_scalars(const PlyElement& element, size_t begin, size_t end, std::byte* row) {
  if (is_ascii_ && row == nullptr) return skip_words(end - begin);
  for (size_t i = begin; i < end; ++i) {
    const PlyProperty& scalar = element.properties[i];
    if (!is_ascii_) {
      take_bytes(size_of(scalar.type), row == nullptr ? nullptr : row + scalar.offset);
    } else if (const double value = take_number();
               !store_as(scalar.type, value, row + scalar.offset)) {
      refuse_value(fmt::format("{} doesn't fit the type of column '{}'", value, scalar.name));
    }
  }
}

void PlyCursor::skip_list(const PlyList& list) {
  std::array<std::byte, sizeof(double)> bytes{};
  if (!is_ascii_) take_bytes(size_of(list.length.type), bytes.data());
  const double length = is_ascii_ ? take_number() : list.length.value_in(bytes.data());
  if (length < 0 || length != std::floor(length))
    refuse_value(fmt::format("{} is no length of a list", length));
  if (length > static_cast<double>(file_.size())) refuse_end();
  const auto items = static_cast<uint64_t>(length);
  return is_ascii_ ? skip_words(items) : take_bytes(items * size_of(list.item_type), nullptr);
}

void PlyCursor::take_bytes(uint64_t count, std::byte* destination) {
  if (count > file_.size() - offset()) refuse_end();
  if (count > window_.size() - position_) {
    if (destination == nullptr) {
      window_offset_ += std::exchange(position_, 0) + count;
      return window_.clear();
    }
    refill();
  }
  if (destination != nullptr) memcpy(destination, &window_[position_], count);
  position_ += count;
}

void PlyCursor::skip_words(uint64_t count) {
  // Counting the ends of words in a block vectorizes, and is most of the time that opening takes.
  constexpr size_t kBlock = 128;
  while (count > 0) {
    for (; count > kBlock / 2 && position_ + kBlock < window_.size(); position_ += kBlock) {
      const char* block = &window_[position_];
      uint8_t ends = 0;
      for (size_t i = 0; i < kBlock; ++i)
        ends +=
            static_cast<int>(is_space(block[i + 1])) > static_cast<int>(is_space(block[i])) ? 1 : 0;
      count -= ends;
    }
    if (!has_more_words()) refuse_end();
    while ((position_ < window_.size() || refill()) && !is_space(window_[position_])) ++position_;
    --count;
  }
}

bool PlyCursor::has_more_words() {
  for (; position_ < window_.size() || refill(); ++position_) {
    if (!is_space(window_[position_])) return true;
  }
  return false;
}

bool PlyCursor::is_at_end_of_line() {
  for (; position_ < window_.size() || refill(); ++position_) {
    if (window_[position_] == '\n') return true;
    if (!is_space(window_[position_])) return false;
  }
  return true;
}

double PlyCursor::take_number() {
  if (!has_more_words()) refuse_end();
  if (window_.size() - position_ < kLongestNumber && window_offset_ + window_.size() < file_.size())
    refill();
  const char* word = &window_[position_];
  const char* limit = word + std::min(kLongestNumber, window_.size() - position_);
  double value = 0;
  const auto [end, error] = std::from_chars(*word == '+' ? word + 1 : word, limit, value);
  // The window, being a string, ends with a zero.
  if (const std::string_view rest(end, limit);
      end != word &&
      (rest.starts_with("#QNAN") || rest.starts_with("#IND") || rest.starts_with("#INF"))) {
    // As older Windows programs print them.
    value *= rest.starts_with("#INF") ? HUGE_VAL : NAN;
    skip_words(1);
    return value;
  }
  if (error == std::errc::invalid_argument || !is_space(*end)) {
    const std::string_view text(word, std::find_if(word, std::min(limit, word + 40), is_space));
    refuse_value(fmt::format("'{}' is not a number{}", text,
                             text.find(',') == std::string::npos ? "" : " with a decimal point"));
  }
  position_ += static_cast<size_t>(end - word);
  return error == std::errc() ? value : std::strtod(word, nullptr);
}

void PlyCursor::refuse_end() const {
  file_.refuse(
      fmt::format("the file is truncated: its header declares {} '{}' rows, but it ends before "
                  "them; copy or export it again",
                  element_->count, element_->name.substr(0, 40)));
}

void PlyCursor::refuse_value(std::string_view problem) const {
  file_.refuse(
      fmt::format("near byte {}, {}; correct it, or export the scene again", offset(), problem));
}

}  // namespace splatkiln
