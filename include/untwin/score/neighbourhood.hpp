#pragma once

#include <span>
#include <vector>

#include "untwin/score/synthetic.hpp"

namespace untwin::scoring {

/// Zero for the cells that lie among mostly synthetic doublets, and one for the rest. It needs no states, so
/// it can keep doublets from forming the first ones. Collective.
[[nodiscard]] std::vector<float> guess_singlets(const Comm& comm, const Table<float>& cells,
                                                const Table<float>& doublets, std::span<const Recipe> recipes,
                                                Rng& rng);

/// The share of synthetic doublets that lie farther from the singlets than both their parents do. A blend
/// from within one cloud of cells never does, so this is the share of pairs that are of two distinct kinds.
/// Collective.
[[nodiscard]] double distinct_share(const Comm& comm, const Table<float>& cells,
                                    std::span<const float> singlet, const Table<float>& doublets,
                                    std::span<const Recipe> recipes, Rng& rng);

/// The `k` nearest of `points` to each query, by principal components. Collective.
[[nodiscard]] Table<std::uint32_t> shared_nearest(const Comm& comm, const Table<float>& points,
                                                  const Table<float>& queries, std::size_t k);

/// The indices of the cells that are very likely singlets.
[[nodiscard]] std::vector<std::uint32_t> likely_singlets(std::span<const float> singlet);

}  // namespace untwin::scoring
