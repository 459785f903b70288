#pragma once

#include <span>
#include <vector>

#include "numeric/cells/packed_cells.hpp"

namespace untwin {

/// Keeps some genes of a cell, numbered from zero.
class GeneFilter {
public:
    /// `chosen` ascend.
    GeneFilter(std::size_t gene_count, std::span<const GeneId> chosen);

    /// The number of genes kept.
    [[nodiscard]] std::size_t size() const { return size_; }

    [[nodiscard]] std::size_t count(CellView cell) const;

    /// The cell's kept entries, in their order. They lie at the front of `scratch`, where the cell may be
    /// too.
    CellView apply(CellView cell, CellScratch& scratch) const;
    CellView apply(const PackedCells& cells, std::size_t cell, CellScratch& scratch) const {
        return apply(cells.view(cell, scratch), scratch);
    }

private:
    std::vector<GeneId> numbers_;
    /// A bit for each gene that is kept, and a vector's worth of words beyond.
    std::vector<std::uint32_t> bits_;
    std::size_t size_ = 0;
};

/// The cells `chosen`, with only the ascending `genes`, numbered from zero.
[[nodiscard]] SparseCells select(const PackedCells& cells, std::span<const CellId> chosen,
                                 std::span<const GeneId> genes);

/// The same for all cells.
[[nodiscard]] SparseCells select_genes(const PackedCells& cells, std::span<const GeneId> genes);

}  // namespace untwin
