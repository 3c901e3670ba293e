#include "core/diagnostic.hpp"

#include <algorithm>

namespace splatkiln {
namespace {

std::string repeats_text(const Diagnostic& first) {
  const std::string& last = first.repeats.back().subject;
  return " (and " + std::to_string(first.repeats.size()) + " more like it" +
         (last == first.subject       ? ""
          : first.repeats.size() == 1 ? ", about " + last
                                      : ", the last about " + last) +
         ")";
}

}  // namespace

Phrase Diagnostic::message() const {
  const auto joined = [&](const std::string& its_cause, const std::string& its_remedy) {
    return (subject.empty() ? "" : subject + ": ") + its_cause +
           (its_remedy.empty() ? "" : "; " + its_remedy) +
           (repeats.empty() ? "" : repeats_text(*this));
  };
  return {joined(cause.command, remedy.command), joined(cause.library, remedy.library)};
}

bool Diagnostic::is_like(const Diagnostic& other) const {
  return code == other.code && (code.has_one_cause || cause.command == other.cause.command);
}

std::vector<std::string> Diagnostic::each_message() const {
  std::vector<std::string> messages{Diagnostic{code, subject, cause, remedy}.message().command};
  for (const Diagnostic& repeat : repeats) messages.push_back(repeat.message().command);
  return messages;
}

void fold_into(std::vector<Diagnostic>& warnings, const Diagnostic& warning) {
  const auto first = std::find_if(warnings.begin(), warnings.end(),
                                  std::bind_front(&Diagnostic::is_like, &warning));
  if (first == warnings.end()) return warnings.push_back(warning);
  first->repeats.push_back({warning.code, warning.subject, warning.cause, warning.remedy});
  first->repeats.insert(first->repeats.end(), warning.repeats.begin(), warning.repeats.end());
}

}  // namespace splatkiln
