#include "numeric/linalg/expression.hpp"

#include "base/parallel.hpp"
#include "numeric/cells/gene_filter.hpp"
#include "numeric/linalg/kernels.hpp"

namespace untwin {

void Expression::convert(std::size_t cell, std::span<const float> values, std::span<float> out) const {
    if (from_counts()) {
        scaled_log1p(values, static_cast<float>(molecules / shard.mine(totals)[cell]), out);
    } else if (values.data() != out.data()) {
        std::ranges::copy(values, out.begin());
    }
}

PackedCells Expression::of(std::span<const CellId> cells, std::span<const GeneId> genes) const {
    const GeneFilter filter(shard.gene_count(), genes);
    CellPacker result(genes.size(), cells.size());
    parallel_ranges(cells.size(), 128, [&](Range range) {
        CellScratch scratch;
        for (std::size_t at = range.begin; at < range.end; ++at) {
            const CellView kept = filter.apply(shard.cells(), cells[at], scratch);
            convert(cells[at], kept.values, scratch.values);
            result.set_plain(at, kept);
        }
    });
    return std::move(result).finish();
}

}  // namespace untwin
