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

// Each with a + for each of its actions.
std::vector<std::string> inputs_of(const Job& job) {
  std::vector<std::string> names;
  names.reserve(job.inputs.size());
  for (const InputPath& input : job.inputs)
    names.push_back(input.path + std::string(input.actions.size(), '+'));
  return names;
}

TEST(Arguments, TakeTheLastNameAsTheOutputUnlessThereIsAnO) {
  const Job plain = parse("a b -wq c").job;
  EXPECT_THAT(inputs_of(plain), ElementsAre("a", "b"));
  EXPECT_THAT(plain.outputs, ElementsAre("c"));
  EXPECT_TRUE(plain.overwrite);
  const Job several = parse("a -o x b --output=y -oz -N c").job;
  EXPECT_THAT(inputs_of(several), ElementsAre("a", "b", "c"));
  EXPECT_THAT(several.outputs, ElementsAre("x", "y", "z"));
  EXPECT_THAT(inputs_of(parse("-w -- -a -b").job), ElementsAre("-a"));
  EXPECT_THAT(inputs_of(parse("[a,b].ply c,d.ply").job), ElementsAre("[a,b].ply"));
}

TEST(Arguments, GiveAnActionToTheNameBeforeIt) {
  const Job plain = parse("a -t -1,0,0 -wNm b --scale=2 -q c -H0").job;
  EXPECT_THAT(inputs_of(plain), ElementsAre("a+++", "b+"));
  EXPECT_EQ(std::get<Transform>(plain.inputs[0].actions[0]).translation, (Double3{-1, 0, 0}));
  EXPECT_EQ(plain.actions.size(), 1);
  const Job several = parse("-o x -N a -m b -o y -s 0x10").job;
  EXPECT_THAT(inputs_of(several), ElementsAre("a+", "b"));
  EXPECT_EQ(std::get<Transform>(several.actions.at(1)).scale, 16);
  EXPECT_THAT(error_of([] { parse("-r 0,90,0 a b"); }), HasSubstr("-r comes before any file"));
}

TEST(Arguments, TakeAnOptionalValueOnlyIfItLooksLikeOne) {
  const Job job =
      parse("a -F .5 -wC 2,0.5 --filter-floaters=,0.3 --stats Json --info json.ply").job;
  EXPECT_THAT(inputs_of(job), ElementsAre("a+", ".5++++"));
  const auto values = [](const Action& action) {
    const auto& filter = std::get<VoxelFilter>(action);
    return Double3{filter.size, filter.opacity, filter.least_share};
  };
  EXPECT_EQ(values(job.inputs[0].actions[0]), (Double3{0.05, 0.1, 1.0 / 255}));
  EXPECT_EQ(values(job.inputs[1].actions[0]), (Double3{2, 0.5, 0.1}));
  EXPECT_EQ(values(job.inputs[1].actions[1]), (Double3{0.05, 0.3, 1.0 / 255}));
  EXPECT_TRUE(std::get<Describe>(job.inputs[1].actions[2]).as_json);
}

TEST(Arguments, IgnoreWhatTunesOtherOutputs) {
  const cli::Command command = parse(
      "-i 3 a --camera-pos -1,0,0 --unbundled --no-compensation --memory -p k=v --no-tty -L -1 b");
  EXPECT_THAT(inputs_of(command.job), ElementsAre("a"));
  EXPECT_EQ(command.is_terminal, false);
  EXPECT_EQ(command.job.level, -1);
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
  EXPECT_EQ(bench.subcommand->name, "bench");
  EXPECT_THAT(inputs_of(bench.job), ElementsAre("a", "b"));
  EXPECT_TRUE(bench.job.prints_json && bench.bench.sweeps && bench.bench.repeats == 2);
  EXPECT_THAT(error_of([] { parse("-w publish a.ply site"); }), HasSubstr("put it first"));
  EXPECT_THAT(inputs_of(parse("-w ./demo check a.ply").job), ElementsAre("./demo", "check"));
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
                                 "--voxel-s 1",
                                 "--strict=1",
                                 "-x",
                                 "-t 1,2",
                                 "-r 1,2,x",
                                 "-s inf",
                                 "-B 1,2,3",
                                 "-S 1,2,3",
                                 "-V x,below,1",
                                 "-H 5",
                                 "-F 0",
                                 "-C 1,2",
                                 "-L 0,1",
                                 "--decimate 0",
                                 "--decimate 0%",
                                 "-d 101%",
                                 "-d 2.5",
                                 "--decimate-adaptive half",
                                 "--tag-lod 1",
                                 "--voxel-carve 1.6",
                                 "--voxel-carve -1,0.2",
                                 "--voxel-floor-fill -1",
                                 "--voxel-external-fill=wide",
                                 "--collision-mesh=round",
                                 "--splats 5",
                                 "--json",
                                 "--report"}) {
    EXPECT_THAT(error_of([&] { parse("a b " + flag); }),
                HasSubstr(flag.substr(0, flag.find_first_of(" ="))));
  }
  EXPECT_THAT(error_of([] { parse("a"); }), HasSubstr("name an input and an output"));
  EXPECT_THAT(error_of([] { parse("-o a"); }), HasSubstr("name an input and an output"));
  EXPECT_THAT(error_of([] { parse("demo"); }), HasSubstr("name an output"));
  EXPECT_THAT(error_of([] { parse("bench a --splats 5"); }), HasSubstr("name no scene"));
}

}  // namespace
}  // namespace splatkiln::test
