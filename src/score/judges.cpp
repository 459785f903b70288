#include "untwin/score/judges.hpp"

#include <algorithm>

#include "untwin/core/parallel.hpp"
#include "untwin/stats/order.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t droplets_per_task = 1024;
constexpr double weight_per_log_gain = 0.3;
constexpr double full_mixture_share = 0.4;

/// The networks trust the synthetic doublets' sizes and smoothness, which real ones follow only roughly; two
/// states in one droplet is the surer sign. So the score gains this much for each standard deviation of it:
/// more where distinct pairs show it clearly, and less where they are so few that it is mostly noise.
float mixture_weight(const Table<float>& doublets, double distinct_share) {
    const float typical_gain = quantile(column_of(doublets, column::gain), 1 - distinct_share / 2);
    return static_cast<float>(weight_per_log_gain * typical_gain *
                              std::min(1.0, distinct_share / full_mixture_share));
}

}  // namespace

Judges::Judges(const Comm& comm, const Described& cells, std::span<const float> singlet,
               const Described& doublets, const JudgeOptions& options)
    : scale_(cells.evidence, doublets.evidence),
      gains_(spreads_of(doublets.evidence)[column::gain_per_molecule]),
      gain_weight_(mixture_weight(doublets.evidence, options.distinct_share)) {
    const Table<float> cell_inputs = scale_.inputs(cells.evidence);
    const Table<float> doublet_inputs = scale_.inputs(doublets.evidence);
    const auto train = [&](std::size_t index, std::span<float> network) {
        const std::size_t fold = index % fold_count;
        std::vector<float> cell_weights(cells.folds.size());
        for (std::size_t at = 0; at < cell_weights.size(); ++at) {
            cell_weights[at] = cells.folds[at] != fold ? singlet[at] + 1e-4F : 0;
        }
        std::vector<float> doublet_weights(doublets.folds.size());
        for (std::size_t at = 0; at < doublet_weights.size(); ++at)
            doublet_weights[at] = doublets.folds[at] != fold ? 1 : 0;
        train_network({cell_inputs, cell_weights}, {doublet_inputs, doublet_weights},
                      Rng(options.seed, "network", index), network);
    };
    networks_ = shared_rows(comm, options.panels * fold_count, network_size(), train);
}

std::vector<float> Judges::score(const Described& droplets, Range range) const {
    std::vector<float> scores(range.size());
    const float weight = static_cast<float>(fold_count) / static_cast<float>(networks_.rows());
    parallel_ranges(range.size(), droplets_per_task, [&](Range part) {
        for (std::size_t fold = 0; fold < fold_count; ++fold) {
            auto rows = indices_of({range.begin + part.begin, range.begin + part.end});
            std::erase_if(rows, [&](std::uint32_t row) { return droplets.folds[row] != fold; });
            for (const std::uint32_t row : rows) {
                scores[row - range.begin] =
                    gain_weight_ * gains_.standard(droplets.evidence(row, column::gain_per_molecule));
            }
            const Table<float> inputs = scale_.inputs(select_rows(droplets.evidence, rows));
            for (std::size_t index = fold; index < networks_.rows(); index += fold_count) {
                const auto ratios = log_ratios(networks_.row(index), inputs);
                for (std::size_t at = 0; at < rows.size(); ++at)
                    scores[rows[at] - range.begin] += weight * ratios[at];
            }
        }
    });
    return scores;
}

}  // namespace untwin::scoring
