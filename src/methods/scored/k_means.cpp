#include "methods/scored/k_means.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/random.hpp"
#include "methods/scored/model/evidence.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t fitted_rows = 3000;
constexpr std::size_t iterations = 10;
constexpr std::size_t seeding_trials = 3;

Table<float> components_of(const Table<float>& evidence, std::span<const std::uint32_t> rows) {
    auto points = Table<float>::unset(rows.size(), components);
    for (std::size_t at = 0; at < rows.size(); ++at)
        std::copy_n(evidence.row(rows[at]).begin(), components, points.row(at).begin());
    return points;
}

/// For each row and centre, the row's squared length less their squared distance.
Table<float> closeness(const Table<float>& points, const Table<float>& centres) {
    Table<float> doubled(points.columns(), padded_columns(centres.rows()));
    std::vector<float> squares(doubled.columns(), std::numeric_limits<float>::infinity());
    for (std::size_t centre = 0; centre < centres.rows(); ++centre) {
        squares[centre] = 0;
        for (std::size_t axis = 0; axis < components; ++axis) {
            doubled(axis, centre) = 2 * centres(centre, axis);
            squares[centre] += centres(centre, axis) * centres(centre, axis);
        }
    }
    auto result = Table<float>::unset(points.rows(), doubled.columns());
    multiply(points.values(), doubled, result.values());
    for (std::size_t row = 0; row < result.rows(); ++row) {
        for (std::size_t centre = 0; centre < squares.size(); ++centre)
            result(row, centre) -= squares[centre];
    }
    return result;
}

std::vector<std::int32_t> nearest_centres(const Table<float>& points, const Table<float>& centres) {
    const Table<float> close = closeness(points, centres);
    std::vector<std::int32_t> groups(points.rows());
    for (std::size_t row = 0; row < groups.size(); ++row) {
        groups[row] = static_cast<std::int32_t>(index_of_max(close.row(row)));
    }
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
Table<float> seed_centres(const Table<float>& points, std::span<const std::uint32_t> names,
                          std::size_t groups, Rng keys) {
    std::vector<float> distances(points.rows(), 1);
    std::vector<std::uint32_t> chosen{draw_point(distances, names, keys.next())};
    const std::vector<float> origin(components);
    std::vector<float> squares(points.rows());
    for (std::size_t row = 0; row < points.rows(); ++row) {
        squares[row] = squared_distance(points.row(row), origin);
        distances[row] = squared_distance(points.row(row), points.row(chosen[0]));
    }
    while (chosen.size() < groups) {
        std::vector<std::uint32_t> trials(seeding_trials);
        for (std::uint32_t& row : trials) row = draw_point(distances, names, keys.next());
        const Table<float> close = closeness(points, select_rows(points, trials));
        const auto with = [&](std::size_t row, std::size_t trial) {
            return std::min(distances[row], std::max(0.0F, squares[row] - close(row, trial)));
        };
        std::vector<double> costs(trials.size());
        for (std::size_t row = 0; row < points.rows(); ++row) {
            for (std::size_t trial = 0; trial < trials.size(); ++trial) costs[trial] += with(row, trial);
        }
        const std::size_t best = std::ranges::min_element(costs) - costs.begin();
        for (std::size_t row = 0; row < points.rows(); ++row) distances[row] = with(row, best);
        chosen.push_back(trials[best]);
    }
    return select_rows(points, chosen);
}

/// The mean of each group's rows, or zeros.
Table<float> group_centres(const Table<float>& evidence, std::span<const std::int32_t> group_of,
                           std::size_t groups) {
    Table<float> centres(groups, evidence.columns());
    std::vector<float> sizes(groups);
    for (std::size_t row = 0; row < evidence.rows(); ++row) {
        ++sizes[group_of[row]];
        const auto centre = centres.row(group_of[row]);
        std::ranges::transform(centre, evidence.row(row), centre.begin(), std::plus());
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
    const Table<float> points = components_of(evidence, fitted);
    Table<float> centres = seed_centres(points, fitted, groups, Rng(start, "k-means"));
    std::vector<std::int32_t> group_of;
    for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
        const auto before = std::exchange(group_of, nearest_centres(points, centres));
        if (before == group_of) break;
        centres = group_centres(points, group_of, groups);
    }
    return nearest_centres(components_of(evidence, rows), centres);
}

}  // namespace untwin::scoring
