#include "simulate/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/parallel.hpp"
#include "simulate/add_doublets.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

using ::testing::HasSubstr;

std::vector<CellId> cells_where(const Labels& labels, std::string_view name) {
    std::vector<CellId> cells;
    for (CellId cell = 0; cell < labels.codes.size(); ++cell) {
        if (labels.of(cell) == name) cells.push_back(cell);
    }
    return cells;
}

double median_total(const PackedCells& cells, const std::vector<CellId>& chosen) {
    auto totals = cell_totals(select_cells(cells, chosen));
    std::ranges::sort(totals);
    return totals[totals.size() / 2];
}

std::vector<double> dense(const PackedCells& cells, std::size_t cell) {
    std::vector<double> values(cells.gene_count());
    cells.for_each(cell, [&](GeneId gene, float value) { values[gene] = value; });
    return values;
}

/// The two cells that the truth names as a doublet's parents.
std::array<std::size_t, 2> parents_of(const Simulation& made, std::size_t doublet) {
    const std::string_view text = made.truth.parents.of(doublet);
    const auto index = [&](std::string_view name) -> std::size_t {
        return std::ranges::find(made.capture.barcodes, name) - made.capture.barcodes.begin();
    };
    return {index(text.substr(0, text.find('+'))), index(text.substr(text.find('+') + 1))};
}

/// Cells of cluster A have only gene 0, those of B only gene 1.
std::pair<Capture, Labels> two_pure_clusters(float in_a, float in_b, ValueKind kind) {
    Table<float> values(200, 2);
    Capture capture;
    std::vector<std::string> clusters;
    for (std::size_t cell = 0; cell < values.rows(); ++cell) {
        values(cell, cell % 2) = cell % 2 == 0 ? in_a : in_b;
        clusters.emplace_back(cell % 2 == 0 ? "A" : "B");
        capture.barcodes.push_back("doublet" + std::to_string(cell));
    }
    capture.kind = kind;
    capture.cells = test::to_sparse(values);
    return {capture, Labels::from_texts(clusters)};
}

AddDoubletsOptions adding(PairKind pairs, double rate, std::vector<double> weights = {}) {
    return {.doublet_rate = rate, .pairs = pairs, .weights = std::move(weights)};
}

TEST(SimulateOnRanks, MakesTheSameCaptureOnAnyRanksAndThreads) {
    for (const std::size_t cells : {2, 1100}) {
        const SimulateOptions options{.cells = cells, .genes = 300, .depth = 200};
        const auto weighted = adding(PairKind::any, 0.4, {0.3, 0.5});
        set_thread_count(1);
        const Simulation alone = simulate_capture(options);
        const Simulation added_alone = add_doublets(alone.capture, alone.truth.cluster, {}, weighted);
        set_thread_count(2);
        const Simulation spread = simulate_capture(options, test::world());
        const Simulation added =
            add_doublets(spread.capture, spread.truth.cluster, {}, weighted, test::world());
        for (const auto& [expected, actual] : {std::pair(&alone, &spread), std::pair(&added_alone, &added)}) {
            EXPECT_EQ(actual->capture.cells, test::share_out(expected->capture.cells).cells());
            EXPECT_EQ(actual->capture.barcodes, expected->capture.barcodes);
            EXPECT_EQ(actual->truth, expected->truth);
        }
    }
}

TEST(Simulate, HasTheSharesAndDepthsAskedFor) {
    const auto [capture, truth] = simulate_capture({.cells = 4000,
                                                    .genes = 1000,
                                                    .types = 5,
                                                    .depth = 800,
                                                    .doublet_rate = 0.2,
                                                    .transitional = 0.05,
                                                    .yield = 0.6});
    const auto doublets = cells_where(truth.label, "doublet");
    EXPECT_EQ(doublets.size(), 800U);
    EXPECT_EQ(cells_where(truth.kind, "transitional").size(), 200U);
    EXPECT_EQ(std::set(capture.barcodes.begin(), capture.barcodes.end()).size(), 4000U);
    EXPECT_NEAR(median_total(capture.cells, cells_where(truth.kind, "singlet")), 800, 40);
    EXPECT_NEAR(median_total(capture.cells, doublets), 2 * 0.6 * 800, 120);
    const auto sizes = truth.cluster.sizes();
    ASSERT_EQ(sizes.size(), 5U);
    EXPECT_GT(sizes.front(), 2 * sizes.back());

    const SparseCells cells = capture.cells.unpacked();
    for (const CellView view : cells.views()) {
        ASSERT_EQ(std::ranges::adjacent_find(view.genes, std::greater_equal()), view.genes.end());
        ASSERT_TRUE(std::ranges::all_of(
            view.values, [](float count) { return count >= 1 && count == std::floor(count); }));
    }
}

TEST(Simulate, OverdispersesCountsAndGivesTheTransitionGenesOfItsOwn) {
    const auto [capture, truth] =
        simulate_capture({.cells = 1000, .genes = 5000, .types = 2, .doublet_rate = 0, .transitional = 0.1});
    const SparseCells ordinary = transposed(select_cells(capture.cells, cells_where(truth.kind, "singlet")));
    const SparseCells between =
        transposed(select_cells(capture.cells, cells_where(truth.kind, "transitional")));
    std::size_t own_genes = 0;
    for (std::size_t gene = 0; gene < 5000; ++gene) {
        if (between[gene].size() > 70 && ordinary[gene].size() < 90) ++own_genes;
    }
    EXPECT_THAT(own_genes, ::testing::AllOf(::testing::Ge(25U), ::testing::Le(30U)));

    // Pearson's dispersion of one type's most abundant gene would be 1 for Poisson counts.
    const Simulation pure = simulate_capture({.cells = 500, .genes = 5000, .types = 1, .doublet_rate = 0});
    const auto totals = cell_totals(pure.capture.cells);
    const SparseCells by_gene = transposed(pure.capture.cells.unpacked());
    const auto sums = cell_totals(by_gene);
    const auto top = std::ranges::max_element(sums);
    const auto counts = dense(by_gene, top - sums.begin());
    const double share = *top / std::accumulate(sums.begin(), sums.end(), 0.0);
    double dispersion = 0;
    for (std::size_t cell = 0; cell < 500; ++cell) {
        dispersion += std::pow(counts[cell] - share * totals[cell], 2) / (share * totals[cell]) / 500;
    }
    EXPECT_GT(dispersion, 3);
}

TEST(Simulate, DependsOnTheSeedAndRefusesWhatCannotBeMade) {
    EXPECT_NE(simulate_capture({.cells = 5, .seed = 1}).capture.cells,
              simulate_capture({.cells = 5, .seed = 2}).capture.cells);
    EXPECT_THAT(test::input_error_of([] { (void)simulate_capture({.genes = 150, .types = 20}); }),
                HasSubstr("200 genes"));
    EXPECT_THAT(
        test::input_error_of([] { (void)simulate_capture({.doublet_rate = 0.6, .transitional = 0.6}); }),
        HasSubstr("more than 1"));
}

TEST(AddDoublets, SumsTwoCellsOfOneSampleAndOfTheKindAskedFor) {
    const auto given =
        simulate_capture({.cells = 180, .genes = 200, .types = 4, .depth = 100, .doublet_rate = 0});
    Labels samples{{"a", "b"}, std::vector<std::int32_t>(180, 0)};
    std::fill(samples.codes.begin() + 60, samples.codes.end(), 1);
    for (const auto kind : {PairKind::heterotypic, PairKind::homotypic}) {
        const Simulation made = add_doublets(given.capture, given.truth.cluster, samples, adding(kind, 0.4));
        const auto& [capture, truth] = made;
        ASSERT_EQ(std::set(capture.barcodes.begin(), capture.barcodes.end()).size(), 300U);
        EXPECT_EQ(select_cells(capture.cells, cells_where(truth.label, "singlet")), given.capture.cells);
        for (std::size_t doublet = 180; doublet < 300; ++doublet) {
            const auto [major, minor] = parents_of(made, doublet);
            EXPECT_NE(major, minor);
            EXPECT_EQ(truth.cluster.of(major) == truth.cluster.of(minor), kind == PairKind::homotypic);
            EXPECT_EQ(truth.kind.of(doublet), kind == PairKind::homotypic ? "homotypic" : "heterotypic");
            EXPECT_EQ(truth.cluster.of(doublet), truth.cluster.of(major));
            EXPECT_EQ(truth.sample.of(doublet), samples.of(major));
            EXPECT_EQ(truth.sample.of(doublet), samples.of(minor));
            EXPECT_THAT(capture.barcodes[doublet], ::testing::MatchesRegex("[ACGT]{16}-1"));
            auto sum = dense(capture.cells, major);
            std::ranges::transform(sum, dense(capture.cells, minor), sum.begin(), std::plus());
            EXPECT_EQ(dense(capture.cells, doublet), sum);
        }
    }
}

TEST(AddDoublets, ThinsCountsBinomiallyToTheWeightsAskedFor) {
    for (const float count : {10.5F, 60.0F, 1e6F}) {
        const auto [given, clusters] = two_pure_clusters(count, count, ValueKind::fractional_counts);
        auto options = adding(PairKind::heterotypic, 0.95, {0.25});
        options.yield = 0.9;
        const auto [capture, truth] = add_doublets(given, clusters, {}, options);
        const auto doublets = cells_where(truth.label, "doublet");
        for (const bool major : {true, false}) {
            const double keep = major ? 0.9 : 0.3;
            const double variance = count * keep * (1 - keep);
            double mean = 0;
            double mean_square = 0;
            for (const CellId doublet : doublets) {
                const std::size_t gene = (truth.cluster.of(doublet) == "A") == major ? 0 : 1;
                const double error =
                    (dense(capture.cells, doublet)[gene] - keep * count) / std::sqrt(variance);
                mean += error / static_cast<double>(doublets.size());
                mean_square += error * error / static_cast<double>(doublets.size());
            }
            EXPECT_NEAR(mean, 0, 0.06) << count;
            EXPECT_NEAR(mean_square, 1, 0.1) << count;
        }
    }
}

TEST(AddDoublets, TakesWeightedMeansOfOtherValues) {
    const auto [given, clusters] = two_pure_clusters(2, -4, ValueKind::scaled);
    const auto [capture, truth] =
        add_doublets(given, clusters, {}, adding(PairKind::heterotypic, 0.2, {0.25}));
    ASSERT_EQ(std::set(capture.barcodes.begin(), capture.barcodes.end()).size(), 250U);
    for (const CellId doublet : cells_where(truth.label, "doublet")) {
        const auto expected =
            truth.cluster.of(doublet) == "A" ? std::vector{1.5, -1.0} : std::vector{0.5, -3.0};
        EXPECT_EQ(dense(capture.cells, doublet), expected);
    }
}

TEST(AddDoublets, LeavesOutEmptyCellsAndSaysWhenNoPairIsLeft) {
    const auto pure = two_pure_clusters(5, 0, ValueKind::counts);
    const auto [capture, truth] = add_doublets(pure.first, {}, {}, adding(PairKind::any, 0.2));
    ASSERT_EQ(cells_where(truth.kind, "doublet").size(), 50U);
    for (const CellId doublet : cells_where(truth.kind, "doublet"))
        EXPECT_EQ(dense(capture.cells, doublet)[0], 10);
    EXPECT_THAT(test::input_error_of([&] {
                    (void)add_doublets(pure.first, pure.second, {}, adding(PairKind::heterotypic, 0.2));
                }),
                HasSubstr("two clusters"));
}

}  // namespace
}  // namespace untwin
