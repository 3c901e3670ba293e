// The long work after rasterizing tells its progress.
#include <map>
#include <mutex>

#include "analysis/demo_scene.hpp"
#include "io/output_set.hpp"
#include "operations/compare.hpp"
#include "operations/inspect.hpp"
#include "operations/publish.hpp"
#include "operations/stored_files.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

// Adds up the shares, each time that a stage runs.
class ShareRecorder : public JobListener {
 public:
  void begin(Stage stage) override { current_ = &runs_[stage].emplace_back(); }
  void advance(double share) override {
    const std::lock_guard lock(mutex_);
    current_->sum += share;
    current_->largest = std::max(current_->largest, share);
  }

  void expect_steady_progress(Stage stage) {
    SCOPED_TRACE(stage_name(stage));
    EXPECT_FALSE(runs_[stage].empty());
    for (const Shares& run : runs_[stage]) {
      EXPECT_NEAR(run.sum, 1, 0.01);
      EXPECT_LE(run.largest, 0.6);
    }
  }

 private:
  struct Shares {
    double sum = 0;
    double largest = 0;
  };

  std::mutex mutex_;
  std::map<Stage, std::vector<Shares>> runs_;
  Shares* current_ = nullptr;
};

class LongWork : public InFolder {
 protected:
  static Source demo_source(uint64_t seed = 1) {
    return {{{Recipe(make_demo_scene({20'000, seed}))}}};
  }

  void run(const std::function<void(Context&)>& work) {
    OutputSet outputs(/*overwrite=*/true);
    Context::run({.device = {.kind = DeviceRequest::Kind::kCpu}}, recorder, outputs, work);
  }

  ShareRecorder recorder;
};

TEST_F(LongWork, OfCompareShowsProgress) {
  for (const uint64_t seed : {1, 2})
    run([&](Context& context) { compare(demo_source(), demo_source(seed), context); });
  recorder.expect_steady_progress(Stage::kCompare);
}

TEST_F(LongWork, OfInspectShowsProgress) {
  run([](Context& context) { inspect(demo_source(), 0.2, std::nullopt, context); });
  recorder.expect_steady_progress(Stage::kEdit);
}

TEST_F(LongWork, OfPublishAndTheWalkCheckShowsProgress) {
  OutputOptions options;
  set_publish_defaults(options);
  options.voxels.size = 0.1;
  options.fills.floor_fill = 0.5;
  options.fills.external_fill = 1.6;
  options.fills.carve = Body();
  options.mesh = MeshShape::kSmooth;
  run([&](Context& context) { publish(demo_source(), path(""), options, {}, context); });
  EXPECT_THAT(check(path(published::kVoxels), options, recorder).failure, IsEmpty());
  for (const Stage stage :
       {Stage::kFill, Stage::kCarve, Stage::kWalk, Stage::kMesh, Stage::kPreview})
    recorder.expect_steady_progress(stage);
}

}  // namespace
}  // namespace splatkiln::test
