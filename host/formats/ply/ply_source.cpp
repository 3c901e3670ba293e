#include "formats/ply/ply_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/ply/ply_names.hpp"
#include "formats/scene_notes.hpp"

namespace splatkiln {
namespace {

void refuse_other_geometry(const InputFile& file, const PlyHeader& header) {
  const PlyElement& vertex = *header.find("vertex");
  if (vertex.find("scale_0") != nullptr || vertex.find("rot_0") != nullptr) return;
  const PlyElement* faces = header.find("face");
  file.refuse(
      fmt::format("this is a {}, not a splat scene: it has no scale_0 or rot_0 column; use the PLY "
                  "that the trainer wrote",
                  faces != nullptr && faces->count > 0 ? "mesh" : "point cloud"));
}

}  // namespace

std::unique_ptr<SplatSource> open_ply(const std::string& path) {
  InputFile file(path);
  PlyHeader header = read_ply_header(file);
  std::vector<Diagnostic> warnings;
  Recognized dialects;
  for (PlyElement& element : header.elements) {
    if (element.name == "vertex") dialects = recognize({.ply_columns = &element}, path, warnings);
  }
  if (header.find("vertex")->find(kPackedColumns[0]) != nullptr)
    return open_compressed_ply(std::move(file), std::move(header));
  refuse_other_geometry(file, header);
  return open_plain_ply(std::move(file), std::move(header), dialects, warnings);
}

PlySource::PlySource(InputFile file, PlyHeader header)
    : file_(std::move(file)),
      header_(std::move(header)),
      body_(file_, header_),
      vertex_(element("vertex")) {
  description_.name = file_.path();
  description_.format = "ply";
  description_.count = vertex_.count;
  description_.file_bytes = file_.size();
  take_comments(header_.comments, description_);
  if (!body_.ends_openly()) return;
  description_.warnings.push_back(
      {code::kInputFlaw, file_.path(),
       "the last line has no line end, so its last value may be cut short",
       "add one if the file is whole"});
}

const PlyElement& PlySource::element(std::string_view name) const {
  const PlyElement* found = header_.find(name);
  if (found == nullptr) {
    file_.refuse(fmt::format("the '{}' element is missing; export the scene again", name));
  }
  return *found;
}

const PlyProperty& PlySource::property(const PlyElement& element, std::string_view name) const {
  const PlyProperty* found = element.find(name);
  if (found == nullptr) {
    file_.refuse(fmt::format("the '{}' column is missing; export the scene again with it", name));
  }
  return *found;
}

std::vector<const PlyProperty*> PlySource::find_harmonics(const PlyElement& element) {
  const auto present = static_cast<size_t>(
      std::count_if(element.properties.begin(), element.properties.end(),
                    [](const PlyProperty& one) { return one.name.starts_with(kShPrefix); }));
  int degree = 0;
  while (sh_per_splat(degree) < present) ++degree;
  if (sh_per_splat(degree) != present) {
    file_.refuse(fmt::format(
        "{} f_rest columns fit no spherical-harmonic degree (there must be 0, 9, 24 or 45); export "
        "the scene again",
        present));
  }
  set_sh_degree(description_, degree);
  std::vector<const PlyProperty*> columns;
  for (size_t channel = 0; channel < 3; ++channel) {
    for (size_t k = 0; k < sh_per_channel(description_.info.sh_degree); ++k) {
      columns.push_back(&property(element, sh_column(channel * sh_per_channel(degree) + k)));
    }
  }
  return columns;
}

}  // namespace splatkiln
