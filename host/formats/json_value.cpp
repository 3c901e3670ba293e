#include "formats/json_value.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/file_kind.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln {

struct JsonValue::Document {
  std::string file;
  nlohmann::json root;
};

JsonValue::JsonValue(std::shared_ptr<const Document> document, const nlohmann::json& value,
                     std::string path)
    : document_(std::move(document)), value_(&value), path_(std::move(path)) {
  // The end of a path is enough to find it by, and a deep tree must not cost its depth squared.
  constexpr size_t kLongestPath = 100;
  if (path_.size() > kLongestPath) path_.replace(0, path_.size() - kLongestPath, "...");
}

JsonValue JsonValue::parse(std::string_view text, const std::string& file,
                           std::string_view expected) {
  const auto document =
      std::make_shared<Document>(Document{file, nlohmann::json::parse(text, nullptr, false)});
  if (!document->root.is_object()) {
    refuse_known_content(file, text, expected);
    refuse_file(
        file,
        fmt::format("this is not {}: its JSON is truncated or invalid; copy or export it again",
                    expected));
  }
  return {document, document->root, ""};
}

bool JsonValue::has(const std::string& key) const {
  if (!value_->is_object()) refuse("is not an object");
  const auto found = value_->find(key);
  return found != value_->end() && !found->is_null();
}

JsonValue JsonValue::operator[](const std::string& key) const {
  std::string path = path_.empty() ? key : path_ + "." + key;
  if (!has(key)) JsonValue(document_, *value_, path).refuse("is missing");
  return {document_, value_->at(key), std::move(path)};
}

std::vector<std::string> JsonValue::keys() const {
  if (!value_->is_object()) refuse("is not an object");
  std::vector<std::string> keys;
  for (const auto& item : value_->items()) keys.push_back(item.key());
  return keys;
}

size_t JsonValue::size() const {
  if (!value_->is_array()) refuse("is not a list");
  return value_->size();
}

JsonValue JsonValue::operator[](size_t index) const {
  if (index >= size())
    refuse(fmt::format("has {} entries, where {} are needed", size(), index + 1));
  return {document_, (*value_)[index], fmt::format("{}[{}]", path_, index)};
}

bool JsonValue::is_null() const { return value_->is_null(); }

bool JsonValue::is_list() const { return value_->is_array(); }

bool JsonValue::is_text() const { return value_->is_string(); }

bool JsonValue::truth() const {
  if (!value_->is_boolean()) refuse("is not true or false");
  return value_->get<bool>();
}

double JsonValue::number() const {
  if (!value_->is_number()) refuse("is not a number");
  return value_->get<double>();
}

uint64_t JsonValue::whole(uint64_t most) const {
  const double value = number();
  if (value < 0 || value > static_cast<double>(most) || value != std::floor(value)) {
    refuse(fmt::format("is {}, not a whole number from 0 to {}", value, most));
  }
  return static_cast<uint64_t>(value);
}

std::string JsonValue::text() const {
  if (!value_->is_string()) refuse("is not text");
  return value_->get<std::string>();
}

void JsonValue::refuse(std::string_view problem) const {
  refuse_file(document_->file, fmt::format("'{}' {}; export the scene again", path_, problem));
}

}  // namespace splatkiln
