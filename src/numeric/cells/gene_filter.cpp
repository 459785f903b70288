#include "numeric/cells/gene_filter.hpp"

#include <algorithm>
#include <bit>

#include "base/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/cells/gene_filter.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<std::uint32_t, 16>;
constexpr std::size_t lanes = hn::MaxLanes(Words());

/// Copies the kept entries, each as one word, and returns their number. `out` has room for all.
std::size_t copy_kept(std::span<const GeneCount> entries, const std::uint8_t* is_kept,
                      const std::uint32_t* bits, std::uint32_t* out) {
    std::size_t kept = 0;
    const auto copy_singly = [&](std::span<const GeneCount> some) {
#pragma GCC unroll 4
        for (const GeneCount entry : some) {
            out[kept] = std::bit_cast<std::uint32_t>(entry);
            kept += is_kept[entry.gene];
        }
    };
    std::size_t at = 0;
    // Narrower vectors lose to the plain loop.
    for (const Words tag; lanes == 16 && at + lanes <= entries.size(); at += lanes) {
        // A cell's next genes mostly lie so close that one vector holds all their bits.
        const std::uint32_t first = entries[at].gene / 32U;
        if (entries[at + lanes - 1].gene / 32U - first >= lanes) {
            copy_singly(entries.subspan(at, lanes));
            continue;
        }
        __builtin_prefetch(entries.data() + at + 32 * lanes);
        const auto words = hn::LoadU(tag, reinterpret_cast<const std::uint32_t*>(&entries[at]));
        const auto place =
            hn::Sub(hn::ShiftRight<5>(hn::And(words, hn::Set(tag, 0xffffU))), hn::Set(tag, first));
        const auto wanted =
            hn::TestBit(hn::TableLookupLanes(hn::LoadU(tag, bits + first), hn::IndicesFromVec(tag, place)),
                        hn::Shl(hn::Set(tag, 1), hn::And(words, hn::Set(tag, 31))));
        hn::StoreU(hn::Compress(words, wanted), tag, out + kept);
        kept += hn::CountTrue(tag, wanted);
    }
    copy_singly(entries.subspan(at));
    return kept;
}

}  // namespace
}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(copy_kept);

GeneFilter::GeneFilter(std::size_t gene_count, std::span<const GeneId> chosen)
    : numbers_(gene_count), is_kept_(gene_count), bits_(gene_count / 32 + 16) {
    for (GeneId number = 0; const GeneId gene : chosen) {
        numbers_[gene] = number++;
        is_kept_[gene] = 1;
        bits_[gene / 32] |= 1U << gene % 32;
    }
}

std::size_t GeneFilter::count(const PackedCells& cells, std::size_t cell, CellScratch& scratch) const {
    scratch.genes.resize(cells.length(cell));
    scratch.values.resize(cells.length(cell));
    if (cells.is_packed(cell))
        return HWY_DYNAMIC_DISPATCH(copy_kept)(cells.packed(cell), is_kept_.data(), bits_.data(),
                                               scratch.genes.data());
    std::size_t kept = 0;
    // The next entry overwrites one that is not kept. A branch would be unforeseeable.
    cells.for_each(cell, [&, is_kept = is_kept_.data()](GeneId gene, float value) {
        scratch.genes[kept] = gene;
        scratch.values[kept] = value;
        kept += is_kept[gene];
    });
    return kept;
}

CellView GeneFilter::apply(const PackedCells& cells, std::size_t cell, CellScratch& scratch) const {
    const std::size_t kept = count(cells, cell, scratch);
    const std::span genes(scratch.genes.data(), kept);
    if (cells.is_packed(cell)) {
        std::ranges::transform(genes, scratch.values.begin(),
                               [](GeneId word) { return static_cast<float>(static_cast<int>(word >> 16U)); });
    }
    const GeneId gene_bits = cells.is_packed(cell) ? 0xffffU : UINT32_MAX;
#pragma GCC unroll 4
    for (GeneId& gene : genes) gene = numbers_[gene & gene_bits];
    return {genes, {scratch.values.data(), kept}};
}

void GeneFilter::spread(const PackedCells& cells, std::size_t cell, CellScratch& scratch,
                        std::span<std::uint16_t> counts) const {
    const std::size_t kept = count(cells, cell, scratch);
    const GeneId* const numbers = numbers_.data();
#pragma GCC unroll 4
    for (const GeneId word : std::span(scratch.genes).first(kept))
        counts[numbers[word & 0xffffU]] = static_cast<std::uint16_t>(word >> 16U);
}

SparseCells select_genes(const PackedCells& cells, std::span<const GeneId> genes) {
    const GeneFilter filter(cells.gene_count(), genes);
    PerThread<CellScratch> scratch;
    std::vector<std::uint32_t> lengths(cells.size());
    parallel_ranges(cells.size(), 128, [&](Range range) {
        for (std::size_t at = range.begin; at < range.end; ++at)
            lengths[at] = static_cast<std::uint32_t>(filter.count(cells, at, scratch.local()));
    });
    auto result = SparseCells::with_lengths(genes.size(), lengths);
    parallel_ranges(cells.size(), result.cells_per_filler(), [&](Range range) {
        for (std::size_t at = range.begin; at < range.end; ++at)
            result.set(at, filter.apply(cells, at, scratch.local()));
    });
    return result;
}

}  // namespace untwin
#endif
