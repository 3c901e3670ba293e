// Reads the JSON of a scene file. Whatever is missing or of the wrong kind is an Error that names
// it.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace splatkiln {

// Of the parser's message, only the cause: the rest has raw bytes.
std::string cause_of_json_error(const std::exception& error);

// Any JSON value, without spaces. Throws an Error that names `file` if it is not one.
std::string compact_json(std::string_view text, const std::string& file);

class JsonValue {
 public:
  // `expected` says what the file should be, as for refuse_content.
  static JsonValue parse(std::string_view text, const std::string& file, std::string_view expected);

  // A null counts as absent.
  [[nodiscard]] bool has(const std::string& key) const;
  JsonValue operator[](const std::string& key) const;
  [[nodiscard]] std::vector<std::string> keys() const;

  [[nodiscard]] size_t size() const;
  JsonValue operator[](size_t index) const;

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_text() const;
  // As JSON. None if it is nested deeper than other programs would read.
  [[nodiscard]] std::optional<std::string> compact_text() const;
  [[nodiscard]] bool truth() const;
  [[nodiscard]] double number() const;
  // From 0 to `most`.
  [[nodiscard]] uint64_t whole(uint64_t most = uint64_t{1} << 40) const;
  [[nodiscard]] std::string text() const;

  // `problem` follows this value's name, as in "is not a number".
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  struct Document;

  JsonValue(std::shared_ptr<const Document> document, const nlohmann::json& value,
            std::string path);

  std::shared_ptr<const Document> document_;
  const nlohmann::json* value_;
  std::string path_;
};

}  // namespace splatkiln
