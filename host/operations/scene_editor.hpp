// Runs a source's actions. Those on single splats only add to a recipe, and cost no memory; those
// on the whole scene load it.
#pragma once

#include "operations/load_scene.hpp"
#include "operations/source.hpp"

namespace splatkiln {

class SceneEditor {
 public:
  SceneEditor(const Source& source, Context& context)
      : context_(context),
        seed_(source.seed),
        expects_broken_(has_action<BrokenFilter>(source.all_actions())) {}

  void apply(const Actions& actions, Recipe& recipe);

  // Of the splats that a load has left out: those that each filter removed, and the broken ones.
  void tell_of_removed(const Recipe& recipe, const LoadedScene& loaded) const;
  // In a warning, or in a note if they are expected.
  void tell_of_broken(const std::string& name, uint64_t splats, const FaultCounts& dropped) const;
  void expect_broken_splats() { expects_broken_ = true; }

 private:
  void apply(const Transform& transform, Recipe& recipe);
  void apply(const BrokenFilter& filter, Recipe& recipe);
  void apply(const HarmonicsFilter& filter, Recipe& recipe);
  void apply(const MortonOrder& order, Recipe& recipe);
  void apply(const VoxelFilter& filter, Recipe& recipe);
  void apply(const Decimation& decimation, Recipe& recipe);
  void apply(const Describe& describe, Recipe& recipe);
  template <class Filter>
  void apply(const Filter& filter, Recipe& recipe);

  void tell_of_filter(const Recipe::FilterName& filter, uint64_t splats, uint64_t removed) const;
  // With all columns.
  Scene load_valid_splats(Recipe& recipe) const;
  HostArray<uint32_t> rows_passing(const VoxelFilter& filter, const Scene& scene,
                                   const Recipe& recipe);

  Context& context_;
  std::optional<Double3> seed_;
  bool expects_broken_;
};

// Ends as in "2 position, 1 scale".
std::string describe_faults(const FaultCounts& counts);

}  // namespace splatkiln
