#include "methods/scored/k_means.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/random.hpp"
#include "methods/scored/model/evidence.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t fitted_rows = 3000;
constexpr std::size_t iterations = 10;
constexpr std::size_t seeding_trials = 3;

/// Points of the principal components, laid out so that loops over them vectorise.
class Points {
public:
    Points(const Table<float>& evidence, std::span<const std::uint32_t> rows)
        : by_point_(Table<float>::unset(rows.size(), components)),
          tiles_(divide_up(rows.size(), tile_points), Table<float>(components, tile_points)) {
        for (std::size_t point = 0; point < rows.size(); ++point) {
            for (std::size_t axis = 0; axis < components; ++axis)
                tiles_[point / tile_points](axis, point % tile_points) = by_point_(point, axis) =
                    evidence(rows[point], axis);
        }
    }

    [[nodiscard]] const Table<float>& table() const { return by_point_; }
    [[nodiscard]] std::size_t size() const { return by_point_.rows(); }

    /// Calls `visit(centre, points, closeness)` for each stretch of points and each centre in turn. A point's
    /// closeness is its squared length less its squared distance.
    template <class Visit>
    void compare(const Table<float>& centres, const Visit& visit) const {
        std::vector<float> doubled;
        std::vector<float> squares(centres.rows());
        for (std::size_t centre = 0; centre < centres.rows(); ++centre) {
            for (const float value : centres.row(centre)) {
                doubled.push_back(2 * value);
                squares[centre] += value * value;
            }
        }
        auto close = Table<float>::unset(centres.rows(), tile_points);
        for (std::size_t tile = 0; tile < tiles_.size(); ++tile) {
            multiply(doubled, tiles_[tile], close.values());
            for (std::size_t centre = 0; centre < centres.rows(); ++centre) {
                for (const float square = squares[centre]; float& value : close.row(centre)) value -= square;
                visit(centre, Range{tile * tile_points, std::min(size(), (tile + 1) * tile_points)},
                      close.row(centre).data());
            }
        }
    }

private:
    static constexpr std::size_t tile_points = 128;

    Table<float> by_point_;
    std::vector<Table<float>> tiles_;
};

/// The first wins a tie.
std::vector<std::int32_t> nearest_centres(const Points& points, const Table<float>& centres) {
    std::vector<std::int32_t> groups(points.size());
    std::vector<float> closest(points.size(), -std::numeric_limits<float>::infinity());
    points.compare(centres, [&](std::size_t centre, Range some, const float* __restrict close) {
        std::int32_t* __restrict const group = &groups[some.begin];
        float* __restrict const best = &closest[some.begin];
        for (std::size_t at = 0; at < some.size(); ++at) {
            group[at] =
                std::max(group[at], static_cast<std::int32_t>(centre) & -std::int32_t{close[at] > best[at]});
            best[at] = std::max(best[at], close[at]);
        }
    });
    return groups;
}

/// Draws a point by its weight. Each point has a random number of its own, so that the draw seldom changes
/// when other points come or go.
std::uint32_t draw_point(std::span<const float> weights, std::span<const std::uint32_t> names,
                         std::uint64_t key) {
    std::uint32_t winner = 0;
    double best = 0;
    for (std::uint32_t at = 0; at < weights.size(); ++at) {
        const double chance = Rng(key, "first centres", names[at]).uniform();
        // The logarithm is at least the chance, which settles nearly all points.
        if (weights[at] <= best * chance) continue;
        const double speed = weights[at] / -std::log1p(-chance);
        if (speed <= best) continue;
        best = speed;
        winner = at;
    }
    return winner;
}

/// Greedy k-means++: of a few points drawn by their squared distance from the centres so far, the best.
Table<float> seed_centres(const Points& points, std::span<const std::uint32_t> names, std::size_t groups,
                          Rng keys) {
    const Table<float>& table = points.table();
    std::vector<float> distances(points.size(), 1);
    std::vector<std::uint32_t> chosen{draw_point(distances, names, keys.next())};
    const std::vector<float> origin(components);
    std::vector<float> squares(points.size());
    for (std::size_t row = 0; row < points.size(); ++row) {
        squares[row] = squared_distance(table.row(row), origin);
        distances[row] = squared_distance(table.row(row), table.row(chosen[0]));
    }
    auto with = Table<float>::unset(seeding_trials, points.size());
    while (chosen.size() < groups) {
        std::vector<std::uint32_t> trials(seeding_trials);
        for (std::uint32_t& row : trials) row = draw_point(distances, names, keys.next());
        points.compare(select_rows(table, trials), [&](std::size_t trial, Range some, const float* close) {
            for (std::size_t row = some.begin; row < some.end; ++row)
                with(trial, row) =
                    std::min(distances[row], std::max(0.0F, squares[row] - close[row - some.begin]));
        });
        std::array<double, seeding_trials> costs{};
        for (std::size_t row = 0; row < points.size(); ++row) {
            for (std::size_t trial = 0; trial < costs.size(); ++trial) costs[trial] += with(trial, row);
        }
        const std::size_t best = std::ranges::min_element(costs) - costs.begin();
        std::ranges::copy(with.row(best), distances.begin());
        chosen.push_back(trials[best]);
    }
    return select_rows(table, chosen);
}

/// The mean of each group's rows, or zeros.
Table<float> group_centres(const Table<float>& points, std::span<const std::int32_t> group_of,
                           std::size_t groups) {
    Table<float> centres(groups, components);
    std::vector<float> sizes(groups);
    for (std::size_t row = 0; row < points.rows(); ++row) {
        ++sizes[group_of[row]];
        float* __restrict const centre = &centres(group_of[row], 0);
        for (std::size_t axis = 0; axis < components; ++axis) centre[axis] += points(row, axis);
    }
    for (std::size_t group = 0; group < groups; ++group) {
        for (float& value : centres.row(group)) value /= std::max(sizes[group], 1.0F);
    }
    return centres;
}

}  // namespace

std::vector<std::int32_t> k_means(const Table<float>& evidence, std::span<const std::uint32_t> rows,
                                  std::size_t groups, std::uint64_t start) {
    if (rows.empty()) return {};
    const auto fitted = evenly_spaced(rows, fitted_rows);
    const Points points(evidence, fitted);
    Table<float> centres = seed_centres(points, fitted, groups, Rng(start, "k-means"));
    std::vector<std::int32_t> group_of;
    for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
        const auto before = std::exchange(group_of, nearest_centres(points, centres));
        if (before == group_of) break;
        centres = group_centres(points.table(), group_of, groups);
    }
    return nearest_centres(Points(evidence, rows), centres);
}

}  // namespace untwin::scoring
