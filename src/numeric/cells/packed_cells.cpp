#include "numeric/cells/packed_cells.hpp"

#include <algorithm>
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

/// Returns the sum of the values, or zero unless all fit. No gene comes twice, so the sum has 32 bits.
std::uint32_t pack_entries(CellView entries, std::byte* __restrict out) {
    constexpr float all_whole_from = 0x1p23F;
    std::uint32_t misfits = 0;
    std::uint32_t total = 0;
    for (std::size_t at = 0; at < entries.size(); ++at) {
        // The sum's low bits are the nearest whole number.
        const std::uint32_t count =
            std::bit_cast<std::uint32_t>(entries.values[at] + all_whole_from) & 0xffffU;
        misfits |= static_cast<float>(static_cast<std::int32_t>(count)) != entries.values[at] ? 1U : 0U;
        total += count;
        const std::uint32_t word = entries.genes[at] | count << 16U;
        std::memcpy(out + at * sizeof word, &word, sizeof word);
    }
    return misfits == 0 ? total : 0;
}

void unpack_entries(std::span<const GeneCount> entries, GeneId* __restrict genes, float* __restrict values) {
    for (std::size_t at = 0; at < entries.size(); ++at) {
        genes[at] = word_of(entries[at]) & 0xffffU;
        values[at] = static_cast<float>(static_cast<std::int32_t>(word_of(entries[at]) >> 16U));
    }
}

}  // namespace
}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(pack_entries);
HWY_EXPORT(unpack_entries);

PackedCells PackedCells::view_of(const SparseCells& cells) {
    PackedCells view;
    view.plain_ = {std::shared_ptr<void>(), &cells};
    return view;
}

CellView PackedCells::plain(std::size_t cell) const {
    if (plain_) return (*plain_)[cell];
    const auto [entries, length, packed_total] = store_->places[cell];
    if (packed_total > 0) throw std::logic_error("a packed cell was taken for a plain one");
    const auto* genes = static_cast<const GeneId*>(entries);
    return {{genes, length}, {reinterpret_cast<const float*>(genes + length), length}};
}

std::vector<CellView> PackedCells::plain_views() const {
    std::vector<CellView> all(size());
    for (std::size_t cell = 0; cell < size(); ++cell) all[cell] = plain(cell);
    return all;
}

CellView PackedCells::view(std::size_t cell, CellScratch& scratch) const {
    if (!is_packed(cell)) return plain(cell);
    scratch.genes.resize(length(cell));
    scratch.values.resize(length(cell));
    HWY_DYNAMIC_DISPATCH(unpack_entries)(packed(cell), scratch.genes.data(), scratch.values.data());
    return {scratch.genes, scratch.values};
}

SparseCells PackedCells::unpacked() const {
    return select_cells(*this, indices_of({0, size()}));
}

std::byte* CellPacker::room_for(std::size_t bytes) {
    auto& slabs = slabs_.local();
    if (slabs.empty() || slabs.back().size() + bytes > slabs.back().capacity()) {
        // Whole huge pages, which cost no memory until they are touched.
        const std::size_t usual = huge_page << std::min<std::size_t>(slabs.size(), 5);
        slabs.emplace_back().reserve(round_up(bytes + 1, usual));
    }
    const std::size_t start = slabs.back().size();
    slabs.back().resize(start + bytes);
    return slabs.back().data() + start;
}

void CellPacker::set(std::size_t cell, CellView entries) {
    if (store_.gene_count <= std::size_t{UINT16_MAX} + 1) {
        const std::size_t bytes = entries.size() * sizeof(GeneCount);
        std::byte* const room = room_for(bytes);
        const std::uint32_t total = HWY_DYNAMIC_DISPATCH(pack_entries)(entries, room);
        store_.places[cell] = {room, static_cast<std::uint32_t>(entries.size()), total};
        if (total > 0) return;
        slabs_.local().back().resize(slabs_.local().back().size() - bytes);
    }
    set_plain(cell, entries);
}

void CellPacker::set_plain(std::size_t cell, CellView entries) {
    std::byte* const room = room_for(entries.genes.size_bytes() + entries.values.size_bytes());
    std::ranges::copy(std::as_bytes(entries.values),
                      std::ranges::copy(std::as_bytes(entries.genes), room).out);
    store_.places[cell] = {room, static_cast<std::uint32_t>(entries.size()), 0};
}

void CellPacker::set(std::size_t first, const SparseCells& cells) {
    parallel_ranges(cells.size(), 128, [&](Range range) {
        for (std::size_t cell = range.begin; cell < range.end; ++cell) set(first + cell, cells[cell]);
    });
}

PackedCells CellPacker::finish() && {
    slabs_.for_each([&](auto& slabs) { std::ranges::move(slabs, std::back_inserter(store_.slabs)); });
    for (const PackedCells::Place& place : store_.places) {
        store_.nonzeros += place.length;
        store_.has_packed_cells |= place.packed_total > 0;
    }
    PackedCells cells;
    cells.plain_ = nullptr;
    cells.store_ = std::make_shared<PackedCells::Store>(std::move(store_));
    return cells;
}

PackedCells packed_copy(const SparseCells& cells) {
    CellPacker packer(cells.gene_count, cells.size());
    packer.set(0, cells);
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
