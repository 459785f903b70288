#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace untwin {

[[nodiscard]] double normal_quantile(double probability);

[[nodiscard]] double f_quantile(double probability, double numerator_df, double denominator_df);

/// Tukey's q. Above 25,000 degrees of freedom it is the value for infinity, as in R.
[[nodiscard]] double studentized_range_quantile(double probability, std::size_t groups, double df);

struct TStatistic {
    double t_squared = 0;
    double df = 0;
};

/// The natural logarithm of the two-sided p-value of Student's t, exact where the p-value itself underflows.
[[nodiscard]] double log_t_test_p(TStatistic test);

/// The chance of `hits` or more marked items among `draws` from `population` items of which `marked` are
/// marked.
[[nodiscard]] double hypergeometric_upper_tail(std::size_t hits, std::size_t draws, std::size_t marked,
                                               std::size_t population);

/// The chance that a Poisson count of this mean is under the whole number `count`.
[[nodiscard]] double poisson_below(double count, double mean);

/// Adjusted p-values, in the order given.
[[nodiscard]] std::vector<double> benjamini_hochberg(std::span<const double> p_values);

}  // namespace untwin
