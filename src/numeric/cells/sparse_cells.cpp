#include "numeric/cells/sparse_cells.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/sum_terms.hpp"

namespace untwin {

double CellView::total() const {
    return sum_terms<double>(size(), [&](std::size_t at) { return values[at]; });
}

void SparseCells::set_lengths(std::span<const std::uint32_t> lengths) {
    offsets.assign(1, 0);
    offsets.reserve(lengths.size() + 1);
    for (const std::uint32_t length : lengths) offsets.push_back(offsets.back() + length);
}

void SparseCells::set(std::size_t cell, CellView entries) {
    std::ranges::copy(entries.genes, genes.data() + offsets[cell]);
    std::ranges::copy(entries.values, values.data() + offsets[cell]);
}

std::size_t SparseCells::cells_per_filler() const {
    return size() / (8 * thread_count()) + 1;
}

std::vector<CellView> SparseCells::views() const {
    std::vector<CellView> all(size());
    for (std::size_t cell = 0; cell < size(); ++cell) all[cell] = (*this)[cell];
    return all;
}

void SparseCells::push_back(CellView cell) {
    genes.insert(genes.end(), cell.genes.begin(), cell.genes.end());
    values.insert(values.end(), cell.values.begin(), cell.values.end());
    offsets.push_back(genes.size());
}

SparseCells SparseCells::with_lengths(std::size_t gene_count, std::span<const std::uint32_t> lengths) {
    SparseCells cells;
    cells.gene_count = gene_count;
    cells.set_lengths(lengths);
    cells.genes.resize(cells.nonzeros());
    cells.values.resize(cells.nonzeros());
    return cells;
}

SparseCells transposed(const SparseCells& cells) {
    // Each part of the cells counts its own entries, and so learns where in each gene's row to write.
    const std::size_t parts = thread_count();
    std::vector<std::vector<std::uint64_t>> cursors(parts, std::vector<std::uint64_t>(cells.gene_count));
    parallel_for(parts, [&](std::size_t part) {
        const Range range = even_share(cells.size(), part, parts);
        for (auto at = cells.offsets[range.begin]; at < cells.offsets[range.end]; ++at) {
            ++cursors[part][cells.genes[at]];
        }
    });
    std::vector<std::uint32_t> lengths(cells.gene_count);
    std::uint64_t position = 0;
    for (std::size_t gene = 0; gene < cells.gene_count; ++gene) {
        const std::uint64_t start = position;
        for (auto& cursor : cursors) position += std::exchange(cursor[gene], position);
        lengths[gene] = static_cast<std::uint32_t>(position - start);
    }
    auto result = SparseCells::with_lengths(cells.size(), lengths);
    parallel_for(parts, [&](std::size_t part) {
        const Range range = even_share(cells.size(), part, parts);
        for (std::size_t cell = range.begin; cell < range.end; ++cell) {
            for (auto at = cells.offsets[cell]; at < cells.offsets[cell + 1]; ++at) {
                const std::uint64_t to = cursors[part][cells.genes[at]]++;
                result.genes[to] = static_cast<GeneId>(cell);
                result.values[to] = cells.values[at];
            }
        }
    });
    return result;
}

}  // namespace untwin
