#pragma once

#include <vector>

#include "numeric/cells/packed_cells.hpp"

namespace untwin::scoring {

/// For each of `droplets`, those of `cells` with fewer peaks whose fragments it holds as well. That is so of
/// two barcodes of one droplet, and of a doublet that was added to a matrix and its parents.
[[nodiscard]] std::vector<std::vector<CellId>> shared_cells(const PackedCells& droplets,
                                                            const SparseCells& cells);

}  // namespace untwin::scoring
