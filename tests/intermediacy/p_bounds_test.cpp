#include "methods/intermediacy/p_bounds.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "base/distributions.hpp"
#include "base/random.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

TEST(TTest, QuickBoundsHoldTheExactPValue) {
    Rng rng(1, "test");
    std::vector<TStatistic> tests(20001);
    for (TStatistic& test : tests) test = {std::exp(14 * rng.uniform() - 7), std::exp(14 * rng.uniform())};
    test::for_each_instruction_set([&] {
        BoundedTests bounds;
        for (const auto [t_squared, df] : tests) {
            bounds.t_squared.push_back(t_squared);
            bounds.df.push_back(df);
        }
        bounds.bound();
        for (std::size_t at = 0; at < tests.size(); ++at) {
            const double p = std::exp(log_t_test_p(tests[at]));
            ASSERT_TRUE(bounds.low[at] <= p && p <= bounds.high[at])
                << tests[at].t_squared << ' ' << tests[at].df;
            ASSERT_TRUE(tests[at].df < 20 || bounds.high[at] - bounds.low[at] < 2.1e-8 + 1.1e-5 * p);
        }
    });
}

}  // namespace
}  // namespace untwin
