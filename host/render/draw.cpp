// Projects all splats, sorts them by depth once, and gives each thread regions of the picture. A
// region takes the sorted list in waves, and hands each wave's sprites to those of its tiles that
// are not finished. So hidden splats cost little, and large ones need no memory for each tile.
#include "render/draw.hpp"

#include "cpu/radix_sort.hpp"
#include "render/projector.hpp"

namespace splatkiln::render {
namespace {

constexpr size_t kSplatsPerTask = 16384;
constexpr size_t kSpritesPerWave = 16384;
// Its tiles take 256 KiB, and stay in the second-level cache.
constexpr int kRegionTiles = 4;
constexpr int kRegionSide = kRegionTiles * Tile::kSide;
static_assert(kMostPixelsAcross / kRegionSide <= UINT8_MAX);

struct SortedSprite {
  const Sprite* sprite;
  uint32_t depth_key;
  // The column and row of the first and the last region that it meets.
  std::array<uint8_t, 2> first_region;
  std::array<uint8_t, 2> last_region;
};

// Whole numbers in the order of the floats.
uint32_t ordered_bits(float value) {
  const auto bits = bits_as<uint32_t>(value);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}

// Equal depths keep the scene's order.
HostArray<SortedSprite> nearest_first(const std::vector<SpriteList>& lists) {
  std::vector<size_t> starts{0};
  for (const SpriteList& list : lists) starts.push_back(starts.back() + list.sprites.size());
  HostArray<SortedSprite> sorted(starts.back());
  parallel_for(lists.size(), [&](size_t index) {
    const auto region_at = [](int pixel) { return static_cast<uint8_t>(pixel / kRegionSide); };
    const SpriteList& list = lists[index];
    for (size_t i = 0; i < list.sprites.size(); ++i) {
      const Sprite& sprite = list.sprites[i];
      sorted[starts[index] + i] = {&sprite,
                                   ordered_bits(list.depths[i]),
                                   {region_at(sprite.left), region_at(sprite.top)},
                                   {region_at(sprite.right), region_at(sprite.bottom)}};
    }
  });
  HostArray<SortedSprite> spare(sorted.size());
  cpu::radix_sort_in<11>(sorted, spare, 32, [](const SortedSprite& one) { return one.depth_key; });
  return sorted;
}

// Says which sprites meet each region. It has a bit for each sprite and each row or column of
// regions, so its size doesn't depend on how large the sprites are.
class RegionIndex {
 public:
  RegionIndex(HostArray<SortedSprite> sorted, size_t columns, size_t rows)
      : sorted_(std::move(sorted)), lines_{columns, rows} {
    for (size_t axis = 0; axis < 2; ++axis) bits_[axis].resize(waves() * lines_[axis]);
    parallel_pieces(sorted_.size(), kSpritesPerWave, [&](size_t begin, size_t end) {
      for (size_t axis = 0; axis < 2; ++axis) {
        WaveBits* const lines = &bits_[axis][begin / kSpritesPerWave * lines_[axis]];
        for (size_t i = 0; i < end - begin; ++i) {
          const SortedSprite& one = sorted_[begin + i];
          for (size_t line = one.first_region[axis]; line <= one.last_region[axis]; ++line)
            lines[line][i / 64] |= uint64_t{1} << i % 64;
        }
      }
    });
  }

  [[nodiscard]] size_t waves() const { return ceil_div(sorted_.size(), kSpritesPerWave); }

  // Replaces `sprites` with those of this wave that meet the region, nearest first.
  void find(size_t wave, size_t column, size_t row, std::vector<const Sprite*>& sprites) const {
    const WaveBits& in_column = bits_[0][wave * lines_[0] + column];
    const WaveBits& in_row = bits_[1][wave * lines_[1] + row];
    sprites.clear();
    for (size_t word = 0; word < in_row.size(); ++word) {
      for (uint64_t bits = in_column[word] & in_row[word]; bits != 0; bits &= bits - 1)
        sprites.push_back(sorted_[wave * kSpritesPerWave + 64 * word + lowest_bit(bits)].sprite);
    }
  }

 private:
  using WaveBits = std::array<uint64_t, kSpritesPerWave / 64>;

  HostArray<SortedSprite> sorted_;
  std::array<size_t, 2> lines_;                // how many columns and rows
  std::array<std::vector<WaveBits>, 2> bits_;  // for each wave, its columns or rows
};

class Region {
 public:
  Region(int column, int row, Layer& layer)
      : column_(column),
        row_(row),
        layer_(layer),
        tiles_(size_t{kRegionTiles} * kRegionTiles),
        waiting_(tiles_.size()) {
    for (int i = 0; i < std::ssize(tiles_); ++i) {
      Tile& tile = tiles_[i];
      tile.left = column * kRegionSide + i % kRegionTiles * Tile::kSide;
      tile.top = row * kRegionSide + i / kRegionTiles * Tile::kSide;
      if (tile.left < layer.width && tile.top < layer.height)
        tile.open = tile.blocks_in(0, 0, layer.width - 1, layer.height - 1);
      for (PixelBlock& block : tile.blocks) block.light.fill(1);
    }
  }

  [[nodiscard]] bool is_finished() const {
    return std::ranges::all_of(tiles_, [](const Tile& tile) { return tile.open == 0; });
  }

  void add(std::span<const Sprite* const> sprites, Blend* blend) {
    for (size_t i = 0; i < sprites.size(); ++i) {
      fetch_early(sprites[std::min(i + 16, sprites.size() - 1)]);
      hand_to_tiles(*sprites[i]);
    }
    for (size_t i = 0; i < tiles_.size(); ++i) {
      blend(waiting_[i], tiles_[i]);
      waiting_[i].clear();
    }
  }

  void copy_to_layer() const {
    for (const Tile& tile : tiles_) {
      for (int y = 0; y < std::min(Tile::kSide, layer_.height - tile.top); ++y) {
        for (int x = 0; x < std::min(Tile::kSide, layer_.width - tile.left); ++x) {
          constexpr int kSide = PixelBlock::kSide;
          const PixelBlock& block = tile.blocks[y / kSide * Tile::kBlocksAcross + x / kSide];
          const int i = y % kSide * kSide + x % kSide;
          layer_.pixels[size_t{1} * (tile.top + y) * layer_.width + tile.left + x] = {
              block.colour[0][i], block.colour[1][i], block.colour[2][i],
              lesser(1 - block.light[i], 1.0F)};
        }
      }
    }
  }

 private:
  void hand_to_tiles(const Sprite& sprite) {
    const auto tile_at = [](int pixel, int region) {
      return clamped(pixel / Tile::kSide - region * kRegionTiles, 0, kRegionTiles - 1);
    };
    for (int y = tile_at(sprite.top, row_); y <= tile_at(sprite.bottom, row_); ++y) {
      for (int x = tile_at(sprite.left, column_); x <= tile_at(sprite.right, column_); ++x) {
        const int i = y * kRegionTiles + x;
        if (tiles_[i].open != 0) waiting_[i].push_back(&sprite);
      }
    }
  }

  int column_;
  int row_;
  Layer& layer_;
  std::vector<Tile> tiles_;
  std::vector<std::vector<const Sprite*>> waiting_;  // for each tile
};

}  // namespace

Layer draw(const Drawable& scene, const Camera& camera, const DrawOptions& options,
           const cpu::Kernels& kernels, const ProgressShare& progress) {
  const Projector projector(scene, camera, options);
  std::vector<SpriteList> lists(ceil_div(scene.splats.size(), kSplatsPerTask));
  parallel_pieces(scene.splats.size(), kSplatsPerTask, [&](size_t begin, size_t end) {
    lists[begin / kSplatsPerTask] = projector.project(begin, end);
    progress.part(0.3).advance(1, lists.size());
  });
  const size_t columns = ceil_div(camera.width, kRegionSide);
  const size_t rows = ceil_div(camera.height, kRegionSide);
  const RegionIndex index(nearest_first(lists), columns, rows);

  Layer layer{camera.width, camera.height,
              HostArray<Rgba>(size_t{1} * camera.width * camera.height)};
  Blend* const blend = blend_for(kernels);
  parallel_for(columns * rows, [&](size_t i) {
    Region region(static_cast<int>(i % columns), static_cast<int>(i / columns), layer);
    std::vector<const Sprite*> sprites;
    for (size_t wave = 0; wave < index.waves() && !region.is_finished(); ++wave) {
      index.find(wave, i % columns, i / columns, sprites);
      region.add(sprites, blend);
      progress.keep_alive();
    }
    region.copy_to_layer();
    progress.part(0.7).advance(1, columns * rows);
  });
  return layer;
}

}  // namespace splatkiln::render
