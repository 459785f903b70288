#include "numeric/graph/neighbours.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/parallel.hpp"
#include "numeric/cells/labels.hpp"
#include "numeric/graph/point_tiles.hpp"

// Some of the points are pivots, and each point belongs to the region of the nearest. A query's own region
// bounds the distance of its neighbours. Another region is passed over where even its near edge, along the
// line between the two pivots, lies farther off. That leaves out most cells of other types.

namespace untwin {
namespace {

constexpr std::size_t points_per_region = 160;
constexpr std::size_t queries_per_task = 4 * QueryBatch::most_queries;
/// Of squared lengths. Far above the rounding of a distance, which thus never leaves a region out.
constexpr float slack_share = 1e-4F;

using Rows = std::vector<std::uint32_t>;

/// Of `size` rows each, but for the last.
std::vector<std::span<const std::uint32_t>> pieces_of(std::span<const std::uint32_t> rows, std::size_t size) {
    std::vector<std::span<const std::uint32_t>> pieces;
    for (std::size_t first = 0; first < rows.size(); first += size)
        pieces.push_back(rows.subspan(first, std::min(size, rows.size() - first)));
    return pieces;
}

class Regions {
public:
    Regions(const Table<float>& points, std::size_t dimensions)
        : dimensions_(dimensions),
          count_(divide_up(points.rows(), points_per_region)),
          pivots_(points, dimensions, pivot_rows(points.rows())),
          edges_(count_, count_, std::numeric_limits<float>::infinity()),
          spans_(count_, count_),
          points_(points, dimensions, sort_points(points)) {}

    /// The rows of `queries` in each region, from its pivot outwards, so that those that look far lie
    /// together.
    [[nodiscard]] std::vector<Rows> members(const Table<float>& queries) const {
        Rows regions(queries.rows());
        std::vector<float> remoteness(queries.rows());
        parallel_ranges(queries.rows(), 32 * queries_per_task, [&](Range rows) {
            visit_pivots(queries, indices_of(rows), [&](std::uint32_t row, std::span<const float> closeness) {
                const auto nearest = std::ranges::max_element(closeness);
                regions[row] = static_cast<std::uint32_t>(nearest - closeness.begin());
                remoteness[row] = squared_length(queries.row(row)) - *nearest;
            });
        });
        auto lists = items_by_code(std::span<const std::uint32_t>(regions), count_);
        parallel_for(count_, [&](std::size_t region) {
            std::ranges::stable_sort(lists[region], {}, [&](std::uint32_t row) { return remoteness[row]; });
        });
        return lists;
    }

    /// Sets `batch` to the queries `chosen`, of the region `home`, and measures all tiles that may hold one
    /// of their `k` nearest points.
    void measure(QueryBatch& batch, const Table<float>& queries, std::span<const std::uint32_t> chosen,
                 std::size_t home, std::size_t k) const {
        batch.set(queries, chosen);
        batch.measure(points_, indices_of(tiles_[home]));
        std::array<float, QueryBatch::most_queries> bounds{};
        for (std::size_t at = 0; at < chosen.size(); ++at) bounds[at] = batch.bound(at, k);
        measure_pivots(batch);
        Rows is_near(count_);
        for (std::size_t at = 0; at < chosen.size(); ++at) {
            const float length = squared_length(queries.row(chosen[at]));
            const float slack = slack_share * (length + longest_);
            const float reach = length - bounds[at] + slack;
            const auto closeness = batch.closeness(at);
            for (std::size_t region = 0; region < count_; ++region) {
                const float gap = edges_(home, region) - (closeness[region] - closeness[home]) - slack;
                is_near[region] |= gap * std::abs(gap) > spans_(home, region) * reach ? 0U : 1U;
            }
        }
        Rows tiles;
        for (std::size_t region = 0; region < count_; ++region) {
            for (auto tile = tiles_[region].begin; is_near[region] != 0 && tile < tiles_[region].end;
                 ++tile) {
                if (tiles.empty() || tiles.back() != tile) tiles.push_back(static_cast<std::uint32_t>(tile));
            }
        }
        batch.measure(points_, std::move(tiles));
    }

private:
    [[nodiscard]] Rows pivot_rows(std::size_t points) const {
        Rows rows = indices_of({0, count_});
        for (auto& row : rows) row = static_cast<std::uint32_t>(even_share(points, row, count_).begin);
        return rows;
    }

    [[nodiscard]] float squared_length(std::span<const float> point) const {
        return std::transform_reduce(point.data(), point.data() + dimensions_, point.data(), 0.0F);
    }

    void measure_pivots(QueryBatch& batch) const {
        batch.measure(pivots_, indices_of(PointTiles::tiles_of({0, count_})));
    }

    /// Calls `visit` with each of the `rows` and its closeness to the pivots.
    template <class Visit>
    void visit_pivots(const Table<float>& queries, std::span<const std::uint32_t> rows,
                      const Visit& visit) const {
        QueryBatch batch(dimensions_, count_);
        for (const auto chosen : pieces_of(rows, QueryBatch::most_queries)) {
            batch.set(queries, chosen);
            measure_pivots(batch);
            for (std::size_t at = 0; at < chosen.size(); ++at)
                visit(chosen[at], batch.closeness(at).first(count_));
        }
    }

    /// Describes the regions, and returns the points' rows, one region after another.
    Rows sort_points(const Table<float>& points) {
        Rows order;
        for (const Rows& rows : members(points)) {
            const std::size_t region = tiles_.size();
            tiles_.push_back(PointTiles::tiles_of({order.size(), order.size() + rows.size()}));
            order.insert(order.end(), rows.begin(), rows.end());
            visit_pivots(points, rows, [&](std::uint32_t row, std::span<const float> closeness) {
                longest_ = std::max(longest_, squared_length(points.row(row)));
                for (std::size_t home = 0; home < count_; ++home)
                    edges_(home, region) =
                        std::min(edges_(home, region), closeness[region] - closeness[home]);
            });
            for (std::size_t home = 0; home < count_; ++home) {
                for (std::size_t at = 0; at < dimensions_; ++at) {
                    const float step = points(pivots_.rows[home], at) - points(pivots_.rows[region], at);
                    spans_(home, region) += 4 * step * step;
                }
            }
        }
        return order;
    }

    std::size_t dimensions_;
    std::size_t count_;
    PointTiles pivots_;
    /// Seen from a first region, how much nearer at least, in squares, a second one's points are to their own
    /// pivot.
    Table<float> edges_;
    /// The square of how much that difference grows with each unit along the line between the pivots.
    Table<float> spans_;
    /// The points' largest squared length.
    float longest_ = 0;
    /// Those of points_ that each region touches.
    std::vector<Range> tiles_;
    PointTiles points_;
};

}  // namespace

Table<std::uint32_t> nearest_points(const Table<float>& points, const Table<float>& queries,
                                    std::size_t dimensions, std::size_t k) {
    auto result = Table<std::uint32_t>::unset(queries.rows(), k);
    if (result.values().empty()) return result;
    const Regions regions(points, dimensions);
    const auto members = regions.members(queries);
    std::vector<std::pair<std::size_t, std::span<const std::uint32_t>>> tasks;
    for (std::size_t home = 0; home < members.size(); ++home) {
        for (const auto rows : pieces_of(members[home], queries_per_task)) tasks.emplace_back(home, rows);
    }
    PerThread<QueryBatch> batches([&] { return QueryBatch(dimensions, points.rows()); });
    parallel_for(tasks.size(), [&](std::size_t task) {
        QueryBatch& batch = batches.local();
        for (const auto chosen : pieces_of(tasks[task].second, QueryBatch::most_queries)) {
            regions.measure(batch, queries, chosen, tasks[task].first, k);
            for (std::size_t at = 0; at < chosen.size(); ++at) batch.select(at, result.row(chosen[at]));
        }
    });
    return result;
}

}  // namespace untwin
