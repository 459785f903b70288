#pragma once

#include "data/capture.hpp"

namespace untwin {

/// What one pass over a rank's values found.
struct CellFacts {
    /// A sum over cells, so that ranks can add theirs.
    std::uint64_t checksum = 0;
    bool fractional = false;
    bool large = false;
    /// The first cell with a value below zero, counted over all ranks.
    std::optional<std::size_t> first_negative = {};

    /// Those of later cells.
    void add(const CellFacts& more);
};

/// A rank's cells, checked.
struct Checked {
    Capture capture;
    CellFacts facts;
    std::uint64_t barcodes_checksum = 0;
};

/// Refuses barcodes that are empty or cannot be told apart, and returns a checksum of all.
[[nodiscard]] std::uint64_t check_barcodes(Capture& capture, const ReadOptions& options);

/// Throws for a cell with a problem.
using CellRefusal = std::function<void(std::size_t cell, std::string_view problem)>;
[[nodiscard]] CellRefusal refusal_for(const Capture& capture);

/// Makes `cells`, which begin at cell `first`, what SparseCells promises: sorts each cell's genes, adds up
/// those listed twice and drops zeros. Refuses indices out of range, and values that are not finite.
[[nodiscard]] CellFacts check_cells(SparseCells& cells, std::size_t first,
                                    std::span<const std::string> features, const CellRefusal& refuse);

/// Judges the values of all ranks, and refuses negative counts. Collective.
[[nodiscard]] Capture judge_capture(Checked mine, const Comm& comm);

}  // namespace untwin
