#include <cmath>
#include <numeric>

#include "scored/trial.hpp"

namespace untwin {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr SimulateOptions tissue{
    .cells = 1500, .genes = 6000, .types = 4, .depth = 1500, .doublet_rate = 0.1, .transitional = 0};

/// Appends a droplet of `molecules` drawn from `source`, one gene for each of its molecules.
void add_droplet(SparseCells& cells, std::span<const GeneId> source, double molecules, Rng& rng) {
    Table<float> counts(1, cells.gene_count);
    for (int drawn = 0; drawn < molecules; ++drawn) ++counts(0, source[rng.below(source.size())]);
    cells.push_back(test::to_sparse(counts)[0]);
}

std::vector<GeneId> molecules_of(const SparseCells& cells, Range range) {
    std::vector<GeneId> genes;
    for (std::size_t at = cells.offsets[range.begin]; at < cells.offsets[range.end]; ++at)
        genes.insert(genes.end(), static_cast<std::size_t>(cells.values[at]), cells.genes[at]);
    return genes;
}

ScoreResult score(const Shard& cells, const ScoreOptions& options = {.replicates = 8}) {
    return score_doublets(cells, one_cluster(cells.total_cells()), options);
}

TEST(AwkwardInputOnRanks, NearEmptyBarcodesChangeNeitherCallsNorRate) {
    const Trial clean(tissue);
    EXPECT_THAT(clean.result.notes, testing::Not(Contains(HasSubstr("genes"))));
    SparseCells cells = clean.cells();
    const auto ambient = molecules_of(cells, {0, 1500});
    Rng rng(1, "test");
    while (cells.size() < 6000) add_droplet(cells, ambient, 120 * std::exp(0.4 * rng.normal()), rng);
    const ScoreResult result = score(test::share_out(cells));
    EXPECT_NEAR(static_cast<double>(result.near_empty), 4500, 20);
    EXPECT_THAT(result.notes, Contains(HasSubstr("empty droplets")));
    EXPECT_LT(share_called(result, {1500, 6000}), 0.001);
    EXPECT_NEAR(share_called(result, {0, 1500}), share_called(clean.result, {0, 1500}), 0.01);
    EXPECT_NEAR(result.estimate.value().rate, clean.result.estimate.value().rate, 0.015);
    EXPECT_EQ(result, score(Shard({}, cells)));
}

TEST(AwkwardInput, ShallowCellsOfTheCapturesTypesAreNotNearEmpty) {
    SparseCells cells = simulate_capture(tissue).capture.cells.unpacked();
    Rng rng(2, "test");
    for (std::size_t cell = 0; cell < 500; ++cell)
        add_droplet(cells, molecules_of(cells, {cell, cell + 1}), 200, rng);
    EXPECT_LT(score(Shard({}, cells), {.replicates = 1}).near_empty, 20);
}

TEST(AwkwardInput, CountsAtOneDepthAreCalledByComposition) {
    Trial trial(tissue, {.replicates = 1});
    SparseCells cells;
    cells.gene_count = tissue.genes;
    Rng rng(3, "test");
    for (std::size_t cell = 0; cell < 1500; ++cell) {
        auto molecules = molecules_of(trial.cells(), {cell, cell + 1});
        rng.shuffle(std::span(molecules));
        Table<float> counts(1, cells.gene_count);
        for (const GeneId gene : std::span(molecules).first(std::min<std::size_t>(600, molecules.size())))
            ++counts(0, gene);
        cells.push_back(test::to_sparse(counts)[0]);
    }
    trial.result = score(Shard({}, cells));
    EXPECT_THAT(trial.result.notes, Contains(HasSubstr("one depth")));
    EXPECT_GT(trial.called("heterotypic"), 0.8);
    EXPECT_LT(trial.called("singlet"), 0.01);
}

TEST(AwkwardInput, AMatrixOfFewGenesGetsANote) {
    EXPECT_THAT(Trial({.cells = 200, .genes = 2000}, {.replicates = 1}).result.notes,
                Contains(HasSubstr("variable genes")));
}

TEST(AwkwardInput, ThreeLargeCellsWithGenesOfTheirOwnAreKeptAtAnySeed) {
    const Simulation host = simulate_capture(tissue);
    SparseCells cells = host.capture.cells.unpacked();
    // They are two of the capture's cells, as far as its variable genes go, but a twentieth of them is their
    // own.
    auto source = molecules_of(cells, {0, 6});
    Rng rng(4, "test");
    const auto own = rng.sample(tissue.genes, 40);
    for (std::size_t added = source.size() / 20; added > 0; --added)
        source.push_back(own[added % own.size()]);
    for (const double molecules : {3000, 4000, 6000}) add_droplet(cells, source, molecules, rng);
    const Shard shard({}, cells);
    EXPECT_GT(share_called(score(shard, {.replicates = 4, .rescue = false}), {1500, 1503}), 0.5);
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
        const ScoreResult result = score(shard, {.replicates = 4, .seed = seed});
        EXPECT_EQ(share_called(result, {1500, 1503}), 0) << seed;
        EXPECT_GT(share_called(result, {0, 1500}), 0.06) << seed;
    }
}

TEST(AwkwardInput, DoubletsOfTwoTypesOfOneSizeAreNoThirdType) {
    for (const std::size_t doublets : {30, 120}) {
        Rng rng(doublets, "two types");
        SparseCells cells;
        cells.gene_count = 200;
        for (std::size_t cell = 0; cell < 600; ++cell) {
            for (GeneId gene = 0; gene < cells.gene_count; ++gene) {
                if (cell >= doublets && gene % 2 != cell % 2) continue;
                cells.genes.push_back(gene);
                cells.values.push_back(static_cast<float>(1 + rng.below(9)));
            }
            cells.offsets.push_back(cells.genes.size());
        }
        const ScoreResult result = score_doublets(Shard({}, cells), one_cluster(600), {.replicates = 4});
        EXPECT_GT(share_called(result, {0, doublets}), 0.95);
        EXPECT_EQ(share_called(result, {doublets, 600}), 0);
    }
}

}  // namespace
}  // namespace untwin
