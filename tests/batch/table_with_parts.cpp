// A table of formats in place of formats/table.cpp. Its one writer makes a file for each splat.
#include <fmt/format.h>

#include "core/error.hpp"
#include "formats/format.hpp"
#include "formats/ply/ply_source.hpp"

namespace splatkiln {
namespace {

// It fails at a splat whose x is 99, after it has written the parts before.
Written write_parts(const WriteTask& task) {
  const std::string& name = task.file.name();
  const std::string folder = name.substr(0, name.rfind("parts.txt"));
  uint64_t index_end = 0;
  for (size_t i = 0; i < task.scene.splats.size(); ++i) {
    const float x = task.scene.splats[i].position[0];
    if (x == 99) throw Error(code::kTooLarge, name, "a splat is too far out");
    const std::string part_name = fmt::format("{}/{}.part", i / 50, i);
    Sink& part = task.outputs.add(folder + part_name, OutputGroup::Role::kPart);
    part.write_text(0, fmt::to_string(x));
    part.close();
    index_end = task.file.write_text(index_end, part_name + '\n');
  }
  return {};
}

constexpr auto kTable = std::to_array<Format>({
    {".ply", [](const std::string& path, int /*level*/) { return open_ply(path); }},
    {"parts.txt", nullptr, write_parts, Format::Needs::kOpacities, "a file for each splat",
     OutputGroup::Role::kHeader},
});

}  // namespace

std::span<const Format> all_formats() { return kTable; }

}  // namespace splatkiln
