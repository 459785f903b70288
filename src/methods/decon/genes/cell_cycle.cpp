#include "methods/decon/genes/cell_cycle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "base/distributions.hpp"
#include "base/text.hpp"
#include "untwin/core/error.hpp"

namespace untwin {
namespace {

/// The universe is the genes that could have been markers: about as many as a tissue expresses. The input's
/// own genes will not do, as it often holds the markers alone; and against the whole genome any list of
/// expressed genes looks enriched, since cell-cycle genes are expressed more often than others.
constexpr std::size_t expressed_genes = 10000;
constexpr double largest_adjusted_p = 0.05;

constexpr const char* human_gene_table =
#include "decon/cell_cycle_genes.inc"
    ;

/// The mouse symbols that differ from the human ones by more than letter case.
constexpr std::array<std::string_view, 2> mouse_symbols{"Trp53", "Skp1a"};

std::string key_of(std::string_view gene) {
    const std::string key = lower_case(gene);
    return key.starts_with("ens") ? key.substr(0, key.find('.')) : key;
}

/// Cell Ranger puts underscores between the genome and the gene, and Seurat turns them into dashes. A dash
/// counts only after a known genome, since symbols such as `IGH-CCND1` have one too.
std::string_view without_genome(std::string_view gene) {
    const bool known = is_named(gene.substr(0, 4), {"GRCh", "GRCm", "hg19", "hg38", "mm10", "mm39"});
    const char* separators = known ? "_-" : "_";
    const std::size_t start = gene.find_first_not_of(separators, gene.find_first_of(separators));
    return start == std::string_view::npos ? gene : gene.substr(start);
}

}  // namespace

Species parse_species(std::string_view spelling) {
    if (has_key(spelling, {"human", "homosapiens", "hsapiens", "hsa", "hs", "9606", "grch37", "grch38",
                           "hg19", "hg38"}))
        return Species::human;
    if (has_key(spelling, {"mouse", "musmusculus", "mmusculus", "mmu", "mm", "10090", "grcm38", "grcm39",
                           "mm10", "mm39"}))
        return Species::mouse;
    throw InputError(fmt::format(
        "--species is human or mouse, not '{}'; for another species, list its cell-cycle genes in a "
        "file and give that to --cell-cycle-genes",
        spelling));
}

CellCycleGenes::CellCycleGenes(Species species) {
    std::istringstream table(human_gene_table);
    for (std::string row; std::getline(table, row);) {
        if (row.starts_with('#')) continue;
        ++size_;
        std::istringstream fields(row);
        for (std::string field; fields >> field;) keys_.insert(key_of(field));
    }
    if (species == Species::mouse) {
        for (const auto symbol : mouse_symbols) keys_.insert(key_of(symbol));
    }
}

CellCycleGenes::CellCycleGenes(std::span<const std::string> genes) {
    for (const auto& gene : genes) keys_.insert(key_of(gene));
    keys_.erase("");
    size_ = keys_.size();
}

bool CellCycleGenes::contains(std::string_view name, std::string_view id) const {
    return std::ranges::any_of(std::array{name, id, without_genome(name), without_genome(id)},
                               [&](std::string_view gene) { return keys_.contains(key_of(gene)); });
}

std::vector<CellCycleCluster> find_cell_cycle_clusters(const std::vector<bool>& is_cell_cycle,
                                                       const Labels& gene_clusters, std::size_t set_size) {
    std::vector<CellCycleCluster> clusters;
    std::int32_t code = 0;
    for (const auto& genes : gene_clusters.members()) {
        const std::size_t hits = std::ranges::count_if(genes, [&](auto gene) { return is_cell_cycle[gene]; });
        if (!genes.empty()) clusters.push_back({code, genes.size(), hits});
        ++code;
    }
    // A gene may have two rows, as in a matrix of two species.
    const std::size_t in_set = std::max<std::size_t>(set_size, std::ranges::count(is_cell_cycle, true));
    const std::size_t universe = std::max(expressed_genes, in_set + std::ranges::count(is_cell_cycle, false));

    std::vector<double> p_values;
    p_values.reserve(clusters.size());
    for (const auto& cluster : clusters) {
        p_values.push_back(
            hypergeometric_upper_tail(cluster.cell_cycle_genes, cluster.genes, in_set, universe));
    }
    const auto adjusted = benjamini_hochberg(p_values);
    for (std::size_t at = 0; at < clusters.size(); ++at) clusters[at].adjusted_p = adjusted[at];
    std::erase_if(clusters, [](const auto& cluster) { return cluster.adjusted_p > largest_adjusted_p; });
    return clusters;
}

}  // namespace untwin
