// Lists of unknown size that parallel tasks fill separately, and that are then concatenated.
#pragma once

#include <algorithm>
#include <vector>

#include "core/host_array.hpp"
#include "core/parallel.hpp"

namespace splatkiln {

// Aligned to a cache line, to avoid false sharing.
template <class T>
struct alignas(64) Part {
  std::vector<T> values;
};

// Concatenates the parts in order, and leaves them empty.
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
