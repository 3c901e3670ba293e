#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace splatkiln::batch {

// From the worst.
enum class Status { kFailed, kUnfinished, kDone, kSkipped };
inline constexpr std::array<std::string_view, 4> kStatusNames{"failed", "unfinished", "done",
                                                              "skipped"};
constexpr std::string_view status_name(Status status) {
  return kStatusNames[static_cast<size_t>(status)];
}

struct FileStamp {
  uint64_t bytes = 0;
  int64_t modified = 0;  // in nanoseconds

  bool operator==(const FileStamp&) const = default;
};

// What became of a scene. docs/batch.md describes its JSON form. A scene's files are known by their
// endings, such as ".voxel.bin" or "/preview.png", which follow its name.
struct Result {
  // With its repeats folded in.
  struct Warning {
    std::string code;
    size_t count;
    std::string message;
  };

  [[nodiscard]] std::vector<std::string> inputs() const;
  [[nodiscard]] bool is_doubtful() const {
    return status == Status::kDone && verdict == "doubtful";
  }

  std::string name;
  std::string input;
  Status status = Status::kUnfinished;
  std::string error = {};
  std::string error_code = {};
  std::vector<std::string> flags = {};
  std::map<std::string, FileStamp> outputs = {};
  std::vector<std::string> warnings = {};
  std::vector<Warning> diagnostics = {};
  std::string printed = {};  // by --info and --stats
  std::optional<uint64_t> splats = std::nullopt;
  double seconds = 0;
  std::string host = {};
  std::string generator = std::string(kGenerator);
  std::string report = {};                    // as JSON; empty for none
  std::vector<std::string> more_inputs = {};  // merged after `input`

  // From the report of a published scene, in a result that was read from a journal.
  std::string verdict = {};
  std::vector<std::string> verdict_reasons = {};
  std::optional<double> area = std::nullopt;  // that a visitor can reach

  // The rest is only in the journal.
  std::string key = {};              // digests of the task, and of the input's state
  std::string source = {};           // the input's real path, from the output folder
  std::set<std::string> owned = {};  // what this or an earlier run wrote, or is about to
  // The stamps that those had when they were written. After a kill, a file may have either of two.
  std::map<std::string, std::vector<FileStamp>> as_written = {};
  uint64_t journal_inode = 0;  // it differs in a copy of the folder; 0 if unknown
};

// Both end with a newline.
std::string to_result_line(const Result& result);
std::string to_journal_line(const Result& result);

// Nothing for a line that is torn, or of another version. JSON cannot hold every file name, so the
// caller gives the scene's.
std::optional<Result> from_journal_line(std::string_view line, const std::string& name);

}  // namespace splatkiln::batch
