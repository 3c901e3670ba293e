#include "operations/scene_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "operations/report_json.hpp"

namespace splatkiln {
namespace {

constexpr std::array<std::pair<const char*, double ColumnStatistics::*>, 5> kMeasures{
    {{"min", &ColumnStatistics::min},
     {"max", &ColumnStatistics::max},
     {"median", &ColumnStatistics::median},
     {"mean", &ColumnStatistics::mean},
     {"stdDev", &ColumnStatistics::deviation}}};

std::string_view model_of(const SceneInfo& info) {
  return info.mode == RenderMode::kMip    ? "antialiased"
         : info.mode == RenderMode::k2dgs ? "2dgs"
                                          : "default";
}

std::string_view type_of(const ExtraColumn& column) {
  return column.type == ExtraColumn::Type::kFloat ? "float32"
         : column.type == ExtraColumn::Type::kInt ? "int32"
                                                  : "uint32";
}

std::vector<std::string> layers_of(const SceneInfo& info) {
  std::vector<std::string> layers{"position", "geometric", "color"};
  if (!info.extra_columns.empty()) layers.emplace_back("other");
  return layers;
}

// To six decimals, or six digits where that is finer.
double rounded(double value) {
  if (!std::isfinite(value)) return value;
  return std::stod(std::abs(value) < 1 ? fmt::format("{:.5e}", value)
                                       : fmt::format("{:.6f}", value)) +
         0.0;
}

std::string number_text(double value) {
  return std::isnan(value) ? "NaN" : fmt::format("{}", rounded(value));
}

std::string bars_of(const ColumnStatistics& column) {
  constexpr std::array kBars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const uint64_t tallest = *std::max_element(column.histogram.begin(), column.histogram.end());
  std::string bars;
  for (const uint64_t count : column.histogram)
    bars += kBars[count == 0 ? 0 : 1 + 7 * count / tallest];
  return bars;
}

std::string table_of(const Statistics& statistics) {
  std::vector<std::vector<std::string>> rows{
      {"Column", "min", "max", "median", "mean", "stdDev", "nans", "infs"}};
  for (const ColumnStatistics& column : statistics.columns) {
    std::vector<std::string>& row = rows.emplace_back(1, on_one_line(column.name));
    for (const auto& measure : kMeasures) row.push_back(number_text(column.*measure.second));
    row.push_back(std::to_string(column.nans));
    row.push_back(std::to_string(column.infinities));
  }
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < widths.size(); ++i)
      text += "| " + rows[row][i] + std::string(widths[i] + 1 - rows[row][i].size(), ' ');
    text += "| " + (row == 0 ? "histogram       " : bars_of(statistics.columns[row - 1])) + " |\n";
    if (row > 0) continue;
    for (const size_t width : widths) text.append("|").append(width + 2, '-');
    text += "|------------------|\n";
  }
  return text;
}

Json statistics_json(const SceneSummary& summary, const Statistics& statistics) {
  Json json{{"lod", summary.level}, {"numGaussians", summary.count}};
  for (const ColumnStatistics& column : statistics.columns) {
    json["columns"].push_back(column.name);
    Json& data = json["data"];
    for (const auto& [key, measure] : kMeasures) data[key].push_back(rounded(column.*measure));
    data["nanCount"].push_back(column.nans);
    data["infCount"].push_back(column.infinities);
    data["histogram"].push_back(column.histogram);
  }
  json["fillRatio"] = rounded(statistics.fill_ratio);
  return json;
}

}  // namespace

std::string to_text(const SceneSummary& summary) {
  const SceneInfo& info = summary.info;
  std::vector<std::string> extras;
  extras.reserve(info.extra_columns.size());
  for (const ExtraColumn& column : info.extra_columns)
    extras.push_back(fmt::format("{} ({})", on_one_line(column.name), type_of(column)));
  if (extras.empty()) extras.emplace_back("(none)");

  std::string text = summary.format.empty() ? "" : "format: " + summary.format + "\n";
  text += fmt::format("gaussian: yes\ngaussians: {}\nlods: {}\nlod counts: {}\nsh bands: {}\n",
                      summary.count, summary.level_counts.size(),
                      fmt::join(summary.level_counts, ", "), info.sh_degree);
  if (info.mode != RenderMode::kDefault) text += fmt::format("model: {}\n", model_of(info));
  text += fmt::format("layers: {}\nextra columns: {}\n", fmt::join(layers_of(info), ", "),
                      fmt::join(extras, ", "));
  if (!summary.statistics) return text;
  return text + fmt::format("\n{}\nfill ratio: {} (~avg overdraw layers)\n",
                            table_of(*summary.statistics),
                            number_text(summary.statistics->fill_ratio));
}

std::string to_json(const SceneSummary& summary) {
  Json json{{"format", summary.format},          {"gaussian", true},
            {"numGaussians", summary.count},     {"numLods", summary.level_counts.size()},
            {"lodCounts", summary.level_counts}, {"shBands", summary.info.sh_degree},
            {"model", model_of(summary.info)},   {"layers", layers_of(summary.info)},
            {"extraColumns", Json::array()}};
  if (summary.format.empty()) json.erase("format");
  for (const ExtraColumn& column : summary.info.extra_columns)
    json["extraColumns"].push_back({{"name", column.name}, {"type", type_of(column)}});
  if (summary.statistics) json["stats"].push_back(statistics_json(summary, *summary.statistics));
  return text_of(json, 4);
}

}  // namespace splatkiln
