#pragma once

#include <cmath>

#include "data/capture.hpp"
#include "data/limits.hpp"

// Values are floats, which round counts of over 2^24. The rare matrix that has one is read a second time, for
// the digits that were lost.

namespace untwin::io {

inline constexpr double remainder_modulus = 0x1p20;

/// What a reader makes of a value from least_large on.
enum class LargeValues : std::uint8_t { rounded, remainders };

[[nodiscard]] inline float as_value(double number, LargeValues large) {
    const bool reduced = large == LargeValues::remainders && number >= least_large;
    return static_cast<float>(reduced ? std::fmod(number, remainder_modulus) : number);
}

/// From the same cells as read in each way. `others` may have none.
[[nodiscard]] std::vector<LargeCount> find_large_counts(const PackedCells& genes, const PackedCells& others,
                                                        const PackedCells& gene_remainders,
                                                        const PackedCells& other_remainders);

}  // namespace untwin::io
