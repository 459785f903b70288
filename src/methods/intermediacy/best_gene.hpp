#pragma once

#include <vector>

#include "numeric/cells/cluster_statistics.hpp"

namespace untwin {

struct BestGene {
    GeneId gene = 0;
    /// The natural logarithm of its Benjamini-Hochberg p-value; NaN where a cluster has one cell.
    double log_adjusted_p = 0;
};

/// Finds the gene that speaks most against one cluster being a mixture of two others.
class BestGeneSearch {
public:
    BestGeneSearch(const ClusterStatistics& statistics, std::size_t query);

    /// The first gene with the least p-value. If any gene is a discovery against both sources, `among` may be
    /// the ascending discoveries against one of them; else it is empty.
    [[nodiscard]] BestGene against(std::size_t source1, std::size_t source2, std::span<const GeneId> among);

    /// Whether a gene that was best before shows, without a search, that the sources' result is under this.
    [[nodiscard]] bool falls_short(std::size_t source1, std::size_t source2, double log_adjusted_p) const;

private:
    /// Zero where the differences disagree.
    [[nodiscard]] double joint_log_p(std::size_t source1, std::size_t source2, GeneId gene) const;

    /// Each gene's squared t against the source, with the sign of the difference; made when first needed.
    const Buffer<float>& signed_tests(std::size_t source);

    /// For each gene, the smaller squared t where the signs agree; else not positive.
    void find_weaker(std::size_t source1, std::size_t source2, std::span<const GeneId> among);

    const ClusterStatistics& statistics_;
    std::size_t query_;
    std::vector<Buffer<float>> signed_tests_;
    Buffer<float> weaker_;
    /// The latest first.
    std::vector<GeneId> best_before_;
};

}  // namespace untwin
