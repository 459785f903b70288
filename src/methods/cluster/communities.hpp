#pragma once

#include "base/random.hpp"
#include "numeric/cells/labels.hpp"
#include "numeric/linalg/cell_space.hpp"

namespace untwin {

struct CommunityOptions {
    double resolution = 0.5;
    std::uint64_t seed = default_seed;
    /// Axes and communities are found among this many cells at most, which keeps the cost linear in cells.
    std::size_t landmarks = 5000;
    std::size_t variable_genes = 2000;
    std::size_t components = 20;
};

/// The space in which cells are clustered and mapped. Collective.
[[nodiscard]] CellSpace fit_cluster_space(const Expression& expression, const CommunityOptions& options);

/// Links the landmarks to their neighbours and calls `meanwhile`. The root then clusters them with Leiden,
/// without waiting for the other ranks, and every other cell joins the cluster of most of its nearest
/// landmarks. `places` are the coordinates of this rank's cells. The result covers the cells of all ranks,
/// and names clusters 1, 2, ... from the largest. Collective.
[[nodiscard]] Labels find_clusters(
    const Shard& shard, const Table<float>& places, const CommunityOptions& options,
    const std::function<void()>& meanwhile = [] {});

}  // namespace untwin
