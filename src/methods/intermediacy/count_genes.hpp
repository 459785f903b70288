#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "methods/intermediacy/p_bounds.hpp"
#include "numeric/cells/cluster_statistics.hpp"

namespace untwin {

/// Of one cluster, the query. A cluster of one cell has no test, and so no such genes.
struct DistinctGenes {
    /// For each pair of other clusters, in both orders.
    Table<std::int32_t> counts;
    /// The ascending discoveries against that one of two clusters which by itself gives fewer. Needs the
    /// counter.
    std::function<std::vector<GeneId>(std::size_t source1, std::size_t source2)> against;
};

/// Counts the genes that differ from two other clusters in the same direction, at a false discovery rate.
class DistinctGeneCounter {
public:
    /// For the clusters `queries`, which should be counted about in order. Runs on all threads.
    DistinctGeneCounter(const ClusterStatistics& statistics, double fdr, Range queries);

    /// A gene that may be a discovery against one source. Its *need* is the least number of discoveries at
    /// which its p-value passes.
    struct Candidate {
        /// Twice the gene's column, plus one if it is higher in the query: two tests agree where this is
        /// equal.
        std::uint32_t signed_gene;
        std::int32_t need;
    };

    /// One thread's room.
    struct Scratch {
        Buffer<std::uint32_t> columns;
        Buffer<float> t_squared;
        BoundedTests tests;
        Buffer<std::int32_t> needs;
        Buffer<std::int16_t> short_needs;
    };

    /// Any thread may call it.
    [[nodiscard]] DistinctGenes count(std::size_t query, Scratch& scratch);

private:
    [[nodiscard]] std::vector<Candidate> discoveries(std::size_t query, std::size_t source,
                                                     Scratch& scratch) const;

    /// Two clusters have the same discoveries against each other, so the earlier query leaves them to the
    /// later.
    [[nodiscard]] std::vector<Candidate> discoveries_once(std::size_t query, std::size_t source,
                                                          Scratch& scratch);

    const ClusterStatistics& statistics_;
    double fdr_;
    Range queries_;
    std::mutex lock_;
    /// By query and source.
    std::map<std::pair<std::size_t, std::size_t>, std::vector<Candidate>> left_;
    std::size_t candidates_left_ = 0;
    /// Those that some cluster has enough of to differ.
    std::vector<GeneId> genes_;
    /// Clusters by those genes, padded. Floats are exact enough to rule most genes out.
    Table<float> means_;
    Table<float> squared_errors_;
};

}  // namespace untwin
