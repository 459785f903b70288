#include "base/distributions.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

namespace untwin {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// std::lgamma writes a global, which threads would race on.
double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

double log_choose(double n, double k) {
    return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1);
}

double normal_cdf(double z) {
    return std::erfc(-z / std::numbers::sqrt2) / 2;
}

/// The distribution of the range of several standard normal values. The integrands here are smooth and vanish
/// at both ends, where the trapezoid rule converges exponentially.
class NormalRange {
public:
    explicit NormalRange(std::size_t values) : others_(static_cast<double>(values) - 1) {
        constexpr double step = 0.125;
        for (int node = -64; node <= 64; ++node) {
            const double z = node * step;
            const double weight =
                (others_ + 1) * step * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
            if (weight * std::pow(normal_cdf(z), others_) > 1e-11)
                nodes_.push_back({z, normal_cdf(z), weight});
        }
    }

    [[nodiscard]] double cdf(double range) const {
        double sum = 0;
        for (const Node& node : nodes_)
            sum += node.weight * std::pow(node.below - normal_cdf(node.largest - range), others_);
        return sum;
    }

private:
    struct Node {
        double largest;
        double below;
        double weight;
    };
    double others_;
    std::vector<Node> nodes_;
};

/// Averages over the logarithm of the estimated standard deviation.
double studentized_range_cdf(const NormalRange& range, double q, double df) {
    if (df > 25000) return range.cdf(q);
    const double step = std::min(0.9 / std::sqrt(2 * df), 0.04);
    double sum = range.cdf(q);
    double weights = 1;
    for (const double direction : {step, -step}) {
        for (int node = 1;; ++node) {
            const double log_sd = node * direction;
            const double weight = std::exp(df * (log_sd - std::expm1(2 * log_sd) / 2));
            if (weight < 1e-9) break;
            sum += weight * range.cdf(q * std::exp(log_sd));
            weights += weight;
        }
    }
    return sum / weights;
}

/// The continued fraction of the incomplete beta function (DLMF 8.17.22), by its forward recurrence.
double beta_fraction(double a, double b, double x) {
    double value = 1 / (1 - (a + b) * x / (a + 1));
    double previous_top = value;
    double previous_bottom = value;
    for (int step = 1; step < 10000; ++step) {
        const double m = step;
        const double even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        const double odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1));
        const double top = value + even * previous_top;
        const double bottom = 1 + even * previous_bottom;
        const double rescale = 1 / (bottom + odd);
        const double next = (top + odd * value) * rescale;
        previous_top = top * rescale;
        previous_bottom = bottom * rescale;
        const double change = next - std::exchange(value, next);
        if (std::abs(change) < 1e-11 * std::abs(next)) break;
    }
    return value;
}

}  // namespace

double normal_quantile(double probability) {
    return quantile(boost::math::normal_distribution<double, InDoubles>(), probability);
}

double f_quantile(double probability, double numerator_df, double denominator_df) {
    return quantile(boost::math::fisher_f_distribution<double, InDoubles>(numerator_df, denominator_df),
                    probability);
}

double studentized_range_quantile(double probability, std::size_t groups, double df) {
    const NormalRange range(groups);
    std::uintmax_t evaluations = 100;
    const auto [low, high] = boost::math::tools::bracket_and_solve_root(
        [&](double q) { return studentized_range_cdf(range, q, df) - probability; }, 5.0, 1.3, true,
        boost::math::tools::eps_tolerance<double>(26), evaluations);
    return (low + high) / 2;
}

double log_t_test_p(TStatistic test) {
    const auto [t_squared, df] = test;
    if (t_squared == 0) return 0;
    // p is the regularised incomplete beta function I_x(df / 2, 1 / 2).
    const double a = df / 2;
    const double x = df / (df + t_squared);
    const double rest = t_squared / (df + t_squared);
    const double log_front = log_gamma(a + 0.5) - log_gamma(a) - a * std::log1p(t_squared / df) +
                             std::log(rest / std::numbers::pi) / 2;
    if (x < (a + 1) / (a + 2.5)) return log_front + std::log(beta_fraction(a, 0.5, x) / a);
    return std::log1p(-2 * std::exp(log_front) * beta_fraction(0.5, a, rest));
}

double hypergeometric_upper_tail(std::size_t hits, std::size_t draws, std::size_t marked,
                                 std::size_t population) {
    const auto real = [](std::size_t count) { return static_cast<double>(count); };
    double sum = 0;
    for (std::size_t k = hits; k <= std::min(draws, marked); ++k) {
        if (draws - k > population - marked) continue;
        sum += std::exp(log_choose(real(marked), real(k)) +
                        log_choose(real(population - marked), real(draws - k)) -
                        log_choose(real(population), real(draws)));
    }
    return std::min(sum, 1.0);
}

double poisson_below(double count, double mean) {
    return count <= 0 ? 0 : boost::math::gamma_q(count, mean, InDoubles());
}

std::vector<double> benjamini_hochberg(std::span<const double> p_values) {
    std::vector<std::size_t> order(p_values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) { return p_values[index]; });
    std::vector<double> adjusted(p_values.size());
    double least = 1;
    for (std::size_t rank = order.size(); rank > 0; --rank) {
        least = std::min(
            least, p_values[order[rank - 1]] * static_cast<double>(order.size()) / static_cast<double>(rank));
        adjusted[order[rank - 1]] = least;
    }
    return adjusted;
}

}  // namespace untwin
