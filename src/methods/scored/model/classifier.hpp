#pragma once

#include <span>
#include <vector>

#include "methods/scored/model/network.hpp"
#include "methods/scored/model/states.hpp"

namespace untwin::scoring {

/// From the evidence of both: one where only doublets gain much from a second state, and zero where singlets
/// do.
[[nodiscard]] double trust_in_gain(const Table<float>& cells, const Table<float>& doublets);

/// A set of cell states, and networks that tell synthetic doublets from cells.
class Classifier {
public:
    struct Examples {
        const Table<float>& evidence;
        const Folds& folds;
        /// How often to draw each.
        std::span<const float> weights;
    };

    /// Trains a network for each fold, on the other folds. The examples' evidence is complete. Collective.
    Classifier(const Comm& comm, States states, const Examples& cells, const Examples& doublets,
               Inputs inputs, std::uint64_t seed);

    /// Adds the gain from a second state to the scores, as far as the gain tells these doublets from the
    /// cells.
    void reward_mixtures(const Table<float>& cells, const Table<float>& doublets);

    /// Fills the states' columns of the droplets' evidence, and scores them. Runs on all threads.
    [[nodiscard]] std::vector<float> score(Described& droplets, const Folds& folds) const;

    /// Of droplets that all ranks hold, and whose evidence is complete. Given their `folds`, each is scored
    /// only by the network that has not seen it. Collective.
    [[nodiscard]] std::vector<float> score_shared(const Comm& comm, const Table<float>& evidence,
                                                  std::span<const std::uint8_t> folds) const {
        return comm.gather_all(score(evidence, comm.share(evidence.rows()), folds));
    }

private:
    [[nodiscard]] std::vector<float> score(const Table<float>& evidence, Range rows,
                                           std::span<const std::uint8_t> folds) const;

    States states_;
    InputScale scale_;
    Table<float> networks_;
    /// Of the synthetic doublets' evidence.
    std::vector<Spread> spreads_;
    double mixture_weight_ = 0;
};

}  // namespace untwin::scoring
