#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "numeric/cells/packed_cells.hpp"
#include "numeric/cells/table.hpp"

namespace untwin {

/// Adds a term for each cell to the row of `sums` that `rows` gives it, unless that is negative, on all
/// threads. `add` puts the term into a row of the thread's own. Cells go group by group, so that the row
/// stays in cache; integers make the order harmless.
void add_by_group(std::span<const std::int32_t> rows, Table<std::int64_t>& sums,
                  const std::function<void(CellId, std::int64_t* row)>& add);

using FourTerms = std::array<std::int64_t, 4>;

/// Adds `terms_of[count]` to the four sums of each entry's gene. Counts beyond that list are passed over, and
/// their entries appended to `others`.
void add_terms_of_counts(std::span<const GeneCount> entries, std::span<const FourTerms> terms_of,
                         std::int64_t* row, std::vector<GeneCount>& others);

/// The largest power of two by which `count` values up to `largest` can be multiplied and still be summed in
/// 62 bits.
[[nodiscard]] double fixed_point_scale(double largest, std::size_t count);

/// Rounds half away from zero, without a call to the maths library.
[[nodiscard]] inline std::int64_t to_fixed(double scaled) {
    return static_cast<std::int64_t>(scaled + __builtin_copysign(0.5, scaled));
}

}  // namespace untwin
