#include "formats/sog/sog_store.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <mutex>

#include "core/text.hpp"
#include "formats/file_kind.hpp"
#include "formats/read_limits.hpp"
#include "formats/sog/libzip.hpp"
#include "io/input_file.hpp"

namespace splatkiln {
namespace {

namespace fs = std::filesystem;

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

class FolderStore : public SogStore {
 public:
  explicit FolderStore(const fs::path& index_path) : folder_(index_path.parent_path()) {
    index_ = index_path.filename();
    // It explains a file that is missing.
    const InputFile index(index_path);
    real_folder_ = fs::canonical(fs::absolute(index_path).parent_path());
    // Download caches keep all files elsewhere, and link to them.
    std::error_code in_memory;
    folder_of_real_index_ = fs::canonical(index_path, in_memory).parent_path();
    if (in_memory) folder_of_real_index_ = real_folder_;
  }

  [[nodiscard]] std::string path_of(const std::string& name) const override {
    return folder_ / name;
  }

  [[nodiscard]] uint64_t stored_bytes(const std::string& name) const override {
    return open(name).size();
  }

  [[nodiscard]] std::string read(const std::string& name, uint64_t bytes) const override {
    return open(name).head(bytes);
  }

 private:
  [[nodiscard]] InputFile open(const std::string& name) const {
    std::error_code missing;
    const fs::path real = fs::canonical(folder_ / name, missing);
    if (!missing && !lies_in(real, real_folder_) && !lies_in(real, folder_of_real_index_)) {
      refuse_file(
          path_of(name),
          "this is a link that leads outside the scene's folder; put the file itself there");
    }
    return InputFile(path_of(name));
  }

  fs::path folder_;
  fs::path real_folder_;
  fs::path folder_of_real_index_;
};

class ArchiveStore : public SogStore {
 public:
  explicit ArchiveStore(const std::string& path) : file_(path), zip_(path) {
    const Opened opened(*this);
    // A zipped folder has its files one level down.
    zip_int64_t entry = zip_.name_locate(archive_.get(), "meta.json", 0);
    if (entry < 0) entry = only_nested_index();
    index_ = zip_.get_name(archive_.get(), static_cast<zip_uint64_t>(entry), 0);
  }

  [[nodiscard]] std::string path_of(const std::string& name) const override {
    return file_.path() + ": " + name;
  }

  [[nodiscard]] uint64_t stored_bytes(const std::string& name) const override {
    const Opened opened(*this);
    return status_of(name).comp_size;
  }

  [[nodiscard]] std::string read(const std::string& name, uint64_t bytes) const override {
    const Opened opened(*this);
    const zip_stat_t status = status_of(name);
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
        zip_.fopen_index(archive_.get(), status.index, 0), zip_.fclose);
    if (!entry) refuse_entry(name, zip_.strerror(archive_.get()));
    std::string content(std::min(bytes, status.size), '\0');
    char beyond = 0;
    // Only a read past the end checks the checksum.
    if (zip_.fread(entry.get(), content.data(), content.size()) !=
            static_cast<zip_int64_t>(content.size()) ||
        (content.size() == status.size && zip_.fread(entry.get(), &beyond, 1) != 0)) {
      refuse_entry(name, "it is truncated or damaged");
    }
    return content;
  }

  [[nodiscard]] std::optional<uint64_t> archive_bytes() const override { return file_.size(); }

 private:
  // Lets one thread use archive_. It stays open afterwards only if the file may.
  class Opened {
   public:
    explicit Opened(const ArchiveStore& store) : store_(store), lock_(store.mutex_) {
      const InputFile& file = store.file_;
      if (!store.archive_)
        store.archive_.reset(store.zip_.open(file.path().c_str(), ZIP_RDONLY, nullptr));
      if (store.archive_ && file.size() > 0) return;
      const std::string start = file.head(kTellingBytes);
      if (!start.starts_with("PK")) refuse_content(file.path(), start, "a SOG file");
      file.refuse("the ZIP archive is truncated or damaged; copy or export it again");
    }
    Opened(const Opened&) = delete;
    Opened& operator=(const Opened&) = delete;
    ~Opened() {
      if (!store_.file_.stays_open()) store_.archive_.reset();
    }

   private:
    const ArchiveStore& store_;
    std::lock_guard<std::mutex> lock_;
  };

  [[noreturn]] void refuse_entry(const std::string& name, std::string_view cause) const {
    refuse_file(path_of(name),
                fmt::format("cannot unpack it: {}; copy or export the scene again", cause));
  }

  [[nodiscard]] zip_int64_t only_nested_index() const {
    std::vector<zip_int64_t> found;
    for (zip_int64_t entry = 0; entry < zip_.get_num_entries(archive_.get(), 0); ++entry) {
      const char* name = zip_.get_name(archive_.get(), static_cast<zip_uint64_t>(entry), 0);
      if (name != nullptr && std::string_view(name).ends_with("/meta.json")) found.push_back(entry);
    }
    if (found.size() == 1) return found.front();
    file_.refuse(
        fmt::format("this is a ZIP archive with {} meta.json, not a SOG file; unpack it, and name "
                    "the scene inside",
                    found.empty() ? "no" : "more than one"));
  }

  [[nodiscard]] zip_stat_t status_of(const std::string& name) const {
    zip_stat_t status{};
    if (zip_.stat(archive_.get(), name.c_str(), 0, &status) != 0 &&
        zip_.stat(archive_.get(), ("./" + name).c_str(), 0, &status) != 0)
      refuse_entry(name, "it is missing from the archive");
    if (status.comp_size > file_.size()) refuse_entry(name, "it is truncated");
    check_unpacked_size(path_of(name), status.comp_size, status.size);
    return status;
  }

  InputFile file_;
  Libzip zip_;
  mutable std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_.discard};
  mutable std::mutex mutex_;
};

}  // namespace

std::string SogStore::resolve(const std::string& holder, const std::string& reference) const {
  const fs::path name = (fs::path(holder).parent_path() / reference).lexically_normal();
  if (reference.empty() || name.is_absolute() || *name.begin() == ".." ||
      reference.find("://") != std::string::npos || reference.find('\0') != std::string::npos) {
    refuse_file(
        path_of(holder),
        fmt::format(
            "it names the file '{}', which lies outside the scene's folder or archive; keep all of "
            "a scene's files together",
            on_one_line(reference.substr(0, 200))));
  }
  return name;
}

std::unique_ptr<SogStore> open_folder_store(const std::string& index_path) {
  return std::make_unique<FolderStore>(index_path);
}

std::unique_ptr<SogStore> open_archive_store(const std::string& path) {
  return std::make_unique<ArchiveStore>(path);
}

}  // namespace splatkiln
