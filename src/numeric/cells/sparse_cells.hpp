#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.hpp"

namespace untwin {

using CellId = std::uint32_t;
using GeneId = std::uint32_t;

/// One cell's non-zero values, by ascending gene.
struct CellView {
    std::span<const GeneId> genes;
    std::span<const float> values;

    [[nodiscard]] std::size_t size() const { return genes.size(); }
    [[nodiscard]] double total() const;
};

/// Cells by genes, compressed by cell. Within a cell genes ascend strictly, and values are finite and not
/// zero.
struct SparseCells {
    std::size_t gene_count = 0;
    std::vector<std::uint64_t> offsets{0};
    Buffer<GeneId> genes;
    Buffer<float> values;

    [[nodiscard]] std::size_t size() const { return offsets.size() - 1; }
    [[nodiscard]] std::size_t nonzeros() const { return offsets.back(); }

    CellView operator[](std::size_t cell) const {
        const std::size_t length = offsets[cell + 1] - offsets[cell];
        return {{genes.data() + offsets[cell], length}, {values.data() + offsets[cell], length}};
    }

    [[nodiscard]] std::vector<CellView> views() const;

    void push_back(CellView cell);

    /// Sets the offsets alone.
    void set_lengths(std::span<const std::uint32_t> lengths);

    /// Room for cells with these numbers of non-zeros, for the caller to fill.
    [[nodiscard]] static SparseCells with_lengths(std::size_t gene_count,
                                                  std::span<const std::uint32_t> lengths);

    /// Fills a cell's room with as many entries.
    void set(std::size_t cell, CellView entries);

    /// How many cells a thread should fill at a time, so that two seldom wait for the same fresh page.
    [[nodiscard]] std::size_t cells_per_filler() const;

    bool operator==(const SparseCells&) const = default;
};

/// Genes by cells: row g lists the cells that have gene g.
[[nodiscard]] SparseCells transposed(const SparseCells& cells);

}  // namespace untwin
