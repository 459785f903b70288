#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "numeric/linalg/expression.hpp"

namespace untwin {

struct SampleResult;

/// What the report needs of a capture's values, for a bounded sample of its cells. Whole on the last rank
/// only.
struct Display {
    /// Indices into SampleResult::cells, ascending.
    std::vector<CellId> cells;
    /// Their places on a UMAP, and whether that is the input's own.
    Table<float> map;
    bool own_map = false;
    /// Genes, ascending, and the cells' expression of them.
    std::vector<GeneId> genes;
    SparseCells expression;
};

/// A group that keeps some cell from being called, at some threshold.
struct KeptGroup {
    /// Its place among the scored method's rescued groups, or else among DoubletDecon's groups.
    std::size_t index = 0;
    std::string_view name;
    /// Most telling first.
    std::vector<std::string_view> genes = {};
};

/// Those of the method that makes the calls, by rising index.
[[nodiscard]] std::vector<KeptGroup> kept_groups(const SampleResult& sample,
                                                 std::span<const std::string> gene_names);

/// The genes worth showing, most telling first: each cluster's best marker, then each one's next, and so on;
/// last, those that rescued a group, as far as a page has room for them.
[[nodiscard]] std::vector<GeneId> display_genes(const SampleResult& sample,
                                                std::span<const std::string> gene_names);

/// The cells to display of a capture of `count`, ascending. They include those that DoubletDecon surveys if
/// it can use all cells, so that the map can show what each merge flags. Where many `captures` share the
/// page, they are only some of those.
[[nodiscard]] std::vector<CellId> display_cells(std::size_t count, std::size_t captures, std::uint64_t seed);

/// Sends the last rank the displayed cells' expression of `genes`. Collective.
void collect_expression(Display& display, const Expression& expression, std::span<const GeneId> genes);

/// Takes the input's own UMAP if that places all the displayed cells, which are its rows `barcodes`.
void take_own_map(Display& display, const Table<float>& places, std::span<const CellId> barcodes);

}  // namespace untwin
