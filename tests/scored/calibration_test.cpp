#include <array>

#include "scored/trial.hpp"

namespace untwin {
namespace {

bool is_doublet(const Trial& trial, std::size_t cell) {
    return trial.truth().kind.of(cell).ends_with("typic");
}

// Shallow captures, so that many probabilities lie between the ends.
TEST(Calibration, ProbabilitiesAreFrequenciesAndIntervalsCoverTheRate) {
    constexpr std::array edges{0.02F, 0.1F, 0.3F, 0.7F, 0.95F};
    struct Bin {
        double cells = 0;
        double expected = 0;
        double doublets = 0;
    };
    std::array<Bin, edges.size() + 1> bins{};
    std::size_t covered = 0;
    constexpr std::size_t captures = 12;
    for (std::size_t seed = 1; seed <= captures; ++seed) {
        const double rate = 0.02 * static_cast<double>(seed);
        const Trial trial({.cells = 2000,
                           .genes = 1500,
                           .types = 3 + seed % 4,
                           .depth = seed % 2 == 0 ? 150U : 300U,
                           .doublet_rate = rate,
                           .transitional = 0,
                           .seed = seed});
        const RateEstimate estimate = trial.result.estimate.value();
        covered += estimate.low <= rate && rate <= estimate.high ? 1 : 0;
        EXPECT_LT(estimate.high - estimate.low, 0.02 + rate);
        for (std::size_t cell = 0; cell < 2000; ++cell) {
            const float probability = trial.result.probability[cell];
            Bin& bin = bins[std::ranges::upper_bound(edges, probability) - edges.begin()];
            ++bin.cells;
            bin.expected += probability;
            bin.doublets += is_doublet(trial, cell) ? 1 : 0;
        }
    }
    EXPECT_GE(covered, captures - 1);
    for (const Bin& bin : bins) {
        ASSERT_GT(bin.cells, 100);
        const double expected = bin.expected / bin.cells;
        // These captures are very shallow, and there the odds can be off by a factor of three.
        const auto with_odds = [&](double factor) {
            return factor * expected / (1 - expected + factor * expected);
        };
        EXPECT_GT(bin.doublets / bin.cells, with_odds(1.0 / 3) - 0.01);
        EXPECT_LT(bin.doublets / bin.cells, with_odds(3) + 0.01);
    }
}

TEST(Calibration, AnIntervalAllowsForAYieldThatTheCaptureDoesNotShow) {
    // Deep cells of one type differ enough for a rate to be estimated, but no doublet clearly holds two
    // states.
    std::size_t estimated = 0;
    std::size_t covered = 0;
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        const Trial trial({.cells = 600,
                           .genes = 10000,
                           .types = 1,
                           .depth = 30000,
                           .doublet_rate = 0.08,
                           .yield = 0.8,
                           .seed = seed});
        if (!trial.result.estimate) continue;
        ++estimated;
        covered += trial.result.estimate->high >= 0.08 ? 1 : 0;
    }
    EXPECT_GE(estimated, 2);
    EXPECT_GE(covered + 1, estimated);
}

TEST(Calibration, OneTypeGivesNoEstimateAndThePriorIsNoQuota) {
    const SimulateOptions capture{
        .cells = 2000, .genes = 2000, .types = 1, .doublet_rate = 0.15, .transitional = 0};
    const Trial loaded(capture, {.replicates = 4, .loading_rate = [](std::size_t cells) {
                                     return 8e-6 * static_cast<double>(cells);
                                 }});
    EXPECT_FALSE(loaded.result.estimate);
    EXPECT_THAT(loaded.result.no_estimate_reason, testing::HasSubstr("too alike"));
    EXPECT_DOUBLE_EQ(loaded.result.prior, 0.016);

    const Trial told(capture, {.replicates = 4, .expected_rate = 0.15});
    EXPECT_EQ(told.result.prior, 0.15);
    EXPECT_GT(told.called("homotypic"), 2 * loaded.called("homotypic") + 0.05);

    SimulateOptions clean = capture;
    clean.doublet_rate = 0;
    EXPECT_LT(Trial(clean, {.replicates = 4, .expected_rate = 0.15}).called("singlet"), 0.07);
}

TEST(Calibration, ADeepDoubletOfDistinctTypesIsNearlyCertain) {
    const Simulation simulation = simulate_capture(
        {.cells = 1000, .genes = 2000, .types = 3, .depth = 2000, .doublet_rate = 0.1, .transitional = 0});
    const auto result =
        score_doublets(Shard({}, simulation.capture.cells), simulation.truth.cluster, {.replicates = 4});
    const auto totals = cell_totals(simulation.capture.cells);
    auto doublets = indices_of({0, 1000});
    std::erase_if(doublets, [&](CellId cell) { return simulation.truth.kind.of(cell) != "heterotypic"; });
    std::ranges::sort(doublets, std::greater(), [&](CellId cell) { return totals[cell]; });
    doublets.resize(10);
    EXPECT_THAT(select_items(result.probability, doublets), testing::Each(testing::Gt(0.95)));
}

}  // namespace
}  // namespace untwin
