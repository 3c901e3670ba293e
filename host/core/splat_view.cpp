#include "core/splat_view.hpp"

#include "core/parallel.hpp"

namespace splatkiln {

HostArray<Splat> SplatView::pick(std::span<const uint32_t> rows) const {
  if (is_only_on_device()) return device->download(rows);
  HostArray<Splat> picked(rows.size());
  parallel_pieces(rows.size(), 8192, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) picked[i] = host[rows[i]];
  });
  return picked;
}

std::span<const Splat> SplatView::all_on_host(HostArray<Splat>& storage) const {
  if (!is_only_on_device()) return host;
  storage = pick(numbers_below(size()).span());
  return storage.span();
}

}  // namespace splatkiln
