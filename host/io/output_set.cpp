#include "io/output_set.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>

#include "core/error.hpp"

namespace splatkiln {
namespace {

namespace fs = std::filesystem;

// Its mutex is held whenever a set creates, renames or removes anything.
struct LiveSets {
  std::mutex mutex;
  std::set<OutputSet*> sets;
  std::atomic<int> leftover_trackers = 0;
};

LiveSets& live_sets() {
  // Never destroyed: a signal may arrive while the process exits.
  static auto* const live = new LiveSets;
  return *live;
}

FileDescriptor open_folder(const fs::path& folder) {
  return FileDescriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// Keeps two runs with the same outputs from interleaving their renames. Locking and syncing a
// folder are refused by some file systems, where the renames still stand.
std::vector<FileDescriptor> lock_folders(const std::set<fs::path>& folders) {
  constexpr int kTries = 1000;
  constexpr useconds_t kMicrosecondsPerTry = 5000;
  std::vector<FileDescriptor> locks;
  for (const fs::path& folder : folders) {
    const int lock = locks.emplace_back(open_folder(folder)).get();
    // Waiting without end would hang under a script that holds this folder's lock itself.
    for (int tries = 0;
         tries < kTries && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries)
      usleep(kMicrosecondsPerTry);
  }
  return locks;
}

}  // namespace

OutputSet::LeftoversAreTracked::LeftoversAreTracked() { ++live_sets().leftover_trackers; }

OutputSet::LeftoversAreTracked::~LeftoversAreTracked() { --live_sets().leftover_trackers; }

OutputSet::OutputSet(bool overwrite) : overwrite_(overwrite), makes_folders_(overwrite) {
  const std::lock_guard lock(live_sets().mutex);
  live_sets().sets.insert(this);
}

OutputSet::~OutputSet() {
  const std::lock_guard lock(live_sets().mutex);
  remove_what_was_made();
  live_sets().sets.erase(this);
}

void OutputSet::abandon_all() {
  live_sets().mutex.lock();
  for (OutputSet* set : live_sets().sets) set->remove_what_was_made();
}

Sink& OutputSet::add(const std::string& name, Role role) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::current_path() / name, error);
  if (error)
    throw Error(code::kCannotWrite, name, "cannot write there: " + error.message(),
                "check the path");
  if (role == Role::kIndex &&
      target.parent_path() !=
          fs::weakly_canonical((fs::current_path() / name).parent_path(), error)) {
    throw Error(code::kCannotWrite, name,
                fmt::format("this is a link to {}, whose other files would not be replaced",
                            target.string()),
                "write to that name itself, or remove the link");
  }
  for (const auto& other : files_) {
    if (other->target_ != target) continue;
    other->refuse("two outputs would be written to this file; give each its own name");
  }

  const std::lock_guard lock(live_sets().mutex);
  OutputFile& file = *files_.emplace_back(new OutputFile(name, target, role));
  prepare_folder(file);
  if (live_sets().leftover_trackers == 0 || role == Role::kPart)
    OutputFile::remove_leftovers(target);
  check_target(file);
  file.create_temporary();
  return file;
}

void OutputSet::prepare_folder(const OutputFile& file) {
  fs::path folder;
  for (const fs::path& part : file.target_.parent_path()) {
    folder /= part;
    std::error_code error;
    if (fs::exists(folder, error)) continue;
    if (!makes_folders_ && file.role_ != Role::kPart && file.role_ != Role::kIndex)
      file.refuse("its folder doesn't exist; create it, or pass -w to have it made");
    if (fs::create_directory(folder, error)) made_folders_.push_back(folder);
    if (error) {
      file.refuse(fmt::format("cannot create the folder {}: {}; choose another place",
                              folder.string(), error.message()));
    }
  }
}

void OutputSet::check_target(const OutputFile& file) const {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(file.target_, error);
  if (!fs::exists(status)) return;
  if (!fs::is_regular_file(status)) {
    file.refuse("this is a folder, a device, a pipe or a broken link; choose another name");
  }
  if (!overwrite_ && !replaceable_.contains(file.name()))
    file.refuse("the file already exists; pass -w to overwrite it", code::kOutputExists);
  if (access(file.target_.c_str(), W_OK) != 0) {
    file.refuse(fmt::format("cannot overwrite it: {}; make it writable, or choose another name",
                            error_text()));
  }
}

std::vector<Sink*> OutputSet::files() const {
  std::vector<Sink*> all(files_.size());
  std::ranges::transform(files_, all.begin(), [](const auto& file) { return file.get(); });
  return all;
}

bool OutputSet::has_older(const std::string& name) const {
  std::error_code absent;
  return fs::exists(name, absent);
}

void OutputSet::drop(const Sink& file) {
  const std::lock_guard lock(live_sets().mutex);
  unlink(dynamic_cast<const OutputFile&>(file).temporary_.c_str());
  std::erase_if(files_, [&](const auto& one) { return one.get() == &file; });
}

void OutputSet::sweep(const std::string& folder) {
  const std::lock_guard lock(live_sets().mutex);
  if (OutputFile::remove_leftovers_in(folder, ".")) rmdir(folder.c_str());
}

void OutputSet::commit() {
  std::set<fs::path> folders;
  std::set<fs::path> named_folders;
  for (const auto& file : files_) {
    file->close();
    folders.insert(file->target_.parent_path());
    if (file->role_ != Role::kPart) named_folders.insert(file->target_.parent_path());
  }
  std::vector<FileDescriptor> locks = lock_folders(named_folders);
  std::unique_lock lock(live_sets().mutex);
  // A file may have appeared during the work.
  for (const auto& file : files_) check_target(*file);
  replace_targets();
  remove_retired();
  made_folders_.clear();
  // Other jobs need not wait for the disk with this one.
  lock.unlock();
  locks.clear();
  for (const fs::path& folder : folders) fsync(open_folder(folder).get());
}

void OutputSet::replace_targets() {
  std::vector<const OutputFile*> order;
  order.reserve(files_.size());
  for (const auto& file : files_) order.push_back(file.get());
  std::stable_partition(order.begin(), order.end(),
                        [](const OutputFile* file) { return !file->is_header(); });

  size_t replaced = 0;
  const auto undo_and_refuse = [&](const OutputFile& failed) {
    const int error = errno;
    for (size_t i = replaced; i-- > 0;) unlink(order[i]->target_.c_str());
    for (const OutputFile* file : order) rename(file->backup().c_str(), file->target_.c_str());
    failed.refuse(fmt::format("cannot give the finished file its name: {}; {}", error_text(error),
                              remedy_for_writing(error)));
  };
  // Old files get a second name to return from. Without hard links, one must be moved there.
  for (auto place = order.rbegin(); place != order.rend(); ++place) {
    const OutputFile& file = **place;
    const fs::path backup = file.backup();
    if (!file.is_header() &&
        (place == order.rbegin() || link(file.target_.c_str(), backup.c_str()) == 0)) {
      continue;
    }
    if (rename(file.target_.c_str(), backup.c_str()) != 0 && errno != ENOENT) undo_and_refuse(file);
  }
  for (const OutputFile* file : order) {
    if (rename(file->temporary_.c_str(), file->target_.c_str()) != 0) undo_and_refuse(*file);
    ++replaced;
  }
}

// The new files are whole by now, so a file that cannot be removed is no reason to fail.
void OutputSet::remove_retired() const {
  std::set<fs::path> targets;
  for (const auto& file : files_) targets.insert(file->target_);
  for (const fs::path& name : retired_) {
    std::error_code unresolved;
    const fs::path real = fs::canonical(name, unresolved);
    if (unresolved || targets.contains(real)) continue;
    unlink(name.c_str());
    rmdir(name.parent_path().c_str());
  }
}

void OutputSet::remove_what_was_made() {
  for (const auto& file : files_) {
    if (file->temporary_.empty()) continue;
    unlink(file->temporary_.c_str());
    unlink(file->backup().c_str());
  }
  for (; !made_folders_.empty(); made_folders_.pop_back()) rmdir(made_folders_.back().c_str());
}

}  // namespace splatkiln
