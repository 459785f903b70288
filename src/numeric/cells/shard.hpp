#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "base/ranks/comm.hpp"
#include "numeric/cells/packed_cells.hpp"
#include "numeric/cells/table.hpp"

namespace untwin {

/// One rank's part of a matrix whose cells are spread over ranks in consecutive ranges, some perhaps empty.
/// A CellId counts over all ranks.
class Shard {
public:
    Shard() = default;
    /// Collective: `cells` follow those of the rank before.
    Shard(Comm comm, PackedCells cells);

    [[nodiscard]] const Comm& comm() const { return comm_; }
    /// This rank's cells; the first is cell owned().begin.
    [[nodiscard]] const PackedCells& cells() const { return cells_; }
    [[nodiscard]] Range owned() const { return {starts_[comm_.rank()], starts_[comm_.rank() + 1]}; }
    [[nodiscard]] std::size_t total_cells() const { return starts_.back(); }
    [[nodiscard]] std::size_t gene_count() const { return cells_.gene_count(); }

    /// This rank's part of a list with one item for each cell of all ranks.
    template <class Items>
    [[nodiscard]] auto mine(const Items& of_all_cells) const {
        return std::span(of_all_cells).subspan(owned().begin, owned().size());
    }

    /// Those of the ascending cells `ids` that this rank owns, as indices into cells().
    [[nodiscard]] std::vector<CellId> local_indices(std::span<const CellId> ids) const;

    /// The cells `wanted`, which ascend, from whichever ranks own them. Collective; each rank has its own
    /// list.
    [[nodiscard]] SparseCells fetch(std::span<const CellId> wanted) const;

    /// The ascending cells `chosen`, the same on all ranks, spread evenly again. Collective.
    [[nodiscard]] Shard select(std::span<const CellId> chosen) const;

private:
    Comm comm_;
    PackedCells cells_;
    std::vector<std::size_t> starts_{0, 0};
};

/// All ranks' cells, in rank order, on every rank. For samples of bounded size.
[[nodiscard]] SparseCells gather_all(const Comm& comm, SparseCells mine);
[[nodiscard]] PackedCells gather_all(const Comm& comm, const PackedCells& mine);

/// Sends the next `counts[r]` of `cells` to each rank r, and returns those received, in rank order.
[[nodiscard]] SparseCells exchange(const Comm& comm, SparseCells cells, std::span<const std::size_t> counts);

/// All ranks' rows, in rank order, on every rank. All ranks give the same number of columns, at least one.
template <class T>
[[nodiscard]] Table<T> gather_all(const Comm& comm, Table<T> mine) {
    if (comm.size() == 1) return mine;
    return {comm.gather_all(mine.buffer()), mine.columns()};
}

/// Makes each list that of all ranks, in rank order. All ranks give the same number of lists.
template <class T>
void gather_each(const Comm& comm, std::vector<std::vector<T>>& lists) {
    if (comm.size() == 1) return;
    std::vector<std::size_t> lengths;
    lengths.reserve(lists.size());
    for (const auto& list : lists) lengths.push_back(list.size());
    Buffer<T> items(std::reduce(lengths.begin(), lengths.end()));
    T* next = items.data();
    for (auto& list : lists) {
        next = std::copy(list.begin(), list.end(), next);
        list.clear();
    }
    items = comm.gather_all(items);
    lengths = comm.gather_all(lengths);
    next = items.data();
    for (std::size_t at = 0; at < lengths.size(); next += lengths[at++]) {
        auto& list = lists[at % lists.size()];
        list.insert(list.end(), next, next + lengths[at]);
    }
}

}  // namespace untwin
