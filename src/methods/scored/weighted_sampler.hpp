#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/buffer.hpp"
#include "base/random.hpp"
#include "numeric/cells/group_sums.hpp"

namespace untwin::scoring {

/// Draws items in proportion to their weights, each in constant time.
class WeightedSampler {
public:
    /// Some weight must be positive. An item's chance is exact to one part in `slots`.
    WeightedSampler(std::span<const float> weights, std::size_t slots) {
        double total = 0;
        for (const float weight : weights) total += weight;
        // Each item is first written to a fixed number of slots, which is faster than a loop of random
        // length.
        constexpr std::size_t usual = 16;
        items_.resize(slots + usual);
        double so_far = 0;
        for (std::uint32_t item = 0; item < weights.size(); ++item) {
            so_far += weights[item];
            const auto end = static_cast<std::size_t>(to_fixed(so_far / total * static_cast<double>(slots)));
            for (std::size_t at = std::exchange(slots_, end); at < end; at += usual)
                std::fill_n(&items_[at], usual, item);
        }
    }

    /// The item that the high bits of a random number choose.
    [[nodiscard]] std::uint32_t item_at(std::uint64_t bits) const {
        return items_[(bits >> 32U) * slots_ >> 32U];
    }
    std::uint32_t draw(Rng& rng) const { return item_at(rng.next()); }

private:
    Buffer<std::uint32_t> items_;
    std::size_t slots_ = 0;
};

}  // namespace untwin::scoring
