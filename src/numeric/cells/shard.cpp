#include "numeric/cells/shard.hpp"

#include <algorithm>

namespace untwin {
namespace {

std::vector<std::uint32_t> lengths_of(const SparseCells& cells) {
    std::vector<std::uint32_t> lengths(cells.size());
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        lengths[cell] = static_cast<std::uint32_t>(cells[cell].size());
    }
    return lengths;
}

}  // namespace

Shard::Shard(Comm comm, PackedCells cells) : comm_(std::move(comm)), cells_(std::move(cells)), starts_{0} {
    for (const std::size_t count : comm_.gather_all(std::vector{cells_.size()}))
        starts_.push_back(starts_.back() + count);
}

std::vector<CellId> Shard::local_indices(std::span<const CellId> ids) const {
    std::vector<CellId> indices(std::ranges::lower_bound(ids, owned().begin),
                                std::ranges::lower_bound(ids, owned().end));
    for (CellId& index : indices) index -= static_cast<CellId>(owned().begin);
    return indices;
}

SparseCells Shard::fetch(std::span<const CellId> wanted) const {
    std::vector<std::size_t> counts(comm_.size());
    for (std::size_t rank = 0; rank < comm_.size(); ++rank) {
        counts[rank] = std::ranges::lower_bound(wanted, starts_[rank + 1]) -
                       std::ranges::lower_bound(wanted, starts_[rank]);
    }
    auto asked = comm_.exchange(std::vector(wanted.begin(), wanted.end()), counts);
    for (CellId& cell : asked) cell -= static_cast<CellId>(owned().begin);
    return exchange(comm_, select_cells(cells_, asked), comm_.exchange_counts(counts));
}

Shard Shard::select(std::span<const CellId> chosen) const {
    const Range share = comm_.share(chosen.size());
    const auto mine = chosen.subspan(share.begin, share.size());
    if (!comm_.any(cells_.has_packed_cells())) return {comm_, fetch(mine)};
    // In parts, since cells travel unpacked.
    constexpr std::size_t values_in_part = std::size_t{1} << 22U;
    const auto most_values = static_cast<std::size_t>(comm_.max(static_cast<double>(cells_.nonzeros())));
    CellPacker packer(gene_count(), mine.size());
    const std::size_t parts = most_values / values_in_part + 1;
    for (std::size_t part = 0; part < parts; ++part) {
        const Range range = even_share(mine.size(), part, parts);
        packer.set(range.begin, fetch(mine.subspan(range.begin, range.size())));
    }
    return {comm_, std::move(packer).finish()};
}

SparseCells gather_all(const Comm& comm, SparseCells mine) {
    if (comm.size() == 1) return mine;
    mine.set_lengths(comm.gather_all(lengths_of(mine)));
    mine.genes = comm.gather_all(mine.genes);
    mine.values = comm.gather_all(mine.values);
    return mine;
}

PackedCells gather_all(const Comm& comm, const PackedCells& mine) {
    return comm.size() == 1 ? mine : gather_all(comm, mine.unpacked());
}

SparseCells exchange(const Comm& comm, SparseCells cells, std::span<const std::size_t> counts) {
    std::vector<std::size_t> entries;
    std::size_t first = 0;
    for (const std::size_t count : counts) {
        entries.push_back(cells.offsets[first + count] - cells.offsets[first]);
        first += count;
    }
    cells.set_lengths(comm.exchange(lengths_of(cells), counts));
    cells.genes = comm.exchange(std::move(cells.genes), entries);
    cells.values = comm.exchange(std::move(cells.values), entries);
    return cells;
}

}  // namespace untwin
