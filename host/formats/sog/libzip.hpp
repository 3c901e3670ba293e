// libzip, loaded when a job opens an archive. Linking it, with the OpenSSL that it needs, would add
// 2 ms to every run, and a small job takes 30. (Debian 12's minizip is lighter, but misreads
// ZIP64.)
#pragma once

#include <dlfcn.h>
#include <fmt/format.h>
#include <zip.h>

#include "formats/read_limits.hpp"

namespace splatkiln {

class Libzip {
  void* library_;

  template <class Function>
  Function* find(const char* name) {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  static void* load(std::string_view archive) {
    void* library = dlopen(LIBZIP_SONAME, RTLD_NOW);
    if (library == nullptr)
      refuse_file(
          archive,
          fmt::format(
              "cannot load libzip: {}; install it, or unpack the file and name its meta.json",
              dlerror()));
    return library;
  }

 public:
  // The library stays loaded.
  explicit Libzip(std::string_view archive) : library_(load(archive)) {}

  decltype(&zip_open) open = find<decltype(zip_open)>("zip_open");
  decltype(&zip_discard) discard = find<decltype(zip_discard)>("zip_discard");
  decltype(&zip_strerror) strerror = find<decltype(zip_strerror)>("zip_strerror");
  decltype(&zip_get_num_entries) get_num_entries =
      find<decltype(zip_get_num_entries)>("zip_get_num_entries");
  decltype(&zip_get_name) get_name = find<decltype(zip_get_name)>("zip_get_name");
  decltype(&zip_name_locate) name_locate = find<decltype(zip_name_locate)>("zip_name_locate");
  decltype(&zip_stat) stat = find<decltype(zip_stat)>("zip_stat");
  decltype(&zip_fopen_index) fopen_index = find<decltype(zip_fopen_index)>("zip_fopen_index");
  decltype(&zip_fread) fread = find<decltype(zip_fread)>("zip_fread");
  decltype(&zip_fclose) fclose = find<decltype(zip_fclose)>("zip_fclose");
};

}  // namespace splatkiln
