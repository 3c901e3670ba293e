// The results of all workers, merged.
#pragma once

#include "batch/batch.hpp"

namespace splatkiln::batch {

struct Summary {
  // Throws an Error if no batch has run there.
  explicit Summary(const OutFolder& out);

  // Such as "200 scenes: 5 failed, 195 done (12 of them doubtful)".
  [[nodiscard]] std::string headline() const;

  std::vector<Result> results;  // failed, unfinished, doubtful and the others, each by name
  Tally tally;
};

// A row's splats, size of outputs and time; empty where there is none.
std::array<std::string, 3> figures_of(const Result& result);

// Such as "2 warnings"; empty for none.
std::string warnings_text(const Result& result);

std::string to_table(const Summary& summary);
std::string to_page(const Summary& summary);

// Replaces an earlier page, but another file of that name only with `overwrite`.
void write_page(const Summary& summary, const OutFolder& out, bool overwrite);

}  // namespace splatkiln::batch
