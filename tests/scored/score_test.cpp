#include "methods/scored/score.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "scored/trial.hpp"

namespace untwin {
namespace {

using testing::Each;

void expect_well_formed(const ScoreResult& result, std::size_t cells) {
    EXPECT_EQ(result.probability.size(), cells);
    EXPECT_EQ(result.parents.size(), cells);
    EXPECT_EQ(result.rescued_in.size(), cells);
    EXPECT_THAT(result.probability, Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
    ASSERT_EQ(result.estimate.has_value(), result.no_estimate_reason.empty());
    if (!result.estimate) return;
    EXPECT_LE(result.estimate->low, result.estimate->rate);
    EXPECT_LE(result.estimate->rate, result.estimate->high);
}

TEST(Score, FindsDoubletsTheirRateAndTheirParents) {
    for (const double rate : {0.04, 0.3}) {
        const Trial trial({.cells = 2500,
                           .genes = 2000,
                           .types = 3,
                           .depth = 1500,
                           .doublet_rate = rate,
                           .transitional = 0});
        expect_well_formed(trial.result, 2500);
        EXPECT_GT(trial.called("heterotypic"), 0.9);
        EXPECT_LT(trial.called("singlet"), 0.01 + rate / 8);
        const Labels& kinds = trial.truth().kind;
        double heterotypic = 0;
        for (std::size_t cell = 0; cell < 2500; ++cell)
            heterotypic += kinds.of(cell) == "heterotypic" ? 1.0 / 2500 : 0;
        EXPECT_NEAR(trial.result.estimate.value().heterotypic, heterotypic, 0.25 * heterotypic);

        const auto& names = trial.truth().cluster.names;
        const auto named_rightly = [&](std::size_t cell) {
            const Parents& parents = trial.result.parents[cell];
            return trial.truth().parents.of(cell) == names[parents.first] + "+" + names[parents.second];
        };
        EXPECT_GT(trial.share("heterotypic", named_rightly), 0.8);
        EXPECT_GT(
            trial.share("singlet",
                        [&](std::size_t cell) { return trial.result.parents[cell].first_share > 0.85; }),
            0.9);
    }
}

TEST(Score, LearnsTheYieldOfDoubletsNoLargerThanSinglets) {
    const Trial small(
        {.cells = 2000, .genes = 2000, .types = 3, .doublet_rate = 0.15, .transitional = 0, .yield = 0.45});
    EXPECT_NEAR(small.result.yield, 0.45, 0.12);
    EXPECT_GT(small.called("heterotypic"), 0.9);
    EXPECT_LT(small.called("singlet"), 0.02);
}

TEST(Score, CallsAlmostNothingWithoutDoubletsEvenInOneCellType) {
    for (const std::size_t types : {1, 5}) {
        const Trial trial(
            {.cells = 1000, .genes = 2000, .types = types, .doublet_rate = 0, .transitional = 0});
        EXPECT_LT(trial.called("singlet"), 0.01) << types;
    }
}

TEST(Score, CopesWithFewCellsAndWithFewMolecules) {
    const Trial few({.cells = 200, .genes = 2000, .types = 3, .doublet_rate = 0.1, .transitional = 0});
    EXPECT_GT(few.called("heterotypic"), 0.7);
    EXPECT_LT(few.called("singlet"), 0.03);
    const Trial shallow(
        {.cells = 2000, .genes = 2000, .types = 3, .depth = 150, .doublet_rate = 0.1, .transitional = 0});
    EXPECT_GT(shallow.called("heterotypic"), 0.5);
    EXPECT_LT(shallow.called("singlet"), 0.03);
}

TEST(Score, KeepsTransitionalCellsForTheirOwnGenesInsideAndOutsideTheSample) {
    const SimulateOptions capture{
        .cells = 3000, .genes = 4000, .types = 3, .depth = 1000, .transitional = 0.02};
    const Trial trial(capture, {.replicates = 8, .max_sample_cells = 1800});
    EXPECT_LE(trial.called("transitional"), 0.05);
    EXPECT_GT(trial.called("heterotypic"), 0.85);
    ASSERT_FALSE(trial.result.rescued_groups.empty());
    const auto rescued = [&](std::size_t cell) { return trial.result.rescued_in[cell] == 0; };
    EXPECT_GT(trial.share("transitional", rescued), 0.7);
    EXPECT_LT(trial.share("singlet", rescued), 0.005);
    EXPECT_EQ(trial.result.rescued_groups[0].cells, std::ranges::count(trial.result.rescued_in, 0));
    for (const GeneId gene : trial.result.rescued_groups[0].unique_genes) {
        const auto has_gene = [&](std::size_t cell) {
            return std::ranges::binary_search(trial.cells()[cell].genes, gene);
        };
        EXPECT_GT(trial.share("transitional", has_gene), 2 * trial.share("heterotypic", has_gene)) << gene;
    }

    for (const ScoreOptions& options : {ScoreOptions{.replicates = 4, .rescue = false},
                                        ScoreOptions{.replicates = 4, .min_own_genes = 100}}) {
        EXPECT_THAT(Trial(capture, options).result.rescued_in, Each(-1));
    }
}

TEST(Score, KeepsARareOrShallowTransitionalState) {
    const Trial rare({.cells = 2000, .genes = 4000, .types = 3, .depth = 2000, .transitional = 0.003},
                     {.replicates = 4});
    EXPECT_LT(rare.called("transitional"), 0.2);
    EXPECT_GT(rare.called("heterotypic"), 0.85);
    const Trial shallow({.cells = 3000, .genes = 4000, .types = 3, .depth = 150}, {.replicates = 4});
    EXPECT_LT(shallow.called("transitional"), 0.4);
    EXPECT_GT(shallow.called("heterotypic"), 0.7);
}

TEST(Score, KeepsAFewTransitionalCellsAmongManyDoublets) {
    const Trial trial(
        {.cells = 8000, .genes = 6000, .depth = 2000, .doublet_rate = 0.25, .transitional = 0.001},
        {.replicates = 12});
    EXPECT_LT(trial.called("transitional"), 0.2);
    EXPECT_GT(trial.called("heterotypic"), 0.9);
}

TEST(Score, KeepsATransitionalStateThatAShallowCaptureScattersAmongTheDoublets) {
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
        const Trial trial({.cells = 3000, .genes = 10'000, .depth = 150, .seed = seed}, {.replicates = 4});
        EXPECT_LT(trial.called("transitional"), 0.2) << seed;
        EXPECT_GT(trial.called("heterotypic"), 0.7) << seed;
    }
}

TEST(Score, VectorsOfAnyWidthGiveTheSameResultWithFusedMultiplyAdd) {
    std::vector<ScoreResult> results;
    test::for_each_instruction_set([&] {
        if ((hwy::SupportedTargets() & (HWY_AVX2 | HWY_AVX3 | HWY_AVX3_DL)) == 0) return;
        results.push_back(
            Trial({.cells = 300, .genes = 500, .types = 3, .depth = 300}, {.replicates = 1}).result);
    });
    if (results.size() < 2) GTEST_SKIP() << "this processor has vectors of one such width at most";
    EXPECT_THAT(results, Each(results.front()));
}

TEST(Score, ARescueThatFindsNothingChangesNothing) {
    const SimulateOptions capture{.cells = 500, .genes = 500, .types = 3, .depth = 500, .transitional = 0};
    EXPECT_EQ(Trial(capture, {.replicates = 1}).result,
              Trial(capture, {.replicates = 1, .rescue = false}).result);
}

TEST(Score, AnExpectedRateMovesProbabilitiesButNotTheEstimate) {
    const SimulateOptions capture{.cells = 300, .genes = 500, .types = 3, .depth = 300};
    const Trial plain(capture, {.replicates = 1});
    const Trial told(capture, {.replicates = 1, .expected_rate = 0.6});
    EXPECT_EQ(told.result.estimate, plain.result.estimate);
    EXPECT_THAT(told.result.probability, testing::Pointwise(testing::Gt(), plain.result.probability));
}

TEST(Score, ClustersNameParentsAndChangeNoScore) {
    const Trial trial({.cells = 1000, .genes = 2000, .types = 2, .doublet_rate = 0.3, .transitional = 0},
                      {.replicates = 4});
    Labels clusters = trial.truth().cluster;
    const auto mixed = static_cast<std::int32_t>(clusters.names.size());
    clusters.names.emplace_back("mixed");
    for (std::size_t cell = 0; cell < 1000; ++cell) {
        if (trial.truth().kind.of(cell) == "heterotypic") clusters.codes[cell] = mixed;
    }
    const auto result = score_doublets(Shard({}, trial.cells()), clusters, {.replicates = 4});
    EXPECT_EQ(result.probability, trial.result.probability);
    EXPECT_GT(trial.called("heterotypic"), 0.95);
    for (const Parents& parents : result.parents)
        ASSERT_TRUE(parents.first != mixed && parents.second != mixed);
}

TEST(Score, MoreReplicatesBringTwoSeedsCloser) {
    const SimulateOptions capture{.cells = 600, .genes = 600, .types = 3, .depth = 150, .transitional = 0};
    const auto distance = [&](std::size_t replicates) {
        const Trial one(capture, {.replicates = replicates, .seed = 1});
        const Trial other(capture, {.replicates = replicates, .seed = 2});
        double sum = 0;
        for (std::size_t cell = 0; cell < 600; ++cell)
            sum += std::abs(std::log(one.result.probability[cell] / other.result.probability[cell]));
        return sum;
    };
    EXPECT_LT(distance(40), 0.7 * distance(4));
}

TEST(Score, DegenerateCapturesGiveProbabilities) {
    Rng rng(1, "test");
    std::vector<Table<float>> captures{Table<float>(min_scored_cells, 30, 2), Table<float>(60, 1, 5),
                                       Table<float>(60, 20, 1e-3F), Table<float>(60, 60)};
    for (std::size_t cell = 0; cell < 60; ++cell) captures.back()(cell, cell) = 1;
    for (const float scale : {0.37F, 1e5F, 1e30F}) {
        captures.push_back(test::random_counts(rng, 70, 100, 0.5));
        for (float& value : captures.back().values()) value *= scale;
    }
    for (const Table<float>& counts : captures) {
        SCOPED_TRACE(&counts - captures.data());
        Labels clusters = one_cluster(counts.rows());
        clusters.codes[0] = Labels::missing;
        const auto result = score_doublets(Shard({}, test::to_sparse(counts)), clusters, {.replicates = 1});
        expect_well_formed(result, counts.rows());
        EXPECT_LT(std::ranges::count_if(result.probability, [](float chance) { return chance > 0.5; }), 4);
    }
}

TEST(ScoreOnRanks, KeepsAStateThatIsTooRareToShowInTheSample) {
    const ScoreOptions options{.replicates = 4, .max_sample_cells = 600};
    const Trial trial({.cells = 5000, .genes = 3000, .types = 3, .depth = 2000, .transitional = 0.0012},
                      options);
    EXPECT_EQ(trial.called("transitional"), 0);
    EXPECT_GT(trial.called("heterotypic"), 0.85);
    ASSERT_FALSE(trial.result.rescued_groups.empty());
    EXPECT_EQ(trial.result.rescued_groups[0].cells, 6);
    EXPECT_EQ(score_doublets(test::share_out(trial.cells()), trial.truth().cluster, options), trial.result);
}

TEST(ScoreOnRanks, IsTheSameOnAnyRanksAndThreads) {
    const Simulation simulation =
        simulate_capture({.cells = 1500, .genes = 2500, .types = 3, .depth = 1000, .transitional = 0.03});
    const SparseCells cells = simulation.capture.cells.unpacked();
    const ScoreOptions options{.replicates = 4, .max_sample_cells = 1100};
    const std::size_t threads = thread_count();
    set_thread_count(1);
    const auto alone = score_doublets(Shard({}, simulation.capture.cells), simulation.truth.cluster, options);
    ASSERT_FALSE(alone.rescued_groups.empty());
    set_thread_count(2);
    // In the second layout all ranks but the last have no cells.
    const Comm& world = test::world();
    SparseCells lopsided;
    lopsided.gene_count = cells.gene_count;
    if (world.rank() + 1 == world.size()) lopsided = cells;
    for (const Shard& shard : {test::share_out(cells), Shard(world, lopsided)}) {
        const auto shared = score_doublets(shard, simulation.truth.cluster, options);
        EXPECT_EQ(shared, alone);
    }
    set_thread_count(threads);
}

}  // namespace
}  // namespace untwin
