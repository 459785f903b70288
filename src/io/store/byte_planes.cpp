#include "io/store/byte_planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/store/byte_planes.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace untwin::io::HWY_NAMESPACE {
namespace {

/// The compiler vectorises these loops for each processor.
template <class T>
HWY_INLINE bool join_planes(Tiles::Stored stored, std::size_t item_bytes, std::span<T> numbers) {
    const unsigned char* __restrict bytes = stored.bytes;
    unsigned char high = 0;
    for (std::size_t byte = 3; byte < item_bytes; ++byte) {
        for (std::size_t at = 0; at < numbers.size(); ++at) high |= bytes[byte * stored.plane + at];
    }
    if (high != 0) return false;
    T* __restrict out = numbers.data();
    for (std::size_t at = 0; at < numbers.size(); ++at)
        out[at] =
            static_cast<T>(bytes[at] | bytes[stored.plane + at] << 8 | bytes[2 * stored.plane + at] << 16);
    return true;
}

bool join_values(Tiles::Stored stored, std::size_t item_bytes, std::span<float> out) {
    return join_planes(stored, item_bytes, out);
}

bool join_indices(Tiles::Stored stored, std::size_t item_bytes, std::span<std::uint32_t> out) {
    return join_planes(stored, item_bytes, out);
}

}  // namespace
}  // namespace untwin::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin::io {

HWY_EXPORT(join_values);
HWY_EXPORT(join_indices);

bool unshuffle_small(Tiles::Stored stored, std::size_t item_bytes, std::span<float> out) {
    return HWY_DYNAMIC_DISPATCH(join_values)(stored, item_bytes, out);
}

bool unshuffle_small(Tiles::Stored stored, std::size_t item_bytes, std::span<std::uint32_t> out) {
    return HWY_DYNAMIC_DISPATCH(join_indices)(stored, item_bytes, out);
}

}  // namespace untwin::io
#endif
