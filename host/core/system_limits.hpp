// What Linux lets this process use. A container or a batch scheduler often allows far less than the
// machine has, and kills the process, without a message, for taking more memory.
#pragma once

#include <cstdint>
#include <filesystem>

namespace splatkiln {

// Infinite where there is no limit.
struct CgroupLimits {
  double cores;
  double memory_bytes;
};

// The tightest limits of the process's control groups and their ancestors, in version 1 or 2.
// Tests give another `root` for /proc and /sys.
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

// What the process can still allocate: the least that the machine, its control group and its
// address-space limit leave, less a margin.
uint64_t available_memory_bytes();

// The lower of the limits on address space and on data (ulimit -v and -d); infinite for none. Both
// count a thread's whole stack, used or not.
double address_space_limit();

// `wanted`, or fewer if their stacks would take much of that limit. Under one, it also keeps malloc
// from reserving a heap for each thread.
int threads_that_fit(int wanted);

// The most memory that the process has had resident, since it started or since the last reset.
uint64_t peak_resident_bytes();
void reset_peak_resident_bytes();

}  // namespace splatkiln
