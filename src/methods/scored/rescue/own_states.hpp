#pragma once

#include <span>
#include <vector>

#include "methods/scored/rescue/surplus.hpp"

namespace untwin::scoring {

/// Candidates that share surplus genes, far more of them than random pairing of the singlets would give.
struct OwnState {
    /// Indices among the candidates, ascending.
    std::vector<std::uint32_t> members;
    /// The strongest first.
    std::vector<GeneId> genes;
};

/// Grows states from groups of like candidates and from the oddest ones, and returns those with `min_genes`.
/// No candidate is in two. `oddness` and `places` are the candidates'. Collective.
[[nodiscard]] std::vector<OwnState> find_own_states(const Surpluses& surpluses,
                                                    std::span<const double> oddness,
                                                    const Table<float>& places, std::size_t min_genes,
                                                    const Comm& comm);

}  // namespace untwin::scoring
