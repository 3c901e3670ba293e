#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "io/output_file.hpp"

namespace splatkiln {

// Outputs on a disk. Until commit() succeeds, old files stay whole, and destroying the set removes
// every file and folder that it made.
class OutputSet : public OutputGroup {
 public:
  // While one lives, no set looks for the leftovers of killed runs, since that lists a whole folder
  // for each file. Its owner knows which runs were killed, and calls OutputFile::remove_leftovers.
  // Parts are the exception, since it cannot know their names.
  struct LeftoversAreTracked {
    LeftoversAreTracked();
    LeftoversAreTracked(const LeftoversAreTracked&) = delete;
    LeftoversAreTracked& operator=(const LeftoversAreTracked&) = delete;
    ~LeftoversAreTracked();
  };

  // `overwrite` allows replacing files and creating folders.
  explicit OutputSet(bool overwrite);
  OutputSet(const OutputSet&) = delete;
  OutputSet& operator=(const OutputSet&) = delete;
  ~OutputSet() override;

  void allow_new_folders() { makes_folders_ = true; }
  // Even without `overwrite`.
  void allow_replacing(const std::string& name) { replaceable_.insert(name); }

  using OutputGroup::add;
  Sink& add(const std::string& name, Role role) override;
  [[nodiscard]] std::vector<Sink*> files() const override;
  [[nodiscard]] bool has_older(const std::string& name) const override;
  void drop(const Sink& file) override;
  void retire(const std::string& name) override {
    if (overwrite_) retired_.emplace_back(name);
  }
  void keep_retired() override { retired_.clear(); }
  void sweep(const std::string& folder) override;
  void commit() override;

  // For a process that is about to die of a signal. Waits for a commit in progress, removes what
  // all sets have made, and stops them for good. Not for use inside a signal handler.
  static void abandon_all();

 private:
  void prepare_folder(const OutputFile& file);
  void check_target(const OutputFile& file) const;
  void replace_targets();
  void remove_retired() const;
  void remove_what_was_made();

  bool overwrite_;
  bool makes_folders_;
  std::vector<std::unique_ptr<OutputFile>> files_;
  std::vector<std::filesystem::path> made_folders_;
  std::vector<std::filesystem::path> retired_;
  std::set<std::string> replaceable_;
};

}  // namespace splatkiln
