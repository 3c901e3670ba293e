#include "edit/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "edit/mover.hpp"

namespace splatkiln {
namespace {

SceneInfo merged_info(const std::vector<Recipe>& recipes) {
  SceneInfo merged = recipes.front().info;
  for (const Recipe& recipe : recipes) {
    const SceneInfo& info = recipe.info;
    merged.sh_degree = std::max(merged.sh_degree, info.sh_degree);
    if (info.mode != merged.mode) merged.mode = RenderMode::kDefault;
    if (info.comments != merged.comments) merged.comments.clear();
    if (info.sog != merged.sog) merged.sog = {};
    merged.has_linear_opacity |= info.has_linear_opacity;
    merged.has_exact_positions |= info.has_exact_positions;
    merged.opacity_may_exceed_one |= info.opacity_may_exceed_one;
    merged.has_merged_opacities |= info.has_merged_opacities;
    for (const ExtraColumn& column : info.extra_columns) {
      const size_t place = merged.extra_named(column.name);
      if (place == merged.extra_columns.size()) merged.extra_columns.push_back(column);
      ExtraColumn::Type& type = merged.extra_columns[place].type;
      if (type != column.type) type = ExtraColumn::Type::kFloat;
    }
  }
  return merged;
}

void add_linear_opacities(Batch& batch) {
  for (const Splat& splat : batch.splats)
    batch.opacities.push_back(opacity_of_logit(splat.opacity_logit));
}

void add_exact_positions(Batch& batch) {
  for (const Splat& splat : batch.splats)
    batch.positions.push_back({splat.position[0], splat.position[1], splat.position[2]});
}

BatchEdit rearrange_extras(const SceneInfo& from, const SceneInfo& to) {
  std::vector<size_t> places;
  places.reserve(from.extra_columns.size());
  for (const ExtraColumn& column : from.extra_columns)
    places.push_back(to.extra_named(column.name));
  return [places, width = to.extra_columns.size()](Batch& batch) {
    if (!batch.wants_extras) return;
    std::vector<double> extras(batch.splats.size() * width);
    for (size_t i = 0; i < batch.extras.size(); ++i)
      extras[i / places.size() * width + places[i % places.size()]] = batch.extras[i];
    batch.extras = std::move(extras);
  };
}

}  // namespace

Recipe::Recipe(const std::shared_ptr<SplatSource>& source)
    : parts{{source, {}}}, info(source->description().info) {
  history.splats_read = source->description().count;
  has_cut_sh = source->description().stored_sh_degree > kMaxShDegree;
  if (!source->description().is_in_world_frame) to_world = Transform::of_ply_frame();
}

Recipe Recipe::merged(std::vector<Recipe> recipes) {
  const SceneInfo common = merged_info(recipes);
  const bool share_a_frame = std::all_of(recipes.begin(), recipes.end(), [&](const Recipe& one) {
    return one.to_world.is_near(recipes.front().to_world);
  });
  for (Recipe& recipe : recipes) {
    if (!share_a_frame) recipe.move_into({});
    recipe.set_sh_degree(common.sh_degree);
    if (common.has_linear_opacity && !recipe.info.has_linear_opacity)
      recipe.add(add_linear_opacities);
    if (common.has_exact_positions && !recipe.info.has_exact_positions)
      recipe.add(add_exact_positions);
    if (common.extra_columns != recipe.info.extra_columns)
      recipe.add(rearrange_extras(recipe.info, common));
  }
  Recipe whole = std::move(recipes.front());
  whole.info = common;
  for (const Recipe& recipe : std::span(recipes).subspan(1)) {
    whole.parts.insert(whole.parts.end(), recipe.parts.begin(), recipe.parts.end());
    whole.has_cut_sh |= recipe.has_cut_sh;
    whole.needs_extras |= recipe.needs_extras;
    whole.has_filters |= recipe.has_filters;
    History& history = whole.history;
    history.files.insert(history.files.end(), recipe.history.files.begin(),
                         recipe.history.files.end());
    history.splats_read += recipe.history.splats_read;
    add_to(history.dropped, recipe.history.dropped);
    history.has_own_chunks = false;
  }
  return whole;
}

void Recipe::continue_from(const std::shared_ptr<SplatSource>& loaded) {
  parts = {{loaded, {}}};
  info = loaded->description().info;
  needs_extras = has_filters = false;
}

void Recipe::add(const BatchEdit& edit) {
  for (Part& part : parts) part.steps.push_back({edit});
}

void Recipe::add_filter(const BatchEdit& edit, std::optional<setting::Name> setting) {
  const auto filter =
      setting ? std::make_shared<FilterName>(FilterName{name(), *setting}) : nullptr;
  for (Part& part : parts) part.steps.push_back({edit, filter});
  has_filters = true;
}

void Recipe::move_into(const Transform& frame) {
  if (to_world.scale < 0) {
    throw Error(
        code::kBadTransform, name(),
        fmt::format("a scale of {} would mirror the splats, and a splat's size cannot be negative",
                    to_world.scale),
        phrase("give {} a positive factor", setting::kScale));
  }
  const Mover mover(frame.turned_back().after(std::exchange(to_world, frame)));
  if (!mover.moves()) return;
  add([mover](Batch& batch) {
    for (size_t row = 0; row < batch.splats.size(); ++row) {
      const Double3 moved = mover.move(batch.splats[row], exact_position(batch, row));
      if (!batch.positions.empty()) batch.positions[row] = moved;
      mover.turn_harmonics(batch.sh.row(row));
    }
  });
}

void Recipe::set_sh_degree(int degree) {
  if (std::exchange(info.sh_degree, degree) == degree) return;
  add([degree](Batch& batch) {
    // The old rows may lie in sh_buffer.
    const FloatRows old = batch.sh;
    std::swap(batch.sh_buffer, batch.spare_sh_buffer);
    batch.make_sh_rows(degree);
    std::fill(batch.sh_buffer.begin(), batch.sh_buffer.end(), 0.0F);
    const size_t kept = std::min(old.width, batch.sh.width) / 3;
    for (size_t row = 0; kept > 0 && row < old.count; ++row) {
      for (size_t channel = 0; channel < 3; ++channel) {
        std::copy_n(&old.row(row)[channel * old.width / 3], kept,
                    &batch.sh.row(row)[channel * batch.sh.width / 3]);
      }
    }
  });
}

uint64_t Recipe::source_splats() const {
  uint64_t count = 0;
  for (const Part& part : parts) count += part.source->description().count;
  return count;
}

std::string Recipe::name() const {
  return names_text(parts, [](const Part& part) { return part.source->description().name; });
}

}  // namespace splatkiln
