#include "io/file_descriptor.hpp"

#include <fcntl.h>
#include <sys/resource.h>

namespace splatkiln {

// If the process started with a standard stream closed, a file gets its number, and would get what
// anyone prints there.
FileDescriptor::FileDescriptor(int number) : number_(number) {
  if (number < 0 || number > STDERR_FILENO) return;
  number_ = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(number);
}

size_t most_open_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur;
}

std::string remedy_for(int error_number, const std::string& usual) {
  switch (error_number) {
    case EMFILE:
    case ENFILE: return "raise the limit on open files (ulimit -n), or do less at once";
    case ENOSPC:
    case EDQUOT: return "free some space, or write to another disk";
    case EFBIG: return "raise the limit on a file's size (ulimit -f), or write to another disk";
    case ENAMETOOLONG: return "choose a shorter name";
    default: return usual;
  }
}

std::string remedy_for_writing(int error_number) {
  switch (error_number) {
    case ENOSYS:
    case EOPNOTSUPP:
    case EINVAL:
    case ESPIPE:
    case EXDEV:
    case EPERM:
      return "splatkiln needs a file system that can rename files, append to them and write at any "
             "offset, which a mounted bucket such as S3 cannot; write to a local disk, and copy "
             "the "
             "results there";
    default: return remedy_for(error_number, "check the folder's permissions and its disk");
  }
}

}  // namespace splatkiln
