#pragma once

#include <span>

#include "numeric/cells/shard.hpp"

namespace untwin {

/// A shard seen as expression: log(1 + molecules x count / total), or its values as given.
struct Expression {
    static constexpr double usual_molecules = 1e4;

    const Shard& shard;
    /// Of the cells of all ranks, each above zero; empty for values as given.
    std::span<const double> totals;
    double molecules = usual_molecules;

    [[nodiscard]] bool from_counts() const { return !totals.empty(); }

    /// Turns `values` of this rank's cell `cell` into expression. `out` may be `values`.
    void convert(std::size_t cell, std::span<const float> values, std::span<float> out) const;

    /// The expression of the ascending `genes` in this rank's cells `cells`.
    [[nodiscard]] PackedCells of(std::span<const CellId> cells, std::span<const GeneId> genes) const;
};

}  // namespace untwin
