// What the readers of plain and of compressed PLY have in common.
#pragma once

#include <memory>
#include <vector>

#include "core/scene.hpp"
#include "formats/dialects.hpp"
#include "formats/ply/ply_body.hpp"

namespace splatkiln {

// Opens a plain or a compressed splat PLY, whichever its content is, and checks all but the values.
std::unique_ptr<SplatSource> open_ply(const std::string& path);

class PlySource : public SplatSource {
 protected:
  PlySource(InputFile file, PlyHeader header);

  // Both refuse the file if it lacks the thing.
  [[nodiscard]] const PlyElement& element(std::string_view name) const;
  [[nodiscard]] const PlyProperty& property(const PlyElement& element, std::string_view name) const;

  // The f_rest columns that we keep, in their order. Sets the scene's degree.
  std::vector<const PlyProperty*> find_harmonics(const PlyElement& element);

  InputFile file_;
  PlyHeader header_;
  PlyBody body_;
  const PlyElement& vertex_;
};

std::unique_ptr<SplatSource> open_plain_ply(InputFile file, PlyHeader header, Recognized dialects,
                                            const std::vector<Diagnostic>& warnings);
std::unique_ptr<SplatSource> open_compressed_ply(InputFile file, PlyHeader header);

}  // namespace splatkiln
