// k-means for a SOG's palette, written once over a Machine (core/cells.hpp).
//
// The palette starts as one entry. Each round moves the entries to their splats' means, and splits
// those that gain most from it, so it stops at the size that the error needs. A split looks only at
// one entry's splats, which is cheap. Near the end, a few searches let each splat move to a nearer
// entry anywhere; they are most of the work, and each back end has its own.
#pragma once

#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/cells.hpp"
#include "core/palette.hpp"
#include "core/palette_growth.hpp"
#include "core/palette_steps.hpp"
#include "core/progress_share.hpp"

namespace splatkiln::palette {

// The memory that building takes on a Machine, besides the harmonics and the search's own.
inline constexpr size_t kBytesPerSplat = 104;
inline constexpr size_t kBytesPerEntry = 320;

// `Span` is the Machine's.
template <class Machine, template <class> class Span>
class Builder {
 public:
  using Search = std::function<void(const SearchArrays<Span>&, const ProgressShare&)>;

  Builder(Machine& machine, const Harmonics<Span>& harmonics, const PaletteInput& input,
          const PaletteOptions& options)
      : machine_(machine),
        harmonics_(harmonics),
        options_(options),
        count_(input.weights.size()),
        total_weight_(std::accumulate(input.weights.begin(), input.weights.end(), 0.0)),
        weights_(machine.to_device(input.weights)),
        importances_(machine.to_device(input.importances)),
        points_(machine.template array<ShPoint>(count_)),
        matches_(machine.template array<ShMatch>(count_)) {}

  Palette build(const Search& search, const ProgressShare& progress) {
    make_points();
    const double goal = squares_of_error(options_.error.value_or(0));
    // A search takes away a part of the error, and each a smaller one. Splits leave them that.
    double left_to_searches = options_.searches > 0 ? 0.2 : 0;
    grow(goal * (1 + left_to_searches), progress.part(0.3));
    for (int round = 0; round < options_.searches; ++round) {
      find_nearer_entries(search, progress.part(0.55 / options_.searches));
      left_to_searches *= 0.15;
      split(goal * (1 + left_to_searches));
      progress.advance(0.1 / options_.searches);
    }
    Palette palette = stored(goal);
    // Only the stored values tell the true error, since the points are rounded and clipped.
    bool can_grow = options_.error.has_value();
    while (can_grow && palette.error > *options_.error && palette.size < options_.most_entries) {
      constexpr double kMargin = 0.005;
      const double excess = squares_of_error(palette.error) - goal * (1 - kMargin);
      can_grow = grow(squares_ - excess, progress.part(0));
      palette = stored(goal);
    }
    auto labels = machine_.template array<uint32_t>(count_);
    machine_.for_each(count_, TakeLabel<Span>{matches_.span(), labels.span()});
    palette.labels = machine_.to_host(std::move(labels));
    progress.advance(options_.searches > 0 ? 0.05 : 0.7);
    return palette;
  }

 private:
  template <class T>
  using Array = ArrayOn<Machine, T>;

  [[nodiscard]] size_t width() const { return 3 * size_t{harmonics_.coefficients}; }
  [[nodiscard]] Members<Span> members() const {
    return {starts_.span(), members_.span(), importances_.span()};
  }

  void make_points() {
    // Rare large values are clipped, in the points alone, so that the others keep their precision.
    constexpr double kLeastStepsPerRootMeanSquare = 4;
    constexpr double kFinestStep = 1e-6;
    const Spread spread =
        machine_.reduce(count_, SpreadOf<Span>{harmonics_}, Spread{}, JoinSpreads{});
    greatest_ = spread.greatest;
    root_mean_square_ = std::sqrt(static_cast<double>(spread.squares) / Spread::kUnitsPerSquare /
                                  static_cast<double>(count_ * width()));
    step_ = greater(kFinestStep, lesser(greatest_ / ShPoint::kLargest,
                                        root_mean_square_ / kLeastStepsPerRootMeanSquare));
    const double steps = root_mean_square_ / step_;
    const double usual_squared_length = steps * steps * static_cast<double>(width());
    machine_.for_each(count_,
                      MakePoint<Span>{harmonics_, static_cast<float>(1 / step_),
                                      static_cast<float>(greater(1.0, usual_squared_length)),
                                      points_.span(), matches_.span(), importances_.span()});
    entries_ = machine_.template zeros<ShPoint>(1);
    take_stock();
  }

  template <class ErrorOf>
  double weighted_mean(const ErrorOf& error_of) {
    using Sum = SumErrors<Span, ErrorOf>;
    auto sums =
        machine_.template array<double>(ceil_div(count_, Sum::kBlockSplats) * Sum::kPiecesPerBlock);
    machine_.for_each_heavy(sums.size(), Sum{error_of, weights_.span(), sums.span()});
    const HostArray<double> on_host = machine_.to_host(std::move(sums));
    return std::accumulate(on_host.data(), on_host.data() + on_host.size(), 0.0) / total_weight_;
  }

  // After the matches have changed: lists each entry's splats, and measures the error.
  void take_stock() {
    members_ = {};
    members_ = machine_.template array<uint32_t>(count_);
    auto keys = machine_.template array<uint64_t>(count_);
    machine_.for_each(
        count_, MakeKey<Span>{matches_.span(), importances_.span(), keys.span(), members_.span()});
    machine_.sort_pairs(keys, members_,
                        kErrorKeyBits + static_cast<int>(std::bit_width(entries_.size() - 1)));
    starts_ = machine_.template array<uint32_t>(entries_.size() + 1);
    machine_.for_each(starts_.size(), FindStart<Span>{keys.span(), starts_.span()});
    squares_ = weighted_mean(PointError<Span>{matches_.span()}) * step_ * step_;
  }

  // One round. Returns whether the palette has grown.
  bool split(double goal) {
    const size_t before = entries_.size();
    auto splits = machine_.template array<Split>(before);
    auto gains = machine_.template array<Gain>(before);
    machine_.for_each_heavy(before, ProposeSplit<Span>{members(), weights_.span(), points_.span(),
                                                       splits.span(), gains.span()});
    HostArray<Gain> on_host = machine_.to_host(std::move(gains));
    // Where the entries may not suffice for the error, the rest serve that error alone.
    if (options_.error && before > options_.most_entries / 2) {
      for (Gain& gain : on_host.span())
        gain.by_importance = gain.by_importance > 0 ? gain.by_weight : gain.by_importance;
    }
    const std::vector<uint32_t> chosen = choose_splits(
        on_host.span(), (squares_ - goal) * total_weight_ / (step_ * step_), options_.most_entries);
    const auto firsts = machine_.to_device(std::span(chosen));
    entries_ = machine_.template array<ShPoint>(chosen.back());
    machine_.for_each(before, ApplySplit<Span>{splits.span(), firsts.span(), entries_.span()});
    machine_.for_each(
        count_, FollowSplit<Span>{firsts.span(), entries_.span(), points_.span(), matches_.span()});
    take_stock();
    return entries_.size() > before;
  }

  // Returns whether the palette has grown.
  bool grow(double goal, ProgressShare progress) {
    // Of what is left, since the number of rounds is unknown.
    constexpr double kShareOfRound = 0.08;
    // A round that gets this near ends it, or the last would each split a handful.
    constexpr double kNearEnough = 1.002;
    const size_t before = entries_.size();
    while (split(goal) && squares_ > goal * kNearEnough &&
           entries_.size() < options_.most_entries) {
      progress.advance(kShareOfRound);
      progress = progress.part(1 - kShareOfRound);
    }
    progress.advance(1);
    return entries_.size() > before;
  }

  void find_nearer_entries(const Search& search, const ProgressShare& progress) {
    const SearchPlan plan = SearchPlan::for_entries(static_cast<uint32_t>(entries_.size()));
    auto centres = machine_.template array<ShPoint>(plan.cells);
    machine_.for_each_heavy(plan.cells, MakeCentre<Span>{plan, entries_.span(), centres.span()});
    search(
        {plan, centres.span(), entries_.span(), points_.span(), members_.span(), matches_.span()},
        progress);
    take_stock();
  }

  // All but the labels.
  Palette stored(double goal) {
    // A full palette may have more error than was asked for, and then needs no finer values.
    const double squares = entries_.size() < options_.most_entries ? goal : greater(goal, squares_);
    Palette palette;
    palette.codebook =
        codebook_for_entries(squares, width(), root_mean_square_, greatest_).values();
    palette.size = entries_.size();
    const auto codebook = machine_.to_device(std::span<const float>(palette.codebook));
    auto bytes = machine_.template array<uint8_t>(palette.size * width());
    machine_.for_each_heavy(palette.size,
                            StoreEntry<Span>{members(), harmonics_, codebook.span(), bytes.span()});
    palette.error = error_of_squares(weighted_mean(
        StoredError<Span>{matches_.span(), harmonics_, codebook.span(), bytes.span()}));
    palette.entries = machine_.to_host(std::move(bytes));
    return palette;
  }

  Machine& machine_;
  const Harmonics<Span> harmonics_;
  const PaletteOptions options_;
  const size_t count_;
  const double total_weight_;
  const Array<float> weights_;
  Array<float> importances_;
  Array<ShPoint> points_;
  Array<ShMatch> matches_;
  Array<ShPoint> entries_;
  Array<uint32_t> members_;
  Array<uint32_t> starts_;
  double greatest_ = 0;
  double root_mean_square_ = 0;
  double step_ = 0;     // of the points
  double squares_ = 0;  // their weighted mean squared distance from their entries
};

}  // namespace splatkiln::palette
