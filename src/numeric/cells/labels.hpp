#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "untwin/frame.hpp"

namespace untwin {

/// The items of each code under `count`, ascending. An item with a negative code is left out.
template <class Code>
[[nodiscard]] std::vector<std::vector<std::uint32_t>> items_by_code(std::span<const Code> codes,
                                                                    std::size_t count) {
    std::vector<std::vector<std::uint32_t>> items(count);
    for (std::uint32_t item = 0; item < codes.size(); ++item) {
        if (std::cmp_greater_equal(codes[item], 0)) items[codes[item]].push_back(item);
    }
    return items;
}

}  // namespace untwin
