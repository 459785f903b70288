#include "methods/scored/model/round.hpp"

#include <algorithm>

#include "base/order.hpp"
#include "methods/scored/k_means.hpp"

namespace untwin::scoring {
namespace {

/// Of the likely singlets, who are at least half of the cells.
States find_states(const TrainingData& data, std::span<const float> weights, const Folds& folds,
                   std::size_t number) {
    const float least = std::min(0.5F, quantile(std::vector(weights.begin(), weights.end()), 0.5));
    auto singlets = indices_of({0, weights.size()});
    std::erase_if(singlets, [&](std::uint32_t cell) { return weights[cell] < least; });
    const std::size_t count = state_count(weights.size());
    const auto groups = k_means(data.described.evidence, singlets, count, number);
    std::vector<std::int32_t> state_of(weights.size(), -1);
    for (std::size_t at = 0; at < singlets.size(); ++at) state_of[singlets[at]] = groups[at];
    return {data.counts.comm(), data.described, folds, state_of, count, data.genes.size()};
}

/// The evidence of the cells and of the doublets on all ranks. Both need the same tables, so they go
/// together.
std::pair<Table<float>, Table<float>> deconvolve(const TrainingData& data, const States& states,
                                                 const Folds& cell_folds, std::span<const Recipe> recipes,
                                                 const Folds& doublet_folds) {
    const Comm& comm = data.counts.comm();
    const Range mine = comm.share(cell_folds.size());
    const Described doublets =
        data.embedding.describe(synthetic_doublets(data.sample.droplets, my_share(comm, recipes)));
    Table<float> evidence =
        stacked(select_rows(data.described.evidence, indices_of(mine)), doublets.evidence);
    states.deconvolve(concatenated(row_starts(data.described.damped, mine), doublets.rows()),
                      concatenated(my_share(comm, cell_folds), my_share(comm, doublet_folds)), evidence);
    return {gather_all(comm, select_rows(evidence, indices_of({0, mine.size()}))),
            gather_all(comm, select_rows(evidence, indices_of({mine.size(), evidence.rows()})))};
}

}  // namespace

Round train_round(const TrainingData& data, const RoundPlan& plan, std::size_t number, std::uint64_t seed) {
    const Comm& comm = data.counts.comm();
    Rng rng(seed, "round", number);
    const std::size_t size = data.sample.size();
    const Folds cell_folds = deal_folds(size, rng);
    auto recipes = draw_recipes(data.sample.droplets.totals, plan.weights, cell_folds, plan.yields,
                                std::min(parameters.doublets, parameters.most_doublets_per_cell * size), rng);
    if (data.one_depth) make_uneven(recipes);
    Folds doublet_folds;
    std::vector<float> doublet_weights;
    for (const Recipe& recipe : recipes) {
        doublet_folds.push_back(cell_folds[recipe.first]);
        // Depth leaks into all evidence, so composition is learnt from doublets as deep as cells.
        doublet_weights.push_back(plan.inputs == Inputs::all || recipe.kind == 0 ? 1 : 0);
    }
    States states = find_states(data, plan.weights, cell_folds, number);
    auto [cells, doublets] = deconvolve(data, states, cell_folds, recipes, doublet_folds);

    Classifier classifier(comm, std::move(states), {cells, cell_folds, plan.weights},
                          {doublets, doublet_folds, doublet_weights}, plan.inputs, rng.next());
    if (plan.rewards_mixtures) classifier.reward_mixtures(cells, doublets);
    // With no weights yet, the networks have learnt real doublets as singlets, so none scores what it has
    // seen.
    const bool cross_validated = plan.inputs == Inputs::composition;
    auto cell_scores = classifier.score_shared(comm, cells, cross_validated ? cell_folds : Folds());
    auto doublet_scores = classifier.score_shared(comm, doublets, cross_validated ? doublet_folds : Folds());
    return {std::move(classifier),
            {std::move(cells), std::move(cell_scores)},
            std::move(recipes),
            {std::move(doublets), std::move(doublet_scores)}};
}

}  // namespace untwin::scoring
