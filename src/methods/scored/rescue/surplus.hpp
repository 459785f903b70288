#pragma once

#include <span>
#include <vector>

#include "methods/scored/model/round.hpp"
#include "methods/scored/rescue/profiles.hpp"

// What a droplet holds, over all genes, beyond what doublets of its look do.

namespace untwin::scoring {

/// The droplets that may be called.
struct Candidates {
    std::vector<CellId> ids;
    /// Their principal components.
    Table<float> places;
};

struct Surpluses {
    std::vector<Surplus> candidates;
    /// Of sums of two sure singlets, which show how large a surplus comes by chance.
    std::vector<Surplus> controls;
    FineProfiles profiles;
    /// Candidates by states: the molecules that each is expected to have from the state.
    Table<float> molecules;
};

/// Sets each candidate against the parents of its nearest synthetic doublets. Only the training sample's
/// cells `singlets`, as indices into `sample_ids`, serve as parents. Empty if they are too few. Collective.
[[nodiscard]] Surpluses measure_surplus(const Shard& counts, std::span<const CellId> sample_ids,
                                        std::span<const std::uint32_t> singlets, const Round& round,
                                        const Candidates& candidates);

}  // namespace untwin::scoring
