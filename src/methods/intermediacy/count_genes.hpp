#pragma once

#include "numeric/cells/cluster_statistics.hpp"

namespace untwin {

/// Counts the genes that differ from two other clusters in the same direction, at a false discovery rate.
class DistinctGeneCounter {
public:
    /// Runs on all threads.
    DistinctGeneCounter(const ClusterStatistics& statistics, double fdr);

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
        Buffer<std::int32_t> needs;
        Buffer<std::int32_t> joint_needs;
    };

    /// For each pair of other clusters, in both orders. A cluster of one cell has no test, and so no such
    /// genes.
    [[nodiscard]] Table<std::int32_t> count(std::size_t query, Scratch& scratch) const;

private:
    [[nodiscard]] std::vector<Candidate> discoveries(std::size_t query, std::size_t source,
                                                     Scratch& scratch) const;

    const ClusterStatistics& statistics_;
    double fdr_;
    /// Those that some cluster has enough of to differ.
    std::vector<GeneId> genes_;
    /// Clusters by those genes, padded. Floats are exact enough to rule most genes out.
    Table<float> means_;
    Table<float> squared_errors_;
};

}  // namespace untwin
