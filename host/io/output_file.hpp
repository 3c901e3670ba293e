#pragma once

#include <filesystem>

#include "core/codes.hpp"
#include "io/file_descriptor.hpp"
#include "io/outputs.hpp"

namespace splatkiln {

// A file being written under a hidden, unique name in the folder where it will stand.
// Only an OutputSet makes one, gives it its final name, or removes it.
class OutputFile : public Sink {
 public:
  void reserve(uint64_t bytes) override;
  void close() override;
  [[nodiscard]] bool is_part() const override { return role_ == OutputGroup::Role::kPart; }
  [[nodiscard]] std::string pending_path() const override { return temporary_; }

  // Removes the temporary files that killed runs left for `target`, a path without links.
  static void remove_leftovers(const std::filesystem::path& target);

 private:
  friend class OutputSet;

  OutputFile(std::string name, std::filesystem::path target, OutputGroup::Role role)
      : Sink(std::move(name)), target_(std::move(target)), role_(role) {}

  void store(uint64_t offset, std::span<const std::byte> bytes) override;
  // Of those whose names begin so. Returns whether there were any.
  static bool remove_leftovers_in(const std::filesystem::path& folder, const std::string& prefix);
  void create_temporary();
  [[nodiscard]] std::filesystem::path backup() const { return temporary_.string() + ".old"; }
  [[nodiscard]] bool is_header() const {
    return role_ == OutputGroup::Role::kHeader || role_ == OutputGroup::Role::kIndex;
  }
  [[noreturn]] void refuse(const std::string& reason, Code code = code::kCannotWrite) const;
  [[noreturn]] void refuse_write() const;

  std::filesystem::path target_;  // with links resolved
  OutputGroup::Role role_;
  std::filesystem::path temporary_;
  bool is_closed_ = false;
  FileDescriptor descriptor_;  // locked, which tells other runs that the temporary file is in use
};

}  // namespace splatkiln
