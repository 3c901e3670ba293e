#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace splatkiln {

// Joins the numbers below a size into sets, on one thread. A set's root is its lowest number, and a
// parent always comes before its children.
template <class Item>
class UnionFind {
 public:
  explicit UnionFind(size_t size = 0) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), Item{0});
  }

  void join(Item one, Item other) {
    if (parents_[one] == parents_[other]) return;
    one = root_of(one);
    other = root_of(other);
    parents_[std::max(one, other)] = std::min(one, other);
  }

  Item root_of(Item item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  [[nodiscard]] Item parent_of(Item item) const { return parents_[item]; }

 private:
  std::vector<Item> parents_;
};

}  // namespace splatkiln
