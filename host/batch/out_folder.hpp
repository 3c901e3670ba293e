#pragma once

#include <filesystem>

#include "batch/result.hpp"

namespace splatkiln::batch {

// Nothing unless it is a regular file.
std::optional<FileStamp> stamp_of(const std::string& path);

inline constexpr const char* kSummaryPage = "summary.html";

// Where a batch's files lie. Its own records are in the hidden folder .splatkiln.
class OutFolder {
 public:
  // From a scene's name to the digest of what is asked for it.
  using Tasks = std::map<std::string, std::string>;

  explicit OutFolder(const std::string& path);

  // Throws an Error unless it can be written to.
  void create() const;

  // As the user gave it, for messages and reports.
  [[nodiscard]] std::string file(const std::string& name) const { return given_ / name; }
  [[nodiscard]] const std::filesystem::path& real() const { return real_; }
  [[nodiscard]] std::filesystem::path journal(const std::string& scene) const;
  [[nodiscard]] std::string summary_page() const;

  [[nodiscard]] std::optional<FileStamp> stamp(const std::string& name) const {
    return stamp_of(file(name));
  }

  // Whether `path` is this folder, or what a batch has made in it.
  [[nodiscard]] bool has_made(const std::string& path) const;

  // Notes the scenes of all shards, so that a summary misses those that no worker began.
  void expect(const Tasks& scenes) const;
  // Those, and with an empty task all others that have a journal.
  [[nodiscard]] Tasks scenes() const;

  // It stays inside the folder, and out of the records.
  static bool is_valid_name(const std::string& scene);

 private:
  std::filesystem::path given_;
  std::filesystem::path real_;
};

}  // namespace splatkiln::batch
