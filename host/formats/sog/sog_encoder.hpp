#pragma once

#include "formats/format.hpp"
#include "formats/sog/zip_writer.hpp"

namespace splatkiln {

struct EncodedSog {
  std::vector<NamedBytes> files;  // the images, and last meta.json
  Written written;
};

// Encodes task.scene, and writes nothing.
EncodedSog encode_sog(const WriteTask& task);

}  // namespace splatkiln
