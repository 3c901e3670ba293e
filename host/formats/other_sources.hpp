// The readers of the formats other than PLY. Each decodes as the reference does: in doubles, with
// one rounding to float.
#pragma once

#include <memory>
#include <string>

#include "core/scene.hpp"

namespace splatkiln {

std::unique_ptr<SplatSource> open_sog_archive(const std::string& path);
std::unique_ptr<SplatSource> open_sog_folder(const std::string& meta_path);
std::unique_ptr<SplatSource> open_streamed_sog(const std::string& path, int level);
std::unique_ptr<SplatSource> open_spz(const std::string& path);
std::unique_ptr<SplatSource> open_dot_splat(const std::string& path);
std::unique_ptr<SplatSource> open_ksplat(const std::string& path);
std::unique_ptr<SplatSource> open_glb(const std::string& path);

}  // namespace splatkiln
