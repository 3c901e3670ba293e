// From a scene to a folder that the viewer can walk.
#pragma once

#include "operations/convert.hpp"
#include "operations/publish_folder.hpp"

namespace splatkiln {

void set_publish_defaults(CollisionOptions& options);
Workload workload_of_publish(const OutputOptions& options, const PublishChoices& choices);

// If the verdict is "failed", it commits only the preview and the report, and throws an Error.
void publish(Source source, const std::string& folder, const OutputOptions& options,
             const PublishChoices& choices, Context& context);

}  // namespace splatkiln
