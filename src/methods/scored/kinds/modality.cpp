#include "methods/scored/kinds/modality.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "methods/scored/model/calibration.hpp"
#include "methods/scored/model/other_barcodes.hpp"
#include "methods/scored/score.hpp"

namespace untwin::scoring {
namespace {

/// How far the cells that the other evidence takes for doublets look like synthetic ones here: the slope of
/// their look against their chance, less two standard errors, over the slope that they should have.
double agreement(std::span<const float> chances, const Scores& scores) {
    const auto looks = probabilities({scores.real.begin(), scores.real.end()});
    const auto mean_of = [](std::span<const float> values) {
        return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    };
    const double mean_chance = mean_of(chances);
    const double mean_look = mean_of(looks);
    double products = 0;
    double chance_squares = 1e-9;
    double look_squares = 0;
    for (std::size_t at = 0; at < looks.size(); ++at) {
        products += (chances[at] - mean_chance) * (looks[at] - mean_look);
        chance_squares += std::pow(chances[at] - mean_chance, 2);
        look_squares += std::pow(looks[at] - mean_look, 2);
    }
    const double slope = products / chance_squares;
    const double error = std::sqrt(look_squares / static_cast<double>(looks.size()) / chance_squares);
    const double full_slope = mean_of(probabilities({scores.synthetic.begin(), scores.synthetic.end()})) -
                              (mean_look - slope * mean_chance);
    return full_slope > 0 ? (slope - 2 * error) / full_slope : 0;
}

std::vector<float> without_unmeasured(std::vector<float> scores, const Table<float>& evidence) {
    for (std::size_t at = 0; at < scores.size(); ++at) {
        if (evidence(at, column::genes) == 0) scores[at] = 0;
    }
    return scores;
}

}  // namespace

ModalityScores score_modality(const Shard& counts, const TrainingSample& of_genes,
                              std::span<const float> doublet_chances, const YieldWeights& kinds,
                              std::span<const Recipe> recipes, std::uint64_t seed) {
    const Comm& comm = counts.comm();
    const auto totals = comm.gather_all(cell_totals(counts.cells()));
    const ModelGenes features(counts, totals, of_genes.ids);
    const TrainingSample sample(counts, features, of_genes.ids);
    auto measured = indices_of({0, sample.size()});
    std::erase_if(measured, [&](std::uint32_t at) { return sample.droplets.is_empty(at); });
    if (measured.size() < min_scored_cells)
        return {std::vector<float>(counts.total_cells()), std::vector<float>(recipes.size()), 0};
    const Embedding embedding(counts, totals, features,
                              select_items(sample.ids, evenly_spaced(measured, parameters.axis_cells)));
    const TrainingData data{counts, features, embedding, sample,
                            embedding.describe_shared(comm, sample.droplets)};
    std::vector<float> weights(sample.size());
    for (const std::uint32_t at : measured) weights[at] = 1 - doublet_chances[at];

    const Round round =
        train_round(data, {weights, kinds, Inputs::all, true}, 0, Rng(seed, "modality").next());
    const auto mine = my_share(comm, recipes);
    Described doublets = embedding.describe(synthetic_doublets(sample.droplets, mine));
    Folds folds;
    for (const Recipe& recipe : mine) folds.push_back(static_cast<std::uint8_t>(recipe.first % fold_count));

    const auto scores_of = [&](Described& described, const Folds& their_folds) {
        return without_unmeasured(round.classifier.score(described, their_folds), described.evidence);
    };
    const OtherBarcodes others(data);
    std::vector<float> scores;
    others.visit([&](Described& batch, const Folds& of_batch) {
        std::ranges::copy(scores_of(batch, of_batch), std::back_inserter(scores));
    });
    const double agreeing = agreement(select_items(doublet_chances, measured),
                                      {select_items(round.cells.scores, measured), round.doublets.scores});
    return {others.join(without_unmeasured(round.cells.scores, round.cells.evidence), scores),
            comm.gather_all(scores_of(doublets, folds)),
            std::clamp(agreeing / parameters.full_agreement, 0.0, 1.0)};
}

}  // namespace untwin::scoring
