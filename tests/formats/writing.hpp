#pragma once

#include <fmt/format.h>

#include "core/parallel.hpp"
#include "io/output_set.hpp"
#include "operations/convert.hpp"
#include "support/loading.hpp"

namespace splatkiln::test {

// A test that converts files in a folder of its own.
class Writing : public Reading, public JobListener {
 public:
  void warn(const Diagnostic& warning) override { warnings.push_back(warning); }

 protected:
  // Writes the files from one read of `input`, and returns the bytes of the first.
  std::string write(const std::string& input, std::vector<std::string> outputs) {
    warnings.clear();
    for (std::string& name : outputs) name = path(name);
    OutputSet files(/*overwrite=*/true);
    RunOptions run;
    run.device.kind = DeviceRequest::Kind::kCpu;
    if (writes_report) run.report_path = path("report.json");
    with_threads(threads, [&] {
      report = Context::run(run, *this, files, [&](Context& context) {
        const std::array inputs{InputPath{path(input)}};
        convert(open_source(inputs, actions, 0, context), outputs, options, context);
      });
    });
    return read_file(outputs[0]);
  }

  std::string write(const PlyTable& table, const std::string& output) {
    save("in.ply", table.bytes());
    return write("in.ply", {output});
  }

  [[nodiscard]] std::vector<std::string_view> warning_codes() const {
    std::vector<std::string_view> codes(warnings.size());
    std::ranges::transform(warnings, codes.begin(), [](const auto& one) { return one.code.name; });
    return codes;
  }

  Actions actions;
  OutputOptions options;
  int threads = 2;
  bool writes_report = false;

  std::vector<Diagnostic> warnings;
  Report report;
};

}  // namespace splatkiln::test
