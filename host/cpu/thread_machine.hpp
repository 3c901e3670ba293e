// The Machine (see core/cells.hpp) that runs on the CPU's threads.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "core/host_array.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "cpu/radix_sort.hpp"

namespace splatkiln::cpu {

class ThreadMachine {
 public:
  template <class T>
  using Array = HostArray<T>;
  template <class T>
  using Span = std::span<T>;

  template <class T>
  HostArray<T> array(size_t count) {
    return HostArray<T>(count);
  }

  template <class T>
  HostArray<T> zeros(size_t count) {
    HostArray<T> values(count);
    for_each(count, [&](size_t i) { values[i] = T{}; });
    return values;
  }

  template <class Body>
  void for_each(size_t count, const Body& body) {
    parallel_pieces(count, kPiece, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) body(i);
    });
  }

  template <class Body>
  void for_each_heavy(size_t count, const Body& body) {
    parallel_pieces(count, std::clamp<size_t>(count / 256, 1, 256), [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) body(i);
    });
  }

  template <class T, class Map, class Join>
  T reduce(size_t count, const Map& map, const T& identity, const Join& join) {
    const std::vector<T> parts = reduce_pieces(count, map, identity, join);
    return std::accumulate(parts.begin(), parts.end(), identity, join);
  }

  template <class T>
  T exclusive_scan(HostArray<T>& values) {
    std::vector<T> starts = reduce_pieces(
        values.size(), [&](size_t i) { return values[i]; }, T{0}, std::plus<T>());
    T total = 0;
    for (T& start : starts) total += std::exchange(start, total);
    parallel_pieces(values.size(), kPiece, [&](size_t begin, size_t end) {
      T sum = starts[begin / kPiece];
      for (size_t i = begin; i < end; ++i) sum += std::exchange(values[i], sum);
    });
    return total;
  }

  template <class T>
  void scan(HostArray<T>& values) {
    exclusive_scan(values);
  }

  template <class Value>
  void sort_pairs(HostArray<uint64_t>& keys, HostArray<Value>& values, int key_bits) {
    // Where both fit one word, the passes move half as many bytes.
    if constexpr (sizeof(Value) == sizeof(uint32_t)) {
      if (key_bits <= 32) return sort_pairs_as<uint32_t>(keys, values, key_bits);
    }
    sort_pairs_as<uint64_t>(keys, values, key_bits);
  }

  template <class T>
  HostArray<T> to_device(std::span<const T> values) {
    HostArray<T> copy(values.size());
    std::ranges::copy(values, copy.data());
    return copy;
  }

  static size_t spare_items() { return 0; }

  template <class T>
  HostArray<T> to_host(HostArray<T>&& values) {
    return std::move(values);
  }

 private:
  // Even light work on this many items takes tens of microseconds; scheduling it takes about one.
  static constexpr size_t kPiece = 8192;

  // The keys must have no bits above `key_bits`.
  template <class Key, class Value>
  void sort_pairs_as(HostArray<uint64_t>& keys, HostArray<Value>& values, int key_bits) {
    struct Pair {
      Key key;
      Value value;
    };
    HostArray<Pair> pairs(keys.size());
    HostArray<Pair> spare(keys.size());
    for_each(keys.size(), [&](size_t i) { pairs[i] = {static_cast<Key>(keys[i]), values[i]}; });
    radix_sort_in(pairs, spare, key_bits, [](const Pair& pair) { return pair.key; });
    for_each(keys.size(), [&](size_t i) {
      keys[i] = pairs[i].key;
      values[i] = pairs[i].value;
    });
  }

  template <class T, class Map, class Join>
  std::vector<T> reduce_pieces(size_t count, const Map& map, const T& identity, const Join& join) {
    std::vector<T> parts(ceil_div(count, kPiece), identity);
    parallel_pieces(count, kPiece, [&](size_t begin, size_t end) {
      T part = identity;
      for (size_t i = begin; i < end; ++i) part = join(part, map(i));
      parts[begin / kPiece] = part;
    });
    return parts;
  }
};

}  // namespace splatkiln::cpu
