#pragma once

#include <algorithm>
#include <vector>

namespace splatkiln {

// The `share` quantile of value_of(item). There must be an item, and `share` must be below 1.
template <class Item, class ValueOf>
double quantile(const std::vector<Item>& items, double share, const ValueOf& value_of) {
  std::vector<double> values(items.size());
  std::transform(items.begin(), items.end(), values.begin(), value_of);
  const auto place =
      values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace splatkiln
