#include "numeric/graph/neighbours.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/parallel.hpp"
#include "numeric/linalg/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/graph/neighbours.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

#include "numeric/linalg/lane_bits-inl.hpp"

#ifndef UNTWIN_NEIGHBOURS_ONCE
#define UNTWIN_NEIGHBOURS_ONCE
namespace untwin {
namespace {

constexpr std::size_t tile_points = 32;
constexpr std::size_t batch_queries = 12;

struct SearchScratch {
    Table<float> queries;
    Table<float> distances;
    Buffer<float> minima;
    Buffer<std::uint64_t> candidates;
};

/// Orders as the pair (distance, point) does.
inline std::uint64_t sort_key(float distance, std::size_t point) {
    const auto bits = std::bit_cast<std::uint32_t>(distance + 0.0F);
    return std::uint64_t{(bits >> 31U) != 0 ? ~bits : bits | 0x80000000U} << 32U | point;
}

}  // namespace
}  // namespace untwin
#endif

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, tile_points / 2>;
constexpr std::size_t lanes = hn::MaxLanes(Floats());

/// Squared distances from a batch of queries to all points, less the query's own squared length.
void fill_distances(const Table<float>& tiles, SearchScratch& scratch) {
    const Floats tag;
    // As many as there are registers for.
    constexpr std::size_t at_once = lanes == 16 ? batch_queries : batch_queries / 2;
    const std::size_t dimensions = scratch.queries.columns();
    const std::size_t points = scratch.distances.columns();
    for (std::size_t step = 0; step < points / (2 * lanes) * (batch_queries / at_once); ++step) {
        const std::size_t point = step / (batch_queries / at_once) * 2 * lanes;
        const float* queries = scratch.queries.row(step * at_once % batch_queries).data();
        float* distances = scratch.distances.row(step * at_once % batch_queries).data();
        const float* row = &tiles(point / tile_points * (dimensions + 1), point % tile_points);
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
            hn::Store(sums[query][0], tag, distances + query * points + point);
            hn::Store(sums[query][1], tag, distances + query * points + point + lanes);
        }
    }
}

/// The k-th least of the minima of a few k disjoint groups bounds the k-th least distance closely, so one
/// more pass leaves little to sort.
void select_nearest(std::span<const float> distances, SearchScratch& scratch,
                    std::span<std::uint32_t> nearest) {
    const Floats tag;
    const std::size_t groups = scratch.minima.size();
    float* minima = scratch.minima.data();
    for (std::size_t group = 0; group < groups; group += tile_points) {
        hn::Vec<Floats> least[tile_points / lanes];
        for (auto& part : least) part = hn::Set(tag, std::numeric_limits<float>::infinity());
        for (std::size_t at = group; at < distances.size(); at += groups) {
            for (std::size_t part = 0; part < tile_points / lanes; ++part)
                least[part] = hn::Min(least[part], hn::Load(tag, &distances[at + part * lanes]));
        }
        for (std::size_t part = 0; part < tile_points / lanes; ++part)
            hn::Store(hn::Neg(least[part]), tag, minima + group + part * lanes);
    }
    const auto bound = hn::Set(tag, -bound_of_largest(scratch.minima, nearest.size()));

    std::uint64_t* const candidates = scratch.candidates.data();
    std::size_t found = 0;
    for_each_passing(
        tag, distances.size(),
        [&](std::size_t at) HWY_ATTR { return hn::Le(hn::Load(tag, &distances[at]), bound); },
        [&](std::size_t point) { candidates[found++] = sort_key(distances[point], point); });
    std::sort(candidates, candidates + found);
    for (std::size_t at = 0; at < nearest.size(); ++at)
        nearest[at] = static_cast<std::uint32_t>(candidates[at]);
}

}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(fill_distances);
HWY_EXPORT(select_nearest);

NeighbourSearch::NeighbourSearch(const Table<float>& points, std::size_t dimensions)
    : dimensions_(dimensions), tiles_(divide_up(points.rows(), tile_points) * (dimensions + 1), tile_points) {
    for (std::size_t point = 0; point < round_up(points.rows(), tile_points); ++point) {
        const std::size_t row = point / tile_points * (dimensions + 1);
        float& length = tiles_(row, point % tile_points);
        if (point >= points.rows()) {
            length = std::numeric_limits<float>::infinity();
            continue;
        }
        for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
            length += points(point, dimension) * points(point, dimension);
            tiles_(row + 1 + dimension, point % tile_points) = -2 * points(point, dimension);
        }
    }
}

Table<std::uint32_t> NeighbourSearch::nearest(const Table<float>& queries, std::size_t k) const {
    auto result = Table<std::uint32_t>::unset(queries.rows(), k);
    if (k == 0) return result;
    const std::size_t points = tiles_.rows() / (dimensions_ + 1) * tile_points;
    PerThread<SearchScratch> scratches([&] {
        return SearchScratch{
            Table<float>(batch_queries, dimensions_), Table<float>::unset(batch_queries, points),
            Buffer<float>(std::min(points, round_up(2 * k, tile_points))), Buffer<std::uint64_t>(points)};
    });
    parallel_ranges(queries.rows(), 4 * batch_queries, [&](Range range) {
        SearchScratch& scratch = scratches.local();
        for (std::size_t first = range.begin; first < range.end; first += batch_queries) {
            const std::size_t count = std::min(batch_queries, range.end - first);
            for (std::size_t at = 0; at < count; ++at) {
                std::copy_n(queries.row(first + at).begin(), dimensions_, scratch.queries.row(at).begin());
            }
            HWY_DYNAMIC_DISPATCH(fill_distances)(tiles_, scratch);
            for (std::size_t at = 0; at < count; ++at) {
                HWY_DYNAMIC_DISPATCH(select_nearest)
                (scratch.distances.row(at), scratch, result.row(first + at));
            }
        }
    });
    return result;
}

}  // namespace untwin
#endif
