#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace untwin {

/// The indices from `begin` up to, but without, `end`.
struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] std::size_t size() const { return end - begin; }
    [[nodiscard]] bool contains(std::size_t index) const { return index >= begin && index < end; }
    bool operator==(const Range&) const = default;
};

/// Part `part` of `count` items cut into `parts` ranges whose sizes differ by at most one.
[[nodiscard]] inline Range even_share(std::size_t count, std::size_t part, std::size_t parts) {
    return {count * part / parts, count * (part + 1) / parts};
}

/// The same for the items of a range.
[[nodiscard]] inline Range part_of(Range whole, std::size_t part, std::size_t parts) {
    const Range share = even_share(whole.size(), part, parts);
    return {whole.begin + share.begin, whole.begin + share.end};
}

/// The range's indices as a list.
[[nodiscard]] inline std::vector<std::uint32_t> indices_of(Range range) {
    std::vector<std::uint32_t> indices(range.size());
    for (std::size_t at = 0; at < indices.size(); ++at)
        indices[at] = static_cast<std::uint32_t>(range.begin + at);
    return indices;
}

/// The items at the indices `chosen`, in that order.
template <class Items, class Indices>
[[nodiscard]] auto select_items(const Items& items, const Indices& chosen) {
    std::vector<typename Items::value_type> selected;
    selected.reserve(chosen.size());
    for (const auto at : chosen) selected.push_back(items[at]);
    return selected;
}

/// The items of `first`, then those of `second`.
template <class First, class Second>
[[nodiscard]] auto concatenated(const First& first, const Second& second) {
    std::vector<typename First::value_type> both(first.begin(), first.end());
    both.insert(both.end(), second.begin(), second.end());
    return both;
}

[[nodiscard]] constexpr std::size_t divide_up(std::size_t count, std::size_t divisor) {
    return (count + divisor - 1) / divisor;
}

[[nodiscard]] constexpr std::size_t round_up(std::size_t count, std::size_t multiple) {
    return divide_up(count, multiple) * multiple;
}

}  // namespace untwin
