#include "methods/scored/model/ensemble.hpp"

#include <algorithm>

#include "methods/scored/kinds/within_donors.hpp"

namespace untwin::scoring {
namespace {

/// What one round hands to the next.
struct Estimates {
    /// Each cell's chance of being a singlet.
    std::vector<float> weights;
    YieldFit yields;
    /// The cells that rescue keeps.
    std::vector<std::uint32_t> kept = {};
};

/// Whether a cell of the training sample is taken for a doublet whatever its score.
bool is_no_singlet(const TrainingData& data, std::size_t at) {
    const CellId cell = data.sample.ids[at];
    return data.sample.droplets.totals[at] > data.most_singlet_molecules ||
           (data.pool != nullptr && data.pool->is_called(cell) && data.pool->shows_two_donors(cell));
}

/// From the training sample's log odds by its scores. Other tools' calls teach the networks. Tags do not,
/// since a cell's weight sways its own score, and they would count twice.
std::vector<float> singlet_chances(const TrainingData& data, bool distinct_types,
                                   std::vector<float> log_odds) {
    // Where only size speaks, suspicion of deep cells would feed on itself.
    const float caution = distinct_types ? parameters.weight_caution : 0;
    for (std::size_t at = 0; at < log_odds.size(); ++at) {
        const CellId cell = data.sample.ids[at];
        if (data.pool != nullptr && data.pool->is_called(cell)) log_odds[at] += data.pool_ratio(cell);
        log_odds[at] = is_no_singlet(data, at) ? 0 : probability(-log_odds[at] - caution);
    }
    return log_odds;
}

std::vector<float> first_weights(const TrainingData& data) {
    std::vector<float> weights(data.sample.size());
    for (std::size_t at = 0; at < weights.size(); ++at) weights[at] = is_no_singlet(data, at) ? 0 : 1;
    return weights;
}

struct FirstLook {
    bool distinct_types = false;
    bool distinct_within_donors = false;
    Estimates estimates;
};

/// The first round takes all droplets for singlets, and sees their composition alone. So neither an earlier
/// verdict nor size decides whether doublets can show in the capture.
FirstLook look_at_composition(const TrainingData& data, const Expectations& expected, std::uint64_t seed) {
    YieldWeights half_as_deep_as_cells{};
    half_as_deep_as_cells.fill(1);
    half_as_deep_as_cells[0] = yields.size() - 1;
    FirstLook look{.estimates = {first_weights(data), {expected.yields}}};
    const Round round =
        train_round(data, {look.estimates.weights, half_as_deep_as_cells, Inputs::composition}, 0, seed);
    auto as_deep = indices_of({0, round.recipes.size()});
    std::erase_if(as_deep, [&](std::uint32_t at) { return round.recipes[at].kind != 0; });
    const auto synthetic = select_items(round.doublets.scores, as_deep);
    const Scores scores{round.cells.scores, synthetic};
    const auto are_distinct = [](const Scores& these) {
        return rate_in_band(these, parameters.narrow_band).rate <= parameters.most_overlap;
    };
    look.distinct_within_donors =
        data.pool != nullptr && are_distinct(OneDonorScores(*data.pool, scores, data.sample.ids,
                                                            select_items(round.recipes, as_deep), data.sample)
                                                 .scores());
    look.distinct_types = look.distinct_within_donors || are_distinct(scores);
    if (!look.distinct_types) return look;
    // Doublets that pass for singlets form states and hide for rounds, while suspected singlets soon recover.
    // So every droplet is suspected where synthetic doublets are denser than real droplets.
    const Calibration suspicious{.prior = 0.5, .slope = 2};
    look.estimates = {singlet_chances(data, true, suspicious.log_odds(scores.real)),
                      fit_yields(round, fit_scores(scores, {}, {}).calibration, {}, expected.yields)};
    return look;
}

}  // namespace

void MeanScores::add(const Round& round) {
    real.resize(round.cells.scores.size());
    ++rounds;
    for (std::size_t at = 0; at < real.size(); ++at) real[at] += (round.cells.scores[at] - real[at]) / rounds;
    synthetic.insert(synthetic.end(), round.doublets.scores.begin(), round.doublets.scores.end());
    recipes.insert(recipes.end(), round.recipes.begin(), round.recipes.end());
}

std::vector<float> Ensemble::score(Described& droplets, const Folds& folds) const {
    std::vector<float> means(folds.size());
    for (const Classifier& classifier : classifiers) {
        std::ranges::transform(
            means, classifier.score(droplets, folds), means.begin(),
            [&](float mean, float one) { return mean + one / static_cast<float>(classifiers.size()); });
    }
    return means;
}

Ensemble train_ensemble(const TrainingData& data, const Expectations& expected, const ScoreOptions& options) {
    FirstLook look = look_at_composition(data, expected, options.seed);
    const bool distinct_types = look.distinct_types;
    const PriorRule rule{.most_prior = distinct_types ? parameters.most_rate : expected.rate};
    Estimates& estimates = look.estimates;
    std::size_t number = 0;
    const auto train = [&] {
        return train_round(data, {estimates.weights, estimates.yields.weights, Inputs::all, distinct_types},
                           ++number, options.seed);
    };

    MeanScores guide;
    for (std::size_t pilot = 0; pilot < parameters.pilot_rounds; ++pilot) {
        // The next fit of the yields needs doublets of every kind.
        for (float& weight : estimates.yields.weights) weight += 0.015F;
        const Round round = train();
        const Scores scores{round.cells.scores, round.doublets.scores};
        // Rescue takes time, and matters only to the estimates that last.
        if (pilot + 1 == parameters.pilot_rounds)
            estimates.kept = assess(data, round, scores.real, {data.sample.ids, round.cells.evidence, scores},
                                    rule, options)
                                 .kept;
        const Calibration calibration = fit_scores(scores, estimates.kept, rule).calibration;
        estimates.weights = singlet_chances(data, distinct_types, calibration.log_odds(scores.real));
        estimates.yields = distinct_types ? fit_yields(round, calibration, estimates.kept, expected.yields)
                                          : YieldFit{expected.yields};
        (guide = {}).add(round);
    }

    // The weights follow the mean of the scores so far, so they settle as rounds are added.
    const std::size_t rounds = divide_up(std::max<std::size_t>(options.replicates, 1), fold_count);
    std::vector<Classifier> classifiers;
    for (MeanScores means;;) {
        Round round = train();
        classifiers.push_back(round.classifier);
        means.add(round);
        if (classifiers.size() == rounds) {
            return {std::move(classifiers),      std::move(means), std::move(round), distinct_types,
                    look.distinct_within_donors, rule.most_prior,  estimates.yields};
        }
        if (classifiers.size() >= divide_up(ScoreOptions().replicates, fold_count)) continue;
        guide.add(round);
        estimates.weights = singlet_chances(
            data, distinct_types,
            fit_scores({guide.real, guide.synthetic}, estimates.kept, rule).calibration.log_odds(guide.real));
    }
}

}  // namespace untwin::scoring
