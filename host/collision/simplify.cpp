// After Garland and Heckbert, "Surface Simplification Using Quadric Error Metrics" (1997). In place
// of their priority queue it works in rounds, each of which sorts the cheapest collapses.
#include "collision/simplify.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace splatkiln {
namespace {

double dot_product(const Double3& a, const Double3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// A weighted sum of squared distances from planes, as a function of a point.
class Quadric {
 public:
  // The plane through `point`, weighted by the length of `normal`.
  void add_plane(const Double3& normal, const Double3& point) {
    const double length = std::sqrt(dot_product(normal, normal));
    if (length == 0) return;
    const std::array plane{normal[0], normal[1], normal[2], -dot_product(normal, point)};
    for (int row = 0, term = 0; row < 4; ++row) {
      for (int column = row; column < 4; ++column)
        terms_[term++] += (row == column ? 1 : 2) * plane[row] * plane[column] / length;
    }
    weight_ += length;
  }

  Quadric& operator+=(const Quadric& other) {
    for (size_t term = 0; term < terms_.size(); ++term) terms_[term] += other.terms_[term];
    weight_ += other.weight_;
    return *this;
  }

  [[nodiscard]] double mean_at(const Double3& point) const {
    const std::array at{point[0], point[1], point[2], 1.0};
    double sum = 0;
    for (int row = 0, term = 0; row < 4; ++row) {
      for (int column = row; column < 4; ++column) sum += terms_[term++] * at[row] * at[column];
    }
    return weight_ > 0 ? std::max(0.0, sum) / weight_ : 0;
  }

 private:
  std::array<double, 10> terms_{};  // the upper half of a symmetric 4 x 4 matrix
  double weight_ = 0;
};

class Simplifier {
 public:
  explicit Simplifier(TriangleMesh& mesh) : mesh_(mesh), quadrics_(mesh.positions.size()) {
    for (const UInt3& triangle : mesh.triangles.span()) {
      Quadric plane;
      plane.add_plane(normal_of(triangle), point(triangle[0]));
      for (const uint32_t vertex : triangle) quadrics_[vertex] += plane;
    }
  }

  // Returns whether any triangle went.
  bool run_round(uint64_t most_triangles, bool may_flip) {
    list_fans();
    const size_t before = mesh_.triangles.size();
    size_t left = before;
    // A vertex takes part in one collapse a round, so that its fan and its cost stay right.
    std::vector<bool> is_used(quadrics_.size());
    for (const Collapse& collapse : cheapest_collapses((left - most_triangles) / 2, may_flip)) {
      if (left <= most_triangles) break;
      if (is_used[collapse.from] || is_used[collapse.to]) continue;
      if (!may_flip && flips(collapse.from, collapse.to)) continue;
      is_used[collapse.from] = is_used[collapse.to] = true;
      quadrics_[collapse.to] += quadrics_[collapse.from];
      worst_ = std::max(worst_, collapse.cost);
      for (const uint32_t index : fan(collapse.from)) {
        UInt3& triangle = mesh_.triangles[index];
        if (is_collapsed(triangle)) continue;
        std::ranges::replace(triangle, collapse.from, collapse.to);
        left -= is_collapsed(triangle) ? 1 : 0;
      }
    }
    const std::span all = mesh_.triangles.span();
    mesh_.triangles.truncate(std::remove_if(all.begin(), all.end(), is_collapsed) - all.begin());
    return left < before;
  }

  void drop_unused_vertices() {
    list_fans();
    std::vector<uint32_t> old_to_new(quadrics_.size());
    uint32_t kept = 0;
    for (uint32_t vertex = 0; vertex < old_to_new.size(); ++vertex) {
      old_to_new[vertex] = kept;
      if (!fan(vertex).empty()) mesh_.positions[kept++] = mesh_.positions[vertex];
    }
    mesh_.positions.truncate(kept);
    for (UInt3& triangle : mesh_.triangles.span()) {
      for (uint32_t& vertex : triangle) vertex = old_to_new[vertex];
    }
  }

  [[nodiscard]] double error() const { return std::sqrt(double{worst_}); }

 private:
  struct Collapse {
    float cost;
    uint32_t from;
    uint32_t to;

    bool operator<(const Collapse& other) const {
      return cost != other.cost ? cost < other.cost : from < other.from;
    }
  };

  static bool is_collapsed(const UInt3& triangle) {
    return triangle[0] == triangle[1] || triangle[1] == triangle[2] || triangle[2] == triangle[0];
  }

  // From the first vertex, so that a mesh far from the origin loses no precision.
  [[nodiscard]] Double3 point(uint32_t vertex) const {
    Double3 place{};
    for (int axis = 0; axis < 3; ++axis)
      place[axis] = double{mesh_.positions[vertex][axis]} - mesh_.positions[0][axis];
    return place;
  }

  [[nodiscard]] Double3 normal_of(const UInt3& triangle) const {
    const Double3 corner = point(triangle[0]);
    Double3 a = point(triangle[1]);
    Double3 b = point(triangle[2]);
    for (int axis = 0; axis < 3; ++axis) {
      a[axis] -= corner[axis];
      b[axis] -= corner[axis];
    }
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  }

  // The triangles around a vertex.
  [[nodiscard]] std::span<const uint32_t> fan(uint32_t vertex) const {
    return std::span(fans_).subspan(starts_[vertex], starts_[vertex + 1] - starts_[vertex]);
  }

  void list_fans() {
    starts_.assign(quadrics_.size() + 1, 0);
    for (const UInt3& triangle : mesh_.triangles.span()) {
      for (const uint32_t vertex : triangle) ++starts_[vertex];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    fans_.resize(starts_.back());
    for (uint32_t index = 0; index < mesh_.triangles.size(); ++index) {
      for (const uint32_t vertex : mesh_.triangles[index]) fans_[--starts_[vertex]] = index;
    }
  }

  // Whether a triangle that stays would turn over, or lose its area.
  [[nodiscard]] bool flips(uint32_t from, uint32_t to) const {
    return std::ranges::any_of(fan(from), [&](uint32_t index) {
      const UInt3& triangle = mesh_.triangles[index];
      UInt3 changed = triangle;
      std::ranges::replace(changed, from, to);
      return !is_collapsed(changed) && dot_product(normal_of(triangle), normal_of(changed)) <= 0;
    });
  }

  // Each vertex's best collapse, in order of cost. The dearer ones wait for a later round: at most
  // a quarter are listed, and not many more than are `needed`.
  [[nodiscard]] std::vector<Collapse> cheapest_collapses(size_t needed, bool may_flip) const {
    std::vector<Collapse> all;
    std::vector<Collapse> own;
    for (uint32_t from = 0; from < quadrics_.size(); ++from) {
      own.clear();
      for (const uint32_t index : fan(from)) {
        const UInt3& triangle = mesh_.triangles[index];
        const uint32_t to = triangle[triangle[0] == from ? 1 : triangle[1] == from ? 2 : 0];
        own.push_back({static_cast<float>(quadrics_[from].mean_at(point(to))), from, to});
      }
      while (!own.empty()) {
        const auto best = std::min_element(own.begin(), own.end());
        if (may_flip || !flips(from, best->to)) {
          all.push_back(*best);
          break;
        }
        own.erase(best);
      }
    }
    const auto end = all.begin() + static_cast<ptrdiff_t>(std::clamp(
                                       needed, ceil_div(all.size(), 32), ceil_div(all.size(), 4)));
    std::nth_element(all.begin(), end, all.end());
    all.erase(end, all.end());
    std::sort(all.begin(), all.end());
    return all;
  }

  TriangleMesh& mesh_;
  std::vector<Quadric> quadrics_;  // of the vertices
  std::vector<uint32_t> starts_;   // of each vertex's triangles in `fans_`
  std::vector<uint32_t> fans_;
  float worst_ = 0;
};

}  // namespace

double simplify(TriangleMesh& mesh, uint64_t most_triangles, const ProgressShare& progress) {
  if (mesh.triangles.size() <= most_triangles) {
    progress.advance(1);
    return 0;
  }
  const size_t excess = mesh.triangles.size() - most_triangles;
  Simplifier simplifier(mesh);
  while (mesh.triangles.size() > most_triangles) {
    const size_t before = mesh.triangles.size();
    if (!simplifier.run_round(most_triangles, /*may_flip=*/false))
      simplifier.run_round(most_triangles, /*may_flip=*/true);
    progress.advance(before - std::max<size_t>(mesh.triangles.size(), most_triangles), excess);
  }
  simplifier.drop_unused_vertices();
  return simplifier.error();
}

}  // namespace splatkiln
