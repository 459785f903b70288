#pragma once

#include <algorithm>
#include <functional>
#include <string_view>

#include "methods/scored/score.hpp"
#include "simulate/simulate.hpp"
#include "support/support.hpp"

namespace untwin {

inline ScoreResult score_doublets(const ScoreInput& input, const Labels& clusters,
                                  const ScoreOptions& options) {
    return score_doublets(
        input, [&]() -> const Labels& { return clusters; }, options);
}

inline ScoreResult score_doublets(const Shard& genes, const Labels& clusters, const ScoreOptions& options) {
    return score_doublets({.genes = &genes}, clusters, options);
}

/// A simulated capture, scored with its true types as the clusters.
struct Trial {
    explicit Trial(const SimulateOptions& capture, const ScoreOptions& options = {.replicates = 8})
        : simulation(simulate_capture(capture)),
          counts(simulation.capture.cells.unpacked()),
          result(score_doublets(Shard({}, packed_copy(counts)), truth().cluster, options)) {}

    [[nodiscard]] const SparseCells& cells() const { return counts; }
    [[nodiscard]] const Truth& truth() const { return simulation.truth; }

    /// The share of the droplets of that kind for which `holds` is true.
    [[nodiscard]] double share(std::string_view kind, const std::function<bool(std::size_t)>& holds) const {
        double count = 0;
        double hits = 0;
        for (std::size_t cell = 0; cell < cells().size(); ++cell) {
            if (truth().kind.of(cell) != kind) continue;
            ++count;
            hits += holds(cell) ? 1 : 0;
        }
        return hits / count;
    }

    [[nodiscard]] double called(std::string_view kind) const {
        return share(kind, [&](std::size_t cell) { return result.probability[cell] > 0.5; });
    }

    Simulation simulation;
    SparseCells counts;
    ScoreResult result;
};

inline Labels one_cluster(std::size_t cells) {
    return {{"all"}, std::vector<std::int32_t>(cells)};
}

/// The share of the cells `range` that are called.
inline double share_called(const ScoreResult& result, Range range) {
    const auto called =
        std::ranges::count_if(std::span(result.probability).subspan(range.begin, range.size()),
                              [](float chance) { return chance > 0.5; });
    return static_cast<double>(called) / static_cast<double>(range.size());
}

}  // namespace untwin
