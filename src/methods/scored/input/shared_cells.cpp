#include "methods/scored/input/shared_cells.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/range.hpp"
#include "numeric/cells/gene_filter.hpp"

namespace untwin::scoring {
namespace {

/// A peak is rare if it is open in at most so many cells. Two cells of one type share few rare peaks.
constexpr std::size_t most_cells_of_rare_peak = 8;
/// A droplet holds a cell if it has this many of the cell's rare peaks, and this share of them.
constexpr std::size_t least_shared_peaks = 10;
constexpr double least_shared_share = 0.5;

}  // namespace

std::vector<std::vector<CellId>> shared_cells(const PackedCells& droplets, const SparseCells& cells) {
    std::vector<std::uint32_t> open(cells.gene_count);
    for (const GeneId peak : cells.genes) ++open[peak];
    auto rare = indices_of({0, open.size()});
    std::erase_if(rare, [&](GeneId peak) { return open[peak] == 0 || open[peak] > most_cells_of_rare_peak; });
    const SparseCells rare_of_cell = select_genes(PackedCells::view_of(cells), rare);
    const SparseCells cells_of_rare = transposed(rare_of_cell);
    const GeneFilter filter(cells.gene_count, rare);

    std::vector<std::vector<CellId>> found(droplets.size());
    parallel_ranges(droplets.size(), 64, [&](Range range) {
        CellScratch scratch;
        std::vector<std::uint32_t> shared(cells.size());
        for (std::size_t droplet = range.begin; droplet < range.end; ++droplet) {
            std::ranges::fill(shared, 0);
            for (const GeneId peak : filter.apply(droplets, droplet, scratch).genes) {
                for (const CellId cell : cells_of_rare[peak].genes) ++shared[cell];
            }
            for (CellId cell = 0; cell < cells.size(); ++cell) {
                if (shared[cell] >= least_shared_peaks && cells[cell].size() < droplets.length(droplet) &&
                    shared[cell] >= least_shared_share * static_cast<double>(rare_of_cell[cell].size()))
                    found[droplet].push_back(cell);
            }
        }
    });
    return found;
}

}  // namespace untwin::scoring
