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

std::vector<std::string> Diagnostic::each_message() const {
  std::vector<std::string> messages{Diagnostic{code, subject, cause, remedy}.message().command};
  for (const Diagnostic& repeat : repeats) messages.push_back(repeat.message().command);
  return messages;
}

void fold_into(std::vector<Diagnostic>& warnings, const Diagnostic& warning) {
  const auto first = std::find_if(warnings.begin(), warnings.end(),
                                  [&](const Diagnostic& one) { return one.code == warning.code; });
  (first == warnings.end() ? warnings : first->repeats).push_back(warning);
}

}  // namespace splatkiln
