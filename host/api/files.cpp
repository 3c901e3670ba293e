#include "api/files.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include "core/error.hpp"
#include "io/file_descriptor.hpp"
#include "io/scratch_folder.hpp"

namespace splatkiln::api {
namespace {

FileDescriptor link_to_memory(const MemoryFile& file, const std::filesystem::path& folder) {
  FileDescriptor memory(memfd_create("splatkiln", MFD_CLOEXEC));
  const std::string target = fmt::format("/proc/self/fd/{}", memory.get());
  bool is_well = memory.is_open() && symlink(target.c_str(), (folder / file.name).c_str()) == 0;
  for (std::string_view left = file.bytes; is_well && !left.empty();) {
    const ssize_t written = write(memory.get(), left.data(), left.size());
    is_well = written > 0;
    if (is_well) left.remove_prefix(static_cast<size_t>(written));
  }
  if (is_well) return memory;
  throw Error(code::kCannotRead, file.name, "cannot hold it in memory: " + error_text(),
              "save it, and read that file");
}

}  // namespace

void read_from_memory(const std::vector<MemoryFile>& files, const v1::Control& control,
                      const std::function<void(const std::string& first_path, Context&)>& read) {
  Call call(control);
  MemoryOutputs none;
  call.run(none, [&](Context& context) {
    const ScratchFolder folder;
    call.hide_folder(folder.path());
    std::vector<FileDescriptor> kept_open;
    kept_open.reserve(files.size());
    for (const MemoryFile& file : files) kept_open.push_back(link_to_memory(file, folder.path()));
    read(folder.path() / files[0].name, context);
  });
}

}  // namespace splatkiln::api
