#include "formats/gltf/scene_graph.hpp"

#include <fmt/format.h>

namespace splatkiln::gltf {
namespace {

template <size_t kCount>
std::array<double, kCount> numbers_of(const JsonValue& node, const std::string& key,
                                      std::array<double, kCount> values) {
  for (size_t i = 0; node.has(key) && i < kCount; ++i) values[i] = node[key][i].number();
  return values;
}

Affine transform_of(const JsonValue& node) {
  if (node.has("matrix")) {
    const auto m = numbers_of<16>(node, "matrix", {});
    return {{{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}}, {m[12], m[13], m[14]}};
  }
  const auto [x, y, z, w] = numbers_of<4>(node, "rotation", {0, 0, 0, 1});
  if (x == 0 && y == 0 && z == 0 && w == 0) node["rotation"].refuse("is zero");
  return Affine::of(numbers_of<3>(node, "translation", {}), {w, x, y, z},
                    numbers_of<3>(node, "scale", {1, 1, 1}));
}

// Of the copies of a node's mesh, within that node.
std::vector<Affine> copies_of(const GlbFile& glb, const JsonValue& node) {
  const std::string extension(kInstancing);
  if (!node.has("extensions") || !node["extensions"].has(extension)) return {Affine()};
  const JsonValue attributes = node["extensions"][extension]["attributes"];
  std::optional<size_t> count;
  const auto values_of = [&](const std::string& name, size_t width) {
    if (!attributes.has(name)) return std::vector<double>();
    const Accessor found = glb.accessor(attributes[name], width, {kFloat, kInt8, kInt16});
    if (found.count > kMostInstances || count.value_or(found.count) != found.count)
      attributes[name].refuse("has too many instances, or not as many as the other attributes");
    count = found.count;
    return glb.rows_of(found, width, 0, found.count);
  };
  const std::vector<double> t = values_of("TRANSLATION", 3);
  const std::vector<double> r = values_of("ROTATION", 4);
  const std::vector<double> s = values_of("SCALE", 3);
  std::vector<Affine> copies(count.value_or(1));
  for (size_t i = 0; i < copies.size(); ++i) {
    copies[i] =
        Affine::of(t.empty() ? Double3{} : Double3{t[3 * i], t[3 * i + 1], t[3 * i + 2]},
                   r.empty() ? Quaternion{1, 0, 0, 0}
                             : Quaternion{r[4 * i + 3], r[4 * i], r[4 * i + 1], r[4 * i + 2]},
                   s.empty() ? Double3{1, 1, 1} : Double3{s[3 * i], s[3 * i + 1], s[3 * i + 2]});
  }
  return copies;
}

bool is_hidden(const JsonValue& node) {
  const std::string extension(kVisibility);
  return node.has("extensions") && node["extensions"].has(extension) &&
         node["extensions"][extension].has("visible") &&
         !node["extensions"][extension]["visible"].truth();
}

std::vector<size_t> nodes_in(const JsonValue& holder, const std::string& key, size_t node_count) {
  std::vector<size_t> nodes(holder.has(key) ? holder[key].size() : 0);
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i] = holder[key][i].whole();
    if (nodes[i] >= node_count) holder[key][i].refuse("is no node");
  }
  return nodes;
}

std::vector<size_t> parentless(const JsonValue& nodes) {
  std::vector<bool> is_child(nodes.size());
  for (size_t node = 0; node < nodes.size(); ++node) {
    for (const size_t child : nodes_in(nodes[node], "children", nodes.size()))
      is_child[child] = true;
  }
  std::vector<size_t> roots;
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (!is_child[node]) roots.push_back(node);
  }
  return roots;
}

std::vector<Instance> instances_under(const std::vector<size_t>& roots, const GlbFile& glb,
                                      const std::vector<bool>& is_wanted) {
  const JsonValue nodes = glb.json()["nodes"];
  std::vector<Instance> instances;
  std::vector<bool> is_seen(nodes.size());
  std::vector<std::pair<size_t, Affine>> pending;
  const auto add = [&](const std::vector<size_t>& children, const Affine& parent) {
    for (size_t i = children.size(); i-- > 0;) pending.emplace_back(children[i], parent);
  };
  for (add(roots, {}); !pending.empty();) {
    const auto [index, parent] = pending.back();
    pending.pop_back();
    const JsonValue node = nodes[index];
    if (is_seen[index]) node.refuse("comes twice in the tree of nodes");
    is_seen[index] = true;
    const Affine to_world = is_hidden(node) ? Affine{Matrix3{}} : parent.after(transform_of(node));
    add(nodes_in(node, "children", nodes.size()), to_world);
    if (!node.has("mesh")) continue;
    const size_t mesh = node["mesh"].whole(is_wanted.size() - 1);
    if (!is_wanted[mesh]) continue;
    for (const Affine& copy : copies_of(glb, node))
      instances.push_back({mesh, to_world.after(copy)});
    if (instances.size() > kMostInstances)
      node.refuse(fmt::format("is beyond the limit of {} instances", kMostInstances));
  }
  return instances;
}

}  // namespace

std::vector<Instance> instances_of(const GlbFile& glb, const std::vector<bool>& is_wanted) {
  const JsonValue& json = glb.json();
  std::vector<Instance> instances;
  if (json.has("nodes") && json.has("scenes") && json["scenes"].size() > 0) {
    const JsonValue scene = json["scenes"][whole_or_zero(json, "scene")];
    instances = instances_under(nodes_in(scene, "nodes", json["nodes"].size()), glb, is_wanted);
  }
  if (json.has("nodes") && instances.empty())
    instances = instances_under(parentless(json["nodes"]), glb, is_wanted);
  if (!instances.empty()) return instances;
  for (size_t mesh = 0; mesh < is_wanted.size(); ++mesh) {
    if (is_wanted[mesh]) instances.push_back({mesh, {}});
  }
  return instances;
}

}  // namespace splatkiln::gltf
