#include <cmath>

#include "methods/cluster/communities.hpp"
#include "methods/cluster/markers.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

/// Cell c is of type c % 3, and type t has genes 10t to 10t + 9 to itself.
SparseCells three_types(std::size_t cells) {
    Rng rng(1, "test");
    auto counts = test::random_counts(rng, cells, 80, 0.3);
    for (std::size_t cell = 0; cell < cells; ++cell) {
        for (std::size_t gene = 0; gene < 30; ++gene)
            counts(cell, gene) = gene / 10 == cell % 3 ? static_cast<float>(5 + rng.below(9)) : 0;
    }
    return test::to_sparse(counts);
}

TEST(ClustersOnRanks, RecoverPlantedTypesAndTheirMarkersFromFewLandmarks) {
    const SparseCells all = three_types(300);
    const Shard shard = test::share_out(all);
    const auto totals = cell_totals(all);
    const Expression expression{shard, totals};
    const CommunityOptions options{.landmarks = 120, .variable_genes = 50};
    const auto places =
        fit_cluster_space(expression, options).locate(expression, indices_of({0, shard.cells().size()}));
    const Labels clusters = find_clusters(shard, places, options);
    ASSERT_THAT(clusters.sizes(), testing::ElementsAre(100, 100, 100));
    for (std::size_t cell = 3; cell < 300; ++cell) ASSERT_EQ(clusters.codes[cell], clusters.codes[cell % 3]);

    const auto markers =
        find_markers(cluster_statistics(shard, totals, clusters), {.per_cluster = 10}, shard.comm());
    ASSERT_EQ(markers.size(), 30);
    for (const Marker& marker : markers) {
        EXPECT_EQ(marker.cluster, clusters.codes[marker.gene / 10]);
        EXPECT_NEAR(marker.detected_inside - marker.detected_outside, 1, 1e-6);
    }
}

TEST(ClusterStatistics, AreTheSameOfPackedCells) {
    Rng rng(3, "test");
    auto counts = test::random_counts(rng, 30, 40, 0.5);
    for (float& count : counts.values()) count *= count;
    const SparseCells all = test::to_sparse(counts);
    Labels clusters{{"a", "b"}, std::vector<std::int32_t>(30)};
    std::fill_n(clusters.codes.begin(), 12, 1);
    const auto totals = cell_totals(all);
    const auto plain = cluster_statistics(Shard({}, all), totals, clusters);
    test::for_each_instruction_set([&] {
        const auto packed = cluster_statistics(Shard({}, packed_copy(all)), totals, clusters);
        EXPECT_EQ(std::tie(packed.means, packed.variances, packed.detected, packed.abundances),
                  std::tie(plain.means, plain.variances, plain.detected, plain.abundances));
    });
}

TEST(ClusterStatisticsOnRanks, MatchTheTextbookFormulas) {
    Rng rng(2, "test");
    auto counts = test::random_counts(rng, 40, 7, 0.9);
    counts(0, 0) = 70.5F;
    const SparseCells all = test::to_sparse(counts);
    const auto totals = cell_totals(all);
    Labels clusters{{"a", "b"}, {}};
    double mean_total = 0;
    for (std::size_t cell = 0; cell < 40; ++cell) {
        clusters.codes.push_back(cell < 30 ? static_cast<std::int32_t>(cell / 15) : Labels::missing);
        if (cell < 30) mean_total += totals[cell] / 30;
    }
    const ClusterStatistics found = cluster_statistics(test::share_out(all), totals, clusters);
    for (std::size_t gene = 0; gene < 7; ++gene) {
        const auto value = [&](std::size_t cell) {
            return std::log2(counts(cell, gene) * mean_total / totals[cell] + 1);
        };
        double mean = 0;
        double variance = 0;
        for (std::size_t cell = 0; cell < 15; ++cell) mean += value(cell) / 15;
        for (std::size_t cell = 0; cell < 15; ++cell) variance += std::pow(value(cell) - mean, 2) / 14;
        EXPECT_NEAR(found.means(0, gene), mean, 1e-12);
        EXPECT_NEAR(found.variances(0, gene), variance, 1e-11);
    }
}

}  // namespace
}  // namespace untwin
