// Preloaded into the program, this acts as the mount that ODD_MOUNT names.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

bool is_mount(std::string_view name) {
  const char* mount = std::getenv("ODD_MOUNT");
  return mount != nullptr && mount == name;
}

int fail_with(int error) {
  errno = error;
  return -1;
}

// The first reads of a batch's list of scenes meet another worker's replacement of it.
bool is_stale(int file) {
  static int failures = 0;
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(file);
  return is_mount("nfs") && readlink(link.c_str(), path.data(), path.size() - 1) > 0 &&
         std::string_view(path.data()).ends_with("/expected") && ++failures <= 2;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" ssize_t read(int file, void* bytes, size_t count) {
  return is_stale(file) ? fail_with(ESTALE) : syscall(SYS_read, file, bytes, count);
}

extern "C" ssize_t pread(int file, void* bytes, size_t count, off_t offset) {
  return is_stale(file) ? fail_with(ESTALE) : syscall(SYS_pread64, file, bytes, count, offset);
}

extern "C" ssize_t pwrite(int file, const void* bytes, size_t count, off_t offset) {
  static std::atomic<bool> has_edited = false;
  if (is_mount("edited") && offset > 0 && !has_edited.exchange(true))
    std::ofstream("out/a.voxel.json", std::ios::app) << "mine";
  if (is_mount("in-order") && offset != lseek(file, 0, SEEK_CUR)) return fail_with(EINVAL);
  return syscall(SYS_pwrite64, file, bytes, count, offset);
}

extern "C" int rename(const char* from, const char* to) {
  static int failures = 0;
  if (is_mount("no-renames")) return fail_with(ENOSYS);
  if (is_mount("smb") && std::string_view(to).ends_with("/expected") && ++failures <= 2)
    return fail_with(EACCES);
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
