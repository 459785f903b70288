#include "numeric/cells/gene_filter.hpp"

#include <array>
#include <bit>

#include "base/parallel.hpp"

namespace untwin {

namespace {

/// Visits the places under `count` for which `is_kept` gives 1. A branch for each would be unforeseeable, so
/// they are first gathered as bits.
void for_each_kept(std::size_t count, const auto& is_kept, const auto& visit) {
    std::size_t first = 0;
    for (; first + 64 <= count; first += 64) {
        std::array<std::uint64_t, 2> halves{};
#pragma GCC unroll 32
        for (std::size_t step = 0; step < 32; ++step) {
            halves[0] = 2 * halves[0] + is_kept(first + 31 - step);
            halves[1] = 2 * halves[1] + is_kept(first + 63 - step);
        }
        for (std::uint64_t bits = halves[0] | halves[1] << 32U; bits != 0; bits &= bits - 1)
            visit(first + std::countr_zero(bits));
    }
    for (; first < count; ++first) {
        if (is_kept(first) != 0) visit(first);
    }
}

}  // namespace

GeneFilter::GeneFilter(std::size_t gene_count, std::span<const GeneId> chosen)
    : numbers_(gene_count), is_kept_(gene_count) {
    for (std::size_t at = 0; at < chosen.size(); ++at) {
        numbers_[chosen[at]] = static_cast<GeneId>(at);
        is_kept_[chosen[at]] = 1;
    }
}

std::size_t GeneFilter::count(const PackedCells& cells, std::size_t cell) const {
    std::size_t kept = 0;
    cells.for_each(
        cell, [&kept, is_kept = is_kept_.data()](GeneId gene, auto /*value*/) { kept += is_kept[gene]; });
    return kept;
}

CellView GeneFilter::apply(const PackedCells& cells, std::size_t cell, CellScratch& scratch) const {
    scratch.genes.resize(cells.length(cell));
    scratch.values.resize(cells.length(cell));
    GeneId* const genes = scratch.genes.data();
    float* const values = scratch.values.data();
    std::size_t kept = 0;
    const auto keep = [&](GeneId gene, float value) {
        genes[kept] = numbers_[gene];
        values[kept++] = value;
    };
    if (cells.is_packed()) {
        const auto entries = cells.packed(cell);
        for_each_kept(
            entries.size(), [&](std::size_t at) { return is_kept_[entries[at].gene]; },
            [&](std::size_t at) { keep(entries[at].gene, entries[at].count); });
    } else {
        const CellView entries = cells.plain()[cell];
        for_each_kept(
            entries.size(), [&](std::size_t at) { return is_kept_[entries.genes[at]]; },
            [&](std::size_t at) { keep(entries.genes[at], entries.values[at]); });
    }
    return {{genes, kept}, {values, kept}};
}

SparseCells select(const PackedCells& cells, std::span<const CellId> chosen, std::span<const GeneId> genes) {
    const GeneFilter filter(cells.gene_count(), genes);
    std::vector<std::uint32_t> lengths(chosen.size());
    parallel_ranges(chosen.size(), 128, [&](Range range) {
        for (std::size_t at = range.begin; at < range.end; ++at)
            lengths[at] = static_cast<std::uint32_t>(filter.count(cells, chosen[at]));
    });
    auto result = SparseCells::with_lengths(genes.size(), lengths);
    parallel_ranges(chosen.size(), result.cells_per_filler(), [&](Range range) {
        CellScratch scratch;
        for (std::size_t at = range.begin; at < range.end; ++at)
            result.set(at, filter.apply(cells, chosen[at], scratch));
    });
    return result;
}

SparseCells select_genes(const PackedCells& cells, std::span<const GeneId> genes) {
    return select(cells, indices_of({0, cells.size()}), genes);
}

}  // namespace untwin
