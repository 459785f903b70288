#include "analysis/display.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "analysis/call_sample.hpp"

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

std::vector<KeptGroup> kept_groups(const SampleResult& sample, std::span<const std::string> gene_names) {
    std::vector<KeptGroup> groups;
    if (sample.score) {
        for (const RescuedGroup& group : sample.score->rescued_groups) {
            groups.push_back({groups.size(), group.name});
            for (const GeneId gene : group.unique_genes) groups.back().genes.emplace_back(gene_names[gene]);
        }
    } else if (sample.decon) {
        std::set<GroupId> keeping;
        for (const Votes& votes : sample.decon->votes) {
            if (votes.doublet < votes.removed) keeping.insert(votes.rescued_group);
        }
        for (const GroupId index : keeping) {
            const DeconGroup& group = sample.decon->groups[index];
            std::vector<std::pair<std::string_view, std::size_t>> counted(group.unique_genes.begin(),
                                                                          group.unique_genes.end());
            std::ranges::stable_sort(counted, std::greater(), [](const auto& gene) { return gene.second; });
            groups.push_back({index, group.name});
            for (const auto& gene : counted) groups.back().genes.push_back(gene.first);
        }
    }
    return groups;
}

std::vector<GeneId> display_genes(const SampleResult& sample, std::span<const std::string> gene_names) {
    constexpr std::size_t most_markers = 100;
    // With the markers, these fit the page of 10,000 cells.
    constexpr std::size_t most_rescue_values = 1'800'000;
    std::vector<std::vector<GeneId>> of_clusters(sample.markers.cluster_names.size() + 1);
    for (const Marker& marker : sample.markers.markers)
        of_clusters[marker.cluster + 1].push_back(marker.gene);
    std::vector<GeneId> genes;
    deal(of_clusters, most_markers, genes);

    // By name, since the genes of --full are those of another matrix.
    const auto groups = kept_groups(sample, gene_names);
    std::unordered_map<std::string_view, std::optional<GeneId>> gene_of;
    for (const KeptGroup& group : groups) {
        for (const std::string_view name : group.genes) gene_of.emplace(name, std::nullopt);
    }
    for (GeneId gene = 0; gene < gene_names.size(); ++gene) {
        if (const auto found = gene_of.find(gene_names[gene]); found != gene_of.end() && !found->second)
            found->second = gene;
    }
    std::vector<std::vector<GeneId>> of_groups(groups.size());
    for (std::size_t at = 0; at < groups.size(); ++at) {
        for (const std::string_view name : groups[at].genes) {
            if (const auto gene = gene_of[name]) of_groups[at].push_back(*gene);
        }
    }
    deal(of_groups, most_rescue_values / std::max<std::size_t>(sample.display.cells.size(), 1000), genes);
    return genes;
}

std::vector<CellId> display_cells(std::size_t count, std::size_t captures, std::uint64_t seed) {
    // More than a page holds.
    constexpr std::size_t most_in_all = 100'000;
    const std::size_t most_cells = std::clamp<std::size_t>(most_in_all / captures, 100, 15000);
    auto cells = surveyed_cells(count, seed);
    if (cells.size() > most_cells)
        return select_items(cells, Rng(seed, "display").sample(cells.size(), most_cells));
    std::vector<CellId> others;
    std::ranges::set_difference(indices_of({0, count}), cells, std::back_inserter(others));
    cells = concatenated(
        cells, select_items(others, Rng(seed, "display").sample(others.size(), most_cells - cells.size())));
    std::ranges::sort(cells);
    return cells;
}

void collect_expression(Display& display, const Expression& expression, std::span<const GeneId> genes) {
    const Shard& shard = expression.shard;
    display.genes.assign(genes.begin(), genes.end());
    std::ranges::sort(display.genes);
    const auto mine = shard.local_indices(display.cells);
    std::vector<std::size_t> to_last(shard.comm().size());
    to_last.back() = mine.size();
    display.expression = exchange(shard.comm(), expression.of(mine, display.genes).unpacked(), to_last);
}

void take_own_map(Display& display, const Table<float>& places, std::span<const CellId> barcodes) {
    if (places.rows() == 0) return;
    auto map = select_rows(places, barcodes);
    display.own_map = std::ranges::all_of(map.values(), [](float value) { return std::isfinite(value); });
    if (display.own_map) display.map = std::move(map);
}

}  // namespace untwin
