#include "methods/intermediacy/doublet_clusters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/order.hpp"
#include "base/parallel.hpp"
#include "methods/intermediacy/count_genes.hpp"

namespace untwin {
namespace {

std::vector<double> median_totals(const Labels& clusters, std::span<const double> totals) {
    std::vector<double> medians;
    for (const auto& members : clusters.members()) medians.push_back(median(select_items(totals, members)));
    return medians;
}

/// Of each two clusters other than the query.
std::vector<double> counts_of_pairs(std::size_t query, const Table<std::int32_t>& counts) {
    std::vector<double> all;
    for (std::size_t source1 = 0; source1 < counts.rows(); ++source1) {
        for (std::size_t source2 = 0; source2 < source1; ++source2) {
            if (source1 != query && source2 != query) all.push_back(counts(source1, source2));
        }
    }
    return all;
}

/// The query's pairs with `most` genes or fewer, by the sources' names. `by_name` lists the codes bytewise.
std::vector<SourcePair> pairs_up_to(double most, std::int32_t query, const Table<std::int32_t>& counts,
                                    std::span<const std::int32_t> by_name, std::span<const double> totals) {
    std::vector<SourcePair> pairs;
    for (std::size_t later = 0; later < by_name.size(); ++later) {
        for (const std::int32_t source2 : by_name.first(later)) {
            const std::int32_t source1 = by_name[later];
            if (source1 == query || source2 == query || counts(source1, source2) > most) continue;
            pairs.push_back({query,
                             source1,
                             source2,
                             counts(source1, source2),
                             {},
                             totals[source1] / totals[query],
                             totals[source2] / totals[query]});
        }
    }
    return pairs;
}

/// Adds the best genes and puts the best pair first. Without `all` that pair alone is kept.
void rank_pairs(std::vector<SourcePair>& pairs, const ClusterStatistics& statistics,
                const DistinctGenes& distinct, bool all) {
    BestGeneSearch search(statistics, pairs.front().query);
    std::vector<SourcePair> searched;
    double highest = -HUGE_VAL;
    for (SourcePair pair : pairs) {
        if (!all && highest == 0) break;  // No later pair can beat p = 1.
        if (!all && !searched.empty() && search.falls_short(pair.source1, pair.source2, highest)) continue;
        const auto among =
            pair.distinct_genes > 0 ? distinct.against(pair.source1, pair.source2) : std::vector<GeneId>();
        pair.best = search.against(pair.source1, pair.source2, among);
        highest = std::fmax(highest, pair.best.log_adjusted_p);
        searched.push_back(pair);
    }
    pairs = std::move(searched);
    std::ranges::stable_sort(pairs, {}, [](const SourcePair& pair) {
        const double log_p = pair.best.log_adjusted_p;
        return std::tuple(pair.distinct_genes, std::isnan(log_p), std::isnan(log_p) ? 0 : -log_p);
    });
    if (!all) pairs.resize(1);
}

void flag_clusters(std::vector<DoubletCluster>& clusters, std::span<const std::size_t> sizes) {
    std::vector<double> logs;
    logs.reserve(clusters.size());
    for (const auto& cluster : clusters)
        logs.push_back(std::log2(static_cast<double>(cluster.sources.distinct_genes)));
    const double centre = median(logs);
    if (std::isinf(centre)) return;
    const double bound = centre - 3 * robust_deviation(logs, centre);
    for (std::size_t at = 0; at < clusters.size(); ++at) {
        const SourcePair& pair = clusters[at].sources;
        clusters[at].outlier = logs[at] < bound;
        clusters[at].likely_doublet = logs[at] < bound && !std::isnan(pair.best.log_adjusted_p) &&
                                      std::max(pair.library_ratio1, pair.library_ratio2) <= 0.75 &&
                                      clusters[at].share_of_cells <= 0.15 &&
                                      sizes[pair.query] < std::min(sizes[pair.source1], sizes[pair.source2]);
    }
}

}  // namespace

std::vector<std::int32_t> DoubletClusters::likely_doublets() const {
    std::vector<std::int32_t> codes;
    for (const auto& cluster : clusters) {
        if (cluster.likely_doublet) codes.push_back(cluster.sources.query);
    }
    return codes;
}

DoubletClusters find_doublet_clusters(const ClusterStatistics& statistics, const Labels& clusters,
                                      std::span<const double> totals, const DoubletClusterOptions& options,
                                      const Comm& comm) {
    const std::size_t count = clusters.names.size();
    std::vector<std::int32_t> by_name(count);
    std::iota(by_name.begin(), by_name.end(), 0);
    std::ranges::sort(by_name, {}, [&](std::int32_t code) { return std::string_view(clusters.names[code]); });
    const auto medians = median_totals(clusters, totals);
    const auto cells = static_cast<double>(std::reduce(statistics.sizes.begin(), statistics.sizes.end()));

    const Range mine = comm.share(count);
    DistinctGeneCounter counter(statistics, options.fdr, mine);
    std::vector<DoubletCluster> my_clusters(mine.size());
    std::vector<std::vector<SourcePair>> my_pairs(mine.size());
    PerThread<DistinctGeneCounter::Scratch> scratch;
    parallel_for(mine.size(), [&](std::size_t at) {
        const std::size_t query = mine.begin + at;
        const DistinctGenes distinct = counter.count(query, scratch.local());
        const Table<std::int32_t>& counts = distinct.counts;
        const auto of_pairs = counts_of_pairs(query, counts);
        auto& pairs = my_pairs[at] = pairs_up_to(options.all_pairs ? HUGE_VAL : std::ranges::min(of_pairs),
                                                 static_cast<std::int32_t>(query), counts, by_name, medians);
        rank_pairs(pairs, statistics, distinct, options.all_pairs);
        pairs.shrink_to_fit();
        my_clusters[at] = {
            pairs[0], median(of_pairs), static_cast<double>(statistics.sizes[query]) / cells, {}};
    });
    std::vector<SourcePair> pairs;
    for (const auto& of_query : my_pairs) pairs.insert(pairs.end(), of_query.begin(), of_query.end());
    pairs = comm.gather_all(pairs);

    DoubletClusters result{comm.gather_all(my_clusters), {}};
    const std::size_t per_query = pairs.size() / count;
    flag_clusters(result.clusters, statistics.sizes);
    std::ranges::sort(result.clusters, {}, [&](const DoubletCluster& cluster) {
        return std::pair(cluster.sources.distinct_genes,
                         std::string_view(clusters.names[cluster.sources.query]));
    });
    if (!options.all_pairs) return result;
    for (const auto& cluster : result.clusters) {
        const auto of_query = std::span(pairs).subspan(cluster.sources.query * per_query, per_query);
        result.pairs.insert(result.pairs.end(), of_query.begin(), of_query.end());
    }
    return result;
}

}  // namespace untwin
