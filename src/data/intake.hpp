#pragma once

#include "data/check_cells.hpp"

// From the cells as an input has them to those that a call holds.

namespace untwin {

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

}  // namespace untwin
