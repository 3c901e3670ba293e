#include "formats/sog/sog_errors.hpp"

#include "analysis/splat_differences.hpp"
#include "core/parallel.hpp"
#include "formats/sog/sog_part.hpp"

namespace splatkiln {
namespace {

class MemoryStore : public SogStore {
 public:
  explicit MemoryStore(std::span<const NamedBytes> files) : files_(files) {
    index_ = files.back().name;
  }

  [[nodiscard]] std::string path_of(const std::string& name) const override { return name; }
  [[nodiscard]] uint64_t stored_bytes(const std::string& name) const override {
    return bytes_of(name).size();
  }
  [[nodiscard]] std::string read(const std::string& name, uint64_t bytes) const override {
    return bytes_of(name).substr(0, bytes);
  }

 private:
  [[nodiscard]] const std::string& bytes_of(const std::string& name) const {
    return std::ranges::find(files_, name, &NamedBytes::name)->bytes;
  }

  std::span<const NamedBytes> files_;
};

}  // namespace

SplatErrors errors_of_sog(std::span<const NamedBytes> files, const Scene& scene,
                          std::span<const uint32_t> rows) {
  const MemoryStore store(files);
  SogImages images;
  const SogPart sog(store, store.index(), images);
  decode_all(images);
  const size_t width = sh_per_splat(scene.info.sh_degree);
  SplatDifferences differences(rows.size());
  HostArray<float> sh_errors(width == 0 ? 0 : rows.size());
  parallel_pieces(rows.size(), 1024, [&](size_t begin, size_t end) {
    std::vector<Splat> stored(end - begin);
    Batch batch;
    batch.splats = stored;
    batch.make_sh_rows(scene.info.sh_degree);
    batch.opacities.resize(stored.size());
    sog.read(begin, stored.size(), batch, 0);
    for (size_t i = 0; i < stored.size(); ++i) {
      const size_t row = rows[begin + i];
      differences.set(begin + i, scene.splats[row], exact_position(scene, row),
                      with_axes_like(stored[i], scene.splats[row]), position_of(stored[i]));
      double squares = 0;
      for (size_t k = 0; k < width; ++k)
        squares += std::pow(double{scene.sh_floats[row * width + k]} - batch.sh.row(i)[k], 2);
      if (width > 0) sh_errors[begin + i] = error_as_float(std::sqrt(squares));
    }
  });
  return std::move(differences).summarize(std::move(sh_errors));
}

}  // namespace splatkiln
