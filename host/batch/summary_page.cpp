// The page for triage: a card for each scene, with those that need a look first.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "batch/summary.hpp"
#include "formats/html/page.hpp"
#include "io/output_set.hpp"
#include "operations/site_page.hpp"

namespace splatkiln::batch {
namespace {

// By which a page is known as ours.
constexpr std::string_view kFirstLine = "<!doctype html><!-- splatkiln batch --summary -->";

constexpr std::string_view kHead = R"(<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { margin: 1.2rem auto; padding: 0 1rem; max-width: 110rem }
h1 { font-size: 1.4rem }
main { display: grid; gap: .8rem; align-items: start;
       grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr)) }
article { --tint: #68727d; padding: .6rem .7rem; border: 1px solid #8885;
          border-top: 4px solid var(--tint); border-radius: 6px; overflow-wrap: anywhere }
.failed { --tint: #c62828 } .unfinished, .doubtful { --tint: #a35f00 } .good { --tint: #2e7d32 }
header { display: flex; gap: .6rem; align-items: baseline }
header b { flex: 1; font-size: 1.1rem }
header span, header a { flex: none }
header span { padding: 0 .5rem; border-radius: 1rem; background: var(--tint); color: white }
header a { padding: .6rem .3rem; margin: -.6rem -.3rem; font-weight: 600 }
figure { display: flex; gap: .4rem; margin: .5rem 0 }
figure a { flex: 1; min-width: 0 }
img { display: block; width: 100%; height: 10rem; object-fit: contain }
p { margin: .3rem 0 }
details { font-size: .9em } summary { opacity: .75; cursor: pointer }
</style>
)";

std::string paragraph(std::string_view text) {
  return text.empty() ? "" : fmt::format("<p>{}</p>", as_html_text(text));
}

std::string pictures_of(const Result& result) {
  std::string html;
  for (const auto& [ending, kind] : {std::pair{"/view.png", "View"},
                                     {".png", "View"},
                                     {".webp", "View"},
                                     {"/preview.png", "Plan"},
                                     {".preview.png", "Plan"}}) {
    if (!result.outputs.contains(ending)) continue;
    html += fmt::format(R"(<a href="{0}"><img src="{0}" loading="lazy" alt="{1} of {2}"></a>)",
                        url_of(result.name + ending), kind, as_html_text(result.name));
  }
  return html.empty() ? "" : fmt::format("<figure>{}</figure>", html);
}

std::string link_to_open(const Result& result) {
  for (const std::string& ending : {fmt::format("/{}", kSitePage), std::string(".html")}) {
    if (result.outputs.contains(ending))
      return fmt::format(R"(<a href="{}">Open</a>)", url_of(result.name + ending));
  }
  return "";
}

// What a visitor of a published scene downloads. Empty for any other scene.
std::string download_text(const Result& result) {
  if (!result.outputs.contains("/settings.json")) return "";
  uint64_t bytes = 0;
  for (const auto& [ending, stamp] : result.outputs) {
    const bool is_unused =
        ending == "/preview.png" || ending == "/report.json" || ending.ends_with(".collision.glb");
    if (!is_unused) bytes += stamp.bytes;
  }
  const bool is_streamed = result.outputs.contains("/scene/lod-meta.json");
  return fmt::format("{}{} download", is_streamed ? "up to " : "", size_text(bytes));
}

std::string figures_text(const Result& result) {
  const auto [splats, written, time] = figures_of(result);
  const std::string download = download_text(result);
  std::vector<std::string> figures;
  if (result.area) figures.push_back(fmt::format("{:.0f} m²", *result.area));
  if (!download.empty()) figures.push_back(download);
  if (download.empty() && result.status == Status::kDone && !written.empty())
    figures.push_back(written + " written");
  if (!splats.empty()) figures.push_back(splats + " splats");
  return fmt::to_string(fmt::join(figures, " · "));
}

std::string details_of(const Result& result) {
  if (result.input.empty()) return "";
  std::string html;
  for (const std::string& warning : result.warnings) html += paragraph("warning: " + warning);
  html += paragraph(fmt::format("{} {} on {}, {:.2f} s", fmt::join(result.inputs(), " "),
                                fmt::join(result.flags, " "), result.host, result.seconds));
  html += "<p>";
  for (const auto& output : result.outputs) {
    // A streamed scene has hundreds of parts, each in a numbered folder.
    const std::filesystem::path file = output.first;
    const std::string folder = file.parent_path().filename();
    if (!folder.empty() && folder != "scene") continue;
    html += fmt::format(R"(<a href="{}">{}</a> )", url_of(result.name + output.first),
                        as_html_text(output.first.substr(1)));
  }
  const std::string warnings = warnings_text(result);
  return fmt::format("<details><summary>{}{}</summary>{}</p></details>", warnings,
                     warnings.empty() ? "Input and files" : ", input and files", html);
}

std::string card_of(const Result& result) {
  const std::string_view label = result.status == Status::kDone && !result.verdict.empty()
                                     ? result.verdict
                                     : status_name(result.status);
  std::string reasons = paragraph(result.error);
  // The advice that follows each cause is among the warnings in the details.
  for (const std::string& reason : result.verdict_reasons)
    reasons += paragraph(reason.substr(0, reason.find("; ")));
  return fmt::format(
      R"(<article class="{0}"><header><b>{1}</b>{2}<span>{0}</span></header>{3}{4}{5}{6}</article>)"
      "\n",
      as_html_text(label), as_html_text(result.name), link_to_open(result), pictures_of(result),
      paragraph(figures_text(result)), reasons, details_of(result));
}

}  // namespace

std::string to_page(const Summary& summary) {
  std::string page = fmt::format("{0}\n{1}<title>{2}</title>\n<h1>{2}</h1>\n<main>\n", kFirstLine,
                                 kHead, summary.headline());
  for (const Result& result : summary.results) page += card_of(result);
  return page + "</main>\n</html>\n";
}

void write_page(const Summary& summary, const OutFolder& out, bool overwrite) {
  std::string first_line;
  std::getline(std::ifstream(out.summary_page()), first_line);
  OutputSet outputs(overwrite || first_line == kFirstLine);
  outputs.add(out.summary_page()).write_text(0, to_page(summary));
  outputs.commit();
}

}  // namespace splatkiln::batch
