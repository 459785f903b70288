#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/scored/k_means.hpp"
#include "methods/scored/model/assessment.hpp"
#include "methods/scored/model/evidence.hpp"
#include "methods/scored/model/network.hpp"
#include "methods/scored/model/states.hpp"
#include "methods/scored/weighted_sampler.hpp"
#include "support/support.hpp"

namespace untwin::scoring {
namespace {

Droplets to_droplets(const Table<float>& counts) {
    const auto make = [&](std::size_t cell, std::span<Count> row) {
        std::ranges::fill(row, 0);
        std::ranges::transform(counts.row(cell), row.begin(),
                               [](float count) { return static_cast<Count>(count); });
        return std::accumulate(counts.row(cell).begin(), counts.row(cell).end(), 0.0F);
    };
    return {{counts.rows(), make}, counts.columns()};
}

/// Unit normal rows of evidence, moved by `shift(row)` along the first component.
Table<float> cloud(Rng& rng, std::size_t rows, const std::function<double(std::size_t)>& shift) {
    Table<float> points(rows, evidence_columns);
    for (std::size_t row = 0; row < rows; ++row) {
        for (float& value : points.row(row).first(components)) value = static_cast<float>(rng.normal());
        points(row, 0) += static_cast<float>(shift(row));
    }
    return points;
}

TEST(WeightedSampler, DrawsInProportionAndNeverAWeightlessItem) {
    const WeightedSampler sampler(std::vector<float>{0, 1, 0, 3, 0}, 400);
    Rng rng(1, "test");
    std::vector<double> shares(5);
    for (int draw = 0; draw < 10000; ++draw) shares[sampler.draw(rng)] += 1e-4;
    EXPECT_THAT(shares, testing::Pointwise(testing::DoubleNear(0.015), {0.0, 0.25, 0.0, 0.75, 0.0}));
    EXPECT_EQ(shares[0] + shares[2] + shares[4], 0);
}

TEST(ModelGenes, FractionalCountsAreRoundedWithoutBias) {
    Table<float> counts(400, 50, 0.3F);
    for (std::size_t cell = 0; cell < counts.rows(); ++cell) counts(cell, 0) = 2.75F;
    const Shard shard({}, test::to_sparse(counts));
    const auto all = indices_of({0, 400});
    const auto totals = cell_totals(shard.cells());
    const ModelGenes genes(shard, totals, all);
    double mean = 0;
    for (const float total : Droplets(genes.source(all), genes.size()).totals) mean += total / 400;
    EXPECT_NEAR(mean, 2.75 + 49 * 0.3, 0.3);
}

TEST(SyntheticDoublets, AreBinomialThinningsOfBothParents) {
    const std::vector<float> sums{0, 1, 2, 7, 32, 40, 500, 20000};
    Table<float> parents(2, sums.size());
    for (std::size_t gene = 0; gene < sums.size(); ++gene) {
        parents(0, gene) = std::floor(sums[gene] / 3);
        parents(1, gene) = sums[gene] - parents(0, gene);
    }
    const Droplets cells = to_droplets(parents);
    test::for_each_instruction_set([&] {
        for (const auto& [yield, second_yield] :
             {std::pair(0.125F, 1.0F), {0.5F, 1}, {0.75F, 0.5F}, {1, 1}}) {
            std::vector<Recipe> recipes;
            for (std::uint64_t key = 0; key < 3000; ++key)
                recipes.push_back({.second = 1, .yield = yield, .second_yield = second_yield, .key = key});
            const Droplets doublets(synthetic_doublets(cells, recipes), sums.size());
            std::vector<double> means(sums.size());
            std::vector<double> squares(sums.size());
            for (std::size_t doublet = 0; doublet < doublets.size(); ++doublet) {
                for (std::size_t gene = 0; gene < sums.size(); ++gene) {
                    const double count = doublets.counts(doublet, gene);
                    ASSERT_LE(count, sums[gene]);
                    means[gene] += count / 3000;
                    squares[gene] += count * count / 3000;
                }
            }
            for (std::size_t gene = 0; gene < sums.size(); ++gene) {
                const double both = yield * second_yield;
                const double variance =
                    parents(0, gene) * yield * (1 - yield) + parents(1, gene) * both * (1 - both);
                EXPECT_NEAR(means[gene], parents(0, gene) * yield + parents(1, gene) * both,
                            0.12 * std::sqrt(variance) + 1e-3 * sums[gene]);
                EXPECT_NEAR(squares[gene] - means[gene] * means[gene], variance, 0.25 * variance + 1e-3);
            }
        }
    });
}

TEST(SyntheticDoublets, JoinTwoLikelySingletsOfOneFold) {
    Rng rng(2, "test");
    const Droplets cells = to_droplets(test::random_counts(rng, 200, 30, 0.5));
    std::vector<float> singlet(200, 1);
    std::fill_n(singlet.begin(), 50, 0.0F);
    const Folds folds = deal_folds(200, rng);
    std::size_t from_doublets = 0;
    for (const Recipe& recipe : draw_recipes(cells.totals, singlet, folds, {0, 0, 0, 1, 0, 0}, 2000, rng)) {
        ASSERT_NE(recipe.first, recipe.second);
        ASSERT_EQ(folds[recipe.first], folds[recipe.second]);
        ASSERT_EQ(recipe.kind, 3);
        from_doublets += std::min(recipe.first, recipe.second) < 50 ? 1 : 0;
    }
    EXPECT_LT(from_doublets, 20);
}

TEST(KMeans, SeparatesDistantCloudsOfUnequalSize) {
    Rng rng(3, "test");
    const auto kind = [](std::size_t row) { return row < 10 ? 0 : row < 100 ? 1 : 2; };
    const auto groups =
        k_means(cloud(rng, 500, [&](std::size_t row) { return 200.0 * kind(row); }), indices_of({0, 500}), 3);
    for (std::size_t row = 1; row < groups.size(); ++row) {
        ASSERT_EQ(groups[row] == groups[row - 1], kind(row) == kind(row - 1)) << row;
    }
}

TEST(KMeans, FindsMuchTheSameGroupsWhenAFewRowsGo) {
    Rng rng(3, "test");
    const Table<float> points =
        cloud(rng, 600, [](std::size_t row) { return 8.0 * static_cast<double>(row % 12); });
    const auto all = k_means(points, indices_of({0, 600}), 5);
    const auto most = k_means(points, indices_of({12, 600}), 5);
    std::size_t same = 0;
    for (std::size_t at = 0; at < most.size(); ++at) same += most[at] == all[at + 12] ? 1 : 0;
    EXPECT_GT(same, 560);
}

double damped(double count) {
    return std::round(16 * std::log2(1 + count)) / 16;
}

/// The profiles of the cells outside `fold`, states by genes, in plain arithmetic.
Table<double> plain_profiles(const Table<float>& counts, const Folds& folds, std::size_t fold,
                             std::size_t states) {
    Table<double> profiles(states, counts.columns());
    std::vector<double> pooled(counts.columns(), 1);
    for (std::size_t cell = 0; cell < counts.rows(); ++cell) {
        for (std::size_t gene = 0; gene < counts.columns() && folds[cell] != fold; ++gene) {
            profiles(cell % states, gene) += damped(counts(cell, gene));
            pooled[gene] += damped(counts(cell, gene));
        }
    }
    const double all = std::accumulate(pooled.begin(), pooled.end(), 0.0);
    for (std::size_t state = 0; state < states; ++state) {
        const auto row = profiles.row(state);
        const double mass = std::accumulate(row.begin(), row.end(), 1000.0);
        for (std::size_t gene = 0; gene < row.size(); ++gene)
            row[gene] = (row[gene] + 1000 * pooled[gene] / all) / mass;
    }
    return profiles;
}

TEST(States, GainIsThatOfTheBestMixtureOfProfilesFromOtherFolds) {
    constexpr std::size_t state_count = 7;
    Rng rng(4, "test");
    auto counts = test::random_counts(rng, 20 * state_count, 70, 0.3);
    std::vector<std::int32_t> state_of;
    for (std::size_t cell = 0; cell < counts.rows(); ++cell) {
        state_of.push_back(static_cast<std::int32_t>(cell % state_count));
        for (std::size_t marker = 0; marker < 10; ++marker) {
            counts(cell, 10 * (cell % state_count) + marker) += 20;
            if (cell % 9 == 0) counts(cell, 10 * ((cell + 3) % state_count) + marker) += 9;
        }
    }
    const Droplets droplets = to_droplets(counts);
    const Folds folds = deal_folds(counts.rows(), rng);
    Described cells{Table<Damped>(counts.rows(), row_length(70)),
                    Table<float>(counts.rows(), evidence_columns)};
    std::vector<Normalised> unused(row_length(70));
    for (std::size_t cell = 0; cell < counts.rows(); ++cell)
        take_levels(droplets.counts.row(cell), 1, cells.damped.row(cell).data(), unused.data());
    States({}, cells, folds, state_of, state_count, 70).deconvolve(cells.rows(), folds, cells.evidence);

    for (std::size_t cell = 0; cell < counts.rows(); cell += 3) {
        const auto profiles = plain_profiles(counts, folds, folds[cell], state_count);
        const auto fit = [&](std::size_t first, std::size_t second, double share) {
            double sum = 0;
            for (std::size_t gene = 0; gene < 70; ++gene) {
                sum += damped(counts(cell, gene)) *
                       std::log(std::lerp(profiles(first, gene), profiles(second, gene), share));
            }
            return sum;
        };
        const std::size_t first = std::ranges::max(indices_of({0, state_count}), {},
                                                   [&](std::size_t state) { return fit(state, state, 0); });
        double gain = 0;
        for (std::size_t second = 0; second < state_count; ++second) {
            for (const double share : {0.15, 0.3, 0.5})
                gain = std::max(gain, fit(first, second, share) - fit(first, first, 0));
        }
        ASSERT_NEAR(cells.evidence(cell, column::gain), gain, 0.05 + 1e-3 * gain) << cell;
    }
}

TEST(Network, LearnsTheLogRatioOfTwoNormalCloudsAndHeedsWeights) {
    Rng rng(5, "test");
    // Every other singlet example is in truth a doublet, and has no weight.
    Table<float> singlets = cloud(rng, 6000, [](std::size_t row) { return row % 2 == 0 ? -1.0 : 1.0; });
    const Table<float> doublets = cloud(rng, 3000, [](std::size_t) { return 1.0; });
    std::vector<float> weights(6000);
    for (std::size_t row = 0; row < weights.size(); row += 2) weights[row] = 1;
    const Table<float> fresh = cloud(rng, 500, [](std::size_t) { return 0.0; });
    const InputScale scale(singlets, doublets, Inputs::all);
    test::for_each_instruction_set([&] {
        std::vector<float> network(network_size());
        train_network({scale.inputs(singlets), weights},
                      {scale.inputs(doublets), std::vector<float>(3000, 1)}, rng, network);
        const auto ratios = log_ratios(network, scale.inputs(fresh));
        double product = 0;
        double squares = 0;
        double mean = 0;
        for (std::size_t row = 0; row < ratios.size(); ++row) {
            product += ratios[row] * fresh(row, 0);
            squares += fresh(row, 0) * fresh(row, 0);
            mean += ratios[row] / 500;
        }
        EXPECT_NEAR(product / squares, 2, 0.5);
        EXPECT_NEAR(mean, 0, 0.4);
    });
}

/// Singlets score as N(-8, 4) and doublets as N(8, 4), so a score is its own log ratio, until it is
/// distorted.
std::vector<float> distorted_scores(Rng& rng, std::size_t count, double doublet_share) {
    std::vector<float> scores(count);
    for (std::size_t at = 0; at < count; ++at) {
        const bool doublet = static_cast<double>(at) < doublet_share * static_cast<double>(count);
        scores[at] = static_cast<float>(((doublet ? 8 : -8) + 4 * rng.normal() - 1) / 1.25);
    }
    return scores;
}

TEST(Calibration, RecoversTheRateAndUndoesADistortionOfTheScores) {
    for (const double rate : {0.02, 0.1, 0.35}) {
        Rng rng(7, "test");
        const Fit fit = fit_scores({distorted_scores(rng, 30000, rate), distorted_scores(rng, 30000, 1)}, {},
                                   {parameters.narrow_band});
        EXPECT_NEAR(fit.band.rate, rate, 0.12 * rate);
        const auto even_odds = static_cast<float>((std::log((1 - rate) / rate) - 1) / 1.25);
        EXPECT_NEAR(fit.calibration.log_odds(std::vector{even_odds})[0], 0, 0.5);
    }
}

TEST(Calibration, KeptCellsDoNotCountAndAPriorIsOnlyABound) {
    Rng rng(8, "test");
    const auto real = distorted_scores(rng, 5000, 0.3);
    const auto synthetic = distorted_scores(rng, 5000, 1);
    EXPECT_NEAR(fit_scores({real, synthetic}, indices_of({0, 1000}), {}).band.rate, 0.1, 0.015);
    EXPECT_EQ(fit_scores({real, synthetic}, {}, {.most_prior = 0.04}).calibration.prior, 0.04);
    EXPECT_LT(
        fit_scores({distorted_scores(rng, 5000, 0), synthetic}, {}, {.most_prior = 0.04}).calibration.prior,
        0.002);
}

}  // namespace
}  // namespace untwin::scoring
