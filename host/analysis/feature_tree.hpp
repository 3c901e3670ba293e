// A k-d tree in 16 dimensions, which finds the nearest point among those not yet marked as taken.
#pragma once

#include <optional>
#include <vector>

#include "core/host_array.hpp"
#include "core/progress_share.hpp"

namespace splatkiln {

using Features = std::array<float, 16>;

float squared_distance(const Features& a, const Features& b);

class FeatureTree {
 public:
  struct Match {
    float squared_distance;
    uint32_t point;
  };

  // There must be a point, and all values must be finite.
  explicit FeatureTree(HostArray<Features> points, const ProgressShare& progress = {});

  // The nearest point that is not taken, if its distance is below 1.
  [[nodiscard]] std::optional<Match> nearest(const Features& query) const;
  // The same, but after visiting `most_nodes` nodes it settles for the nearest that it has seen. It
  // adds the nodes that it visited to `visited`.
  std::optional<Match> nearest(const Features& query, size_t most_nodes, size_t& visited) const;

  [[nodiscard]] bool is_taken(uint32_t point) const { return is_taken_[point]; }
  void take(uint32_t point);

 private:
  // Node n has the children 2n and 2n + 1, each with half of its entries.
  struct Node {
    Features low;
    Features high;
    uint32_t free_points;
  };
  struct Entry {
    float key;
    uint32_t point;
  };

  void build(size_t node, size_t begin, size_t end, const ProgressShare& progress);
  void search(size_t node, size_t begin, size_t end, const Features& query, Match& best,
              size_t& nodes_left) const;
  [[nodiscard]] float squared_gap(size_t node, const Features& query) const;

  HostArray<Features> points_;  // once the tree is built, in the entries' order
  HostArray<Entry> entries_;
  HostArray<uint32_t> leaf_of_;
  HostArray<Node> nodes_;
  std::vector<bool> is_taken_;
};

}  // namespace splatkiln
