#include <cmath>
#include <limits>

#include "base/parallel.hpp"
#include "methods/scored/input/peak_groups.hpp"
#include "numeric/cells/gene_filter.hpp"
#include "scored/trial.hpp"

// Tags, donors, antibodies and peaks, each beside what the genes alone give.

namespace untwin {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
const ScoreOptions quick{.replicates = 4};

SparseCells features_of(const Simulation& simulation, std::string_view type) {
    const auto& others = simulation.capture.others;
    auto chosen = indices_of({0, others.types.size()});
    std::erase_if(chosen, [&](GeneId feature) { return others.types[feature] != type; });
    return select_genes(others.cells, chosen);
}

/// As genotypes give it.
Pool pool_of(const Labels& donors) {
    Pool pool;
    for (std::size_t cell = 0; cell < donors.codes.size(); ++cell) {
        const bool two = donors.of(cell) == "doublet";
        pool.log_ratio.push_back(two ? infinity : -infinity);
        pool.donor.push_back(two ? -1 : donors.codes[cell]);
    }
    return pool;
}

/// The mean squared error of the probabilities.
double brier_score(const ScoreResult& result, const Truth& truth) {
    double sum = 0;
    for (std::size_t cell = 0; cell < result.probability.size(); ++cell)
        sum += std::pow(result.probability[cell] - (truth.is_doublet(cell) ? 1.0 : 0.0), 2);
    return sum / static_cast<double>(result.probability.size());
}

double share_called(const ScoreResult& result, const std::function<bool(std::size_t)>& counts) {
    auto cells = indices_of({0, result.probability.size()});
    std::erase_if(cells, [&](CellId cell) { return !counts(cell); });
    return static_cast<double>(
               std::ranges::count_if(cells, [&](CellId cell) { return result.probability[cell] > 0.5; })) /
           static_cast<double>(cells.size());
}

TEST(PoolAlone, GivesTheRateThatRandomPairingImplies) {
    // Shares of 1/2, 1/4 and 1/4 hide 3/8 of the doublets.
    Pool pool;
    for (std::int32_t cell = 0; cell < 2000; ++cell) {
        pool.log_ratio.push_back(cell < 200 ? infinity : -infinity);
        pool.donor.push_back(cell < 200 ? -1 : std::max(cell % 4, 1));
    }
    const ScoreResult result = score_pool(pool, {});
    ASSERT_TRUE(result.estimate);
    EXPECT_NEAR(result.estimate.value_or(RateEstimate()).rate, 0.1 / (1 - 0.375), 0.003);
    EXPECT_EQ(result.probability[0], 1);
    EXPECT_NEAR(result.probability[200], 0.16 * 0.5 / (0.16 * 0.5 + 0.84), 0.003);
    EXPECT_NEAR(result.probability[202], 0.16 * 0.25 / (0.16 * 0.25 + 0.84), 0.003);
}

TEST(PoolAlone, ShowsNoRateWithoutTwoDonorsOrWithoutTheirDoublets) {
    const Pool silent{std::vector<float>(1000), std::vector<std::int32_t>(1000, -1)};
    Pool one_donor{std::vector<float>(1000, -infinity), std::vector<std::int32_t>(1000, 3)};
    Pool cleaned = one_donor;
    std::fill_n(one_donor.log_ratio.begin(), 50, infinity);
    std::fill_n(cleaned.donor.begin(), 500, 0);
    for (const Pool& pool : {silent, one_donor, cleaned}) {
        const ScoreResult result = score_pool(pool, {});
        EXPECT_FALSE(result.estimate);
        EXPECT_LT(result.probability.back(), 0.1);
        EXPECT_EQ(result.probability[0] > 0.5, pool.log_ratio[0] > 0);
    }
    EXPECT_TRUE(score_pool(cleaned, {}).pool_without_doublets);
    EXPECT_FALSE(score_pool(silent, {}).pool_without_doublets);
}

TEST(Donors, AreCalledAndLeaveThePairsOfOneDonorToTheGenes) {
    const Simulation simulation = simulate_capture(
        {.cells = 2500, .genes = 2500, .types = 6, .depth = 1500, .doublet_rate = 0.15, .donors = 3});
    const Truth& truth = simulation.truth;
    const Shard genes({}, simulation.capture.cells);
    const Pool pool = pool_of(truth.donor);
    const ScoreResult result = score_doublets({.genes = &genes, .pool = &pool}, truth.cluster, quick);
    const auto is_hidden = [&](std::size_t cell) {
        return pool.donor[cell] >= 0 && truth.kind.of(cell) == "heterotypic";
    };
    EXPECT_EQ(share_called(result, [&](std::size_t cell) { return pool.donor[cell] < 0; }), 1);
    EXPECT_GT(share_called(result, is_hidden), 0.75);
    EXPECT_LT(share_called(result, [&](std::size_t cell) { return !truth.is_doublet(cell); }), 0.01);
    EXPECT_LT(result.estimate.value_or(RateEstimate()).low, 0.15);
    EXPECT_GT(result.estimate.value_or(RateEstimate()).high, 0.15);

    auto left = indices_of({0, pool.donor.size()});
    std::erase_if(left, [&](CellId cell) { return pool.donor[cell] < 0; });
    const Shard cleaned = genes.select(left);
    const Pool of_left{select_items(pool.log_ratio, left), select_items(pool.donor, left)};
    const ScoreResult after =
        score_doublets({.genes = &cleaned, .pool = &of_left}, truth.cluster.select(left), quick);
    EXPECT_TRUE(after.pool_without_doublets);
    EXPECT_GT(share_called(after, [&](std::size_t at) { return is_hidden(left[at]); }), 0.75);
    EXPECT_NEAR(after.prior, 0.05 / 0.9, 0.02);
}

TEST(Donors, ThatAreTheCellTypesLeaveTheirSingletsAlone) {
    const Simulation simulation = simulate_capture(
        {.cells = 2000, .genes = 2500, .types = 3, .depth = 1500, .doublet_rate = 0.1, .transitional = 0});
    const Truth& truth = simulation.truth;
    Pool pool{{}, truth.cluster.codes};
    for (std::size_t cell = 0; cell < pool.donor.size(); ++cell)
        pool.log_ratio.push_back(truth.kind.of(cell) == "heterotypic" ? infinity : -infinity);
    const Shard genes({}, simulation.capture.cells);
    const ScoreResult result = score_doublets({.genes = &genes, .pool = &pool}, truth.cluster, quick);
    EXPECT_LT(share_called(result, [&](std::size_t cell) { return !truth.is_doublet(cell); }), 0.01);
    EXPECT_NEAR(result.prior, 0.1, 0.03);
}

TEST(Modalities, SharpenTheCallsUnlessTheyAreNoise) {
    const Simulation simulation = simulate_capture({.cells = 1500,
                                                    .genes = 2000,
                                                    .types = 6,
                                                    .depth = 200,
                                                    .transitional = 0,
                                                    .antibodies = 30,
                                                    .peaks = 20000});
    const Truth& truth = simulation.truth;
    const Shard genes({}, simulation.capture.cells);
    const auto score = [&](ScoreInput input) {
        input.genes = &genes;
        return score_doublets(input, truth.cluster, quick);
    };
    const ScoreResult plain = score({});
    const Shard antibodies({}, features_of(simulation, "Antibody Capture"));
    const Shard peaks = group_peaks(Shard({}, features_of(simulation, "Peaks")));
    EXPECT_LT(brier_score(score({.antibodies = &antibodies}), truth), 0.9 * brier_score(plain, truth));
    EXPECT_LT(brier_score(score({.peaks = &peaks}), truth), 0.95 * brier_score(plain, truth));

    auto order = indices_of({0, genes.total_cells()});
    Rng(1, "order").shuffle(std::span(order));
    const Shard shuffled({}, select_cells(antibodies.cells(), order));
    const Shard blank({}, SparseCells::with_lengths(30, std::vector<std::uint32_t>(order.size())));
    const Shard no_peaks = group_peaks(blank);
    for (const ScoreInput input :
         {ScoreInput{.antibodies = &shuffled}, {.peaks = &no_peaks, .antibodies = &blank}}) {
        const ScoreResult result = score(input);
        EXPECT_LT(result.antibodies.weight, 0.05);
        EXPECT_NEAR(brier_score(result, truth), brier_score(plain, truth), 0.001);
    }
}

TEST(Peaks, AloneShowDoubletsOfTwoTypesAndNoneInOneType) {
    for (const std::size_t types : {1, 5}) {
        const Simulation simulation = simulate_capture(
            {.cells = 1500, .genes = 100, .types = types, .depth = 1000, .transitional = 0, .peaks = 30000});
        const Truth& truth = simulation.truth;
        const Shard peaks = group_peaks(Shard({}, features_of(simulation, "Peaks")));
        const ScoreResult result = score_doublets({.peaks = &peaks}, truth.cluster, quick);
        EXPECT_EQ(result.estimate.has_value(), types > 1);
        EXPECT_LT(share_called(result, [&](std::size_t cell) { return !truth.is_doublet(cell); }), 0.015);
        if (types == 1) continue;
        EXPECT_GT(
            share_called(result, [&](std::size_t cell) { return truth.kind.of(cell) == "heterotypic"; }),
            0.7);
    }
}

TEST(Peaks, ShowDoubletsInDeepCellsAsCountsAndAsABinaryMatrix) {
    const Simulation simulation = simulate_capture(
        {.cells = 800, .genes = 100, .types = 4, .depth = 5000, .transitional = 0, .peaks = 20000});
    const Truth& truth = simulation.truth;
    const SparseCells counts = features_of(simulation, "Peaks");
    SparseCells binary = counts;
    std::ranges::fill(binary.values, 1);
    for (const SparseCells& cells : {counts, binary}) {
        const Shard peaks = group_peaks(Shard({}, cells));
        const ScoreResult result = score_doublets({.peaks = &peaks}, truth.cluster, quick);
        EXPECT_GT(
            share_called(result, [&](std::size_t cell) { return truth.kind.of(cell) == "heterotypic"; }),
            0.85);
        EXPECT_LT(share_called(result, [&](std::size_t cell) { return !truth.is_doublet(cell); }), 0.01);
    }
}

TEST(KindsOnRanks, AreTheSameOnAnyRanksAndThreads) {
    const Simulation simulation = simulate_capture({.cells = 900,
                                                    .genes = 1000,
                                                    .types = 4,
                                                    .depth = 500,
                                                    .donors = 3,
                                                    .antibodies = 12,
                                                    .peaks = 5000});
    const Pool pool = pool_of(simulation.truth.donor);
    const auto score = [&](const std::function<Shard(const PackedCells&)>& share) {
        const Shard genes = share(simulation.capture.cells);
        const Shard peaks = group_peaks(share(features_of(simulation, "Peaks")));
        const Shard antibodies = share(features_of(simulation, "Antibody Capture"));
        return score_doublets({&genes, &peaks, &antibodies, &pool}, simulation.truth.cluster,
                              {.replicates = 4, .max_sample_cells = 700});
    };
    const std::size_t threads = thread_count();
    set_thread_count(1);
    const ScoreResult alone = score([](const PackedCells& cells) { return Shard({}, cells); });
    EXPECT_GT(alone.peaks.weight * alone.antibodies.weight * alone.pool.weight, 0);
    set_thread_count(2);
    EXPECT_EQ(score([](const PackedCells& cells) { return test::share_out(cells); }), alone);
    set_thread_count(threads);
}

}  // namespace
}  // namespace untwin
