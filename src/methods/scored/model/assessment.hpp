#pragma once

#include <span>
#include <vector>

#include "methods/scored/model/calibration.hpp"
#include "methods/scored/rescue/rescue.hpp"

// The step from scores to a rate, a calibration, and the cells to keep whatever their scores.

namespace untwin::scoring {

/// How scores are turned into a prior.
struct PriorRule {
    /// The least rate of any band from this share of the synthetic doublets up to the wide band is taken.
    double narrowest_band = parameters.wide_band;
    /// Where the data show no rate, they still bound it: the prior is the lesser of the bound and this.
    double most_prior = parameters.most_rate;
};

struct Fit {
    BandRate band;
    Calibration calibration;
};

/// Gives the droplets `kept` the lowest score.
[[nodiscard]] std::vector<float> without_kept(std::span<const float> scores,
                                              std::span<const std::uint32_t> kept);

/// `kept` lists real droplets that are no doublets whatever their scores.
[[nodiscard]] Fit fit_scores(const Scores& scores, std::span<const std::uint32_t> kept,
                             const PriorRule& rule);

struct AssessedCells {
    /// Ascending.
    std::span<const CellId> ids;
    const Table<float>& places;
    Scores scores;
};

struct Assessment {
    /// Those that rescue examined, ascending.
    std::vector<CellId> candidates;
    Rescue rescue;
    /// Indices of the cells that rescue keeps, ascending.
    std::vector<std::uint32_t> kept;
    /// Without those.
    Fit fit;
};

/// The cells that may be doublets are set against the `round`'s synthetic doublets of the training sample's
/// other cells, as told by `sample_scores`. Collective.
[[nodiscard]] Assessment assess(const TrainingData& data, const Round& round,
                                std::span<const float> sample_scores, const AssessedCells& cells,
                                const PriorRule& rule, const ScoreOptions& options);

/// The rate that was assessed from `scores`, whose synthetic doublets have the `recipes`. Doublets of a lower
/// yield than those show less, so the interval reaches towards their rate as far as the yield is `assumed`,
/// from 0 to 1.
[[nodiscard]] RateInterval estimate_rate(const Scores& scores, std::span<const Recipe> recipes,
                                         const Assessment& assessment, const PriorRule& rule, double assumed);

}  // namespace untwin::scoring
