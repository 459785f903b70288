#pragma once

#include <span>
#include <vector>

#include "numeric/cells/sparse_cells.hpp"

namespace untwin {

/// Two cells to mix, as rows of a matrix, and their product.
struct CellPair {
    CellId first = 0;
    CellId second = 0;
    double product = 0;
};

/// Fills in the products, which is faster for many lists at once. The cells have `genes` genes. Runs on all
/// threads.
void multiply_pairs(std::span<const CellView> cells, std::size_t genes,
                    const std::vector<std::span<CellPair>>& lists);

}  // namespace untwin
