#include "batch/out_folder.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <sstream>
#include <thread>

#include "batch/journal.hpp"
#include "core/error.hpp"
#include "formats/read_limits.hpp"
#include "io/input_file.hpp"
#include "io/output_set.hpp"

namespace splatkiln::batch {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRecords = ".splatkiln";
constexpr const char* kJournals = ".splatkiln/scenes";
constexpr std::string_view kJournalSuffix = ".jsonl";
// Names and tasks in turn, each ended by a zero byte, the one thing that a name cannot hold.
constexpr const char* kExpected = ".splatkiln/expected";

// On NFS and SMB, using a file fails for a moment while another worker replaces it.
template <class Work>
auto with_retries(const Work& work) {
  for (std::chrono::milliseconds pause(10);; pause *= 2) {
    try {
      return work();
    } catch (const Error&) {
      if (pause > std::chrono::seconds(1)) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

std::string text_if_there(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return {};
  const InputFile file(path);
  return file.head(file.size());
}

}  // namespace

OutFolder::OutFolder(const std::string& path) : given_(path) {
  std::error_code error;
  real_ = fs::weakly_canonical(fs::current_path() / path, error);
  if (error) refuse_file(path, fmt::format("cannot use it: {}; check the path", error.message()));
  if (!real_.has_filename()) real_ = real_.parent_path();
}

void OutFolder::create() const {
  std::error_code error;
  fs::create_directories(real_ / kJournals, error);
  if (!error && access(real_.c_str(), W_OK) == 0 && access((real_ / kJournals).c_str(), W_OK) == 0)
    return;
  refuse_file(given_.string(),
              fmt::format("cannot write there: {}; give --out a folder that you can write to",
                          error ? error.message() : error_text()));
}

fs::path OutFolder::journal(const std::string& scene) const {
  return given_ / kJournals / (scene + std::string(kJournalSuffix));
}

std::string OutFolder::summary_page() const { return file(kSummaryPage); }

std::optional<FileStamp> stamp_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileStamp{static_cast<uint64_t>(status.st_size),
                   status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

bool OutFolder::has_made(const std::string& path) const {
  std::error_code unreachable;
  const std::string name =
      fs::weakly_canonical(fs::current_path() / path, unreachable).lexically_relative(real_);
  if (name == "." || name == kSummaryPage || name.starts_with(kRecords)) return true;
  if (name.empty() || name == ".." || name.starts_with("../")) return false;
  // A scene's name may end at any dot or slash. A journal owns a file before it appears.
  for (size_t end = 0; end < name.size();) {
    end = std::min(name.find_first_of("./", end + 1), name.size());
    const std::string scene = name.substr(0, end);
    const std::optional<Result> result = Journal::last_in(journal(scene), scene);
    if (!result) continue;
    const std::string ending = name.substr(end);
    if (std::any_of(result->owned.begin(), result->owned.end(), [&](const std::string& owned) {
          return owned == ending || owned.starts_with(ending + '/');
        }))
      return true;
  }
  return false;
}

void OutFolder::expect(const Tasks& scenes) const {
  std::string text;
  for (const auto& [name, task] : scenes) text.append(name + '\0').append(task + '\0');
  with_retries([&] {
    if (text_if_there(file(kExpected)) == text) return;
    OutputSet outputs(/*overwrite=*/true);
    outputs.add(file(kExpected)).write_text(0, text);
    outputs.commit();
  });
}

OutFolder::Tasks OutFolder::scenes() const {
  Tasks tasks;
  std::istringstream expected(with_retries([&] { return text_if_there(file(kExpected)); }));
  for (std::string name; std::getline(expected, name, '\0');)
    std::getline(expected, tasks[name], '\0');
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(real_ / kJournals, absent)) {
    const std::string name = entry.path().lexically_relative(real_ / kJournals);
    if (entry.is_regular_file() && name.ends_with(kJournalSuffix))
      tasks.try_emplace(name.substr(0, name.size() - kJournalSuffix.size()));
  }
  return tasks;
}

bool OutFolder::is_valid_name(const std::string& scene) {
  const std::string enclosed = '/' + scene + '/';
  const std::array forbidden{"//", "/./", "/../"};
  return !scene.starts_with(kRecords) &&
         std::none_of(forbidden.begin(), forbidden.end(),
                      [&](const char* part) { return enclosed.find(part) != std::string::npos; });
}

}  // namespace splatkiln::batch
