#include "untwin/score/neighbourhood.hpp"

#include <algorithm>
#include <cmath>

#include "untwin/core/range.hpp"
#include "untwin/graph/neighbours.hpp"
#include "untwin/score/evidence.hpp"
#include "untwin/stats/order.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t reference_cells = 3000;
constexpr std::size_t guess_neighbours = 48;
/// Where doublets lie, synthetic ones of two singlets are 1 / rate times as dense as cells; among singlets,
/// less dense. At first doublets are parents too, which thins the synthetic ones out, so the limit starts
/// lower.
constexpr double first_suspect_density = 1;
constexpr double last_suspect_density = 1.3;
constexpr std::size_t guess_passes = 3;
constexpr double max_suspects = 0.45;

/// Well over a half: a cluster of doublets that is only half suspected must not become a state.
constexpr float likely_singlet = 0.8F;

constexpr std::size_t valley_doublets = 1000;
constexpr std::size_t valley_cells = 2000;
constexpr std::size_t valley_neighbours = 10;
/// Of squared distances; a smaller excess comes by chance.
constexpr double valley_depth = 1.5;

/// A weight for each component: the cube of the share of its variance that exceeds the least component's,
/// which is taken for noise. A blend has less noise than its parents, and unweighted would seem near to
/// everything.
std::vector<float> signal_shares(const Table<float>& cells) {
    const auto spreads = spreads_of(cells);
    std::vector<float> shares(components);
    for (std::size_t axis = 0; axis < components; ++axis) shares[axis] = spreads[axis].deviation;
    const float noise = std::ranges::min(shares);
    for (float& share : shares) share = std::pow(1 - noise * noise / (share * share), 3.0F);
    return shares;
}

}  // namespace

Table<std::uint32_t> shared_nearest(const Comm& comm, const Table<float>& points, const Table<float>& queries,
                                    std::size_t k) {
    const Table<float> mine = select_rows(queries, indices_of(comm.share(queries.rows())));
    return gather_all(comm, NeighbourSearch(points, components).nearest(mine, k));
}

std::vector<std::uint32_t> likely_singlets(std::span<const float> singlet) {
    auto cells = indices_of({0, singlet.size()});
    std::erase_if(cells, [&](std::uint32_t cell) { return singlet[cell] <= likely_singlet; });
    return cells;
}

std::vector<float> guess_singlets(const Comm& comm, const Table<float>& cells, const Table<float>& doublets,
                                  std::span<const Recipe> recipes, Rng& rng) {
    const auto real = rng.sample(cells.rows(), reference_cells);
    const auto synthetic = indices_of({0, doublets.rows()});
    const auto nearest =
        shared_nearest(comm, stacked(select_rows(cells, real), doublets), cells, guess_neighbours);
    std::vector<float> singlet(cells.rows(), 1);
    std::vector<float> weights(synthetic.size());
    std::vector<float> densities(cells.rows());
    for (std::size_t pass = 0; pass < guess_passes; ++pass) {
        float total = 1;
        for (const std::uint32_t at : synthetic) {
            weights[at] = singlet[recipes[at].first] * singlet[recipes[at].second];
            total += weights[at];
        }
        const float excess = total / static_cast<float>(real.size());
        for (std::size_t cell = 0; cell < cells.rows(); ++cell) {
            float real_near = 0;
            float synthetic_near = 0;
            for (const std::uint32_t point : nearest.row(cell)) {
                if (point >= real.size())
                    synthetic_near += weights[point - real.size()];
                else if (real[point] != cell)
                    ++real_near;
            }
            densities[cell] = (synthetic_near + 1) / (excess * real_near + 1);
        }
        const double progress = static_cast<double>(pass) / static_cast<double>(guess_passes - 1);
        const auto limit =
            std::max(static_cast<float>(std::lerp(first_suspect_density, last_suspect_density, progress)),
                     quantile(densities, 1 - max_suspects));
        for (std::size_t cell = 0; cell < cells.rows(); ++cell)
            singlet[cell] = densities[cell] <= limit ? 1 : 0;
    }
    return singlet;
}

double distinct_share(const Comm& comm, const Table<float>& cells, std::span<const float> singlet,
                      const Table<float>& doublets, std::span<const Recipe> recipes, Rng& rng) {
    const auto likely = likely_singlets(singlet);
    const auto singlets = select_items(likely, rng.sample(likely.size(), valley_cells));
    if (singlets.size() <= valley_neighbours) return 0;
    const std::size_t count = std::min(recipes.size(), valley_doublets);
    std::vector<std::uint32_t> parents;
    for (const Recipe& recipe : recipes.first(count))
        parents.insert(parents.end(), {recipe.first, recipe.second});
    Table<float> points = select_rows(cells, singlets);
    Table<float> queries =
        stacked(select_rows(cells, parents), select_rows(doublets, indices_of({0, count})));
    const auto signal = signal_shares(points);
    for (Table<float>* table : {&points, &queries}) {
        for (std::size_t row = 0; row < table->rows(); ++row) {
            std::ranges::transform(signal, table->row(row), table->row(row).begin(), std::multiplies());
        }
    }
    const auto nearest = shared_nearest(comm, points, queries, valley_neighbours + 1);

    const auto remoteness = [&](std::size_t query) {
        const auto near = nearest.row(query);
        const bool finds_itself = query < parents.size() && singlets[near[0]] == parents[query];
        float sum = 0;
        for (const std::uint32_t point : near.subspan(finds_itself ? 1 : 0, valley_neighbours)) {
            sum += squared_distance(queries.row(query), points.row(point));
        }
        return sum;
    };
    double distinct = 0;
    for (std::size_t at = 0; at < count; ++at) {
        if (remoteness(parents.size() + at) >
            valley_depth * std::max(remoteness(2 * at), remoteness(2 * at + 1)))
            ++distinct;
    }
    return distinct / static_cast<double>(count);
}

}  // namespace untwin::scoring
