#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "methods/scored/droplets.hpp"

namespace untwin::scoring {

/// Droplets are dealt into folds. Each is deconvolved into states made from the other folds, and each network
/// leaves one fold out. A synthetic doublet is in the fold of both its parents.
inline constexpr std::size_t fold_count = 4;
using Folds = std::vector<std::uint8_t>;

/// How one synthetic doublet is made.
struct Recipe {
    std::uint32_t first = 0;
    std::uint32_t second = 0;
    /// An index into `yields`.
    std::uint32_t kind = 0;
    float yield = 1;
    /// The second cell is thinned to this first.
    float second_yield = 1;
    /// Of the molecules.
    float first_share = 0;
    /// For the thinning.
    std::uint64_t key = 0;
};

/// Folds whose sizes differ by at most one.
[[nodiscard]] Folds deal_folds(std::size_t count, Rng& rng);

/// Folds that any rank can tell from the cells' numbers.
[[nodiscard]] Folds folds_by_number(std::span<const CellId> cells);

/// Pairs of distinct cells of one fold, drawn by `singlet`, each cell's chance of being one. Every fold needs
/// two cells.
[[nodiscard]] std::vector<Recipe> draw_recipes(std::span<const float> totals, std::span<const float> singlet,
                                               const Folds& folds, const YieldWeights& weights,
                                               std::size_t count, Rng& rng);

/// For cells that were brought to one depth: gives the doublets the uneven shares that real ones have.
void make_uneven(std::span<Recipe> recipes);

/// Sums each recipe's parents, and keeps each molecule with the chance of its yield. The result views both.
[[nodiscard]] DropletSource synthetic_doublets(const Droplets& cells, std::span<const Recipe> recipes);

}  // namespace untwin::scoring
