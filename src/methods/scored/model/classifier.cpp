#include "methods/scored/model/classifier.hpp"

#include <algorithm>
#include <cmath>

#include "base/order.hpp"
#include "base/parallel.hpp"
#include "methods/scored/model/calibration.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t droplets_per_task = 512;

std::vector<float> outside_fold(const Classifier::Examples& examples, std::size_t fold) {
    std::vector<float> weights(examples.weights.size());
    for (std::size_t at = 0; at < weights.size(); ++at)
        weights[at] = examples.folds[at] == fold ? 0 : examples.weights[at] + 1e-4F;
    return weights;
}

}  // namespace

double trust_in_gain(const Table<float>& cells, const Table<float>& doublets) {
    const double overlap = rate_in_band({column_of(cells, column::gain_per_molecule),
                                         column_of(doublets, column::gain_per_molecule)},
                                        parameters.narrow_band)
                               .rate;
    return std::max(0.0, 1 - overlap / parameters.useless_gain_overlap);
}

Classifier::Classifier(const Comm& comm, States states, const Examples& cells, const Examples& doublets,
                       Inputs inputs, std::uint64_t seed)
    : states_(std::move(states)),
      scale_(cells.evidence, doublets.evidence, inputs),
      spreads_(spreads_of(doublets.evidence)) {
    const Table<float> cell_inputs = scale_.inputs(cells.evidence);
    const Table<float> doublet_inputs = scale_.inputs(doublets.evidence);
    networks_ =
        shared_rows(comm, fold_count, network_size(), [&](std::size_t fold, std::span<float> network) {
            train_network({cell_inputs, outside_fold(cells, fold)},
                          {doublet_inputs, outside_fold(doublets, fold)}, Rng(seed, "network", fold),
                          network);
        });
}

void Classifier::reward_mixtures(const Table<float>& cells, const Table<float>& doublets) {
    const double distinct_pairs_gain =
        quantile(column_of(doublets, column::gain), 1 - parameters.wide_band / 2);
    mixture_weight_ =
        parameters.mixture_weight * std::log1p(distinct_pairs_gain) * trust_in_gain(cells, doublets);
}

std::vector<float> Classifier::score(Described& droplets, const Folds& folds) const {
    states_.deconvolve(droplets.rows(), folds, droplets.evidence);
    return score(droplets.evidence, {0, droplets.evidence.rows()}, {});
}

std::vector<float> Classifier::score(const Table<float>& evidence, Range rows,
                                     std::span<const std::uint8_t> folds) const {
    std::vector<float> scores(rows.size());
    parallel_ranges(rows.size(), droplets_per_task, [&](Range task) {
        const auto part = select_rows(evidence, indices_of({rows.begin + task.begin, rows.begin + task.end}));
        const Table<float> inputs = scale_.inputs(part);
        std::vector<float> ratios(part.rows());
        for (std::size_t fold = 0; fold < fold_count; ++fold) {
            const auto of_fold = log_ratios(networks_.row(fold), inputs);
            for (std::size_t at = 0; at < part.rows(); ++at) {
                if (folds.empty())
                    ratios[at] += of_fold[at] / fold_count;
                else if (folds[rows.begin + task.begin + at] == fold)
                    ratios[at] = of_fold[at];
            }
        }
        for (std::size_t at = 0; at < part.rows(); ++at) {
            const auto standard = [&](std::size_t column) {
                return double{spreads_[column].standard(part(at, column))};
            };
            const double ratio = ratios[at];
            double mixture = mixture_weight_ * standard(column::gain_per_molecule);
            if (mixture > 0) mixture *= probability(static_cast<float>(ratio - parameters.convinced_ratio));
            const double ceiling = parameters.network_ceiling -
                                   parameters.ceiling_slope * std::min(standard(column::molecules), 2.0);
            const double bounded =
                std::min(ratio, ceiling) - std::log(1 + std::exp(-std::abs(ratio - ceiling)));
            scores[task.begin + at] = static_cast<float>(bounded + mixture);
        }
    });
    return scores;
}

}  // namespace untwin::scoring
