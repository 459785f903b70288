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

/// How an input's cells can be read.
enum class CellAccess : std::uint8_t {
    all_at_once,
    in_parts,
    /// A few at a time, and by any thread of a loop.
    any_thread
};

/// This rank's cells as the input has them.
struct RawCells {
    /// Among those of all ranks.
    Range cells;
    std::function<SparseCells(Range)> read;
    CellAccess access = CellAccess::all_at_once;
    /// The number of their values, about, and of those that are inflated together.
    std::uint64_t values = 0;
    std::uint64_t chunk_values = 0;
};

/// Checks the capture's barcodes unless their checksum is given. Then reads and checks its cells a batch at a
/// time, sets the features that are no genes aside, and packs both.
[[nodiscard]] Checked check_capture(Capture capture, std::vector<std::string> feature_types,
                                    const RawCells& raw, const ReadOptions& options,
                                    std::optional<std::uint64_t> barcodes_checksum = {});

/// Judges the values of all ranks, and refuses negative counts. Collective.
[[nodiscard]] Capture judge_capture(Checked mine, const Comm& comm);

}  // namespace untwin
