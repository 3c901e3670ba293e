#include "core/system_limits.hpp"

#include "core/host_array.hpp"
#include "support/files.hpp"

namespace splatkiln::test {
namespace {

class ControlGroups : public InFolder {
 protected:
  void set(const std::string& name, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    save(name, text + "\n");
  }
  [[nodiscard]] std::pair<double, double> limits() const {
    const CgroupLimits found = cgroup_limits(path(""));
    return {found.cores, found.memory_bytes};
  }
};

TEST_F(ControlGroups, AreUnlimitedWithoutFiles) {
  EXPECT_EQ(limits(), (std::pair<double, double>(kInfinity, kInfinity)));
}

TEST_F(ControlGroups, TakeTheTightestAncestorInVersion2) {
  set("proc/self/cgroup", "0::/farm/job:7/step");
  set("sys/fs/cgroup/farm/cpu.max", "250000 100000");
  set("sys/fs/cgroup/farm/memory.max", "max");
  set("sys/fs/cgroup/farm/job:7/memory.max", "8000000000");
  set("sys/fs/cgroup/farm/job:7/step/cpu.max", "max 100000");
  EXPECT_EQ(limits(), std::pair(2.5, 8e9));
}

TEST_F(ControlGroups, AreFoundAtTheMountOfAVersion1Container) {
  set("proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n3:cpuset:/\n0::/");
  set("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000");
  set("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  set("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000000000");
  EXPECT_EQ(limits(), std::pair(3.0, 1e9));
  set("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(limits().first, kInfinity);
}

TEST_F(ControlGroups, AreFoundHoweverVersion1SpellsItsPair) {
  set("proc/self/cgroup", "4:cpuacct,cpu:/job");
  int cores = 9;
  for (const std::string mount : {"cpuacct,cpu", "cpu,cpuacct", "cpu"}) {
    set("sys/fs/cgroup/" + mount + "/job/cpu.cfs_quota_us", std::to_string(--cores));
    set("sys/fs/cgroup/" + mount + "/job/cpu.cfs_period_us", "1");
    EXPECT_EQ(limits().first, cores);
  }
}

TEST(PeakMemory, RisesWithUseAndCanBeReset) {
  reset_peak_resident_bytes();
  const uint64_t before = peak_resident_bytes();
  EXPECT_EQ(numbers_below(50'000'000)[49'999'999], 49'999'999);
  EXPECT_GT(peak_resident_bytes(), before + 150'000'000);
  reset_peak_resident_bytes();
  EXPECT_LT(peak_resident_bytes(), before + 50'000'000);
}

}  // namespace
}  // namespace splatkiln::test
