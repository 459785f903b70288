#pragma once

#include <map>
#include <span>
#include <vector>

#include "numeric/cells/labels.hpp"
#include "numeric/cells/shard.hpp"

namespace untwin {

/// The reference that each cluster goes into, or -1 for a cluster that is in none.
struct Merge {
    std::vector<std::int32_t> reference_of;

    /// Each reference's clusters, ascending.
    [[nodiscard]] std::vector<std::vector<std::int32_t>> members() const;
    [[nodiscard]] std::size_t references() const;
    /// Such as `1-3`.
    [[nodiscard]] std::vector<std::string> names(std::span<const std::string> cluster_names) const;

    bool operator==(const Merge&) const = default;
};

enum class Centre : std::uint8_t { centroid, medoid };

/// The typical expression of sets of clusters: per-gene means, or per-gene medians.
class ReferenceMaker {
public:
    /// `clusters` covers the cells of all ranks. Collective.
    ReferenceMaker(const Shard& markers, const Labels& clusters, Centre centre);

    /// A reference for each list of clusters, by genes. Each is z-scored and scaled to unit length, so that
    /// their products are correlations; a flat one is zero. Collective.
    [[nodiscard]] Table<double> standardised(const std::vector<std::vector<std::int32_t>>& members);

private:
    [[nodiscard]] std::vector<double> centroid(std::span<const std::int32_t> clusters,
                                               std::size_t cells) const;
    [[nodiscard]] std::vector<double> medoid(std::span<const std::int32_t> clusters, std::size_t cells) const;

    Comm comm_;
    Centre centre_;
    std::size_t genes_;
    std::vector<std::size_t> sizes_;
    /// For centroids: clusters by genes.
    Table<double> sums_;
    /// For medoids: from each rank in turn, a row for each gene of this rank's block, with clusters in place
    /// of cells.
    SparseCells gene_block_;
    /// Most references recur from one merge to the next.
    std::map<std::vector<std::int32_t>, std::vector<double>> known_;
};

/// The products of the rows with one another.
[[nodiscard]] Table<double> correlations(const Table<double>& standardised);

/// Centres the values and scales them to unit length; flat values become zero.
void standardise(std::span<double> values);

}  // namespace untwin
