// A SOG as one archive, or as a meta.json with its images beside it.
#include <filesystem>

#include "formats/sog/sog_encoder.hpp"

namespace splatkiln {

Written write_sog_archive(const WriteTask& task) {
  const EncodedSog sog = encode_sog(task);
  write_zip(sog.files, task.file);
  return sog.written;
}

Written write_sog_folder(const WriteTask& task) {
  const EncodedSog sog = encode_sog(task);
  const std::filesystem::path folder = std::filesystem::path(task.file.name()).parent_path();
  for (const NamedBytes& image : std::span(sog.files).first(sog.files.size() - 1)) {
    Sink& part = task.outputs.add(folder / image.name, OutputGroup::Role::kPart);
    part.write_text(0, image.bytes);
    part.close();
  }
  task.file.write_text(0, sog.files.back().bytes);
  return sog.written;
}

}  // namespace splatkiln
