#include "core/scene.hpp"

#include <algorithm>
#include <numeric>

namespace splatkiln {

uint64_t total_of(const FaultCounts& counts) { return std::reduce(counts.begin(), counts.end()); }

void add_to(FaultCounts& sum, const FaultCounts& more) {
  std::ranges::transform(sum, more, sum.begin(), std::plus());
}

size_t SceneInfo::extra_named(const std::string& name) const {
  return static_cast<size_t>(
      std::find_if(extra_columns.begin(), extra_columns.end(),
                   [&](const ExtraColumn& column) { return column.name == name; }) -
      extra_columns.begin());
}

void Batch::make_sh_rows(int degree) {
  const size_t width = sh_per_splat(degree);
  sh_buffer.resize(splats.size() * width);
  sh = {sh_buffer.data(), width, width, splats.size()};
}

void Batch::move_row(size_t from, size_t to) {
  splats[to] = splats[from];
  std::copy_n(sh.row(from).data(), sh.width, sh.row(to).data());
  const size_t width = extras.size() / splats.size();
  std::copy_n(extras.data() + from * width, width, extras.data() + to * width);
  if (!opacities.empty()) opacities[to] = opacities[from];
  if (!positions.empty()) positions[to] = positions[from];
}

void Batch::truncate(size_t count) {
  if (count == splats.size()) return;
  extras.resize(extras.size() / splats.size() * count);
  if (!opacities.empty()) opacities.resize(count);
  if (!positions.empty()) positions.resize(count);
  splats = splats.first(count);
  sh.count = count;
}

}  // namespace splatkiln
