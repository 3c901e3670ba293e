// Lists that threads fill apart, where nobody knows their sizes beforehand.
#pragma once

#include <algorithm>
#include <vector>

#include "core/host_array.hpp"
#include "core/parallel.hpp"

namespace splatkiln {

// Each has a cache line of its own.
template <class T>
struct alignas(64) Part {
  std::vector<T> values;
};

// Empties the parts.
template <class T>
HostArray<T> joined(std::vector<Part<T>>& parts) {
  std::vector<size_t> starts{0};
  for (const Part<T>& part : parts) starts.push_back(starts.back() + part.values.size());
  HostArray<T> all(starts.back());
  parallel_for(parts.size(), [&](size_t index) {
    const std::vector<T> values = std::move(parts[index].values);
    std::copy(values.begin(), values.end(), all.data() + starts[index]);
  });
  return all;
}

}  // namespace splatkiln
