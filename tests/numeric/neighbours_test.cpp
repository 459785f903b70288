#include "numeric/graph/neighbours.hpp"

#include <cmath>
#include <numeric>

#include "support/support.hpp"

namespace untwin {
namespace {

/// Whole numbers, so that distances are exact and often equal, in clumps that touch or lie far apart.
Table<float> clumps(Rng& rng, std::size_t count, std::size_t dimensions) {
    Table<float> points(count, dimensions);
    for (std::size_t point = 0; point < count; ++point) {
        const std::size_t clump = rng.below(6);
        for (std::size_t at = 0; at < dimensions; ++at)
            points(point, at) =
                static_cast<float>(rng.below(8) + (at == clump % dimensions ? 3 * clump * clump : 0));
    }
    return points;
}

TEST(Neighbours, MatchSortingAllDistancesWithTiesByIndex) {
    test::for_each_instruction_set([] {
        for (std::uint64_t seed = 0; seed < 10; ++seed) {
            Rng rng(seed, "test");
            const std::size_t dimensions = 1 + rng.below(6);
            const auto points = clumps(rng, 1 + rng.below(seed < 3 ? 300 : 2000), dimensions);
            const auto queries = clumps(rng, 60, dimensions);
            const std::size_t k = 1 + rng.below(std::min<std::size_t>(points.rows(), 60));
            const auto found = nearest_points(points, queries, dimensions, k);
            for (std::size_t query = 0; query < queries.rows(); ++query) {
                std::vector<std::uint32_t> order(points.rows());
                std::iota(order.begin(), order.end(), 0);
                std::ranges::stable_sort(order, {}, [&](std::uint32_t point) {
                    double sum = 0;
                    for (std::size_t d = 0; d < dimensions; ++d)
                        sum += std::pow(points(point, d) - queries(query, d), 2);
                    return sum;
                });
                ASSERT_TRUE(std::ranges::equal(found.row(query), std::span(order).first(k))) << seed;
            }
        }
    });
}

}  // namespace
}  // namespace untwin
