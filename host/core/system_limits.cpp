#include "core/system_limits.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <set>
#include <string>

namespace splatkiln {
namespace {

namespace fs = std::filesystem;

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// A line such as "VmRSS: 120 kB" of a file in /proc.
std::optional<double> proc_bytes(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (double kibibytes = 0; word == key && file >> kibibytes) return 1024 * kibibytes;
  }
  return std::nullopt;
}

// "max", -1 or no file at all means no limit.
double read_limit(const fs::path& control_file) {
  double limit = 0;
  if (std::ifstream(control_file) >> limit && limit > 0) return limit;
  return kUnlimited;
}

double limit_of(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? kUnlimited : static_cast<double>(limit.rlim_cur);
}

double cores_of(double quota, double period) {
  return period == kUnlimited ? kUnlimited : quota / period;
}

void tighten(CgroupLimits& limits, const fs::path& group) {
  const auto limit_in = [&](const char* name) { return read_limit(group / name); };
  double quota = 0;
  double period = 0;
  if (std::ifstream(group / "cpu.max") >> quota >> period)
    limits.cores = std::min(limits.cores, quota / period);
  limits.cores =
      std::min(limits.cores, cores_of(limit_in("cpu.cfs_quota_us"), limit_in("cpu.cfs_period_us")));
  limits.memory_bytes =
      std::min({limits.memory_bytes, limit_in("memory.max"), limit_in("memory.limit_in_bytes")});
}

}  // namespace

CgroupLimits cgroup_limits(const fs::path& root) {
  CgroupLimits limits{kUnlimited, kUnlimited};
  std::ifstream groups(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  // Version 2 has one line, with no controllers. Version 1 mounts each line under its controllers.
  for (std::string path;
       std::getline(std::getline(std::getline(groups, number, ':'), controllers, ':'), path);) {
    const std::string list = ',' + controllers + ',';
    const bool has_cpu = list.find(",cpu,") != std::string::npos;
    if (!controllers.empty() && !has_cpu && list.find(",memory,") == std::string::npos) continue;
    // The mount may spell a pair of controllers in the other order.
    std::set<std::string> mounts{controllers};
    if (has_cpu) mounts.insert({"cpu", "cpu,cpuacct"});
    for (const std::string& mount : mounts) {
      // A container sees its own group at the mount, whatever the path says.
      fs::path group = root / "sys/fs/cgroup" / mount;
      tighten(limits, group);
      for (const fs::path& part : fs::path(path).relative_path()) tighten(limits, group /= part);
    }
  }
  return limits;
}

double address_space_limit() { return std::min(limit_of(RLIMIT_AS), limit_of(RLIMIT_DATA)); }

int threads_that_fit(int wanted) {
  // A stack takes 4 or 8 MB, and a heap 64 MB.
  constexpr double kRoomForAThread = 48e6;
  constexpr double kRoomForAHeap = 1e9;
  const double limit = address_space_limit();
  if (limit == kUnlimited) return wanted;
  mallopt(M_ARENA_MAX, static_cast<int>(std::clamp(limit / kRoomForAHeap, 1.0, 1024.0)));
  return static_cast<int>(std::clamp<double>(limit / kRoomForAThread, 1, wanted));
}

uint64_t available_memory_bytes() {
  // The file cache in a control group gives way, so only our own pages count against its limit.
  const double least = std::min(
      {proc_bytes("/proc/meminfo", "MemAvailable:").value_or(0x1p62) +
           proc_bytes("/proc/meminfo", "SwapFree:").value_or(0),
       cgroup_limits().memory_bytes - proc_bytes("/proc/self/status", "RssAnon:").value_or(0),
       limit_of(RLIMIT_AS) - proc_bytes("/proc/self/status", "VmSize:").value_or(0),
       limit_of(RLIMIT_DATA) - proc_bytes("/proc/self/status", "VmData:").value_or(0)});
  // Buffers, stacks, page tables and the rounding to huge pages are in nobody's sums.
  constexpr double kUncountedBytes = 24e6;
  return static_cast<uint64_t>(std::max(least * 0.98 - kUncountedBytes, 0.0));
}

// Not getrusage: its figure starts from the size of the process that launched this one.
uint64_t peak_resident_bytes() {
  return static_cast<uint64_t>(proc_bytes("/proc/self/status", "VmHWM:").value_or(0));
}

void reset_peak_resident_bytes() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
}

}  // namespace splatkiln
