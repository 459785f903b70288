// Highway includes this once for each processor, so its guard turns with the target.
#if defined(UNTWIN_LANE_BITS) == defined(HWY_TARGET_TOGGLE)
#ifdef UNTWIN_LANE_BITS
#undef UNTWIN_LANE_BITS
#else
#define UNTWIN_LANE_BITS
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>

// Finds the few values that pass a test. Highway's Compress is slow without AVX-512, and a branch for each
// vector would be a toss of a coin, so the masks of 64 values are joined into one word.

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {

/// A bit for each of the 64 indices from `first` on that is under `count`, which is a multiple of the lanes.
/// `test(index)` gives the mask of the vector that starts there.
template <class Tag, class Test>
HWY_INLINE std::uint64_t passing_bits(Tag tag, std::size_t first, std::size_t count, const Test& test) {
    constexpr std::size_t width = hwy::HWY_NAMESPACE::MaxLanes(Tag());
    static_assert(width <= 16);
    std::uint64_t passing = 0;
    for (std::size_t at = first; at < std::min(count, first + 64); at += width) {
        std::uint8_t bits[8] = {};
        hwy::HWY_NAMESPACE::StoreMaskBits(tag, test(at), bits);
        passing |= (std::uint64_t{bits[0]} | std::uint64_t{bits[1]} << 8U) << (at - first);
    }
    return passing;
}

/// Calls `visit` for each index under `count` that passes, in ascending order.
template <class Tag, class Test, class Visit>
HWY_INLINE void for_each_passing(Tag tag, std::size_t count, const Test& test, const Visit& visit) {
    for (std::size_t first = 0; first < count; first += 64) {
        for (auto left = passing_bits(tag, first, count, test); left != 0; left &= left - 1)
            visit(first + std::countr_zero(left));
    }
}

}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
