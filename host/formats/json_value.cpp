#include "formats/json_value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/file_kind.hpp"
#include "formats/read_limits.hpp"

namespace splatkiln {

namespace {

// Printing JSON takes a call for each level.
constexpr size_t kMostPrintedDepth = 256;

bool is_shallow(const nlohmann::json& value, size_t levels) {
  return !value.is_structured() ||
         (levels > 0 && std::ranges::all_of(value, [&](const nlohmann::json& inner) {
            return is_shallow(inner, levels - 1);
          }));
}

std::string slip_in(std::string_view text, const nlohmann::json::parse_error& error) {
  const std::string_view before = text.substr(0, error.byte - 1);
  const size_t line_start = before.rfind('\n') + 1;
  return fmt::format(
      "its JSON is truncated or invalid at line {}, column {} ({}); correct that (JSON has no "
      "comments, and no comma before a closing bracket), or copy or export it again",
      1 + std::ranges::count(before, '\n'), 1 + before.size() - line_start,
      cause_of_json_error(error));
}

}  // namespace

std::string cause_of_json_error(const std::exception& error) {
  std::string_view cause = error.what();
  cause = cause.substr(0, cause.find(';'));
  return std::string(cause.substr(cause.find(" - ") + 3));
}

std::string compact_json(std::string_view text, const std::string& file) {
  check_json_limits(file, text);
  try {
    const nlohmann::json value = nlohmann::json::parse(text);
    if (is_shallow(value, kMostPrintedDepth)) return value.dump();
  } catch (const nlohmann::json::parse_error& error) {
    refuse_known_content(file, text, "JSON");
    refuse_file(file, slip_in(text, error));
  } catch (const nlohmann::json::out_of_range&) {
    refuse_file(file, "its JSON has a number that is too large; correct it");
  }
  refuse_file(file,
              fmt::format("its JSON is nested more than {} deep; flatten it", kMostPrintedDepth));
}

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
  check_json_limits(file, text);
  const auto document = std::make_shared<Document>(Document{file, {}});
  std::string problem = "its JSON is a list or a single value; check that this is the right file";
  try {
    document->root = nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    problem = slip_in(text, error);
  } catch (const nlohmann::json::out_of_range&) {
    problem = "its JSON has a number that is too large; correct it, or export the scene again";
  }
  if (!document->root.is_object()) {
    refuse_known_content(file, text, expected);
    refuse_file(file, fmt::format("this is not {}: {}", expected, problem));
  }
  return {document, document->root, ""};
}

std::optional<std::string> JsonValue::compact_text() const {
  return is_shallow(*value_, kMostPrintedDepth) ? std::optional(value_->dump()) : std::nullopt;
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
