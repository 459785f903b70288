#include "io/store/tile_scanner.hpp"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/store/tile_scanner.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

#include "numeric/linalg/lane_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace untwin::io::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Lists the values that are not zero, and returns their number. The lists have room for the whole tile.
std::size_t list_nonzeros(const Tile& tile, std::uint32_t* rows, std::uint32_t* columns, float* values) {
    const hn::CappedTag<float, 16> floats;
    constexpr std::size_t lanes = hn::MaxLanes(floats);
    const std::size_t width = tile.columns.size();
    std::size_t count = 0;
    for (std::size_t row = 0; row < tile.rows.size(); ++row) {
        const float* from = tile.values + row * tile.stride;
        const auto list = [&](std::size_t column) {
            rows[count] = static_cast<std::uint32_t>(tile.rows.begin + row);
            columns[count] = static_cast<std::uint32_t>(tile.columns.begin + column);
            values[count++] = from[column];
        };
        const std::size_t whole = width / lanes * lanes;
        untwin::HWY_NAMESPACE::for_each_passing(
            floats, whole,
            [&](std::size_t at)
                HWY_ATTR { return hn::Not(hn::Eq(hn::LoadU(floats, from + at), hn::Zero(floats))); },
            list);
        for (std::size_t column = whole; column < width; ++column) {
            if (from[column] != 0) list(column);
        }
    }
    return count;
}

}  // namespace
}  // namespace untwin::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin::io {

HWY_EXPORT(list_nonzeros);

void TileScanner::scan(const Tile& tile) {
    const Range cells = by_cell_ ? tile.rows : tile.columns;
    cells_ = cells_.size() == 0 ? cells
                                : Range{std::min(cells_.begin, cells.begin), std::max(cells_.end, cells.end)};
    if (const std::size_t room = count_ + tile.rows.size() * tile.columns.size(); values_.size() < room) {
        rows_.resize(room + count_);
        columns_.resize(rows_.size());
        values_.resize(rows_.size());
    }
    count_ += HWY_DYNAMIC_DISPATCH(list_nonzeros)(tile, &rows_[count_], &columns_[count_], &values_[count_]);
}

Piece TileScanner::take(std::uint64_t order) {
    const Range cells = std::exchange(cells_, {});
    const auto cell_of = std::span(by_cell_ ? rows_ : columns_).first(std::exchange(count_, 0));
    const auto& gene_of = by_cell_ ? columns_ : rows_;
    std::vector<std::uint32_t> cursors(cells.size());
    for (const std::uint32_t cell : cell_of) ++cursors[cell - cells.begin];

    Piece piece{order, {}, {}};
    for (std::size_t cell = cells.begin; cell < cells.end; ++cell) {
        const std::size_t start = piece.runs.nonzeros();
        const std::size_t length = std::exchange(cursors[cell - cells.begin], start);
        if (length == 0) continue;
        piece.majors.push_back(static_cast<CellId>(cell - first_cell_));
        piece.runs.offsets.push_back(start + length);
    }
    piece.runs.genes.resize(cell_of.size());
    piece.runs.values.resize(cell_of.size());
    for (std::size_t at = 0; at < cell_of.size(); ++at) {
        const std::uint32_t to = cursors[cell_of[at] - cells.begin]++;
        piece.runs.genes[to] = gene_of[at];
        piece.runs.values[to] = values_[at];
    }
    return piece;
}

}  // namespace untwin::io
#endif
