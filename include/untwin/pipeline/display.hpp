#pragma once

#include <vector>

#include "untwin/cluster/embedding.hpp"

namespace untwin {

struct SampleResult;

/// What the report needs of a capture's values, for a bounded sample of its cells. Whole on the last rank
/// only.
struct Display {
    /// Indices into SampleResult::cells, ascending.
    std::vector<CellId> cells;
    /// Their principal components; the first `components` columns count.
    Table<float> coordinates;
    std::size_t components = 0;
    /// Genes, ascending, and the cells' expression of them.
    std::vector<GeneId> genes;
    SparseCells expression;
};

/// The few genes worth showing, most telling first: each cluster's best marker, then each one's next, and so
/// on; last, those that rescued a group.
[[nodiscard]] std::vector<GeneId> display_genes(const SampleResult& sample);

/// The sample includes the ascending cells `required`. Collective.
[[nodiscard]] Display collect_display(const Expression& expression, const Embedding& embedding,
                                      std::span<const GeneId> genes, std::span<const CellId> required,
                                      std::uint64_t seed);

}  // namespace untwin
