// Where a SOG's files lie: in a folder or in a ZIP archive. No name leads outside it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace splatkiln {

// Several threads may use it at once.
class SogStore {
 public:
  virtual ~SogStore() = default;

  // The name of the file that the file `holder` calls `reference`. Throws if it lies outside.
  [[nodiscard]] std::string resolve(const std::string& holder, const std::string& reference) const;

  // For messages.
  [[nodiscard]] virtual std::string path_of(const std::string& name) const = 0;
  // What the file takes on the disk.
  [[nodiscard]] virtual uint64_t stored_bytes(const std::string& name) const = 0;
  // The first `bytes`, or all if there are fewer.
  [[nodiscard]] virtual std::string read(const std::string& name,
                                         uint64_t bytes = UINT64_MAX) const = 0;

  [[nodiscard]] virtual std::optional<uint64_t> archive_bytes() const { return std::nullopt; }

  // The name of the JSON file that describes the scene.
  [[nodiscard]] const std::string& index() const { return index_; }

 protected:
  std::string index_;
};

std::unique_ptr<SogStore> open_folder_store(const std::string& index_path);
std::unique_ptr<SogStore> open_archive_store(const std::string& path);

}  // namespace splatkiln
