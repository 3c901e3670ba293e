#include "batch/result.hpp"

#include <cmath>

#include "operations/report_json.hpp"

namespace splatkiln::batch {
namespace {

constexpr int kResultVersion = 1;

Json to_json(const Result& result) {
  Json json{{"version", kResultVersion},
            {"name", result.name},
            {"status", status_name(result.status)},
            {"input", result.input},
            {"inputs", result.inputs()},
            {"flags", result.flags},
            {"error", result.error.empty() ? Json() : Json(result.error)},
            {"error_code", result.error_code.empty() ? Json() : Json(result.error_code)},
            {"warnings", result.warnings},
            {"diagnostics", Json::array()},
            {"outputs", Json::array()},
            {"seconds", std::round(result.seconds * 1e6) / 1e6},
            {"host", result.host},
            {"generator", result.generator},
            {"report", result.report.empty() ? Json() : Json::parse(result.report)}};
  for (const auto& [code, count, message] : result.diagnostics)
    json["diagnostics"].push_back({{"code", code}, {"count", count}, {"message", message}});
  for (const auto& [ending, stamp] : result.outputs)
    json["outputs"].push_back({{"path", result.name + ending}, {"bytes", stamp.bytes}});
  if (!result.printed.empty()) json["printed"] = result.printed;
  return json;
}

void take_report(Result& result, const Json& report) {
  result.report = report.dump();
  result.splats = report.at("splats").at("kept").get<uint64_t>();
  if (report.contains("walk") && report["walk"].is_object())
    result.area = report["walk"].at("reachable_area").get<double>();
  if (!report.contains("verdict") || report["verdict"].is_null()) return;
  report["verdict"].get_to(result.verdict);
  report.value("verdict_reasons", Json::array()).get_to(result.verdict_reasons);
}

}  // namespace

std::vector<std::string> Result::inputs() const {
  std::vector<std::string> all = more_inputs;
  if (!input.empty()) all.insert(all.begin(), input);
  return all;
}

std::string to_result_line(const Result& result) { return text_of(to_json(result), -1); }

std::string to_journal_line(const Result& result) {
  Json json = to_json(result);
  json["key"] = result.key;
  json["source"] = result.source;
  json["owned"] = result.owned;
  Json& stamps = json["stamps"] = Json::object();
  for (const auto& [ending, stamp] : result.outputs) stamps[ending] = {stamp.bytes, stamp.modified};
  json["inode"] = result.journal_inode;
  Json& as_written = json["as_written"] = Json::object();
  for (const auto& [ending, known] : result.as_written) {
    for (const FileStamp& stamp : known)
      as_written[ending].push_back({stamp.bytes, stamp.modified});
  }
  return text_of(json, -1);
}

std::optional<Result> from_journal_line(std::string_view line, const std::string& name) try {
  const Json json = Json::parse(line);
  const auto* status =
      std::find(kStatusNames.begin(), kStatusNames.end(), json.at("status").get<std::string>());
  if (json.at("version") != kResultVersion || status == kStatusNames.end()) return std::nullopt;
  Result result{name, json.at("input"), static_cast<Status>(status - kStatusNames.begin())};
  if (!json.at("error").is_null()) json.at("error").get_to(result.error);
  json.at("flags").get_to(result.flags);
  json.at("warnings").get_to(result.warnings);
  // Older journals lack these two.
  if (const Json code = json.value("error_code", Json()); !code.is_null())
    code.get_to(result.error_code);
  for (const Json& one : json.value("diagnostics", Json::array()))
    result.diagnostics.push_back({one.at("code"), one.at("count"), one.at("message")});
  result.printed = json.value("printed", "");
  json.at("seconds").get_to(result.seconds);
  json.at("host").get_to(result.host);
  json.at("generator").get_to(result.generator);
  if (const Json& report = json.at("report"); !report.is_null()) take_report(result, report);
  if (const Json inputs = json.value("inputs", Json::array()); inputs.size() > 1)
    result.more_inputs.assign(inputs.begin() + 1, inputs.end());
  json.at("key").get_to(result.key);
  json.at("source").get_to(result.source);
  json.at("owned").get_to(result.owned);
  for (const auto& [ending, stamp] : json.at("stamps").items())
    result.as_written[ending] = {result.outputs[ending] = {stamp.at(0), stamp.at(1)}};
  // Older journals lack these too.
  result.journal_inode = json.value("inode", uint64_t{0});
  const Json as_written = json.value("as_written", Json::object());
  for (const auto& [ending, known] : as_written.items()) {
    result.as_written[ending].clear();
    for (const Json& stamp : known) result.as_written[ending].push_back({stamp.at(0), stamp.at(1)});
  }
  return result;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace splatkiln::batch
