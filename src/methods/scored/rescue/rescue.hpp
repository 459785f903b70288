#pragma once

#include <optional>
#include <span>
#include <vector>

#include "methods/scored/rescue/surplus.hpp"
#include "methods/scored/score.hpp"

namespace untwin::scoring {

/// A candidate that no two cells of the capture explain.
struct Unexplained {
    /// Its index among the candidates.
    std::uint32_t candidate = 0;
    /// Taken from its log odds; infinite in a state.
    float penalty = 0;
    /// An index into Rescue::states, or -1.
    std::int32_t state = -1;
    /// The gene that it has most beyond any doublet.
    GeneId oddest_gene = 0;
};

struct Rescue {
    std::vector<Unexplained> cells;
    /// Each state's own genes.
    std::vector<std::vector<GeneId>> states;
};

/// Finds the candidates with a large surplus of their own, and those that share a smaller one. Either takes
/// `min_genes`. `places` are the candidates' principal components.
[[nodiscard]] Rescue find_unexplained(const Surpluses& surpluses, const Table<float>& places,
                                      std::size_t min_genes, const Comm& comm);

/// Lowers the probabilities in `result` of the unexplained among the `candidates`, and lists in groups those
/// that this takes under `threshold`. `log_odds` are those of all barcodes.
void apply_rescue(const Rescue& rescue, std::span<const CellId> candidates, std::span<const float> log_odds,
                  double threshold, ScoreResult& result);

}  // namespace untwin::scoring
