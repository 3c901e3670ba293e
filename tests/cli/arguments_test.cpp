#include "cli/arguments.hpp"

#include <iterator>
#include <sstream>

#include "support/files.hpp"

namespace splatkiln::test {
namespace {

using Kind = DeviceRequest::Kind;

cli::Command parse(const std::string& line) {
  std::istringstream words(line);
  return cli::parse_arguments({std::istream_iterator<std::string>(words), {}});
}

TEST(Arguments, TakeTheLastNameAsTheOutputUnlessThereIsAnO) {
  const Job plain = parse("a b -wq c").job;
  EXPECT_THAT(plain.inputs, ElementsAre("a", "b"));
  EXPECT_THAT(plain.outputs, ElementsAre("c"));
  EXPECT_TRUE(plain.overwrite);
  const Job several = parse("a -o x b --output=y -oz -N c").job;
  EXPECT_THAT(several.inputs, ElementsAre("a", "b", "c"));
  EXPECT_THAT(several.outputs, ElementsAre("x", "y", "z"));
  EXPECT_THAT(parse("-w -- -a -b").job.inputs, ElementsAre("-a"));
  EXPECT_THAT(parse("[a,b].ply c,d.ply").job.inputs, ElementsAre("[a,b].ply"));
}

TEST(Arguments, LetTheLastValueWin) {
  const Job job =
      parse("-w a --voxel-size 1 --voxel-size=.5 b --no-overwrite --voxel-opacity 1e-3").job;
  EXPECT_EQ(job.voxels.size, 0.5);
  EXPECT_EQ(job.voxels.opacity, 0.001);
  EXPECT_FALSE(job.overwrite);
}

TEST(Arguments, ChooseADevice) {
  for (const auto& [flags, kind, gpu] :
       std::vector<std::tuple<std::string, Kind, int>>{{"", Kind::kAuto, 0},
                                                       {"-g -1", Kind::kAuto, 0},
                                                       {"-g cpu", Kind::kCpu, 0},
                                                       {"-g2", Kind::kPreferCuda, 2},
                                                       {"--device CUDA", Kind::kCuda, 0},
                                                       {"--device cuda:3", Kind::kCuda, 3},
                                                       {"-g 1 --device cpu", Kind::kCpu, 0}}) {
    const DeviceRequest device = parse("a b --gpu-memory 800M " + flags).job.device;
    EXPECT_EQ(std::tuple(device.kind, device.gpu, device.gpu_memory),
              std::tuple(kind, gpu, 800'000'000))
        << flags;
  }
  EXPECT_EQ(parse("a b --gpu-memory 1.5GiB").job.device.gpu_memory, 3U << 29);
}

TEST(Arguments, TakeABoxThatStartsWithAMinus) {
  const Job job = parse("a --voxel-box auto --voxel-box -1,-2,-.5,1,2,3e1 b").job;
  EXPECT_EQ(job.voxels.box.value().min, (Double3{-1, -2, -0.5}));
  EXPECT_EQ(job.voxels.box.value().max, (Double3{1, 2, 30}));
  EXPECT_FALSE(job.voxelizes_dense_part);
  EXPECT_TRUE(parse("a b --voxel-box auto").job.voxelizes_dense_part);
}

TEST(Arguments, HaveSubcommands) {
  const Job demo = parse("demo a.ply --splats 2e6 --seed 7").job;
  EXPECT_EQ(demo.demo.value().splats, 2'000'000);
  EXPECT_EQ(demo.demo.value().seed, 7);
  const cli::Command bench = parse("bench a b --json --chart c.svg --repeats 2");
  EXPECT_EQ(bench.action, cli::Command::Action::kBench);
  EXPECT_THAT(bench.job.inputs, ElementsAre("a", "b"));
  EXPECT_TRUE(bench.prints_json && bench.bench.sweeps && bench.bench.repeats == 2);
}

TEST(Arguments, NameWhatIsWrong) {
  for (const std::string flag : {"--voxel-size 0",
                                 "--voxel-size 5cm",
                                 "--voxel-size 0,05",
                                 "--voxel-size nan",
                                 "--voxel-opacity 1.5",
                                 "--threads 0",
                                 "--threads 1.5",
                                 "--device gpu",
                                 "--device cuda:",
                                 "--gpu x",
                                 "--voxel-box 1,2,3",
                                 "--voxel-box 0,0,0,1,1,",
                                 "--voxel-box 1,0,0,0,1,1",
                                 "--gpu-memory 800",
                                 "--gpu-memory 8X",
                                 "--gpu-memory -1G",
                                 "--unknown",
                                 "--splats 5",
                                 "--json",
                                 "--report"}) {
    EXPECT_THAT(error_of([&] { parse("a b " + flag); }), HasSubstr(flag.substr(0, flag.find(' '))));
  }
  EXPECT_THAT(error_of([] { parse("a"); }), HasSubstr("name an input and an output"));
  EXPECT_THAT(error_of([] { parse("-o a"); }), HasSubstr("name an input and an output"));
  EXPECT_THAT(error_of([] { parse("demo"); }), HasSubstr("name an output"));
  EXPECT_THAT(error_of([] { parse("bench a --splats 5"); }), HasSubstr("name no scene"));
}

}  // namespace
}  // namespace splatkiln::test
