#include "numeric/graph/umap.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/parallel.hpp"
#include "numeric/cells/shard.hpp"
#include "numeric/graph/neighbours.hpp"
#include "numeric/graph/umap_forces.hpp"
#include "numeric/linalg/kernels.hpp"

// UMAP's stochastic descent, arranged in rounds that vectorise. In a round every point is pulled towards one
// neighbour and pushed from a few strangers, all as they stood when the round began. The points are shuffled
// once, so the point a random distance down the list is a random stranger, and strangers lie side by side.

namespace untwin {
namespace {

constexpr std::size_t strangers = 3;
/// Each point's neighbours are drawn this many times, and the rounds cycle through the draws.
constexpr std::size_t draws = 64;

struct Edge {
    std::uint32_t to = 0;
    float weight = 0;
};
using Edges = std::vector<Edge>;

/// Turns each point's distances, held as the weights, into memberships: 1 for the nearest, and log2(k) in
/// all. The points take each step together, so that their exponentials vectorise.
void weigh(std::span<const std::span<Edge>> points) {
    std::vector<float> steepest;
    std::vector<float> memberships;
    for (const auto edges : points) {
        const float nearest = std::ranges::min(edges, {}, &Edge::weight).weight;
        float spread = 0;
        for (Edge& edge : edges) spread += edge.weight -= nearest;
        // Ties at the nearest can leave the rate of decay unbounded.
        steepest.push_back(spread > 0 ? 1000 * static_cast<float>(edges.size()) / spread : 0);
        memberships.insert(memberships.end(), edges.size(), 1);
    }
    // Newton's method approaches the rate from below.
    std::vector<float> rates(points.size());
    for (int step = 0; step < 6; ++step) {
        float* next = memberships.data();
        for (std::size_t point = 0; point < points.size(); ++point) {
            const auto edges = points[point];
            float sum = 0;
            float slope = 0;
            for (std::size_t at = 0; at < edges.size(); ++at) {
                sum += next[at];
                slope += next[at] * edges[at].weight;
            }
            const float target = std::log2(static_cast<float>(edges.size() + 1));
            const float rise = slope > 0 ? std::log(sum / target) * sum / slope : steepest[point];
            rates[point] = std::min(rates[point] + rise, steepest[point]);
            for (const Edge& edge : edges) *next++ = -rates[point] * edge.weight;
        }
        exponentiate(memberships);
    }
    const float* next = memberships.data();
    for (const auto edges : points) {
        for (Edge& edge : edges) edge.weight = *next++;
    }
}

/// The memberships of the points `mine` among the first `landmarks` points. A landmark has one fewer, and its
/// row ends in an edge to itself.
Table<Edge> memberships(const Table<float>& points, Range mine, std::size_t dimensions, std::size_t landmarks,
                        std::size_t neighbours) {
    const auto nearest =
        nearest_points(select_rows(points, indices_of({0, landmarks})), select_rows(points, indices_of(mine)),
                       dimensions, std::min(neighbours, landmarks));
    Table<Edge> rows(mine.size(), nearest.columns());
    parallel_ranges(mine.size(), 256, [&](Range range) {
        std::vector<std::span<Edge>> lists;
        for (std::size_t at = range.begin; at < range.end; ++at) {
            const auto point = static_cast<std::uint32_t>(mine.begin + at);
            const auto edges = rows.row(at);
            edges.back().to = point;
            std::size_t used = 0;
            for (const auto other : nearest.row(at)) {
                if (other == point) continue;
                float squares = 0;
                for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
                    const float difference = points(point, dimension) - points(other, dimension);
                    squares += difference * difference;
                }
                edges[used++] = {other, std::sqrt(squares)};
            }
            lists.push_back(edges.first(used));
        }
        weigh(lists);
    });
    return rows;
}

std::vector<Edges> without_loops(const Table<Edge>& rows) {
    std::vector<Edges> graph;
    for (std::size_t point = 0; point < rows.rows(); ++point) {
        const auto edges = rows.row(point);
        graph.emplace_back(edges.begin(), edges.end() - (edges.back().to == point ? 1 : 0));
    }
    return graph;
}

/// Replaces the memberships among the landmarks by the fuzzy union of both directions.
void unite(std::span<Edges> landmarks) {
    const std::vector<Edges> directed(landmarks.begin(), landmarks.end());
    for (std::uint32_t point = 0; point < directed.size(); ++point) {
        for (const Edge& edge : directed[point]) {
            Edges& others = landmarks[edge.to];
            const auto back = std::ranges::find(others, point, &Edge::to);
            if (back == others.end()) {
                others.push_back({point, edge.weight});
            } else {
                back->weight += edge.weight * (1 - back->weight);
            }
        }
    }
}

/// Draws by points: each neighbour in proportion to its weight, in random order.
Table<std::uint32_t> draw_neighbours(std::span<const Edges> graph, std::uint64_t seed) {
    auto drawn = Table<std::uint32_t>::unset(graph.size(), draws);
    parallel_ranges(graph.size(), 256, [&](Range range) {
        for (std::size_t point = range.begin; point < range.end; ++point) {
            const Edges& edges = graph[point];
            Rng rng(seed, "umap neighbours", point);
            float spacing = 0;
            for (const Edge& edge : edges) spacing += edge.weight / draws;
            float left = static_cast<float>(rng.uniform()) * spacing;
            std::size_t at = 0;
            for (auto& neighbour : drawn.row(point)) {
                while (left > edges[at].weight && at + 1 < edges.size()) left -= edges[at++].weight;
                neighbour = edges[at].to;
                left += spacing;
            }
            rng.shuffle(drawn.row(point));
        }
    });
    return transposed(drawn);
}

struct Stage {
    std::size_t points = 0;
    std::size_t rounds = 0;
    /// The learning rate falls in a straight line.
    float first_rate = 0;
    float last_rate = 0;
    float repulsion = 1;
};

struct Plane {
    std::vector<float> x;
    std::vector<float> y;
};

/// Moves the first `stage.points` points.
void descend(Plane& plane, const Table<std::uint32_t>& neighbours, const Stage& stage, Rng& rng) {
    const std::size_t count = stage.points;
    // The list stands here twice, so that a shift can run past its end.
    Plane before{std::vector<float>(2 * count), std::vector<float>(2 * count)};
    for (std::size_t round = 0; round < stage.rounds; ++round) {
        for (const std::size_t start : {std::size_t{0}, count}) {
            std::copy_n(plane.x.data(), count, before.x.data() + start);
            std::copy_n(plane.y.data(), count, before.y.data() + start);
        }
        const float rate = std::lerp(stage.first_rate, stage.last_rate,
                                     static_cast<float>(round) / static_cast<float>(stage.rounds));
        pull(count, neighbours.row(round % draws).data(), before.x.data(), before.y.data(), rate,
             plane.x.data(), plane.y.data());
        for (std::size_t stranger = 0; stranger < strangers; ++stranger) {
            push(count, before.x.data(), before.y.data(), 1 + rng.below(count - 1), rate * stage.repulsion,
                 plane.x.data(), plane.y.data());
        }
    }
}

/// A column, scaled to less than a finished map: pulls weaken with distance, so a wide start tears thin
/// bridges. The noise parts points that coincide.
std::vector<float> starting_axis(const Table<float>& points, std::size_t column, Rng& rng) {
    std::vector<float> axis(points.rows());
    for (std::size_t point = 0; point < axis.size(); ++point) axis[point] = points(point, column);
    const auto [least, most] = std::ranges::minmax(axis);
    const float scale = most > least ? 4 / (most - least) : 0;
    for (float& value : axis) value = (value - least) * scale + static_cast<float>(rng.uniform()) / 50;
    return axis;
}

/// The map, turned to fill a frame that is half again as wide as high.
Plane turned_to_fit(const Plane& plane) {
    constexpr int angles = 18;
    const auto turned = [&](int step) {
        const float angle = std::numbers::pi_v<float> * static_cast<float>(step) / angles;
        const float cosine = std::cos(angle);
        const float sine = std::sin(angle);
        Plane result = plane;
        for (std::size_t at = 0; at < plane.x.size(); ++at) {
            result.x[at] = cosine * plane.x[at] - sine * plane.y[at];
            result.y[at] = sine * plane.x[at] + cosine * plane.y[at];
        }
        return result;
    };
    const auto extent = [](const std::vector<float>& axis) {
        return std::ranges::max(axis) - std::ranges::min(axis);
    };
    std::vector<float> heights;
    for (int step = 0; step < angles; ++step) {
        const Plane tried = turned(step);
        heights.push_back(std::max(extent(tried.x) / 1.5F, extent(tried.y)));
    }
    return turned(static_cast<int>(std::ranges::min_element(heights) - heights.begin()));
}

}  // namespace

Table<float> umap(const Table<float>& points, std::size_t dimensions, const UmapOptions& options,
                  const Comm& comm) {
    const std::size_t count = points.rows();
    Table<float> map(count, 2);
    if (count < 2) return map;
    const std::size_t landmarks = std::min(count, options.landmarks);
    Rng rng(options.seed, "umap");
    auto order = indices_of({0, count});
    rng.shuffle(std::span(order));
    const Table<float> shuffled = select_rows(points, order);

    const auto rows =
        gather_all(comm, memberships(shuffled, comm.share(count), dimensions, landmarks, options.neighbours));
    if (!comm.is_last()) return {};
    auto graph = without_loops(rows);
    unite(std::span(graph).first(landmarks));
    const auto neighbours = draw_neighbours(graph, options.seed);

    Plane plane{starting_axis(shuffled, 0, rng), starting_axis(shuffled, dimensions > 1 ? 1 : 0, rng)};
    // Weak repulsion at first lets groups that start in pieces pass through others and join.
    descend(plane, neighbours, {landmarks, 400, 1, 0.6F, 0.1F}, rng);
    descend(plane, neighbours, {landmarks, 1000, 0.6F, 0.05F}, rng);
    for (std::size_t point = landmarks; point < count; ++point) {
        plane.x[point] = plane.x[graph[point].front().to];
        plane.y[point] = plane.y[graph[point].front().to];
    }
    descend(plane, neighbours, {count, 200, 0.15F, 0.01F}, rng);
    plane = turned_to_fit(plane);

    for (std::size_t point = 0; point < count; ++point) {
        map(order[point], 0) = plane.x[point];
        map(order[point], 1) = plane.y[point];
    }
    return map;
}

}  // namespace untwin
