#pragma once

#include <array>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "methods/decon/cell_pairs.hpp"
#include "methods/decon/deconvolve.hpp"
#include "methods/decon/references.hpp"

namespace untwin {

/// The ways to mix a pair, under the R package's names, with the weight of the first cell.
struct Mixture {
    std::string_view name;
    double weight;
};
inline constexpr std::array<Mixture, 3> mixtures{{{"even", 0.5}, {"one", 0.7}, {"two", 0.3}}};

/// The parents of the synthetic doublets of two references.
struct ParentSet {
    std::int32_t reference1 = 0;
    std::int32_t reference2 = 0;
    std::vector<CellPair> pairs;
};

/// A set for each pair of references, with no cells drawn yet.
[[nodiscard]] std::vector<ParentSet> reference_pairs(std::size_t references);

/// The cells of each reference, given each cell's cluster.
[[nodiscard]] std::vector<std::vector<CellId>> cells_of_references(const Merge& merge,
                                                                   std::span<const std::int32_t> clusters);

/// Draws `count` pairs with replacement.
void draw_parents(ParentSet& set, const std::vector<std::vector<CellId>>& cells_of, std::size_t count,
                  Rng rng);

/// Each set's pairs, for multiply_pairs.
[[nodiscard]] std::vector<std::span<CellPair>> pairs_of(std::span<ParentSet> sets);

/// The mean profile, in percent, of each of the first `mixture_count` mixtures of each set: a row each, set
/// by set. The pairs have their products, and `summary_of` describes their cells. Runs on all threads.
[[nodiscard]] Table<double> synthetic_profiles(const Deconvolver& model,
                                               const std::function<CellSummary(CellId)>& summary_of,
                                               std::span<const ParentSet> sets, std::size_t mixture_count);

}  // namespace untwin
