#pragma once

#include <cstdint>

#include <span>
#include <vector>

#include "base/ranks/comm.hpp"
#include "numeric/cells/packed_cells.hpp"
#include "numeric/cells/table.hpp"

namespace untwin {

struct PrincipalAxesOptions {
    std::size_t components = 20;
    std::size_t iterations = 5;
    std::uint64_t seed = 0;
};

struct PrincipalAxes {
    /// Genes by padded_columns(components). Columns past the data's rank, or
    /// past `components`, are zero.
    Table<float> axes;
    /// Of each gene.
    std::vector<float> means;
    /// The mean cell's product with `axes`.
    std::vector<float> centre;
    /// Along each of the `components` axes, descending.
    std::vector<double> variances;

    /// The cell's centred coordinates; `out` has axes.columns() places.
    void locate(CellView cell, std::span<float> out) const;
};

/// The leading principal axes of cells that all ranks hold, by randomised subspace iteration. The matrix is
/// never centred or made dense. Collective.
[[nodiscard]] PrincipalAxes principal_axes(const PackedCells& cells, const PrincipalAxesOptions& options,
                                           const Comm& comm = {});

}  // namespace untwin
