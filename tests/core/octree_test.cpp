#include "core/octree.hpp"

#include "core/cleanup.hpp"
#include "core/error.hpp"
#include "cpu/thread_machine.hpp"
#include "support/files.hpp"
#include "support/obvious_voxels.hpp"

namespace splatkiln::test {
namespace {

// Solid cubes of every size, and blocks that are nearly empty, nearly full or noise.
class RandomCells {
 public:
  explicit RandomCells(uint64_t seed) : random_(seed) {
    // One region of a larger grid, so that the crop shifts the tree by any number of blocks.
    for (uint32_t octant = 0; octant < 8; ++octant)
      fill(Cube::root(4).child(octant).child(7 - octant));
  }

  [[nodiscard]] Cells<cpu::ThreadMachine> cells() const {
    Cells<cpu::ThreadMachine> cells{HostArray<uint64_t>(names_.size()),
                                    HostArray<uint64_t>(masks_.size())};
    std::copy(names_.begin(), names_.end(), cells.names.data());
    std::copy(masks_.begin(), masks_.end(), cells.masks.data());
    return cells;
  }

  Voxels voxels;

 private:
  void fill(Cube cube) {
    const uint32_t choice = random_.below(8);
    if (choice < emptiness_) return;
    if (choice >= 8 - solidity_) return add(cube, kFullMask);
    if (cube.level() == 0) {
      const uint64_t few = random_.bits() & random_.bits() & random_.bits() & random_.bits();
      return add(cube, std::array{few, ~few, random_.bits(), uint64_t{1} << random_.below(64),
                                  ~(uint64_t{1} << random_.below(64))}[random_.below(5)]);
    }
    for (uint32_t octant = 0; octant < 8; ++octant) fill(cube.child(octant));
  }

  void add(Cube cube, uint64_t mask) {
    names_.push_back(cube.name);
    masks_.push_back(mask);
    const auto side = static_cast<int>(cube.side_in_voxels());
    const UInt3 block = cube.first_block();
    for (int i = 0; i < side * side * side; ++i) {
      if ((mask >> i % 64 & 1) == 0) continue;
      voxels.insert({static_cast<int>(4 * block[0]) + i % side,
                     static_cast<int>(4 * block[1]) + i / side % side,
                     static_cast<int>(4 * block[2]) + i / side / side});
    }
  }

  Random random_;
  uint32_t emptiness_ = random_.below(7);
  uint32_t solidity_ = random_.below(8 - emptiness_);
  std::vector<uint64_t> names_;
  std::vector<uint64_t> masks_;
};

TEST(Octree, CleansAndEncodesRandomCells) {
  const VoxelGrid grid = VoxelGrid::around({{-1.6, -1.6, -1.6}, {1.59, 1.59, 1.59}}, {});
  cpu::ThreadMachine machine;
  for (uint64_t seed = 0; seed < 120; ++seed) {
    const RandomCells random(seed);
    auto cells = random.cells();
    ASSERT_TRUE(encodes(build_octree_on(machine, cells, grid), random.voxels, grid)) << seed;
    clean_up(machine, cells);
    ASSERT_TRUE(
        encodes(build_octree_on(machine, cells, grid), obvious_cleanup(random.voxels), grid))
        << seed;
  }
}

TEST(Octree, RefusesMoreNodesThan24BitsIndex) {
  EXPECT_NO_THROW(check_octree_size(1 << 24));
  EXPECT_THROW(check_octree_size((1 << 24) + 1), LimitError);

  // One block before a solid cube shifts the tree, which cuts the cube's six faces into blocks.
  const Cube cube = Cube::root(12).child(7);
  Cells<cpu::ThreadMachine> cells{HostArray<uint64_t>(2), HostArray<uint64_t>(2)};
  cells.names[0] = Cube::of_block({2047, 2047, 2047}).name;
  cells.names[1] = cube.name;
  cells.masks[0] = cells.masks[1] = kFullMask;
  cpu::ThreadMachine machine;
  const VoxelGrid grid = VoxelGrid::around({{0, 0, 0}, {819, 819, 819}}, {});
  EXPECT_THAT(error_of([&] { build_octree_on(machine, cells, grid); }),
              HasSubstr("16777216 nodes"));
}

}  // namespace
}  // namespace splatkiln::test
