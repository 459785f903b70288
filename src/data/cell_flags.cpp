#include "data/cell_flags.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "data/limits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/cell_flags.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

/// The loops have no branches, so that they are vectorised for each processor. Floats of one sign are in the
/// order of their bits.
CellFlags scan_entries(CellView cell) {
    constexpr std::uint32_t sign = 0x80000000;
    constexpr auto limit = std::bit_cast<std::uint32_t>(limits::value);
    constexpr float all_whole_from = 0x1p23F;
    std::uint32_t out_of_order = 0;
    for (std::size_t at = 1; at < cell.size(); ++at)
        out_of_order += cell.genes[at] <= cell.genes[at - 1] ? 1U : 0U;
    std::int32_t most_positive = 0;
    std::uint32_t most_negative = 0;
    std::uint32_t least_size = limit;
    std::uint32_t fractions = 0;
    for (const float value : cell.values) {
        const auto bits = std::bit_cast<std::uint32_t>(value);
        most_positive = std::max(most_positive, std::bit_cast<std::int32_t>(value));
        most_negative = std::max(most_negative, bits);
        const std::uint32_t size = std::min(bits & ~sign, std::bit_cast<std::uint32_t>(all_whole_from));
        least_size = std::min(least_size, size);
        fractions |= size ^ std::bit_cast<std::uint32_t>((std::bit_cast<float>(size) + all_whole_from) -
                                                         all_whole_from);
    }
    return {out_of_order != 0,    least_size == 0,
            most_negative > sign, std::cmp_greater(most_positive, limit) || most_negative > (sign | limit),
            fractions != 0,       std::bit_cast<float>(most_positive) >= static_cast<float>(least_large)};
}

}  // namespace
}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(scan_entries);

CellFlags flags_of(CellView cell) {
    return HWY_DYNAMIC_DISPATCH(scan_entries)(cell);
}

float largest_value(std::span<const float> values) {
    // Such floats are in the order of their bits, which compare several at a time.
    std::int32_t largest = 0;
    for (const float value : values) largest = std::max(largest, std::bit_cast<std::int32_t>(value));
    return std::bit_cast<float>(largest);
}

}  // namespace untwin
#endif
