// Runs the same command lines through the reference, and compares what both write.
#include <fmt/format.h>

#include "end_to_end/shared_files.hpp"
#include "support/sample_files.hpp"

namespace splatkiln::test {
namespace {

// Random command lines that stay clear of the differences in docs/from-splat-transform.md.
class Chain {
 public:
  explicit Chain(uint64_t seed) : random_(seed) {
    const size_t inputs = 1 + random_.below(2) * random_.below(3);
    for (size_t i = 0; i < inputs; ++i) {
      before_output += std::array{" a.ply", " b.ply",   " c.compressed.ply", " d.spz",
                                  " e.glb", " f.splat", " g/meta.json"}[random_.below(7)];
      // The reference merges two degrees above 0 wrongly.
      before_output += actions(inputs == 1);
    }
    after_output = actions(true);
  }

  std::string before_output;
  std::string after_output;
  bool rotates = false;

 private:
  std::string number(double low, double high) {
    return fmt::format("{:.4f}", random_.between(low, high));
  }

  std::string numbers(size_t count, double low, double high) {
    std::string text = number(low, high);
    while (--count > 0) text += ',' + number(low, high);
    return text;
  }

  std::string rotation() {
    rotates = true;
    if (random_.below(2) == 0) return numbers(3, -180, 180);
    return std::array{"90,0,0", "-90,0,0", "0,180,0", "0,0,180", "0,90,270"}[random_.below(5)];
  }

  std::string comparison() {
    const std::array<std::tuple<const char*, double, double>, 10> columns{
        {{"x", -0.3, 0.3},
         {"y", -0.3, 0.3},
         {"z", -0.3, 0.3},
         {"rot_1", -0.3, 0.3},
         {"opacity", 0.3, 0.7},
         {"opacity_raw", -1, 1},
         {"scale_0", 0.02, 0.05},
         {"scale_2_raw", -4, -3},
         {"f_dc_1", 0.4, 0.6},
         {"f_dc_2_raw", -0.5, 0.5}}};
    const auto& [name, low, high] = columns[random_.below(columns.size())];
    const char* relation = std::array{"lt", "lte", "gt", "gte", "neq"}[random_.below(5)];
    return fmt::format("{},{},{}", name, relation, number(low, high));
  }

  std::string actions(bool may_keep_any_degree) {
    std::string text;
    // A list in braces is evaluated in order, which keeps a seed's chain the same everywhere.
    const auto add = [&](std::initializer_list<std::string> parts) {
      for (const std::string& part : parts) text += part;
    };
    for (size_t count = random_.below(4); count > 0; --count) {
      switch (random_.below(12)) {
        case 0: add({" -t ", numbers(3, -0.5, 0.5)}); break;
        case 1:
        case 2: add({" -r ", rotation()}); break;
        case 3: add({" -s ", number(0.5, 2)}); break;
        case 4: add({" -B ", numbers(3, -1.5, -0.3), ",,", numbers(2, 0.3, 1.5)}); break;
        case 5: add({" -S ", numbers(3, -0.3, 0.3), ",", number(0.7, 1.5)}); break;
        case 6: add({" -V ", comparison()}); break;
        case 7:
          add({" -H ",
               std::to_string(may_keep_any_degree ? random_.below(5) : 4 * random_.below(2))});
          break;
        case 8: add({" -N"}); break;
        case 9: add({" -m"}); break;
        case 10:
          add({" -F ", number(0.08, 0.2), ",", number(0.5, 0.9), ",", number(0.01, 0.2)});
          break;
        default:
          add({" -C ", number(0.08, 0.2), ",", number(0.5, 0.9), " --seed-pos ",
               numbers(3, -0.5, 0.5)});
      }
    }
    return text;
  }

  Random random_;
};

class AsTheReference : public WithSharedFiles {
 protected:
  testing::AssertionResult agrees(const std::string& before_output,
                                  const std::string& after_output = "", int sh_steps = 0) {
    const auto run = [&](const std::string& program, const std::string& name) {
      return sh(fmt::format("{} -wq {} {}.compressed.ply {}", program, before_output, name,
                            after_output));
    };
    const Finished theirs = run("./reference", "theirs");
    const Finished ours = run("splatkiln", "ours");
    if (theirs.status != 0 || ours.status != 0) {
      const bool both_are_empty = ours.err.find("no splats are left") != std::string::npos &&
                                  theirs.err.find("No Gaussians") != std::string::npos;
      return testing::AssertionResult(both_are_empty) << theirs.err << ours.err;
    }
    ++compared;
    if (header_of("ours") != header_of("theirs"))
      return testing::AssertionFailure() << header_of("ours") << header_of("theirs");
    const std::string expected = payload("theirs.compressed.ply");
    std::string found = payload("ours.compressed.ply");
    for (size_t i = found.size() - sh_bytes_in(header_of("ours")); i < found.size(); ++i) {
      if (std::abs(static_cast<uint8_t>(found[i]) - static_cast<uint8_t>(expected[i])) <= sh_steps)
        found[i] = expected[i];
    }
    return same_bytes(found, expected);
  }

  int compared = 0;

 private:
  // After the generator's comment.
  [[nodiscard]] std::string header_of(const std::string& name) const {
    const std::string file = load(name + ".compressed.ply");
    const size_t start = file.find('\n', file.find("Generated"));
    return file.substr(start, file.find("end_header") - start);
  }

  static size_t sh_bytes_in(const std::string& header) {
    const size_t start = header.find("element sh ");
    if (start == std::string::npos) return 0;
    const std::string element = header.substr(start + 11);
    return std::stoul(element) *
           static_cast<size_t>(std::count(element.begin(), element.end(), '\n') - 1);
  }
};

TEST_F(AsTheReference, ReadsEveryFormat) {
  for (const Sample& sample : all_samples()) {
    // The reference reads no lists.
    if (sample.scene == "lists.ply" || sample.scene == "ascii.ply") continue;
    save_files(sample.files, path(""));
    EXPECT_TRUE(agrees(sample.scene)) << sample.scene;
  }
  for (const std::string scene :
       {"scenes/biker.spz", "scenes/flat/environment.sog", "scenes/playbot/lod-meta.json -L 3",
        "scenes/field/lod-meta.json", "from-other-tools/sog-v1-logo/meta.json",
        "from-other-tools/angel-12float.compressed.ply"}) {
    EXPECT_TRUE(agrees("shared/data/" + scene)) << scene;
  }
}

TEST_F(AsTheReference, ReadsWhatItWrites) {
  for (const std::string name : {"a.sog", "a.spz", "a.splat", "a.glb"}) {
    ASSERT_TRUE(succeeds(
        "./reference -q -g cpu -i 1 --sh-palette-size 64 shared/data/odd/sh_degree_3.ply " + name));
    EXPECT_TRUE(agrees(name)) << name;
  }
}

// SPLATKILN_CHAINS asks for more.
TEST_F(AsTheReference, RunsRandomActionChains) {
  save("a.ply", PlyTable(random_splats(700, 1, 1, 0.01, 0.1), 45).bytes());
  save("b.ply", PlyTable(random_splats(500, 2, 1, 0.01, 0.1)).bytes());
  save("e.glb", GlbFile(600, 3).bytes());
  save_files(SogFiles(3, 600, 3).files("g/"), path(""));
  ASSERT_TRUE(
      succeeds("./reference -q a.ply -s 0.9 c.compressed.ply; ./reference -q a.ply -r 9,0,0 d.spz; "
               "./reference -q b.ply -r 0,9,0 f.splat"));
  const char* wanted = std::getenv("SPLATKILN_CHAINS");
  const int chains = wanted == nullptr ? 20 : std::stoi(wanted);
  for (int seed = 0; seed < chains; ++seed) {
    const Chain chain(seed);
    EXPECT_TRUE(agrees(chain.before_output, chain.after_output, chain.rotates ? 1 : 0))
        << seed << ":" << chain.before_output << " OUT" << chain.after_output;
  }
  EXPECT_GT(compared, chains * 3 / 4);
}

}  // namespace
}  // namespace splatkiln::test
