#include "edit/scene_source.hpp"

#include <algorithm>

namespace splatkiln {
namespace {

class SceneSource : public SplatSource {
 public:
  SceneSource(std::string name, Scene scene, HostArray<uint32_t> rows)
      : scene_(std::move(scene)), rows_(std::move(rows)) {
    description_.name = std::move(name);
    description_.count = rows_.size();
    description_.info = scene_.info;
  }

  void read(Batch& batch) const override {
    const SceneInfo& info = scene_.info;
    const size_t extras = batch.wants_extras ? info.extra_columns.size() : 0;
    batch.make_sh_rows(info.sh_degree);
    for (size_t i = 0; i < batch.splats.size(); ++i) {
      const size_t row = rows_[batch.first + i];
      batch.splats[i] = scene_.splats[row];
      std::copy_n(scene_.sh_floats.data() + row * batch.sh.width, batch.sh.width,
                  batch.sh.row(i).data());
      if (info.has_linear_opacity) batch.opacities.push_back(scene_.opacities[row]);
      if (info.has_exact_positions) batch.positions.push_back(scene_.positions[row]);
      for (size_t k = 0; k < extras; ++k)
        batch.extras.push_back(info.extra_columns[k].value_of(scene_.extras[row * extras + k]));
    }
  }

 private:
  Scene scene_;
  HostArray<uint32_t> rows_;
};

}  // namespace

std::unique_ptr<SplatSource> make_scene_source(std::string name, Scene scene,
                                               HostArray<uint32_t> rows) {
  return std::make_unique<SceneSource>(std::move(name), std::move(scene), std::move(rows));
}

}  // namespace splatkiln
