// The settings.json of a published folder, which users may edit.
#pragma once

#include "formats/html/page_options.hpp"
#include "operations/context.hpp"

namespace splatkiln {

class SiteSettings {
 public:
  // Starts from the settings that are given, or else from the folder's own, if they were edited.
  // Those of the folder that the viewer would refuse are saved under another name, with a warning.
  SiteSettings(const std::string& folder, const PageOptions& options, Context& context);

  // Unless the user's settings have a background.
  void suggest_background(const Double3& colour);
  [[nodiscard]] const Double3& background() const { return background_; }

  [[nodiscard]] std::string text(const Double3& eye, const Double3& target) const;

 private:
  std::string users_;  // as JSON; empty if there are none
  Double3 background_{};
};

}  // namespace splatkiln
