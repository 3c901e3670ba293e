// A scene that is not yet loaded: its sources, and what happens to each batch on its way.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/scene.hpp"
#include "edit/transform.hpp"

namespace splatkiln {

// Several threads call it at once.
using BatchEdit = std::function<void(Batch&)>;

struct Recipe {
  struct Part {
    std::shared_ptr<SplatSource> source;
    std::vector<BatchEdit> edits;
  };

  explicit Recipe(const std::shared_ptr<SplatSource>& source);

  // One after another. It has the highest degree and all extra columns, and the comments and the
  // render mode only where all agree. `recipes` must not be empty.
  static Recipe merged(std::vector<Recipe> recipes);

  void add(const BatchEdit& edit);
  void add_filter(const BatchEdit& edit);

  // Changes the splats' values, so that `frame` then takes them to the world.
  void move_into(const Transform& frame);
  // Drops the higher bands, or adds zeros for them.
  void set_sh_degree(int degree);

  // Before any filter.
  [[nodiscard]] uint64_t source_splats() const;
  // Of its sources, for messages.
  [[nodiscard]] std::string name() const;

  std::vector<Part> parts;
  SceneInfo info;  // after the edits
  // Transforms gather here, so that the values are rounded only once.
  Transform to_world;
  // The f_rest columns have other numbers than in a file of degree 4.
  bool has_cut_sh = false;
  bool needs_extras = false;
  bool has_filters = false;
};

}  // namespace splatkiln
