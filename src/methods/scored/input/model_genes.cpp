#include "methods/scored/input/model_genes.hpp"

#include "base/parallel.hpp"
#include "numeric/linalg/cell_space.hpp"

namespace untwin::scoring {
namespace {

/// Up or down, by a hash of the cell and the gene.
Count rounded(float value, std::size_t cell, GeneId gene) {
    const std::uint32_t step = (static_cast<CellId>(cell) * 0x85ebca6bU + gene) * 0x9e3779b9U >> 26U;
    return static_cast<Count>(std::min(value, float{max_count}) + static_cast<float>(step) / 64);
}

}  // namespace

ModelGenes::ModelGenes(const Shard& counts, std::span<const double> totals, std::span<const CellId> cells)
    : counts_(counts),
      ids_(variable_genes({counts, totals}, evenly_spaced(cells, parameters.axis_cells), parameters.genes,
                          Variation::total)),
      filter_(counts.gene_count(), ids_) {
    const auto surveyed = evenly_spaced(cells, parameters.axis_cells);
    std::int64_t entries = 0;
    CellScratch scratch;
    for (const CellId cell : counts.local_indices(surveyed))
        entries += static_cast<std::int64_t>(filter_.count(counts.cells(), cell, scratch));
    entries_per_cell_ +=
        static_cast<double>(counts.comm().sum(entries)) / static_cast<double>(surveyed.size());
}

DropletSource ModelGenes::source(std::vector<CellId> cells) const {
    const std::size_t size = cells.size();
    return {size, [this, cells = std::move(cells), scratch = PerThread<CellScratch>()](
                      std::size_t index, std::span<Count> counts) mutable {
                const PackedCells& all = counts_.cells();
                std::ranges::fill(counts, 0);
                if (all.is_packed(cells[index])) {
                    filter_.spread(all, cells[index], scratch.local(), counts);
                    return static_cast<float>(all.total(cells[index]));
                }
                const CellView kept = filter_.apply(all, cells[index], scratch.local());
                std::uint32_t modelled = 0;
                for (std::size_t at = 0; at < kept.size(); ++at) {
                    modelled += counts[kept.genes[at]] =
                        rounded(kept.values[at], counts_.owned().begin + cells[index], kept.genes[at]);
                }
                return static_cast<float>(
                    std::clamp<double>(all.total(cells[index]), std::max(modelled, 1U), 1e12));
            }};
}

TrainingSample::TrainingSample(const Shard& counts, const ModelGenes& genes, std::vector<CellId> chosen)
    : ids(std::move(chosen)), droplets(genes.source(counts.local_indices(ids)), genes.size()) {
    droplets.counts = gather_all(counts.comm(), std::move(droplets.counts));
    droplets.totals = counts.comm().gather_all(droplets.totals);
}

}  // namespace untwin::scoring
