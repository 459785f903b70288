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

    /// The number of kept entries. It leaves them in `scratch`, as the cells hold them.
    [[nodiscard]] std::size_t count(const PackedCells& cells, std::size_t cell, CellScratch& scratch) const;

    /// The cell's kept entries, in their order. They lie at the front of `scratch`.
    CellView apply(const PackedCells& cells, std::size_t cell, CellScratch& scratch) const;

    /// Sets the kept counts of a packed cell in a dense row.
    void spread(const PackedCells& cells, std::size_t cell, CellScratch& scratch,
                std::span<std::uint16_t> counts) const;

private:
    std::vector<GeneId> numbers_;
    std::vector<std::uint8_t> is_kept_;
    /// The same as bits, and a vector's worth of words beyond.
    std::vector<std::uint32_t> bits_;
};

/// The cells with only the ascending `genes`, numbered from zero.
[[nodiscard]] SparseCells select_genes(const PackedCells& cells, std::span<const GeneId> genes);

}  // namespace untwin
