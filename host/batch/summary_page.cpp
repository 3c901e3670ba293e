#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <fstream>

#include "batch/summary.hpp"
#include "io/output_set.hpp"

namespace splatkiln::batch {
namespace {

// By which a page is known as ours.
constexpr std::string_view kFirstLine = "<!doctype html><!-- splatkiln batch --summary -->";

constexpr std::string_view kHead = R"(<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { margin: 1.5rem auto; padding: 0 1rem; max-width: 90rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .5rem .7rem; border-bottom: 1px solid #8885; text-align: left; vertical-align: top }
td p { margin: .2rem 0; overflow-wrap: anywhere }
.figure { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.quiet { opacity: .7; font-size: .9em }
.failed { background: #e5393526 }
.unfinished { background: #fbc02d33 }
img { width: 20rem; aspect-ratio: 1; object-fit: contain }
</style>
)";

std::string as_text(std::string_view text) {
  std::string html;
  for (const char letter : on_one_line(std::string(text))) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string{letter};
  }
  return html;
}

std::string as_url(std::string_view path) {
  std::string url;
  for (const unsigned char byte : path) {
    const bool is_plain = std::isalnum(byte) != 0 || byte == '/' || byte == '.' || byte == '-';
    url += is_plain ? std::string{static_cast<char>(byte)} : fmt::format("%{:02X}", byte);
  }
  return url;
}

std::string row_of(const Result& result) {
  std::string about = fmt::format("<p><b>{}</b></p>", as_text(result.name));
  if (!result.input.empty()) {
    about +=
        fmt::format(R"(<p class="quiet">{} {} on {}</p>)", as_text(result.input),
                    as_text(fmt::to_string(fmt::join(result.flags, " "))), as_text(result.host));
  }
  if (!result.error.empty()) about += fmt::format("<p>{}</p>", as_text(result.error));
  for (const std::string& warning : result.warnings)
    about += fmt::format("<p>warning: {}</p>", as_text(warning));
  std::string links;
  std::string picture;
  for (const auto& output : result.outputs) {
    const std::string url = as_url(result.name + output.first);
    links += fmt::format(R"(<a href="{}">{}</a> )", url, as_text(output.first.substr(1)));
    if (!output.first.ends_with("preview.png")) continue;
    picture = fmt::format(R"(<a href="{0}"><img src="{0}" loading="lazy" alt="Plan of {1}"></a>)",
                          url, as_text(result.name));
  }
  return fmt::format(
      R"(<tr class="{0}"><td>{0}<td>{1}<p class="quiet">{2}</p><td class="figure">{3}<td>{4})"
      "\n",
      status_name(result.status), about, links,
      fmt::join(figures_of(result), R"(<td class="figure">)"), picture);
}

}  // namespace

std::string to_page(const Summary& summary) {
  std::string page = fmt::format(
      "{0}\n{1}<title>{2}</title>\n<h1>{2}</h1>\n<table>\n"
      R"(<tr><th>Status<th>Scene<th class="figure">Splats<th class="figure">Written)"
      R"(<th class="figure">Time<th>Preview)"
      "\n",
      kFirstLine, kHead, summary.tally.text());
  for (const Result& result : summary.results) page += row_of(result);
  return page + "</table>\n</html>\n";
}

void write_page(const Summary& summary, const OutFolder& out, bool overwrite) {
  std::string first_line;
  std::getline(std::ifstream(out.summary_page()), first_line);
  OutputSet outputs(overwrite || first_line == kFirstLine);
  outputs.add(out.summary_page()).write_text(0, to_page(summary));
  outputs.commit();
}

}  // namespace splatkiln::batch
