#pragma once

#include <memory>

#include "numeric/cells/sparse_cells.hpp"

namespace untwin {

/// A non-zero count, in half the room of a CellView's entry.
struct GeneCount {
    std::uint16_t gene;
    std::uint16_t count;
};

/// One thread's room for a cell.
struct CellScratch {
    Buffer<GeneId> genes;
    Buffer<float> values;
};

/// SparseCells that no longer change, and that copies share. They may be held as GeneCounts, which changes no
/// result.
class PackedCells {
public:
    /// Keeps the cells as they are; CellPacker makes them smaller.
    PackedCells(SparseCells cells = {}) : plain_(std::make_shared<SparseCells>(std::move(cells))) {}
    /// The same without a copy. The cells must outlive the result.
    [[nodiscard]] static PackedCells view_of(const SparseCells& cells);

    [[nodiscard]] std::size_t size() const { return plain_->size(); }
    [[nodiscard]] std::size_t gene_count() const { return plain_->gene_count; }
    [[nodiscard]] std::size_t nonzeros() const { return plain_->nonzeros(); }
    [[nodiscard]] std::size_t length(std::size_t cell) const {
        return plain_->offsets[cell + 1] - plain_->offsets[cell];
    }
    [[nodiscard]] double total(std::size_t cell) const;

    /// Whether the cells are held as GeneCounts, and so have only whole values above zero.
    [[nodiscard]] bool is_packed() const { return packed_ != nullptr; }
    /// Requires is_packed().
    [[nodiscard]] std::span<const GeneCount> packed(std::size_t cell) const {
        return {packed_->data() + plain_->offsets[cell], length(cell)};
    }
    /// Of cells that no CellPacker made.
    [[nodiscard]] const SparseCells& plain() const;

    /// The cell, which may lie in `scratch`.
    [[nodiscard]] CellView view(std::size_t cell, CellScratch& scratch) const;
    [[nodiscard]] SparseCells unpacked() const;

    /// Calls `visit(gene, value)` for each of the cell's entries; the value is an integer or a float.
    template <class Visit>
    void for_each(std::size_t cell, const Visit& visit) const {
        if (is_packed()) {
#pragma GCC unroll 4
            for (const GeneCount entry : packed(cell)) visit(GeneId{entry.gene}, entry.count);
            return;
        }
        const CellView entries = (*plain_)[cell];
        for (std::size_t at = 0; at < entries.size(); ++at) visit(entries.genes[at], entries.values[at]);
    }

    friend bool operator==(const PackedCells& left, const PackedCells& right) {
        return left.unpacked() == right.unpacked();
    }

private:
    friend class CellPacker;

    /// Only the offsets, where there is `packed_`.
    std::shared_ptr<const SparseCells> plain_;
    std::shared_ptr<const Buffer<GeneCount>> packed_;
};

/// Joins batches of cells, as GeneCounts for as long as all entries fit them.
class CellPacker {
public:
    /// Address space for `expected` values is taken at once.
    CellPacker(std::size_t gene_count, std::size_t expected);

    /// Runs on all threads.
    void append(const SparseCells& cells);
    [[nodiscard]] PackedCells finish() &&;

private:
    bool append_packed(const SparseCells& cells);

    std::size_t expected_;
    bool fits_;
    SparseCells plain_;
    Buffer<GeneCount> packed_;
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
