// The parts of a report that subcommands print too.
#pragma once

#include <nlohmann/json.hpp>

#include "operations/report.hpp"

namespace splatkiln {

using Json = nlohmann::ordered_json;

// With a line end. A file's name need not be UTF-8. An `indent` of -1 gives one line.
inline std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

inline Json box_json(const Box<double>& box) { return {{"min", box.min}, {"max", box.max}}; }

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json splats_json(const Report& report);
Json errors_json(const SplatErrors& errors);
Json walk_json(const WalkCheck& check);

}  // namespace splatkiln
