#include "api/wording.hpp"

#include <initializer_list>
#include <utility>

namespace splatkiln::api {

std::string in_library_terms(std::string message) {
  for (const auto& [flag, term] : std::initializer_list<std::pair<const char*, const char*>>{
           {"; pass -N if that is expected", ""},
           {" after the output's name", ""},
           {" that --list-gpus shows", " of this machine"},
           {"--stats lists", "splatkiln --stats lists"},
           {"--voxel-size", "size"},
           {"--voxel-box", "box"},
           {"--gpu-memory", "gpu_memory"},
           {"--device cpu", "device cpu"},
           {" -s and -t", " scale and translate"},
           {" -B or -V scale_0,lt,SIZE", " filter_box or filter_value"},
           {" -B ", " filter_box "},
           {" -C ", " filter_cluster "},
           {" -C:", " filter_cluster:"},
           {" -F ", " filter_floaters "},
           {" -F:", " filter_floaters:"},
           {" -H ", " filter_harmonics "},
           {" -L ", " level "},
           {" -V,", " filter_value,"},
           {" -V;", " filter_value;"},
           {" with -t ", " with translate "}}) {
    // Up to the first colon, a message names a file.
    const size_t cause = std::min(message.find(": "), message.size());
    message = message.substr(0, cause) + replace_all(message.substr(cause), flag, term);
  }
  return message;
}

std::string replace_all(std::string text, std::string_view old, std::string_view replacement) {
  for (size_t at = text.find(old); at != std::string::npos;
       at = text.find(old, at + replacement.size()))
    text.replace(at, old.size(), replacement);
  return text;
}

}  // namespace splatkiln::api
