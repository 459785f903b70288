#pragma once

#include <span>
#include <vector>

#include "untwin/score/examined.hpp"

namespace untwin::scoring {

/// A cell with at most this chance of being a singlet is a suspect.
inline constexpr float suspect_singlet = 0.7F;

/// Cells that look like doublets, but express genes that doublets of that look do not.
struct OwnState {
    /// Indices among the examined cells.
    std::vector<std::uint32_t> cells;
    std::vector<GeneId> genes;
    /// The cells' damped counts of those genes, for each molecule.
    double rate = 0;
};

/// What a round has found of the examined cells, the same on all ranks.
struct Suspicion {
    /// Each cell's chance of being a singlet.
    std::span<const float> singlet;
    std::span<const Recipe> recipes;
    const Table<float>& doublet_evidence;
};

/// Groups the suspect cells, and tests each group over all genes against its nearest synthetic doublets.
/// Returns at most max_own_states states, each with `min_genes` or more, those with most genes first.
/// Collective.
[[nodiscard]] std::vector<OwnState> find_own_states(const Examined& examined, const Suspicion& suspicion,
                                                    std::size_t min_genes, Rng& rng);

}  // namespace untwin::scoring
