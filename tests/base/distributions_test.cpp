#include "base/distributions.hpp"

#include <cmath>
#include <numbers>

#include "base/order.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

TEST(StudentizedRange, MatchesR) {
    REQUIRE_SHARED();
    const test::Tsv table(test::shared("reference/qtukey.tsv"));
    ASSERT_GT(table.rows.size(), 10);
    for (const auto& row : table.rows) {
        // R's quadrature is too coarse for this one row, and gives 12.8435. This is SciPy's value.
        const double expected = row[0] == "500" && row[1] == "5" ? 12.823439 : std::stod(row[2]);
        EXPECT_NEAR(studentized_range_quantile(0.95, std::stoul(row[0]), std::stod(row[1])), expected, 0.001)
            << row[0] << " groups, df " << row[1];
    }
}

TEST(StudentizedRange, OfTwoGroupsIsARescaledT) {
    for (const double df : {1.0, 3.0, 40.0, 5000.0}) {
        EXPECT_NEAR(studentized_range_quantile(0.95, 2, df), std::sqrt(2 * f_quantile(0.95, 1, df)), 1e-4);
    }
}

TEST(TTest, MatchesClosedFormsFarIntoTheTail) {
    for (const double t : {0.01, 0.9, 1.8, 7.0, 1e3, 1e100}) {
        EXPECT_NEAR(log_t_test_p({t * t, 1}), std::log(2 * std::atan(1 / t) / std::numbers::pi), 1e-9);
        const double root = std::sqrt(2 + t * t);
        EXPECT_NEAR(log_t_test_p({t * t, 2}), std::log(2 / (root * (root + t))), 1e-9);
    }
}

TEST(TTest, MatchesTheIntegralOfTheDensityWhereThePValueUnderflows) {
    for (const auto& [t, df] : {std::pair{90.0, 3000.5}, {2.0, 250000.0}, {1.5, 17.3}}) {
        const auto log_density = [df = df](double at) {
            return std::lgamma((df + 1) / 2) - std::lgamma(df / 2) - std::log(df * std::numbers::pi) / 2 -
                   (df + 1) / 2 * std::log1p(at * at / df);
        };
        const double step = 1e-3 / t;
        double tail = 0;
        for (int node = 0; node < 60000; ++node)
            tail += step * std::exp(log_density(t + (node + 0.5) * step) - log_density(t));
        EXPECT_NEAR(log_t_test_p({t * t, df}), log_density(t) + std::log(2 * tail), 1e-6);
    }
}

TEST(Enrichment, MatchesCountingByHand) {
    // Of the 120 ways to draw 3 from 10, 36 have two of the 4 marked and 4 have three.
    EXPECT_NEAR(hypergeometric_upper_tail(2, 3, 4, 10), 40.0 / 120, 1e-12);
    EXPECT_THAT(benjamini_hochberg(std::vector{0.04, 0.01, 0.03, 0.5}),
                testing::Pointwise(testing::DoubleNear(1e-12), {0.16 / 3, 0.04, 0.16 / 3, 0.5}));
    EXPECT_EQ(median({4, 1, 9, 2}), 3);
}

}  // namespace
}  // namespace untwin
