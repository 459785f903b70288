#pragma once

#include <cstdint>
#include <span>

#include "io/store/element.hpp"

namespace untwin::io {

/// Counts and gene indices are small, whatever their type. Given shuffled integers of `item_bytes`, four or
/// more, fills `out` if all are from 0 to under 2^24, and returns whether they are.
[[nodiscard]] bool unshuffle_small(Tiles::Stored stored, std::size_t item_bytes, std::span<float> out);
[[nodiscard]] bool unshuffle_small(Tiles::Stored stored, std::size_t item_bytes,
                                   std::span<std::uint32_t> out);

}  // namespace untwin::io
