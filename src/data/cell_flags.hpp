#pragma once

#include "numeric/cells/sparse_cells.hpp"

namespace untwin {

/// What holds of some of the entries of a cell as a file has it.
struct CellFlags {
    bool out_of_order = false;
    bool zero = false;
    bool negative = false;
    /// Past limits::value, or NaN.
    bool excessive = false;
    bool fractional = false;
    /// So large that a float may have rounded it.
    bool large = false;
};

[[nodiscard]] CellFlags flags_of(CellView cell);

/// Of values that are not negative; zero where there are none.
[[nodiscard]] float largest_value(std::span<const float> values);

}  // namespace untwin
