#include "methods/scored/score.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "methods/scored/input/input_notes.hpp"
#include "methods/scored/input/near_empty.hpp"
#include "methods/scored/kinds/modality.hpp"
#include "methods/scored/kinds/within_donors.hpp"
#include "methods/scored/model/ensemble.hpp"
#include "methods/scored/model/other_barcodes.hpp"
#include "methods/scored/pairs.hpp"
#include "methods/scored/parents.hpp"

namespace untwin {
namespace scoring {
namespace {

constexpr std::size_t displayed_doublets = 5000;

/// The space in which droplets are compared, and the barcodes that are no cells. Neither depends on the seed.
struct Groundwork {
    ModelGenes genes;
    Embedding embedding;
    std::vector<CellId> near_empty;
};

Groundwork lay_groundwork(const Shard& counts, std::span<const double> totals) {
    const DepthSplit split = split_by_depth(totals);
    ModelGenes genes(counts, totals, split.deep);
    const auto affordable = static_cast<std::size_t>(parameters.axis_entries / genes.entries_per_cell());
    const auto deep = evenly_spaced(split.deep, std::max(parameters.axis_cells, affordable));
    Embedding embedding(counts, totals, genes, deep);
    auto near_empty = find_near_empty(counts, genes, embedding, deep, split.shallow, totals);
    return {std::move(genes), std::move(embedding), std::move(near_empty)};
}

TrainingSample draw_training_sample(const Shard& counts, const ModelGenes& genes,
                                    std::span<const CellId> cells, const ScoreOptions& options) {
    const auto affordable = static_cast<std::size_t>(parameters.sample_entries / genes.entries_per_cell());
    const std::size_t count = std::max(min_scored_cells, std::min(options.max_sample_cells, affordable));
    return {counts, genes,
            select_items(cells, Rng(options.seed, "training sample").sample(cells.size(), count))};
}

/// For each barcode of all ranks.
struct ScoredBarcodes {
    std::vector<float> scores;
    Table<float> places;
    std::vector<Parents> parents;
};

/// Collective.
ScoredBarcodes score_barcodes(const TrainingData& data, const Ensemble& ensemble,
                              const ParentFinder& finder) {
    const Comm& comm = data.counts.comm();
    const OtherBarcodes others(data);
    std::vector<float> scores;
    std::vector<Parents> parents(others.size());
    auto places = Table<float>::unset(others.size(), evidence_columns);
    const auto score = [&](Described& batch, const Folds& folds) {
        const std::size_t first = scores.size();
        std::ranges::copy(ensemble.score(batch, folds), std::back_inserter(scores));
        std::ranges::copy(batch.evidence.values(), places.row(first).begin());
    };
    others.visit(score, [&](std::size_t first, const DropletSource& droplets) {
        std::ranges::copy(finder.explain(droplets), &parents[first]);
    });
    const auto sample_parents =
        comm.gather_all(finder.explain(data.sample.droplets.source(comm.share(data.sample.size()))));
    return {others.join(ensemble.scores.real, scores),
            others.join(data.described.evidence, std::move(places)), others.join(sample_parents, parents)};
}

/// The scores of all barcodes and of some synthetic doublets, summed over the modalities so far.
struct JointScores {
    std::vector<float> barcodes;
    std::vector<float> synthetic;
    std::vector<Recipe> recipes;
};

KindEvidence as_evidence(std::vector<float> scores, const Calibration& calibration, double weight) {
    for (float& score : scores) score = static_cast<float>(weight * calibration.log_ratio(score));
    return {std::move(scores), weight};
}

/// Adds a modality's scores to `joint`, whose synthetic doublets it may make fewer. Collective.
KindEvidence add_modality(const Shard& counts, const TrainingData& data, const Ensemble& ensemble,
                          const Calibration& calibration, std::uint64_t seed, JointScores& joint) {
    const auto shared =
        indices_of({joint.recipes.size() - std::min(joint.recipes.size(), parameters.shared_doublets),
                    joint.recipes.size()});
    auto recipes = select_items(joint.recipes, shared);
    auto odds = calibration.log_odds(ensemble.scores.real);
    for (std::size_t at = 0; at < odds.size(); ++at) odds[at] += data.pool_ratio(data.sample.ids[at]);
    const ModalityScores own = score_modality(counts, data.sample, probabilities(std::move(odds)),
                                              ensemble.yields.weights, recipes, seed);
    if (own.weight == 0) return {std::vector<float>(joint.barcodes.size()), 0};
    const auto add = [&](float sum, float score) { return sum + static_cast<float>(own.weight) * score; };
    joint.recipes = std::move(recipes);
    joint.synthetic = select_items(joint.synthetic, shared);
    std::ranges::transform(joint.synthetic, own.synthetic, joint.synthetic.begin(), add);
    std::ranges::transform(joint.barcodes, own.barcodes, joint.barcodes.begin(), add);
    return as_evidence(
        own.barcodes,
        calibrate({select_items(own.barcodes, data.sample.ids), own.synthetic}, calibration.prior),
        own.weight);
}

void set_estimate(ScoreResult& result, const RateInterval& rate, double heterotypic_share) {
    result.estimate = {rate.rate, rate.low, rate.high, rate.rate * heterotypic_share};
}

/// Sets the prior and the pool's evidence, and returns each barcode's log odds. `ratio` gives its log
/// likelihood ratio under the prior used.
std::vector<float> pooled_odds(const PoolModel& pool, const PoolPrior& fitted, const ScoreOptions& options,
                               const std::function<float(CellId, const PoolPrior&)>& ratio,
                               ScoreResult& result) {
    result.prior = options.expected_rate.value_or(fitted.total());
    const PoolPrior prior = fitted.scaled_to(result.prior);
    result.pool = {pool.log_ratios(prior), pool.weight()};
    result.pool_without_doublets = pool.lacks_doublets();
    std::vector<float> ratios(result.pool.log_ratio.size());
    for (CellId barcode = 0; barcode < ratios.size(); ++barcode) ratios[barcode] = ratio(barcode, prior);
    return Calibration{result.prior}.log_odds(ratios);
}

/// The parents that `finder` gives those of a round's synthetic doublets that would be called. Collective.
std::vector<Parents> parents_of_caught(const TrainingData& data, const Round& round,
                                       const ParentFinder& finder, const Calibration& calibration,
                                       double threshold) {
    const auto chances = probabilities(calibration.log_odds(round.doublets.scores));
    std::vector<Recipe> caught;
    for (std::size_t at = 0; at < chances.size(); ++at) {
        if (chances[at] > threshold) caught.push_back(round.recipes[at]);
    }
    const Comm& comm = data.counts.comm();
    return comm.gather_all(finder.explain(synthetic_doublets(data.sample.droplets, my_share(comm, caught))));
}

}  // namespace
}  // namespace scoring

ScoreResult score_doublets(const ScoreInput& input, const std::function<const Labels&()>& clusters,
                           ScoreOptions options) {
    using namespace scoring;
    const bool has_genes = input.genes != nullptr;
    const Shard& counts = has_genes ? *input.genes : *input.peaks;
    options.rescue &= has_genes;
    const Comm& comm = counts.comm();
    const auto totals = comm.gather_all(cell_totals(counts.cells()));
    const auto [genes, embedding, near_empty] = lay_groundwork(counts, totals);
    const auto cells = without(indices_of({0, totals.size()}), near_empty);
    const bool one_depth = has_one_depth(select_items(totals, cells));
    double usual_rate = options.expected_rate.value_or(options.loading_rate(cells.size()));

    ScoreResult result;
    std::optional<PoolModel> pool;
    if (input.pool != nullptr) {
        result.pool.log_ratio.resize(totals.size());
        if (pool.emplace(*input.pool, cells, usual_rate).weight() == 0) pool.reset();
        if (pool) pool->allow_for_stray_tags();
        if (pool && pool->rate()) usual_rate = options.expected_rate.value_or(pool->rate()->rate);
    }
    const TrainingSample sample = draw_training_sample(counts, genes, cells, options);
    const TrainingData data{counts,
                            genes,
                            embedding,
                            sample,
                            embedding.describe_shared(comm, sample.droplets),
                            one_depth,
                            pool ? &*pool : nullptr,
                            most_singlet_molecules(select_items(totals, cells))};
    const Ensemble ensemble =
        train_ensemble(data, {usual_rate, one_depth ? YieldWeights{1} : parameters.usual_yields}, options);
    const PriorRule rule{ensemble.distinct_types ? parameters.narrow_band : parameters.wide_band,
                         ensemble.most_prior};
    const Calibration own =
        fit_scores({ensemble.scores.real, ensemble.scores.synthetic}, {}, rule).calibration;
    const ParentFinder finder(comm, sample, clusters(), own.log_odds(ensemble.scores.real));
    ScoredBarcodes barcodes = score_barcodes(data, ensemble, finder);
    (has_genes ? result.genes : result.peaks) = as_evidence(barcodes.scores, own, 1);

    JointScores joint{barcodes.scores, ensemble.scores.synthetic, ensemble.scores.recipes};
    if (has_genes && input.peaks != nullptr)
        result.peaks = add_modality(*input.peaks, data, ensemble, own, options.seed, joint);
    if (input.antibodies != nullptr)
        result.antibodies = add_modality(*input.antibodies, data, ensemble, own, options.seed, joint);
    const auto cell_scores = select_items(joint.barcodes, cells);
    const Scores scores{cell_scores, joint.synthetic};
    Assessment assessment = assess(data, ensemble.last_round, select_items(joint.barcodes, sample.ids),
                                   {cells, select_rows(barcodes.places, cells), scores}, rule, options);

    Calibration calibration = assessment.fit.calibration;
    std::vector<float> log_odds;
    if (pool) {
        const PooledFit fit = fit_pooled(*pool, {*pool, scores, cells, joint.recipes, sample}, cells,
                                         assessment.kept, ensemble.distinct_within_donors);
        const auto ratio = [&](CellId barcode, const PoolPrior& prior) {
            const float score = joint.barcodes[barcode];
            // Two cells of one donor are never more plainly a doublet than any two.
            const double any_pair = calibration.log_ratio(score);
            return pool->log_ratio(barcode, prior, std::min(fit.one_donor.log_ratio(score), any_pair),
                                   any_pair);
        };
        log_odds = pooled_odds(*pool, fit.prior, options, ratio, result);
        calibration.prior = result.prior;
        limit_rescue(*pool, log_odds, assessment);
        if (fit.rate) set_estimate(result, *fit.rate, finder.heterotypic_share());
    } else {
        result.prior = calibration.prior = options.expected_rate.value_or(calibration.prior);
        log_odds = calibration.log_odds(joint.barcodes);
        if (ensemble.distinct_types) {
            set_estimate(result,
                         estimate_rate(scores, joint.recipes, assessment, rule, ensemble.yields.assumed),
                         finder.heterotypic_share());
        }
    }
    if (!result.estimate)
        result.no_estimate_reason = "the cells are too alike for doublets to show in anything but their size";
    result.probability = probabilities(log_odds);
    for (const CellId barcode : near_empty) {
        if (!pool || !pool->shows_two_donors(barcode)) result.probability[barcode] = 0;
    }
    apply_rescue(assessment.rescue, assessment.candidates, log_odds, options.threshold, result);
    result.parents = std::move(barcodes.parents);
    // Pairs are compared with synthetic doublets, which no tag or genotype would give away.
    const auto by_genes = probabilities(calibration.log_odds(barcodes.scores));
    auto seen = cells;
    std::erase_if(seen, [&](CellId cell) {
        return std::min(result.probability[cell], by_genes[cell]) <= options.threshold;
    });
    result.pairs =
        test_pairs(select_items(result.parents, seen),
                   parents_of_caught(data, ensemble.last_round, finder, calibration, options.threshold),
                   clusters().names.size());
    result.near_empty = near_empty.size();
    result.notes = input_notes(has_genes ? std::optional(counts.gene_count()) : std::nullopt,
                               near_empty.size(), one_depth);
    result.yield = std::inner_product(yields.begin(), yields.end(), ensemble.yields.weights.begin(), 0.0);
    result.synthetic_probability = probabilities(calibration.log_odds(joint.synthetic));
    result.synthetic_probability.resize(std::min(displayed_doublets, joint.synthetic.size()));
    return result;
}

ScoreResult score_pool(const Pool& pool, const ScoreOptions& options) {
    using namespace scoring;
    const std::size_t count = pool.donor.size();
    const PoolModel model(pool, indices_of({0, count}),
                          options.expected_rate.value_or(options.loading_rate(count)));
    ScoreResult result;
    const auto ratio = [&](CellId barcode, const PoolPrior& prior) {
        return model.log_ratio(barcode, prior);
    };
    result.probability = probabilities(pooled_odds(model, model.prior(), options, ratio, result));
    result.rescued_in.assign(count, -1);
    result.parents.resize(count);
    if (model.rate()) {
        set_estimate(result, interval_of(*model.rate()), 0);
    } else {
        result.no_estimate_reason = "too few droplets show two donors";
    }
    return result;
}

}  // namespace untwin
