#include "methods/intermediacy/best_gene.hpp"

#include <cmath>
#include <limits>

#include "methods/intermediacy/welch.hpp"
#include "numeric/linalg/kernels.hpp"

namespace untwin {
namespace {

float signed_test(const WelchTest& test, std::size_t gene) {
    return static_cast<float>(std::copysign(test.statistic(gene).t_squared, test.difference(gene)));
}

}  // namespace

BestGeneSearch::BestGeneSearch(const ClusterStatistics& statistics, std::size_t query)
    : statistics_(statistics), query_(query), signed_tests_(statistics.sizes.size()) {}

const Buffer<float>& BestGeneSearch::signed_tests(std::size_t source) {
    Buffer<float>& tests = signed_tests_[source];
    if (tests.empty()) {
        const WelchTest test(statistics_, query_, source);
        tests.resize(statistics_.means.columns());
        for (std::size_t gene = 0; gene < tests.size(); ++gene) tests[gene] = signed_test(test, gene);
    }
    return tests;
}

double BestGeneSearch::joint_log_p(std::size_t source1, std::size_t source2, GeneId gene) const {
    const WelchTest first(statistics_, query_, source1);
    const WelchTest second(statistics_, query_, source2);
    if (first.difference(gene) * second.difference(gene) <= 0) return 0;
    return std::max(log_t_test_p(first.statistic(gene)), log_t_test_p(second.statistic(gene)));
}

bool BestGeneSearch::falls_short(std::size_t source1, std::size_t source2, double log_adjusted_p) const {
    if (std::min(statistics_.sizes[source1], statistics_.sizes[source2]) < 2) return true;
    const double log_genes = std::log(static_cast<double>(statistics_.means.columns()));
    return std::ranges::any_of(best_before_, [&](GeneId gene) {
        return joint_log_p(source1, source2, gene) + log_genes < log_adjusted_p;
    });
}

void BestGeneSearch::find_weaker(std::size_t source1, std::size_t source2, std::span<const GeneId> among) {
    const auto weaker = [](float first, float second) {
        return std::max(std::min(first, second), -std::max(first, second));
    };
    const std::size_t count = among.empty() ? statistics_.means.columns() : among.size();
    weaker_.resize(padded_columns(count));
    std::ranges::fill(std::span(weaker_).subspan(count), 0);
    if (among.empty())
        std::ranges::transform(signed_tests(source1), signed_tests(source2), weaker_.begin(), weaker);
    const WelchTest first(statistics_, query_, source1);
    const WelchTest second(statistics_, query_, source2);
    std::ranges::transform(among, weaker_.begin(), [&](GeneId gene) {
        return weaker(signed_test(first, gene), signed_test(second, gene));
    });
}

BestGene BestGeneSearch::against(std::size_t source1, std::size_t source2, std::span<const GeneId> among) {
    const auto& sizes = statistics_.sizes;
    if (std::min({sizes[query_], sizes[source1], sizes[source2]}) < 2)
        return {0, std::numeric_limits<double>::quiet_NaN()};
    find_weaker(source1, source2, among);
    const auto gene_at = [&](std::size_t at) { return among.empty() ? static_cast<GeneId>(at) : among[at]; };
    const std::size_t promising = index_of_max(weaker_);
    if (weaker_[promising] <= 0) return {0, 0};

    // Adjusting multiplies a p-value by the number of genes over its rank. So one that lowers the result is
    // under this ceiling, if `most` genes can be.
    const double log_genes = std::log(static_cast<double>(statistics_.means.columns()));
    const double least_log_p = joint_log_p(source1, source2, gene_at(promising));
    double ceiling = 0;
    float floor = 0;
    for (std::size_t most = weaker_.size(), before = SIZE_MAX; most + most / 8 < before;) {
        ceiling =
            std::max(least_log_p, std::min(least_log_p, -log_genes) + std::log(static_cast<double>(most)));
        floor = static_cast<float>(least_t_squared(ceiling));
        before = std::exchange(most, count_above(weaker_, floor));
    }
    std::vector<std::pair<double, GeneId>> contenders;
    for (std::size_t at = 0; at < weaker_.size(); ++at) {
        if (weaker_[at] <= floor && at != promising) continue;
        const double log_p = at == promising ? least_log_p : joint_log_p(source1, source2, gene_at(at));
        if (log_p <= ceiling) contenders.emplace_back(log_p, gene_at(at));
    }
    std::ranges::sort(contenders);
    BestGene best{contenders.front().second, 0};
    for (std::size_t rank = 1; rank <= contenders.size(); ++rank) {
        best.log_adjusted_p = std::min(best.log_adjusted_p, contenders[rank - 1].first + log_genes -
                                                                std::log(static_cast<double>(rank)));
    }
    std::erase(best_before_, best.gene);
    best_before_.insert(best_before_.begin(), best.gene);
    return best;
}

}  // namespace untwin
