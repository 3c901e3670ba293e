// A SOG as one archive, or as a meta.json with its images beside it.
#include "formats/sog/sog_encoder.hpp"
#include "formats/sog/sog_folder.hpp"

namespace splatkiln {
namespace {

bool is_usual_sog_file(std::string_view name) {
  constexpr std::array<std::string_view, 7> kImages{
      "means_l", "means_u", "quats", "scales", "sh0", "shN_centroids", "shN_labels"};
  constexpr std::string_view kBlind = "blind_";
  if (!name.ends_with(".webp")) return name == "meta.json";
  name = name.substr(0, name.rfind('.'));
  return std::ranges::count(kImages, name) > 0 ||
         (name.starts_with(kBlind) &&
          name.find_first_not_of("0123456789", kBlind.size()) == std::string_view::npos);
}

}  // namespace

void write_sog_parts(std::span<const NamedBytes> files, const std::filesystem::path& folder,
                     OutputGroup& outputs) {
  for (const NamedBytes& file : files) {
    Sink& part = outputs.add(folder / file.name, OutputGroup::Role::kPart);
    part.write_text(0, file.bytes);
    part.close();
  }
}

void retire_sog_files(const std::filesystem::path& folder, OutputGroup& outputs) {
  std::error_code unlisted;
  for (const auto& entry : std::filesystem::directory_iterator(folder / ".", unlisted)) {
    const std::string name = entry.path().filename();
    if (is_usual_sog_file(name)) outputs.retire(folder / name);
  }
}

Written write_sog_archive(const WriteTask& task) {
  const EncodedSog sog = encode_sog(task);
  write_zip(sog.files, task.file);
  return sog.written;
}

Written write_sog_folder(const WriteTask& task) {
  const EncodedSog sog = encode_sog(task);
  const std::filesystem::path index = task.file.name();
  write_sog_parts(std::span(sog.files).first(sog.files.size() - 1), index.parent_path(),
                  task.outputs);
  task.file.write_text(0, sog.files.back().bytes);
  if (index.filename() == "meta.json" && task.outputs.has_older(index))
    retire_sog_files(index.parent_path(), task.outputs);
  return sog.written;
}

}  // namespace splatkiln
