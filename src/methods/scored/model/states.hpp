#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "methods/scored/model/evidence.hpp"
#include "methods/scored/model/synthetic.hpp"

namespace untwin::scoring {

/// Cell states, each a distribution of molecules over the model's genes, and the deconvolution of droplets'
/// counts into two of them.
class States {
public:
    /// `state_of` gives each cell's state, under `count`, or -1. Collective.
    States(const Comm& comm, const Described& cells, const Folds& folds,
           std::span<const std::int32_t> state_of, std::size_t count, std::size_t genes);

    /// Fills the states' columns of the droplets' evidence. A droplet meets profiles made without its own
    /// fold: otherwise a cell, or a doublet's parents, would fit a state by having helped to make it. Runs on
    /// all threads.
    void deconvolve(std::span<const Damped* const> droplets, const Folds& folds,
                    Table<float>& evidence) const;

    /// The best single state of each droplet.
    [[nodiscard]] std::vector<std::uint32_t> first_states(std::span<const Damped* const> droplets,
                                                          const Folds& folds) const;

private:
    /// Sets a row of `ratios` to each gene's log ratio of the mixture to state `first`.
    void set_mixture(std::size_t fold, std::size_t first, std::size_t second, float share,
                     GeneWeights& ratios, std::size_t row) const;
    struct Mixture {
        float gain = 0;
        std::size_t second = 0;
    };
    /// Of droplets that have one fold and one best single state.
    [[nodiscard]] std::vector<Mixture> best_mixtures(std::span<const Damped* const> droplets,
                                                     std::size_t fold, std::size_t first) const;

    std::size_t count_;
    /// For each fold: states by genes.
    std::vector<Table<float>> profiles_;
    std::vector<Table<float>> reciprocals_;
    std::vector<GeneWeights> log_profiles_;
    /// Minus infinity for empty states and the padding.
    std::vector<float> log_cells_;
    /// The usual column::size of each state, and of each two together.
    std::vector<float> sizes_;
    Table<float> log_pair_sizes_;
};

/// How many states a round divides `cells` into.
[[nodiscard]] std::size_t state_count(std::size_t cells);

}  // namespace untwin::scoring
