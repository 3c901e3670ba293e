#include "formats/ply_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/ply_names.hpp"

namespace splatkiln {
namespace {

// Moves the comments that state a render mode into `mode`, and drops the writer's signature.
void read_comments(const std::vector<std::string>& comments, SceneInfo& info) {
  for (const std::string& comment : comments) {
    std::string key = lower_case(comment);
    std::erase_if(key, [](char letter) { return letter == ' ' || letter == '\t'; });
    if (key == "splatrendermode:default" || key == "postshot.anti_aliasing=0") {
      info.mode = RenderMode::kDefault;
    } else if (key == "splatrendermode:mip" || key == "postshot.anti_aliasing=1") {
      info.mode = RenderMode::kMip;
    } else if (key == "splatrendermode:2dgs") {
      info.mode = RenderMode::k2dgs;
    } else if (!key.starts_with("generatedbysplat-transform") &&
               !key.starts_with("generatedbysplatkiln")) {
      info.comments.push_back(comment);
    }
  }
}

}  // namespace

std::unique_ptr<SplatSource> open_ply(const std::string& path) {
  InputFile file(path);
  PlyHeader header = read_ply_header(file);
  const bool compressed = header.find("vertex")->find(kPackedColumns[0]) != nullptr;
  return (compressed ? open_compressed_ply : open_plain_ply)(std::move(file), std::move(header));
}

PlySource::PlySource(InputFile file, PlyHeader header)
    : file_(std::move(file)), header_(std::move(header)), vertex_(element("vertex")) {
  description_.name = file_.path();
  description_.count = vertex_.count;
  description_.file_bytes = file_.size();
  read_comments(header_.comments, description_.info);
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
  description_.info.sh_degree = std::min(degree, kMaxShDegree);
  if (degree > kMaxShDegree) {
    description_.warnings.push_back(fmt::format(
        "{}: spherical harmonics of degree {} are cut to degree {}, the most that viewers draw",
        file_.path(), degree, kMaxShDegree));
  }
  std::vector<const PlyProperty*> columns;
  for (size_t channel = 0; channel < 3; ++channel) {
    for (size_t k = 0; k < sh_per_channel(description_.info.sh_degree); ++k) {
      columns.push_back(&property(element, sh_column(channel * sh_per_channel(degree) + k)));
    }
  }
  return columns;
}

const std::byte* PlySource::read_rows(const PlyElement& element, uint64_t first, size_t count,
                                      std::vector<float>& buffer) const {
  const size_t bytes = count * element.row_bytes;
  buffer.resize(std::max(buffer.size(), ceil_div(bytes, sizeof(float))));
  file_.read(element.file_offset + first * element.row_bytes, bytes, buffer.data());
  return reinterpret_cast<const std::byte*>(buffer.data());
}

}  // namespace splatkiln
