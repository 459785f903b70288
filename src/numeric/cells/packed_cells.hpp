#pragma once

#include <algorithm>
#include <memory>

#include "base/parallel.hpp"
#include "numeric/cells/sparse_cells.hpp"

namespace untwin {

/// A non-zero count, in half the room of a CellView's entry.
struct GeneCount {
    std::uint16_t gene;
    std::uint16_t count;
};

/// Calls `visit` for each entry. A processor that is busy fetching each gene's data does not fetch the
/// entries ahead by itself.
template <class Visit>
[[gnu::always_inline]] inline void for_each_entry(std::span<const GeneCount> entries, const Visit& visit) {
    constexpr std::size_t line = 64 / sizeof(GeneCount);
    constexpr std::size_t ahead = 16 * line;
    for (std::size_t at = 0; at < ahead && at < entries.size(); at += line) __builtin_prefetch(&entries[at]);
    std::size_t first = 0;
    for (; first + line <= entries.size(); first += line) {
        __builtin_prefetch(&entries[std::min(first + ahead, entries.size() - 1)]);
#pragma GCC unroll 16
        for (std::size_t at = 0; at < line; ++at) visit(entries[first + at]);
    }
    for (const GeneCount entry : entries.subspan(first)) visit(entry);
}

/// One thread's room for a cell.
struct CellScratch {
    Buffer<GeneId> genes;
    Buffer<float> values;
};

/// SparseCells that no longer change, and that copies share. A cell may be held as GeneCounts, which changes
/// no result.
class PackedCells {
public:
    /// Keeps the cells as they are; CellPacker makes them smaller.
    PackedCells(SparseCells cells = {}) : plain_(std::make_shared<SparseCells>(std::move(cells))) {}
    /// The same without a copy. The cells must outlive the result.
    [[nodiscard]] static PackedCells view_of(const SparseCells& cells);

    [[nodiscard]] std::size_t size() const { return plain_ ? plain_->size() : store_->places.size(); }
    [[nodiscard]] std::size_t gene_count() const { return plain_ ? plain_->gene_count : store_->gene_count; }
    [[nodiscard]] std::size_t nonzeros() const { return plain_ ? plain_->nonzeros() : store_->nonzeros; }
    [[nodiscard]] std::size_t length(std::size_t cell) const {
        return plain_ ? (*plain_)[cell].size() : store_->places[cell].length;
    }
    [[nodiscard]] double total(std::size_t cell) const {
        return is_packed(cell) ? store_->places[cell].packed_total : plain(cell).total();
    }

    /// Whether the cell is held as GeneCounts, and so has only whole values above zero.
    [[nodiscard]] bool is_packed(std::size_t cell) const {
        return !plain_ && store_->places[cell].packed_total > 0;
    }
    [[nodiscard]] bool has_packed_cells() const { return !plain_ && store_->has_packed_cells; }
    /// Requires is_packed(cell).
    [[nodiscard]] std::span<const GeneCount> packed(std::size_t cell) const {
        return {static_cast<const GeneCount*>(store_->places[cell].entries), length(cell)};
    }
    /// Require the opposite.
    [[nodiscard]] CellView plain(std::size_t cell) const;
    [[nodiscard]] std::vector<CellView> plain_views() const;

    /// The cell, which may lie in `scratch`.
    [[nodiscard]] CellView view(std::size_t cell, CellScratch& scratch) const;
    [[nodiscard]] SparseCells unpacked() const;

    /// Calls `visit(gene, value)` for each of the cell's entries; the value is an integer or a float.
    template <class Visit>
    void for_each(std::size_t cell, const Visit& visit) const {
        if (is_packed(cell))
            return for_each_entry(packed(cell),
                                  [&](GeneCount entry) { visit(GeneId{entry.gene}, entry.count); });
        const CellView entries = plain(cell);
        for (std::size_t at = 0; at < entries.size(); ++at) visit(entries.genes[at], entries.values[at]);
    }

    friend bool operator==(const PackedCells& left, const PackedCells& right) {
        return left.unpacked() == right.unpacked();
    }

private:
    friend class CellPacker;

    struct Place {
        /// GeneCounts, or else all genes and then all values.
        const void* entries = nullptr;
        std::uint32_t length = 0;
        /// Zero for a cell that is not packed.
        std::uint32_t packed_total = 0;
    };
    struct Store {
        std::size_t gene_count = 0;
        std::vector<Place> places;
        std::vector<Buffer<std::byte>> slabs = {};
        std::size_t nonzeros = 0;
        bool has_packed_cells = false;
    };

    /// One of the two is null.
    std::shared_ptr<const SparseCells> plain_;
    std::shared_ptr<const Store> store_;
};

/// Takes cells in any order, from any thread of a loop. Those that it is not given are empty.
class CellPacker {
public:
    CellPacker(std::size_t gene_count, std::size_t cells)
        : store_{gene_count, std::vector<PackedCells::Place>(cells)} {}

    /// Holds the cell as GeneCounts if its entries fit them.
    void set(std::size_t cell, CellView entries);
    void set_plain(std::size_t cell, CellView entries);
    /// Sets the cells from `first` on. Runs on all threads.
    void set(std::size_t first, const SparseCells& cells);

    [[nodiscard]] PackedCells finish() &&;

private:
    /// At the end of this thread's last slab.
    std::byte* room_for(std::size_t bytes);

    PackedCells::Store store_;
    PerThread<std::vector<Buffer<std::byte>>> slabs_;
};

[[nodiscard]] PackedCells packed_copy(const SparseCells& cells);

/// Each cell's sum of values.
[[nodiscard]] std::vector<double> cell_totals(const PackedCells& cells);

/// The cells `chosen`, in that order.
[[nodiscard]] SparseCells select_cells(const PackedCells& cells, std::span<const CellId> chosen);
[[nodiscard]] inline SparseCells select_cells(const SparseCells& cells, std::span<const CellId> chosen) {
    return select_cells(PackedCells::view_of(cells), chosen);
}

}  // namespace untwin
