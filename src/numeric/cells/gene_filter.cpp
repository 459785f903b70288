#include "numeric/cells/gene_filter.hpp"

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
/// Narrower vectors lose to the plain loops.
constexpr bool use_vectors = lanes == 16;

/// A cell's next genes mostly lie so close that one vector holds all their bits, which spares a gather.
HWY_INLINE hn::Mask<Words> are_kept(const std::uint32_t* bits, const GeneId* genes) {
    const Words tag;
    const hn::RebindToSigned<Words> indices;
    const auto gene = hn::LoadU(tag, genes);
    const auto word = hn::BitCast(indices, hn::ShiftRight<5>(gene));
    const std::uint32_t first = genes[0] / 32;
    const auto words =
        genes[lanes - 1] / 32 - first < lanes
            ? hn::TableLookupLanes(
                  hn::LoadU(tag, bits + first),
                  hn::IndicesFromVec(tag, hn::Sub(word, hn::Set(indices, static_cast<int>(first)))))
            : hn::GatherIndex(tag, bits, word);
    return hn::TestBit(words, hn::Shl(hn::Set(tag, 1), hn::And(gene, hn::Set(tag, 31))));
}

HWY_INLINE std::uint32_t is_kept(const std::uint32_t* bits, GeneId gene) {
    return bits[gene / 32] >> gene % 32 & 1U;
}

std::size_t count_kept(CellView cell, const std::uint32_t* bits) {
    std::size_t kept = 0;
    std::size_t at = 0;
    for (; use_vectors && at + lanes <= cell.size(); at += lanes)
        kept += hn::CountTrue(Words(), are_kept(bits, &cell.genes[at]));
    for (; at < cell.size(); ++at) kept += is_kept(bits, cell.genes[at]);
    return kept;
}

/// `genes` and `values` have room for the whole cell.
std::size_t copy_kept(CellView cell, const std::uint32_t* bits, GeneId* genes, float* values) {
    const Words tag;
    const hn::RebindToFloat<Words> floats;
    std::size_t kept = 0;
    std::size_t at = 0;
    for (; use_vectors && at + lanes <= cell.size(); at += lanes) {
        const auto wanted = are_kept(bits, &cell.genes[at]);
        hn::StoreU(hn::Compress(hn::LoadU(tag, &cell.genes[at]), wanted), tag, genes + kept);
        hn::StoreU(hn::Compress(hn::LoadU(floats, &cell.values[at]), hn::RebindMask(floats, wanted)), floats,
                   values + kept);
        kept += hn::CountTrue(tag, wanted);
    }
    for (; at < cell.size(); ++at) {
        const GeneId gene = genes[kept] = cell.genes[at];
        values[kept] = cell.values[at];
        kept += is_kept(bits, gene);
    }
    return kept;
}

}  // namespace
}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(count_kept);
HWY_EXPORT(copy_kept);

GeneFilter::GeneFilter(std::size_t gene_count, std::span<const GeneId> chosen)
    : numbers_(gene_count), bits_(gene_count / 32 + 16) {
    for (const GeneId gene : chosen) {
        numbers_[gene] = static_cast<GeneId>(size_++);
        bits_[gene / 32] |= 1U << gene % 32;
    }
}

std::size_t GeneFilter::count(CellView cell) const {
    return HWY_DYNAMIC_DISPATCH(count_kept)(cell, bits_.data());
}

CellView GeneFilter::apply(CellView cell, CellScratch& scratch) const {
    scratch.genes.resize(cell.size());
    scratch.values.resize(cell.size());
    const std::span genes(
        scratch.genes.data(),
        HWY_DYNAMIC_DISPATCH(copy_kept)(cell, bits_.data(), scratch.genes.data(), scratch.values.data()));
    for (GeneId& gene : genes) gene = numbers_[gene];
    return {genes, {scratch.values.data(), genes.size()}};
}

SparseCells select(const PackedCells& cells, std::span<const CellId> chosen, std::span<const GeneId> genes) {
    const GeneFilter filter(cells.gene_count(), genes);
    PerThread<CellScratch> scratch;
    std::vector<std::uint32_t> lengths(chosen.size());
    parallel_ranges(chosen.size(), 128, [&](Range range) {
        for (std::size_t at = range.begin; at < range.end; ++at)
            lengths[at] = static_cast<std::uint32_t>(filter.count(cells.view(chosen[at], scratch.local())));
    });
    auto result = SparseCells::with_lengths(genes.size(), lengths);
    parallel_ranges(chosen.size(), result.cells_per_filler(), [&](Range range) {
        for (std::size_t at = range.begin; at < range.end; ++at)
            result.set(at, filter.apply(cells, chosen[at], scratch.local()));
    });
    return result;
}

SparseCells select_genes(const PackedCells& cells, std::span<const GeneId> genes) {
    return select(cells, indices_of({0, cells.size()}), genes);
}

}  // namespace untwin
#endif
