// A libFuzzer target for the reader that the program is named for, as in fuzz_ply. It seeds itself
// with the sample files. An input's first byte picks one file of one sample, and the rest takes
// that file's place.
#include "collision/queries.hpp"
#include "formats/format.hpp"
#include "formats/ply/compressed_ply_check.hpp"
#include "formats/voxel/voxel_reader.hpp"
#include "support/dense_voxels.hpp"
#include "support/files.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

struct Target {
  std::string scene;
  std::string name;
  std::string bytes;
};

// As a program writes it, and as a spreadsheet in Europe saves it.
std::vector<Sample> csv_samples() {
  const std::string plain =
      "x,y,z,rot_0,rot_1,rot_2,rot_3,scale_0,scale_1,scale_2,opacity,f_dc_0,f_dc_1,f_dc_2,f_rest_0,"
      "f_rest_1,f_rest_2,f_rest_3,f_rest_4,f_rest_5,f_rest_6,f_rest_7,f_rest_8,%3Did\n"
      "1.5,2,3,1,0,0,0,-1,-2,-Infinity,0,+.25,-1e-7,7,1,2,3,4,5,6,7,8,9,NaN\n";
  const std::string saved =
      "\xef\xbb\xbfsep=;\r\nHall;;\r\n"
      ";\"x\";y;z;rot_0;rot_1;rot_2;rot_3;scale_0;scale_1;scale_2;opacity_linear;f_dc_0;f_dc_1;"
      "f_dc_2;\"a \"\"b\"\"\";;\r\n;;;\r\n"
      "0;\"1,5\";2;3;1;0;0;0;-1;-2;-3;1,25;0;-1E-07;7;8;;\r\n";
  return {{"csv", "plain.csv", {{"plain.csv", plain}}},
          {"csv", "saved.csv", {{"saved.csv", saved}}}};
}

std::vector<Sample> samples() {
  std::vector<Sample> found = all_samples();
  std::ranges::copy(dialect_samples(), std::back_inserter(found));
  std::ranges::copy(csv_samples(), std::back_inserter(found));
  Random random(1);
  for (const std::string version : {"1.0", "1.1", "1.2"}) {
    VoxelFiles files(random_dense(random, 5).octree());
    files.header["version"] = version;
    found.push_back({"voxel",
                     version + ".voxel.json",
                     {{version + ".voxel.json", files.header.dump()},
                      {version + ".voxel.bin", bytes_of(files.words)}}});
  }
  return found;
}

void use_voxels(const std::string& path) {
  const StoredVoxels stored = read_voxels(path);
  const Box<double>& grid = stored.octree.grid_bounds;
  const Collider collider(stored.octree, Outside::kEmpty);
  if (const auto hit = collider.cast(grid.min, {1, 2, 3}, 1e300))
    static_cast<void>(collider.push_out({hit->point, 0.5, 0.2}));
  // A valid header can ask for any amount of work.
  if (stored.octree.depth > 6) return;
  const Octree mended = encoded_anew(stored.octree, stored.is_in_ply_frame);
  to_octree(in_scene_grid(mended, {}));
}

class Fuzzer {
 public:
  Fuzzer() {
    for (const Sample& sample : samples()) {
      if ("fuzz_" + sample.reader != program_invocation_short_name) continue;
      save_files(sample.files, folder_.path());
      for (const auto& [name, bytes] : sample.files) {
        if (sample.reader == "lod" && !name.ends_with(".json")) continue;
        save_files({{std::to_string(targets_.size()), static_cast<char>(targets_.size()) + bytes}},
                   seeds());
        targets_.push_back({folder_.path() / sample.scene, name, bytes});
      }
    }
  }

  [[nodiscard]] std::string seeds() const { return folder_.path() / "seeds"; }

  void run(std::span<const uint8_t> input) const {
    if (input.empty()) return;
    const Target& target = targets_[input[0] % targets_.size()];
    save_files({{target.name, bytes_of(input.subspan(1))}}, folder_.path());
    // Any other exception, or what a sanitizer finds, ends the run.
    if (target.scene.ends_with(".ply")) error_of([&] { check_compressed_ply(target.scene); });
    error_of([&] {
      target.scene.ends_with(".voxel.json") ? use_voxels(target.scene)
                                            : read_both_ends(*open_scene(target.scene));
    });
    save_files({{target.name, target.bytes}}, folder_.path());
  }

 private:
  static void read_both_ends(SplatSource& source) {
    constexpr uint64_t kRows = 512;
    const uint64_t count = source.description().count;
    if (count == 0) return;
    source.prepare();
    for (const uint64_t first : {uint64_t{0}, (count - 1) / kRows * kRows}) {
      Splats splats(std::min(kRows, count - first));
      Batch batch;
      batch.first = first;
      batch.splats = splats;
      batch.wants_extras = true;
      source.read(batch);
    }
  }

  ScratchFolder folder_;
  std::vector<Target> targets_;
};

const Fuzzer& fuzzer() {
  static const Fuzzer the_one;
  return the_one;
}

}  // namespace
}  // namespace splatkiln::test

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  static std::string seeds = splatkiln::test::fuzzer().seeds();
  static std::vector<char*> extended(*arguments, *arguments + *count);
  // Files to reproduce cannot be mixed with a folder.
  if (*count > 1 && std::filesystem::is_regular_file(extended.back())) return 0;
  // Else a damaged image that changes no path would stand in for the whole, valid seed.
  static std::string keep_seeds = "-keep_seed=1";
  extended.insert(extended.end(), {keep_seeds.data(), seeds.data()});
  *count = static_cast<int>(extended.size());
  *arguments = extended.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  splatkiln::test::fuzzer().run({data, size});
  return 0;
}
