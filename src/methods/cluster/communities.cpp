#include "methods/cluster/communities.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "numeric/graph/leiden.hpp"
#include "numeric/graph/neighbours.hpp"

namespace untwin {
namespace {

constexpr std::size_t links_per_landmark = 20;
constexpr std::size_t least_cluster_size = 5;
constexpr std::size_t most_clusters = 60;
constexpr std::size_t voters = 7;

/// Numbers the communities from the largest. Crumbs, which are outliers and no cell type, become missing.
Labels rank_by_size(std::vector<std::int32_t> communities) {
    std::vector<std::size_t> sizes(std::ranges::max(communities) + 1);
    for (const auto community : communities) ++sizes[community];
    std::vector<std::int32_t> order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::int32_t community) { return sizes[community]; });
    Labels labels;
    std::vector<std::int32_t> codes(sizes.size(), Labels::missing);
    for (const auto community : order) {
        if (labels.names.size() == most_clusters ||
            (sizes[community] < least_cluster_size && !labels.names.empty()))
            break;
        codes[community] = static_cast<std::int32_t>(labels.names.size());
        labels.names.push_back(std::to_string(labels.names.size() + 1));
    }
    for (auto& community : communities) community = codes[community];
    labels.codes = std::move(communities);
    return labels;
}

/// The commonest cluster among `nearest`; of equally common ones, the first to get its votes.
std::int32_t vote(std::span<const std::uint32_t> nearest, std::span<const std::int32_t> codes) {
    std::array<std::uint8_t, most_clusters> votes{};
    std::int32_t winner = codes[nearest.front()];
    for (const auto landmark : nearest) {
        if (++votes[codes[landmark]] > votes[winner]) winner = codes[landmark];
    }
    return winner;
}

std::vector<CellId> landmarks_of(const Shard& shard, const CommunityOptions& options) {
    return Rng(options.seed, "landmarks").sample(shard.total_cells(), options.landmarks);
}

}  // namespace

CellSpace fit_cluster_space(const Expression& expression, const CommunityOptions& options) {
    const auto landmarks = landmarks_of(expression.shard, options);
    return {expression,
            landmarks,
            variable_genes(expression, landmarks, options.variable_genes, Variation::excess),
            {.components = options.components, .iterations = 4, .seed = options.seed}};
}

Labels find_clusters(const Shard& shard, const Table<float>& places, const CommunityOptions& options,
                     const std::function<void()>& meanwhile) {
    const Comm& comm = shard.comm();
    const auto ids = landmarks_of(shard, options);
    const Table<float> landmarks = gather_all(comm, select_rows(places, shard.local_indices(ids)));
    const auto links = gather_all(
        comm, nearest_points(landmarks, select_rows(landmarks, indices_of(comm.share(ids.size()))),
                             options.components, std::min(links_per_landmark, divide_up(ids.size(), 3))));
    meanwhile();
    std::vector<std::int32_t> communities;
    if (comm.is_root()) communities = shared_neighbour_communities(links, options.resolution, options.seed);
    comm.broadcast(communities);
    Labels clusters = rank_by_size(std::move(communities));

    std::vector<std::int32_t> codes(shard.owned().size(), Labels::missing);
    std::vector<std::uint32_t> labelled;
    std::vector<std::int32_t> labelled_codes;
    for (std::uint32_t landmark = 0; landmark < landmarks.rows(); ++landmark) {
        if (clusters.codes[landmark] == Labels::missing) continue;
        labelled.push_back(landmark);
        labelled_codes.push_back(clusters.codes[landmark]);
        const CellId cell = ids[landmark];
        if (shard.owned().contains(cell)) codes[cell - shard.owned().begin] = clusters.codes[landmark];
    }
    std::vector<CellId> others;
    for (CellId cell = 0; cell < codes.size(); ++cell) {
        if (codes[cell] == Labels::missing) others.push_back(cell);
    }
    const auto nearest = nearest_points(select_rows(landmarks, labelled), select_rows(places, others),
                                        options.components, std::min(voters, labelled.size()));
    for (std::size_t at = 0; at < others.size(); ++at)
        codes[others[at]] = vote(nearest.row(at), labelled_codes);
    clusters.codes = comm.gather_all(codes);
    return clusters;
}

}  // namespace untwin
