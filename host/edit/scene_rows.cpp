#include "edit/scene_rows.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace splatkiln {
namespace {

// Calls visit(member, width) for each array that the scene has.
template <class Visit>
void for_each_column(const Scene& scene, const Visit& visit) {
  const size_t count = scene.splats.size();
  const auto if_loaded = [&](auto member) {
    if (!(scene.*member).empty()) visit(member, (scene.*member).size() / count);
  };
  if_loaded(&Scene::splats);
  if_loaded(&Scene::sh_floats);
  if_loaded(&Scene::extras);
  if_loaded(&Scene::opacities);
  if_loaded(&Scene::positions);
}

}  // namespace

Scene copy_of_rows(const Scene& scene, std::span<const uint32_t> rows) {
  Scene copy;
  copy.info = scene.info;
  for_each_column(scene, [&]<class T>(HostArray<T> Scene::*member, size_t width) {
    copy.*member = HostArray<T>(rows.size() * width);
    parallel_pieces(rows.size(), 8192, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i)
        std::copy_n(&(scene.*member)[rows[i] * width], width, &(copy.*member)[i * width]);
    });
  });
  return copy;
}

Scene take_out_rows(Scene& scene, std::span<const uint32_t> rows) {
  Scene taken = copy_of_rows(scene, rows);
  const size_t count = scene.splats.size();
  for_each_column(taken, [&](auto member, size_t width) {
    auto* const values = (scene.*member).data();
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t end = i + 1 < rows.size() ? rows[i + 1] : count;
      std::copy(values + (rows[i] + 1) * width, values + end * width,
                values + (rows[i] - i) * width);
    }
    (scene.*member).truncate((count - rows.size()) * width);
  });
  return taken;
}

void put_back_rows(Scene& scene, std::span<const uint32_t> rows, const Scene& taken) {
  const size_t count = scene.splats.size() + rows.size();
  for_each_column(taken, [&](auto member, size_t width) {
    (scene.*member).truncate(count * width);
    auto* const values = (scene.*member).data();
    for (size_t i = rows.size(); i-- > 0;) {
      const size_t end = i + 1 < rows.size() ? rows[i + 1] : count;
      std::copy_backward(values + (rows[i] - i) * width, values + (end - i - 1) * width,
                         values + end * width);
      std::copy_n(&(taken.*member)[i * width], width, values + rows[i] * width);
    }
  });
}

}  // namespace splatkiln
