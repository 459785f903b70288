#include "numeric/cells/packed_cells.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "base/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/cells/packed_cells.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

static_assert(std::endian::native == std::endian::little, "vector loops read a GeneCount as one word");

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

// The compiler vectorises these loops for each processor.

HWY_INLINE std::uint32_t word_of(const GeneCount& entry) {
    std::uint32_t word = 0;
    std::memcpy(&word, &entry, sizeof word);
    return word;
}

/// Returns whether all values fit.
bool pack_entries(CellView entries, GeneCount* __restrict out) {
    constexpr float all_whole_from = 0x1p23F;
    std::uint32_t misfits = 0;
    for (std::size_t at = 0; at < entries.size(); ++at) {
        // The sum's low bits are the nearest whole number.
        const std::uint32_t count =
            std::bit_cast<std::uint32_t>(entries.values[at] + all_whole_from) & 0xffffU;
        misfits |= static_cast<float>(static_cast<std::int32_t>(count)) != entries.values[at] ? 1U : 0U;
        const std::uint32_t word = entries.genes[at] | count << 16U;
        std::memcpy(out + at, &word, sizeof word);
    }
    return misfits == 0;
}

void unpack_entries(std::span<const GeneCount> entries, GeneId* __restrict genes, float* __restrict values) {
    for (std::size_t at = 0; at < entries.size(); ++at) {
        genes[at] = word_of(entries[at]) & 0xffffU;
        values[at] = static_cast<float>(static_cast<std::int32_t>(word_of(entries[at]) >> 16U));
    }
}

/// No gene comes twice, so the sum fits.
std::uint32_t sum_counts(std::span<const GeneCount> entries) {
    std::uint32_t sum = 0;
    for (const GeneCount& entry : entries) sum += word_of(entry) >> 16U;
    return sum;
}

}  // namespace
}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(pack_entries);
HWY_EXPORT(unpack_entries);
HWY_EXPORT(sum_counts);

PackedCells PackedCells::view_of(const SparseCells& cells) {
    PackedCells view;
    view.plain_ = {std::shared_ptr<void>(), &cells};
    return view;
}

double PackedCells::total(std::size_t cell) const {
    return is_packed() ? HWY_DYNAMIC_DISPATCH(sum_counts)(packed(cell)) : (*plain_)[cell].total();
}

const SparseCells& PackedCells::plain() const {
    if (is_packed()) throw std::logic_error("packed cells were taken for plain ones");
    return *plain_;
}

CellView PackedCells::view(std::size_t cell, CellScratch& scratch) const {
    if (!is_packed()) return (*plain_)[cell];
    scratch.genes.resize(length(cell));
    scratch.values.resize(length(cell));
    HWY_DYNAMIC_DISPATCH(unpack_entries)(packed(cell), scratch.genes.data(), scratch.values.data());
    return {scratch.genes, scratch.values};
}

SparseCells PackedCells::unpacked() const {
    return select_cells(*this, indices_of({0, size()}));
}

CellPacker::CellPacker(std::size_t gene_count, std::size_t expected)
    : expected_(expected), fits_(gene_count <= std::size_t{UINT16_MAX} + 1) {
    plain_.gene_count = gene_count;
    if (fits_) packed_.reserve(expected);
}

bool CellPacker::append_packed(const SparseCells& cells) {
    const std::size_t start = plain_.nonzeros();
    packed_.resize(start + cells.nonzeros());
    std::atomic<bool> fit = true;
    parallel_ranges(cells.nonzeros(), cells.nonzeros() / thread_count() + 1, [&](Range range) {
        const CellView entries{std::span(cells.genes).subspan(range.begin, range.size()),
                               std::span(cells.values).subspan(range.begin, range.size())};
        if (!HWY_DYNAMIC_DISPATCH(pack_entries)(entries, packed_.data() + start + range.begin)) fit = false;
    });
    return fit;
}

void CellPacker::append(const SparseCells& cells) {
    const std::size_t start = plain_.nonzeros();
    if (!fits_ || !append_packed(cells)) {
        plain_.genes.reserve(expected_);
        plain_.values.reserve(expected_);
        plain_.genes.resize(start + cells.nonzeros());
        plain_.values.resize(start + cells.nonzeros());
        // A slab at a time, so that no value is held twice.
        constexpr std::size_t slab = std::size_t{1} << 20U;
        for (std::size_t first = 0; fits_ && first < start; first += slab) {
            const auto entries = std::span(packed_).subspan(first, std::min(slab, start - first));
            HWY_DYNAMIC_DISPATCH(unpack_entries)(entries, &plain_.genes[first], &plain_.values[first]);
            release_bulk(entries.data(), entries.size_bytes());
        }
        fits_ = false;
        packed_ = Buffer<GeneCount>();
        parallel_for(2, [&](std::size_t list) {
            if (list == 0) std::ranges::copy(cells.genes, plain_.genes.data() + start);
            if (list == 1) std::ranges::copy(cells.values, plain_.values.data() + start);
        });
    }
    for (const std::uint64_t offset : std::span(cells.offsets).subspan(1))
        plain_.offsets.push_back(start + offset);
}

PackedCells CellPacker::finish() && {
    PackedCells cells(std::move(plain_));
    if (fits_) cells.packed_ = std::make_shared<Buffer<GeneCount>>(std::move(packed_));
    return cells;
}

PackedCells packed_copy(const SparseCells& cells) {
    CellPacker packer(cells.gene_count, cells.nonzeros());
    packer.append(cells);
    return std::move(packer).finish();
}

std::vector<double> cell_totals(const PackedCells& cells) {
    std::vector<double> totals(cells.size());
    parallel_ranges(cells.size(), 128, [&](Range range) {
        for (std::size_t cell = range.begin; cell < range.end; ++cell) totals[cell] = cells.total(cell);
    });
    return totals;
}

SparseCells select_cells(const PackedCells& cells, std::span<const CellId> chosen) {
    std::vector<std::uint32_t> lengths;
    lengths.reserve(chosen.size());
    for (const CellId cell : chosen) lengths.push_back(static_cast<std::uint32_t>(cells.length(cell)));
    auto result = SparseCells::with_lengths(cells.gene_count(), lengths);
    parallel_ranges(chosen.size(), result.cells_per_filler(), [&](Range range) {
        CellScratch scratch;
        for (std::size_t at = range.begin; at < range.end; ++at)
            result.set(at, cells.view(chosen[at], scratch));
    });
    return result;
}

}  // namespace untwin
#endif
