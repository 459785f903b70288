#include "untwin/pipeline/display.hpp"

#include <algorithm>
#include <cmath>

#include "untwin/graph/umap.hpp"
#include "untwin/pipeline/call_sample.hpp"

namespace untwin {
namespace {

/// Appends up to `count` new genes, taking one from each list in turn.
void deal(const std::vector<std::vector<GeneId>>& lists, std::size_t count, std::vector<GeneId>& genes) {
    const std::size_t most = genes.size() + count;
    for (std::size_t rank = 0; rank < count; ++rank) {
        for (const auto& list : lists) {
            if (genes.size() == most) return;
            if (rank < list.size() && std::ranges::find(genes, list[rank]) == genes.end())
                genes.push_back(list[rank]);
        }
    }
}

}  // namespace

std::vector<GeneId> display_genes(const SampleResult& sample) {
    std::vector<std::vector<GeneId>> of_clusters(sample.markers.cluster_names.size() + 1);
    for (const Marker& marker : sample.markers.markers)
        of_clusters[marker.cluster + 1].push_back(marker.gene);
    std::vector<std::vector<GeneId>> of_groups;
    if (sample.score) {
        for (const RescuedGroup& group : sample.score->rescued_groups)
            of_groups.push_back(group.unique_genes);
    }
    std::vector<GeneId> genes;
    deal(of_clusters, 100, genes);
    deal(of_groups, 20, genes);
    return genes;
}

std::vector<CellId> display_cells(std::size_t count, std::uint64_t seed) {
    constexpr std::size_t most_cells = 15000;
    return Rng(seed, "display").sample(count, most_cells);
}

void collect_expression(Display& display, const Expression& expression, std::span<const GeneId> genes) {
    const Shard& shard = expression.shard;
    display.genes.assign(genes.begin(), genes.end());
    std::ranges::sort(display.genes);
    const auto mine = shard.local_indices(display.cells);
    std::vector<std::size_t> to_last(shard.comm().size());
    to_last.back() = mine.size();
    display.expression = exchange(shard.comm(), expression.of(mine, display.genes), to_last);
}

void take_own_map(Display& display, const Table<float>& places, std::span<const CellId> barcodes) {
    if (places.rows() == 0) return;
    auto map = select_rows(places, barcodes);
    display.own_map = std::ranges::all_of(map.values(), [](float value) { return std::isfinite(value); });
    if (display.own_map) display.map = std::move(map);
}

void lay_out_map(Display& display, const Expression& expression, const Embedding& embedding,
                 std::uint64_t seed) {
    const Shard& shard = expression.shard;
    const auto coordinates =
        gather_all(shard.comm(), embedding.locate(expression, shard.local_indices(display.cells)));
    display.map = umap(coordinates, embedding.components, {.seed = seed}, shard.comm());
}

}  // namespace untwin
