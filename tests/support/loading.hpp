#pragma once

#include "formats/format.hpp"
#include "operations/load_scene.hpp"
#include "support/files.hpp"

namespace splatkiln::test {

inline LoadedScene load_recipe(const Recipe& recipe, const ScenePlan& plan = {true, true}) {
  Progress unheard;
  return load_scene(recipe, plan, *cpu::supported_kernels().front(), unheard);
}

// With the values that the file has.
inline Scene scene_in(const std::string& path, int level = 0) {
  return load_recipe(Recipe(open_scene(path, level))).scene;
}

inline std::string all_bytes(const Scene& scene) {
  return bytes_of(scene.splats) + bytes_of(scene.sh_bytes) + bytes_of(scene.sh_floats) +
         bytes_of(scene.extras);
}

// A test that reads files in a folder of its own.
class Reading : public InFolder {
 protected:
  Scene scene_of(const std::string& name, const std::string& bytes) {
    return scene_in(save(name, bytes));
  }

  // Checks that the message names a file and a way out.
  std::string refusal_of(const std::string& name, int level = 0) {
    std::string message = error_of([&] { scene_in(path(name), level); });
    EXPECT_THAT(message, AllOf(StartsWith(path("")), HasSubstr("; ")));
    return message;
  }

  std::string refusal_of(const std::string& name, const std::string& bytes) {
    save(name, bytes);
    return refusal_of(name);
  }
};

}  // namespace splatkiln::test
