#include "numeric/graph/point_tiles.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "numeric/linalg/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/graph/point_tiles.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr std::size_t tile_points = PointTiles::tile_points;
using Floats = hn::CappedTag<float, tile_points / 2>;
constexpr std::size_t lanes = hn::MaxLanes(Floats());

void fill_closeness(const Table<float>& points, std::span<const std::uint32_t> tiles,
                    const Table<float>& batch, Table<float>& out) {
    const Floats tag;
    // As many as there are registers for.
    constexpr std::size_t at_once = QueryBatch::most_queries / (lanes == 16 ? 1 : 2);
    constexpr std::size_t turns = QueryBatch::most_queries / at_once;
    const std::size_t dimensions = batch.columns();
    const std::size_t stride = out.columns();
    for (std::size_t step = 0; step < tiles.size() * tile_points / (2 * lanes) * turns; ++step) {
        const std::size_t place = step / turns * 2 * lanes;
        const float* queries = batch.row(step % turns * at_once).data();
        float* closeness = &out(step % turns * at_once, place);
        const float* row = &points(tiles[place / tile_points] * (dimensions + 1), place % tile_points);
        hn::Vec<Floats> sums[at_once][2];
        for (auto& sum : sums) {
            sum[0] = hn::Load(tag, row);
            sum[1] = hn::Load(tag, row + lanes);
        }
        for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
            row += tile_points;
            for (std::size_t query = 0; query < at_once; ++query) {
                const auto value = hn::Set(tag, queries[query * dimensions + dimension]);
                sums[query][0] = hn::MulAdd(value, hn::Load(tag, row), sums[query][0]);
                sums[query][1] = hn::MulAdd(value, hn::Load(tag, row + lanes), sums[query][1]);
            }
        }
        for (std::size_t query = 0; query < at_once; ++query) {
            hn::Store(sums[query][0], tag, closeness + query * stride);
            hn::Store(sums[query][1], tag, closeness + query * stride + lanes);
        }
    }
}

/// Deals the closeness out to as many groups as there are `maxima`.
void find_maxima(std::span<const float> closeness, std::span<float> maxima) {
    const Floats tag;
    for (std::size_t group = 0; group < maxima.size(); group += tile_points) {
        hn::Vec<Floats> largest[tile_points / lanes];
        for (auto& part : largest) part = hn::Set(tag, -std::numeric_limits<float>::infinity());
        for (std::size_t at = group; at < closeness.size(); at += maxima.size()) {
            for (std::size_t part = 0; part < tile_points / lanes; ++part)
                largest[part] = hn::Max(largest[part], hn::Load(tag, &closeness[at + part * lanes]));
        }
        for (std::size_t part = 0; part < tile_points / lanes; ++part)
            hn::Store(largest[part], tag, &maxima[group + part * lanes]);
    }
}

}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {
namespace {

/// Orders as the pair (distance, row) does.
std::uint64_t sort_key(float distance, std::uint32_t row) {
    const auto bits = std::bit_cast<std::uint32_t>(distance + 0.0F);
    return std::uint64_t{(bits >> 31U) != 0 ? ~bits : bits | 0x80000000U} << 32U | row;
}

}  // namespace

HWY_EXPORT(fill_closeness);
HWY_EXPORT(find_maxima);

PointTiles::PointTiles(const Table<float>& points, std::size_t dimensions, std::vector<std::uint32_t> order)
    : rows(std::move(order)), values(divide_up(rows.size(), tile_points) * (dimensions + 1), tile_points) {
    const std::size_t count = rows.size();
    rows.resize(round_up(count, tile_points));
    for (std::size_t place = 0; place < rows.size(); ++place) {
        const std::size_t first = place / tile_points * (dimensions + 1);
        float& length = values(first, place % tile_points);
        if (place >= count) {
            length = -std::numeric_limits<float>::infinity();
            continue;
        }
        for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
            const float coordinate = points(rows[place], dimension);
            length -= coordinate * coordinate;
            values(first + 1 + dimension, place % tile_points) = 2 * coordinate;
        }
    }
}

QueryBatch::QueryBatch(std::size_t dimensions, std::size_t most_points)
    : queries_(most_queries, dimensions),
      closeness_(Table<float>::unset(most_queries, round_up(most_points, PointTiles::tile_points))),
      places_(closeness_.columns()) {}

void QueryBatch::set(const Table<float>& queries, std::span<const std::uint32_t> chosen) {
    for (std::size_t at = 0; at < chosen.size(); ++at)
        std::copy_n(queries.row(chosen[at]).begin(), queries_.columns(), queries_.row(at).begin());
}

void QueryBatch::measure(const PointTiles& points, std::vector<std::uint32_t> tiles) {
    points_ = &points;
    tiles_ = std::move(tiles);
    HWY_DYNAMIC_DISPATCH(fill_closeness)(points.values, tiles_, queries_, closeness_);
}

float QueryBatch::bound(std::size_t query, std::size_t k) {
    // The k-th largest of the maxima of a few k disjoint groups is close to the k-th largest of all.
    maxima_.resize(round_up(2 * k, PointTiles::tile_points));
    HWY_DYNAMIC_DISPATCH(find_maxima)(closeness(query), maxima_);
    return bound_of_largest(maxima_, k);
}

void QueryBatch::select(std::size_t query, std::span<std::uint32_t> nearest) {
    constexpr std::size_t tile_points = PointTiles::tile_points;
    const auto all = closeness(query);
    candidates_.resize(indices_reaching(all, bound(query, nearest.size()), places_).size());
    for (std::size_t at = 0; at < candidates_.size(); ++at) {
        const std::uint32_t place = places_[at];
        candidates_[at] = sort_key(
            -all[place], points_->rows[tiles_[place / tile_points] * tile_points + place % tile_points]);
    }
    std::ranges::sort(candidates_);
    for (std::size_t at = 0; at < nearest.size(); ++at)
        nearest[at] = static_cast<std::uint32_t>(candidates_[at]);
}

}  // namespace untwin
#endif
