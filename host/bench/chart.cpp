// The sweep as four panels: each whole job's throughput by the splats and by the threads.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "bench/results.hpp"
#include "core/text.hpp"

namespace splatkiln::bench {
namespace {

constexpr double kPlotWidth = 340;
constexpr double kPlotHeight = 200;
constexpr double kLeftMargin = 70;
constexpr double kPanelWidth = 440;
constexpr double kPanelHeight = 290;
constexpr double kTitleHeight = 75;
constexpr double kLegendLine = 20;
// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array<std::string_view, 6> kColours{"#0072b2", "#d55e00", "#009e73",
                                                   "#cc79a7", "#e69f00", "#56b4e9"};

std::string xml_text(const std::string& text) {
  // A file's name need not be UTF-8, and XML must be.
  using Json = nlohmann::json;
  const std::string valid =
      Json::parse(Json(on_one_line(text)).dump(-1, ' ', false, Json::error_handler_t::replace));
  std::string escaped;
  for (const char letter : valid) {
    escaped += letter == '&'   ? "&amp;"
               : letter == '<' ? "&lt;"
               : letter == '>' ? "&gt;"
                               : std::string(1, letter);
  }
  return escaped;
}

std::string label(double x, double y, std::string_view anchor, const std::string& text,
                  std::string_view style = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)"
                     "\n",
                     x, y, anchor, style, xml_text(text));
}

std::string count_text(double count) {
  return count >= 1e6   ? fmt::format("{:.3g}M", count / 1e6)
         : count >= 1e3 ? fmt::format("{:.3g}k", count / 1e3)
                        : fmt::format("{:.3g}", count);
}

// 1, 2 or 5 times a power of ten, for at most five grid lines.
double grid_step(double top) {
  const double unit = std::pow(10, std::floor(std::log10(top / 5)));
  for (const double digit : {1, 2, 5}) {
    if (5 * digit * unit >= top) return digit * unit;
  }
  return 10 * unit;
}

struct Panel {
  const std::vector<Measurement>& sweep;
  bool by_threads;
  std::string job;

  [[nodiscard]] double x_of(const Measurement& one) const {
    return by_threads ? one.threads : static_cast<double>(one.splats);
  }
  [[nodiscard]] double y_of(const Measurement& one) const {
    return one.splats_per_second(one.row(job)) / 1e6;
  }
};

// `series` has one measurement for each line, and gives the lines their colours.
std::string draw(const Panel& panel, const std::vector<Measurement>& series) {
  double least = panel.x_of(panel.sweep.front());
  double most = 2 * least;
  double top = 0;
  for (const Measurement& one : panel.sweep) {
    least = std::min(least, panel.x_of(one));
    most = std::max(most, panel.x_of(one));
    top = std::max(top, panel.y_of(one));
  }
  const double step = grid_step(top);
  const int steps = static_cast<int>(std::ceil(top / step));
  const auto across = [&](double x) {
    return std::log(x / least) / std::log(most / least) * kPlotWidth;
  };
  const auto down = [&](double y) { return (1 - y / (steps * step)) * kPlotHeight; };

  const char* unit = panel.by_threads ? "threads" : "splats";
  std::string svg =
      label(0, -14, "start", fmt::format("{}, by {}", panel.job, unit), R"(font-weight="bold")");
  for (int line = 0; line <= steps; ++line) {
    svg += fmt::format(R"(<path d="M0 {:.1f}h{}" stroke="{}"/>)", down(line * step), kPlotWidth,
                       line == 0 ? "#333" : "#ddd");
    svg += label(-8, down(line * step) + 4, "end", fmt::format("{:.3g}", line * step));
  }
  const int doublings = static_cast<int>(std::log2(most / least) + 0.01);
  for (int tick = 0; tick <= doublings; tick += 1 + doublings / 7) {
    const double x = std::ldexp(least, tick);
    svg += label(across(x), kPlotHeight + 18, "middle", count_text(x));
  }
  svg += label(kPlotWidth / 2, kPlotHeight + 38, "middle", unit);
  svg += label(-kPlotHeight / 2, -45, "middle", "million splats a second",
               "transform=\"rotate(-90)\"");

  for (size_t i = 0; i < series.size(); ++i) {
    const std::string_view colour = kColours[i % kColours.size()];
    std::string points;
    for (const Measurement& one : panel.sweep) {
      if (one.scene != series[i].scene || one.device != series[i].device) continue;
      const double x = across(panel.x_of(one));
      const double y = down(panel.y_of(one));
      points += fmt::format("{:.1f},{:.1f} ", x, y);
      svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}"/>)", x, y, colour);
    }
    svg += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"/>)"
                       "\n",
                       points, colour);
  }
  return svg;
}

}  // namespace

std::string to_svg(const Results& results) {
  const double legend_top = kTitleHeight + 2 * kPanelHeight - kLegendLine;
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="13">)"
      R"(<rect width="100%" height="100%" fill="white"/>)"
      "\n",
      2 * kPanelWidth, legend_top + kLegendLine * static_cast<double>(results.whole.size()));
  svg += label(kLeftMargin, 28, "start",
               fmt::format("{} on {}: whole jobs, file to file", kGenerator, results.processor),
               R"(font-size="16")");
  for (int place = 0; place < 4; ++place) {
    const bool by_threads = place >= 2;
    const Panel panel{by_threads ? results.by_threads : results.by_splats, by_threads,
                      place % 2 == 0 ? "compress" : "voxelize"};
    svg += fmt::format("<g transform=\"translate({} {})\">\n{}</g>\n",
                       kLeftMargin + place % 2 * kPanelWidth,
                       kTitleHeight + (by_threads ? kPanelHeight : 0), draw(panel, results.whole));
  }
  for (size_t i = 0; i < results.whole.size(); ++i) {
    const double y = legend_top + kLegendLine * static_cast<double>(i);
    svg += fmt::format(R"(<path d="M{} {}h24" stroke="{}" stroke-width="3"/>)", kLeftMargin, y - 4,
                       kColours[i % kColours.size()]);
    svg += label(kLeftMargin + 32, y, "start",
                 results.whole[i].scene + " on " + results.whole[i].description);
  }
  return svg + "</svg>\n";
}

}  // namespace splatkiln::bench
