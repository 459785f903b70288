#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "methods/scored/parameters.hpp"
#include "numeric/cells/shard.hpp"
#include "numeric/linalg/kernels.hpp"

// The model's genes are those that most droplets have, so a droplet is a dense row of them.

namespace untwin::scoring {

using Count = std::uint16_t;
inline constexpr std::uint32_t max_count = 65535;

/// The length of a row of so many genes, which ends in zeros.
[[nodiscard]] constexpr std::size_t row_length(std::size_t genes) {
    return round_up(genes, 2 * column_multiple);
}

/// Real or synthetic droplets, which are made when they are needed.
struct DropletSource {
    std::size_t size = 0;
    /// Sets a droplet's counts of the model's genes, and returns its molecules of all genes, at least one.
    /// Any thread of a loop may call it.
    std::function<float(std::size_t index, std::span<Count> counts)> make;
};

/// Droplets that are held.
struct Droplets {
    Droplets() = default;
    /// Runs on all threads.
    Droplets(const DropletSource& source, std::size_t genes);

    [[nodiscard]] std::size_t size() const { return totals.size(); }
    [[nodiscard]] bool is_empty(std::size_t index) const {
        return std::ranges::all_of(counts.row(index), std::logical_not());
    }
    /// Views these.
    [[nodiscard]] DropletSource source(Range range) const;

    Table<Count> counts;
    std::vector<float> totals;
};

/// This rank's share of items that all ranks hold.
template <class Items>
[[nodiscard]] auto my_share(const Comm& comm, const Items& items) {
    const Range share = comm.share(items.size());
    return std::span(items).subspan(share.begin, share.size());
}

/// `count` of the items, or all if there are no more.
[[nodiscard]] inline std::vector<std::uint32_t> evenly_spaced(std::span<const std::uint32_t> items,
                                                              std::size_t count) {
    std::vector<std::uint32_t> chosen(std::min(items.size(), count));
    for (std::size_t at = 0; at < chosen.size(); ++at) chosen[at] = items[at * items.size() / chosen.size()];
    return chosen;
}

/// A row for each of `count` items, made by `fill` on one of the ranks' threads and known to all. Collective.
[[nodiscard]] Table<float> shared_rows(const Comm& comm, std::size_t count, std::size_t columns,
                                       const std::function<void(std::size_t, std::span<float>)>& fill);

}  // namespace untwin::scoring
