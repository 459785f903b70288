#pragma once

#include <cstdint>
#include <vector>

#include "numeric/linalg/expression.hpp"
#include "numeric/linalg/principal_axes.hpp"

namespace untwin {

/// What makes a gene variable.
enum class Variation : std::uint8_t {
    /// Its variance, which favours the genes that most molecules come from.
    total,
    /// Its variance beyond that of genes with a similar mean, which also finds the markers of rare types.
    excess
};

inline constexpr std::size_t most_surveyed_cells = 8192;

/// The `count` genes that vary most among the ascending `cells`, ascending. Counts are scaled to the cells'
/// median depth. Collective.
[[nodiscard]] std::vector<GeneId> variable_genes(const Expression& expression, std::span<const CellId> cells,
                                                 std::size_t count, Variation variation);

/// Principal components of some genes. The same on every rank.
struct CellSpace {
    /// Fits the axes to the ascending `cells`. Collective.
    CellSpace(const Expression& expression, std::span<const CellId> cells, std::vector<GeneId> chosen,
              const PrincipalAxesOptions& options);

    /// The coordinates of this rank's cells `cells`.
    [[nodiscard]] Table<float> locate(const Expression& expression, std::span<const CellId> cells) const;

    std::vector<GeneId> genes;
    PrincipalAxes axes;
};

}  // namespace untwin
