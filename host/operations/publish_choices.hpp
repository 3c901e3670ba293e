// The options that only publish takes, and its part of the report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/portable.hpp"
#include "core/verdict.hpp"

namespace splatkiln {

enum class SiteFormat { kCompressedPly, kSog, kStreamed };
inline constexpr std::array<std::string_view, 3> kSiteFormatNames{"compressed.ply", "sog",
                                                                  "streamed"};

// Two points of the scene after its actions, and the true distance between them.
struct KnownLength {
  Double3 from;
  Double3 to;
  double metres;

  // None unless the points differ and the length is above 0.
  [[nodiscard]] std::optional<double> scale() const;
};

struct PublishChoices {
  bool is_auto = false;
  std::optional<SiteFormat> format = std::nullopt;
  std::optional<KnownLength> known_length = std::nullopt;
  // Whether the user gave these, since their values don't tell.
  bool has_rotation = false;
  bool has_voxel_size = false;
  bool has_voxel_opacity = false;
};

struct SiteReport {
  Verdict verdict;
  SiteFormat format = SiteFormat::kCompressedPly;
  bool is_orbit = false;
  std::vector<std::string> chosen_flags = {};  // as arguments
  std::optional<double> detail_seen = std::nullopt;
  std::optional<double> view_sharpness = std::nullopt;
};

}  // namespace splatkiln
