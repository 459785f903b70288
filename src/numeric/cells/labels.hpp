#pragma once

#include <cstdint>
#include <numeric>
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

/// The same in one list.
template <class Code>
[[nodiscard]] std::vector<std::uint32_t> order_by_code(std::span<const Code> codes, std::size_t count) {
    std::vector<std::size_t> starts(count + 1);
    for (const Code code : codes) {
        if (std::cmp_greater_equal(code, 0)) ++starts[code + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::uint32_t> order(starts.back());
    for (std::uint32_t item = 0; item < codes.size(); ++item) {
        if (std::cmp_greater_equal(codes[item], 0)) order[starts[codes[item]]++] = item;
    }
    return order;
}

}  // namespace untwin
