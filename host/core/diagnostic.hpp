// Warnings and errors as data. Programs tell them apart by their code, never by their wording.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/codes.hpp"

namespace splatkiln {

// Part of a message, worded once for the command and once for the library. The two differ where
// it names a setting (core/settings.hpp). phrase() in core/text.hpp formats one.
struct Phrase {
  Phrase(std::string for_command, std::string for_library)
      : command(std::move(for_command)), library(std::move(for_library)) {}
  Phrase(const std::string& text) : Phrase(text, text) {}
  Phrase(const char* text = "") : Phrase(text, text) {}

  [[nodiscard]] bool empty() const { return command.empty(); }
  friend Phrase operator+(const Phrase& a, const Phrase& b) {
    return {a.command + b.command, a.library + b.library};
  }

  std::string command;
  std::string library;
};

struct Diagnostic {
  Code code;
  std::string subject;  // the file or argument, if there is one
  Phrase cause;
  Phrase remedy = {};                    // empty if there is none, or if the cause ends with it
  std::vector<Diagnostic> repeats = {};  // later warnings that are like it

  // "subject: cause; remedy", and a count of the repeats.
  [[nodiscard]] Phrase message() const;
  // Whether it says the same, about another file or with other figures.
  [[nodiscard]] bool is_like(const Diagnostic& other) const;
  // The command's wording of this one and of each repeat.
  [[nodiscard]] std::vector<std::string> each_message() const;
};

using Warn = std::function<void(const Diagnostic&)>;

// Adds a warning to the list, or to the repeats of the one there that is like it.
void fold_into(std::vector<Diagnostic>& warnings, const Diagnostic& warning);

}  // namespace splatkiln
