#pragma once

#include <algorithm>
#include <cmath>

#include "base/distributions.hpp"
#include "numeric/cells/cluster_statistics.hpp"

namespace untwin {

/// One cluster's side of a test.
struct ClusterMoments {
    ClusterMoments(const ClusterStatistics& statistics, std::size_t cluster)
        : means(statistics.means.row(cluster).data()),
          variances(statistics.variances.row(cluster).data()),
          per_cell(1 / static_cast<double>(statistics.sizes[cluster])),
          per_df(1 / static_cast<double>(statistics.sizes[cluster] - 1)) {}

    [[nodiscard]] double squared_error(std::size_t gene) const {
        return std::max(variances[gene], 1e-8) * per_cell;
    }

    const double* means;
    const double* variances;
    double per_cell;
    double per_df;
};

/// Welch's t-test of each gene between two clusters of two or more cells each.
class WelchTest {
public:
    WelchTest(const ClusterStatistics& statistics, std::size_t query, std::size_t source)
        : query_(statistics, query), source_(statistics, source) {}

    /// Positive where the gene is higher in the query.
    [[nodiscard]] double difference(std::size_t gene) const {
        return query_.means[gene] - source_.means[gene];
    }

    [[nodiscard]] TStatistic statistic(std::size_t gene) const {
        const double first = query_.squared_error(gene);
        const double second = source_.squared_error(gene);
        return {difference(gene) * difference(gene) / (first + second),
                (first + second) * (first + second) /
                    (first * first * query_.per_df + second * second * source_.per_df)};
    }

    void prefetch(std::size_t gene) const {
        __builtin_prefetch(source_.means + gene);
        __builtin_prefetch(source_.variances + gene);
    }

private:
    ClusterMoments query_;
    ClusterMoments source_;
};

/// Under this squared t the logarithm of a p-value exceeds `log_p`, since t's tails are heavier than the
/// normal's. Those exceed exp(-t^2 / 2) / (1 + 1.3 t), which serves where p would underflow.
[[nodiscard]] inline double least_t_squared(double log_p) {
    if (log_p < -600) return 0.999 * (-2 * log_p - 2 * std::log1p(1.3 * std::sqrt(-2 * log_p)));
    return log_p >= 0 ? 0 : 0.99999 * std::pow(normal_quantile(std::exp(log_p) / 2), 2);
}

[[nodiscard]] inline std::size_t count_above(std::span<const float> values, float bound) {
    std::uint32_t count = 0;
    for (const float value : values) count += value > bound ? 1 : 0;
    return count;
}

}  // namespace untwin
