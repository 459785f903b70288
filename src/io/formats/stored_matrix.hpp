#pragma once

#include "io/store/element.hpp"
#include "io/store/large_counts.hpp"
#include "io/store/pieces.hpp"
#include "io/store/tiles.hpp"

namespace untwin::io {

/// A matrix in a store: a dense array, or a group of `data`, `indices` and `indptr`.
class StoredMatrix {
public:
    /// `major` is what a dense array's rows are, or what `indptr` counts. Checks the shape and the offsets.
    StoredMatrix(Node node, Major major, std::uint64_t cells, std::uint64_t genes);

    [[nodiscard]] std::size_t cells() const { return cells_; }
    [[nodiscard]] std::size_t genes() const { return genes_; }
    [[nodiscard]] bool is_dense() const { return offsets_.empty(); }
    [[nodiscard]] bool is_compressed_by_gene() const { return !is_dense() && major_ == Major::genes; }
    /// An estimate where the matrix is dense.
    [[nodiscard]] std::uint64_t nonzeros() const { return nonzeros_; }
    /// As in Source.
    [[nodiscard]] std::uint64_t chunk_values() const;

    /// The values of `cells`, unchecked.
    [[nodiscard]] SparseCells read(Range cells, LargeValues large) const;
    /// The first few cells; genes stand for them where that is how the matrix is compressed.
    [[nodiscard]] SparseCells sample() const;

private:
    [[nodiscard]] SparseCells read_runs(Range runs, LargeValues large) const;
    [[nodiscard]] SparseCells read_by_gene(Range cells, LargeValues large) const;
    [[nodiscard]] SparseCells read_dense(Range cells, std::size_t expected, LargeValues large) const;

    Node node_;
    Major major_;
    std::size_t cells_;
    std::size_t genes_;
    std::uint64_t nonzeros_ = 0;
    Buffer<std::int64_t> offsets_;
    /// Of a sparse matrix with values.
    mutable std::optional<NumberList> indices_;
    mutable std::optional<NumberList> values_;
};

}  // namespace untwin::io
