#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/range.hpp"
#include "numeric/cells/table.hpp"

namespace untwin {

/// Points in tiles, which vectors compare with a batch of queries.
struct PointTiles {
    static constexpr std::size_t tile_points = 32;

    /// Of the rows `order` of `points`, and their first `dimensions` columns.
    PointTiles(const Table<float>& points, std::size_t dimensions, std::vector<std::uint32_t> order);

    /// The tiles that hold the places `range` of the order.
    [[nodiscard]] static Range tiles_of(Range range) {
        return {range.begin / tile_points, divide_up(range.end, tile_points)};
    }

    /// The row of each place. The last tile is filled up with points that are infinitely far away.
    std::vector<std::uint32_t> rows;
    /// For each tile: a row of negated squared lengths, then a row of 2 x coordinate for each dimension.
    Table<float> values;
};

/// One thread's queries, and their closeness to the tiles that were last measured.
class QueryBatch {
public:
    static constexpr std::size_t most_queries = 12;

    QueryBatch(std::size_t dimensions, std::size_t most_points);

    /// Takes the rows `chosen` of `queries`.
    void set(const Table<float>& queries, std::span<const std::uint32_t> chosen);
    /// `points` must outlive the use of the closeness.
    void measure(const PointTiles& points, std::vector<std::uint32_t> tiles);

    /// The query's own squared length, less its squared distance from each point.
    [[nodiscard]] std::span<const float> closeness(std::size_t query) const {
        return closeness_.row(query).first(tiles_.size() * PointTiles::tile_points);
    }
    /// A little under or at the `k`-th largest of those; minus infinity if there are fewer.
    [[nodiscard]] float bound(std::size_t query, std::size_t k);
    /// Fills `nearest` with the rows of the nearest points, by distance and then by row.
    void select(std::size_t query, std::span<std::uint32_t> nearest);

private:
    Table<float> queries_;
    Table<float> closeness_;
    const PointTiles* points_ = nullptr;
    std::vector<std::uint32_t> tiles_;
    Buffer<float> maxima_;
    Buffer<std::uint32_t> places_;
    Buffer<std::uint64_t> candidates_;
};

}  // namespace untwin
