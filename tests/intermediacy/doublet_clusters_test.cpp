#include "methods/intermediacy/doublet_clusters.hpp"

#include <cmath>

#include "methods/intermediacy/welch.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

/// Tests every gene and adjusts every p-value, with none of the product's bounds.
void expect_as_by_the_book(const SourcePair& pair, const ClusterStatistics& statistics, double fdr) {
    const WelchTest first(statistics, pair.query, pair.source1);
    const WelchTest second(statistics, pair.query, pair.source2);
    std::vector<double> p_values;
    for (std::size_t gene = 0; gene < statistics.means.columns(); ++gene) {
        const bool agree = first.difference(gene) * second.difference(gene) > 0;
        p_values.push_back(agree ? std::exp(std::max(log_t_test_p(first.statistic(gene)),
                                                     log_t_test_p(second.statistic(gene))))
                                 : 1);
    }
    const auto adjusted = benjamini_hochberg(p_values);
    const auto best = std::ranges::min_element(p_values) - p_values.begin();
    EXPECT_EQ(pair.distinct_genes, std::ranges::count_if(adjusted, [&](double p) { return p <= fdr; }));
    EXPECT_EQ(pair.best.gene, best);
    EXPECT_NEAR(pair.best.log_adjusted_p, std::log(adjusted[best]), 1e-9);
}

TEST(DoubletClustersOnRanks, EveryPairMatchesAdjustingAllGenes) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        SCOPED_TRACE(seed);
        Rng rng(seed, "test");
        const std::size_t count = 3 + rng.below(3);
        auto counts = test::random_counts(rng, 90, 150, 0.5);
        const auto boosts = test::random_counts(rng, count, 150, 0.03 * static_cast<double>(seed));
        std::vector<std::string> names;
        for (std::size_t cell = 0; cell < 90; ++cell) {
            const std::size_t cluster = cell < 2 * count ? cell % count : rng.below(count);
            names.push_back(std::to_string(8 + cluster));
            for (std::size_t gene = 0; gene < 150; ++gene) counts(cell, gene) += boosts(cluster, gene);
        }
        const SparseCells all = test::to_sparse(counts);
        const auto totals = cell_totals(all);
        const Labels clusters = Labels::from_texts(names);
        const auto statistics = cluster_statistics(test::share_out(all), totals, clusters);
        const double fdr = seed % 2 == 0 ? 0.05 : 0.3;
        const auto full = find_doublet_clusters(statistics, clusters, totals, {fdr, true}, test::world());
        ASSERT_EQ(full.pairs.size(), count * (count - 1) * (count - 2) / 2);
        for (const SourcePair& pair : full.pairs) {
            EXPECT_GT(clusters.names[pair.source1], clusters.names[pair.source2]);
            expect_as_by_the_book(pair, statistics, fdr);
        }
        const auto brief = find_doublet_clusters(statistics, clusters, totals, {fdr, false}, test::world());
        for (std::size_t at = 0; at < count; ++at) {
            EXPECT_EQ(brief.clusters[at].sources.source1, full.clusters[at].sources.source1);
            EXPECT_EQ(brief.clusters[at].sources.source2, full.clusters[at].sources.source2);
        }
    }
}

TEST(DoubletClusters, MoreDistinctGenesThanSixteenBitsHoldAreCounted) {
    constexpr std::size_t genes = 36000;
    Rng rng(1, "test");
    auto counts = test::random_counts(rng, 36, genes, 0.05);
    std::vector<std::string> names;
    for (std::size_t cell = 0; cell < counts.rows(); ++cell) {
        names.push_back(std::to_string(cell % 3));
        // The first cluster has a little of every gene, and the others much of one.
        for (float& count : counts.row(cell)) count += cell % 3 == 0 ? 20 : 0;
        if (cell % 3 > 0) counts(cell, cell % 3) = 700'000;
    }
    const SparseCells all = test::to_sparse(counts);
    const auto totals = cell_totals(all);
    const Labels clusters = Labels::from_texts(names);
    const auto statistics = cluster_statistics(Shard(Comm(), all), totals, clusters);
    const auto found = find_doublet_clusters(statistics, clusters, totals, {0.05, true}, Comm());
    EXPECT_GT(found.clusters.back().sources.distinct_genes, INT16_MAX);
    for (const SourcePair& pair : found.pairs) expect_as_by_the_book(pair, statistics, 0.05);
}

TEST(DoubletClusters, AClusterOfOneCellHasNoTestAndIsNoLikelyDoublet) {
    Rng rng(1, "test");
    const SparseCells all = test::to_sparse(test::random_counts(rng, 7, 20, 0.9));
    const Labels clusters{{"a", "b", "c"}, {0, 0, 0, 1, 1, 1, 2}};
    const auto totals = cell_totals(all);
    const auto found =
        find_doublet_clusters(cluster_statistics(Shard({}, all), totals, clusters), clusters, totals, {}, {});
    for (const auto& cluster : found.clusters) EXPECT_TRUE(std::isnan(cluster.sources.best.log_adjusted_p));
    EXPECT_THAT(found.likely_doublets(), testing::IsEmpty());
}

}  // namespace
}  // namespace untwin
