#include "numeric/linalg/simplex.hpp"

#include <numeric>

#include "support/support.hpp"

namespace untwin {
namespace {

struct Problem {
    Table<double> gram;
    std::vector<double> products;
};

/// Columns share a part, as expression profiles do. With fewer rows than columns the Gram matrix is singular.
Problem random_problem(Rng& rng, std::size_t columns, std::size_t rows) {
    Problem problem{Table<double>(columns, columns), std::vector<double>(columns)};
    std::vector<double> row(columns);
    for (std::size_t at = 0; at < rows; ++at) {
        const double shared = rng.normal();
        for (double& value : row) value = shared + rng.normal() / 2;
        const double target = (row[0] + row[columns / 2]) / 2 + rng.normal() / 2;
        for (std::size_t i = 0; i < columns; ++i) {
            problem.products[i] += row[i] * target / static_cast<double>(rows);
            for (std::size_t j = 0; j < columns; ++j)
                problem.gram(i, j) += row[i] * row[j] / static_cast<double>(rows);
        }
    }
    return problem;
}

/// A convex problem's optimum is certified by its gradient: no weight sits where the slope is above the
/// least.
void expect_optimal(const Problem& problem, const std::vector<double>& weights) {
    std::vector<double> slopes;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        slopes.push_back(std::inner_product(weights.begin(), weights.end(), problem.gram.row(i).begin(),
                                            -problem.products[i]));
    }
    EXPECT_NEAR(std::reduce(weights.begin(), weights.end()), 1, 1e-6);
    EXPECT_THAT(weights, testing::Each(testing::Ge(0)));
    EXPECT_NEAR(std::inner_product(weights.begin(), weights.end(), slopes.begin(), 0.0),
                std::ranges::min(slopes), 1e-6);
}

TEST(Simplex, ReachesTheOptimumAtEverySizeFromEveryStart) {
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
        SCOPED_TRACE(seed);
        Rng rng(seed, "test");
        const std::size_t columns = 2 + rng.below(30);
        Problem problem = random_problem(rng, columns, 3 + rng.below(60));
        SimplexSolver solver(problem.gram);
        std::vector<double> weights(columns);
        ASSERT_TRUE(solver.solve(problem.products, weights));
        expect_optimal(problem, weights);
        // Long enough for the list of pivots to fill up.
        for (int step = 0; step < 40; ++step) {
            const std::size_t towards = rng.below(columns);
            for (std::size_t i = 0; i < columns; ++i)
                problem.products[i] = (problem.products[i] + problem.gram(towards, i)) / 2;
            ASSERT_TRUE(solver.solve(
                problem.products, weights,
                step % 30 < 25 ? SimplexSolver::Start::from_last : SimplexSolver::Start::from_first));
            expect_optimal(problem, weights);
        }
    }
}

}  // namespace
}  // namespace untwin
