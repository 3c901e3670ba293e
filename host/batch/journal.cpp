#include "batch/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/error.hpp"

namespace splatkiln::batch {
namespace {

std::optional<Result> last_result(const FileDescriptor& file, const std::string& name) {
  std::string text;
  std::array<char, 8192> piece{};
  for (ssize_t got = 0;
       (got = pread(file.get(), piece.data(), piece.size(), static_cast<off_t>(text.size()))) > 0;)
    text.append(piece.data(), static_cast<size_t>(got));
  while (!text.empty()) {
    const size_t start = text.rfind('\n') + 1;
    if (start < text.size()) {
      if (auto result = from_journal_line(std::string_view(text).substr(start), name))
        return result;
    }
    text.resize(start == 0 ? 0 : start - 1);
  }
  return std::nullopt;
}

}  // namespace

Journal::Journal(std::filesystem::path path, std::string name)
    : path_(std::move(path)), name_(std::move(name)) {
  std::error_code shown_by_open;
  std::filesystem::create_directories(path_.parent_path(), shown_by_open);
  descriptor_ = FileDescriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!descriptor_.is_open()) refuse_write();
}

bool Journal::try_lock() const {
  return flock(descriptor_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void Journal::lock() const { TEMP_FAILURE_RETRY(flock(descriptor_.get(), LOCK_EX)); }

std::optional<Result> Journal::last() const { return last_result(descriptor_, name_); }

std::optional<Result> Journal::last_in(const std::filesystem::path& path, const std::string& name) {
  return last_result(FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), name);
}

uint64_t Journal::inode() const {
  struct stat status {};
  return fstat(descriptor_.get(), &status) == 0 ? status.st_ino : 0;
}

void Journal::append(const Result& result) const {
  // The first newline ends a line that a kill has torn.
  const std::string text = '\n' + to_journal_line(result);
  for (size_t done = 0; done < text.size();) {
    const ssize_t written = write(descriptor_.get(), text.data() + done, text.size() - done);
    if (written < 0) refuse_write();
    done += static_cast<size_t>(written);
  }
}

void Journal::sync() const {
  if (fdatasync(descriptor_.get()) != 0) refuse_write();
}

void Journal::clear() const {
  if (ftruncate(descriptor_.get(), 0) != 0) refuse_write();
}

void Journal::refuse_write() const {
  const int error = errno;
  throw Error(code::kCannotWrite, path_,
              fmt::format("cannot keep the result of {} here: {}", name_, error_text(error)),
              remedy_for_writing(error));
}

}  // namespace splatkiln::batch
