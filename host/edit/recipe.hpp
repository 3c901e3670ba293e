// A scene that is not yet loaded: its sources, and what happens to each batch on its way.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/scene.hpp"
#include "core/settings.hpp"
#include "edit/transform.hpp"

namespace splatkiln {

// Several threads call it at once.
using BatchEdit = std::function<void(Batch&)>;

struct Recipe {
  // A filter whose effect the user is told. All parts that it acts on share one.
  struct FilterName {
    std::string scene;
    setting::Name setting;
  };

  struct Step {
    BatchEdit edit;
    std::shared_ptr<const FilterName> filter = nullptr;
  };

  struct Part {
    std::shared_ptr<SplatSource> source;
    std::vector<Step> steps;
  };

  struct InputFile {
    std::string path;
    std::string format;
    uint64_t bytes = 0;
    uint64_t splats = 0;
  };

  // Where the scene came from, however often it was loaded since.
  struct History {
    std::vector<InputFile> files;
    uint64_t splats_read = 0;
    FaultCounts dropped{};
    // It is one compressed PLY, neither turned nor sorted, so its chunks would pack as they were.
    bool has_own_chunks = false;
  };

  explicit Recipe(const std::shared_ptr<SplatSource>& source);

  // One after another. It has the highest degree and all extra columns, and the comments and the
  // render mode only where all agree. `recipes` must not be empty.
  static Recipe merged(std::vector<Recipe> recipes);

  // Replaces the sources and edits by a scene that they gave. The pending transform stays.
  void continue_from(const std::shared_ptr<SplatSource>& loaded);

  void add(const BatchEdit& edit);
  void add_filter(const BatchEdit& edit, std::optional<setting::Name> setting = std::nullopt);

  // Changes the splats' values, so that `frame` then takes them to the world.
  void move_into(const Transform& frame);
  // Drops the higher bands, or adds zeros for them.
  void set_sh_degree(int degree);

  // Before any filter.
  [[nodiscard]] uint64_t source_splats() const;
  // Of its sources, for messages.
  [[nodiscard]] std::string name() const;

  std::vector<Part> parts;
  History history;
  SceneInfo info;  // after the edits
  // Transforms gather here, so that the values are rounded only once.
  Transform to_world;
  // The f_rest columns have other numbers than in a file of degree 4.
  bool has_cut_sh = false;
  bool needs_extras = false;
  bool has_filters = false;
};

}  // namespace splatkiln
