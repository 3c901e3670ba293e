#include "edit/filters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/column_names.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "edit/broken_splats.hpp"
#include "edit/mover.hpp"

namespace splatkiln {
namespace {

// `keeps` gets a centre in the world frame. The matrix keeps one that lies on a box's face there.
template <class Keeps>
void filter_by_centre(Recipe& recipe, setting::Name name, Keeps keeps) {
  const auto edit = [keeps, to_world = recipe.to_world,
                     matrix = recipe.to_world.rotation_matrix()](Batch& batch) {
    batch.keep_rows([&](size_t row) {
      const Double3 stored = exact_position(batch, row);
      Double3 centre{};
      for (size_t axis = 0; axis < 3; ++axis) {
        const Double3& weights = matrix[axis];
        centre[axis] = (weights[0] * stored[0] + weights[1] * stored[1] + weights[2] * stored[2]) *
                           to_world.scale +
                       to_world.translation[axis];
      }
      return keeps(centre);
    });
  };
  recipe.add_filter(edit, name);
}

bool holds(double value, ValueFilter::Comparison comparison, double other) {
  switch (comparison) {
    case ValueFilter::Comparison::kLess: return value < other;
    case ValueFilter::Comparison::kAtMost: return value <= other;
    case ValueFilter::Comparison::kGreater: return value > other;
    case ValueFilter::Comparison::kAtLeast: return value >= other;
    case ValueFilter::Comparison::kEqual: return value == other;
    case ValueFilter::Comparison::kUnequal: break;
  }
  return value != other;
}

float linear_opacity(const Batch& batch, size_t row) {
  return batch.opacities.empty() ? opacity_of_logit(batch.splats[row].opacity_logit)
                                 : batch.opacities[row];
}

// A column's value for a row, and what it is compared with.
struct Operands {
  std::function<double(const Batch&, size_t)> value_of;
  double other;
};

Operands opacity_operands(bool is_raw, double other) {
  if (!is_raw) return {linear_opacity, other};
  return {[other, same = opacity_of_logit(other)](const Batch& batch, size_t row) -> double {
            const float opacity = linear_opacity(batch, row);
            return opacity < 1 && opacity == same ? other : logit_of_opacity(opacity);
          },
          other};
}

Operands splat_operands(size_t column, bool is_raw, double other, const Mover& mover) {
  if (column == kOpacityColumn) return opacity_operands(is_raw, other);
  if (!is_raw && column >= kFirstScaleColumn)
    other = column >= kFirstColourColumn ? f_dc_of_colour(other) : log_of(other);
  return {[column, mover](const Batch& batch, size_t row) {
            Splat splat = batch.splats[row];
            mover.move(splat, exact_position(batch, row));
            return bits_as<std::array<float, kSplatFloats>>(splat)[column];
          },
          other};
}

Operands harmonic_operands(size_t column, double other, const Mover& mover) {
  return {[column, mover](const Batch& batch, size_t row) {
            std::array<float, sh_per_splat(kMaxShDegree)> values{};
            std::copy_n(batch.sh.row(row).data(), batch.sh.width, values.data());
            mover.turn_harmonics(std::span(values).first(batch.sh.width));
            return values[column];
          },
          other};
}

Operands operands_of(Recipe& recipe, const ValueFilter& filter) {
  const Mover mover(recipe.to_world);
  const SceneInfo& info = recipe.info;
  for (size_t column = 0; column < kSplatFloats; ++column) {
    const bool is_raw =
        column >= kFirstScaleColumn && filter.column == std::string(kSplatColumns[column]) + "_raw";
    if (is_raw || filter.column == kSplatColumns[column])
      return splat_operands(column, is_raw, filter.value, mover);
  }
  if (recipe.has_cut_sh && filter.column.starts_with(kShPrefix)) {
    throw Error(
        code::kNoSuchColumn, recipe.name(),
        fmt::format("'{}' is ambiguous, since degree 4 is cut to 3 and the columns are renumbered",
                    filter.column),
        phrase("put {} 3 before {}, and use the new number", setting::kFilterHarmonics,
               setting::kFilterValue));
  }
  for (size_t column = 0; column < sh_per_splat(info.sh_degree); ++column) {
    if (filter.column == sh_column(column)) return harmonic_operands(column, filter.value, mover);
  }
  const size_t width = info.extra_columns.size();
  if (const size_t column = info.extra_named(filter.column); column < width) {
    recipe.needs_extras = true;
    const bool is_float = info.extra_columns[column].type == ExtraColumn::Type::kFloat;
    return {[=](const Batch& batch, size_t row) {
              const double value = batch.extras[row * width + column];
              return is_float ? static_cast<float>(value) : value;
            },
            filter.value};
  }
  throw Error(code::kNoSuchColumn, recipe.name(),
              phrase("there is no column '{}' for {}", filter.column, setting::kFilterValue),
              {"splatkiln FILE null --stats lists the scene's columns",
               "name one of a PLY's columns, such as opacity or scale_0"});
}

}  // namespace

void add_filter(Recipe& recipe, const BrokenFilter& /*filter*/, const cpu::Kernels& kernels) {
  recipe.add_filter([&kernels](Batch& batch) {
    if (none_has_fault(batch.splats) &&
        (batch.sh.width == 0 || std::isfinite(kernels.magnitude(batch.sh))))
      return;
    drop_broken_splats(batch);
  });
}

void add_filter(Recipe& recipe, const BoxFilter& filter) {
  filter_by_centre(recipe, setting::kFilterBox, [box = filter.box](const Double3& centre) {
    // A NaN passes, and is later counted as broken.
    for (size_t axis = 0; axis < 3; ++axis) {
      if (centre[axis] < box.min[axis] || centre[axis] > box.max[axis]) return false;
    }
    return true;
  });
}

void add_filter(Recipe& recipe, const SphereFilter& filter) {
  filter_by_centre(recipe, setting::kFilterSphere, [filter](const Double3& centre) {
    double square = 0;
    for (size_t axis = 0; axis < 3; ++axis)
      square += (centre[axis] - filter.centre[axis]) * (centre[axis] - filter.centre[axis]);
    return !(square >= filter.radius * filter.radius);
  });
}

void add_filter(Recipe& recipe, const ValueFilter& filter) {
  recipe.add_filter(
      [operands = operands_of(recipe, filter), comparison = filter.comparison](Batch& batch) {
        batch.keep_rows([&](size_t row) {
          return holds(operands.value_of(batch, row), comparison, operands.other);
        });
      },
      setting::kFilterValue);
}

}  // namespace splatkiln
