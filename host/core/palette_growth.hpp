// The palette's decisions that need no splat. They run on the host for every back end.
#pragma once

#include <span>
#include <vector>

#include "core/codebook.hpp"

namespace splatkiln::palette {

// Between the error in 8-bit levels and the mean squared distance that it stands for.
double squares_of_error(double error);
double error_of_squares(double squares);

// The squared distance that splitting an entry saves, with the two weightings of PaletteInput. The
// first is negative for an entry without splats.
struct Gain {
  float by_importance;
  float by_weight;
};

// Chooses the entries to split: those that gain most by importance, until their gains by weight add
// up to `wanted_gain`, and so that there are at most `most_entries`. Entries without splats go.
// Returns the first new entry of each old one, and then their number.
std::vector<uint32_t> choose_splits(std::span<const Gain> gains, double wanted_gain,
                                    size_t most_entries);

// For entries of `width` values whose mean squared distance from their splats is `squares`.
Codebook codebook_for_entries(double squares, size_t width, double root_mean_square,
                              double greatest);

}  // namespace splatkiln::palette
