#include "methods/scored/model/yields.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/scored/histogram.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t kinds = yields.size();

/// For each bin of size, the smoothed count of each kind.
Table<double> densities_of(std::span<const Histogram> of_kind) {
    Table<double> densities(Histogram::bins, kinds, 1e-6);
    for (std::size_t from = 0; from < Histogram::bins; ++from) {
        for (std::size_t bin = 0; bin < Histogram::bins; ++bin) {
            const double apart =
                (of_kind[0].centre(bin) - of_kind[0].centre(from)) / parameters.size_bandwidth;
            if (std::abs(apart) > 4) continue;
            const double kernel = std::exp(-apart * apart / 2);
            for (std::size_t kind = 0; kind < kinds; ++kind)
                densities(bin, kind) += kernel * of_kind[kind].counts[from];
        }
    }
    return densities;
}

}  // namespace

YieldFit fit_yields(const Round& round, const Calibration& calibration, std::span<const std::uint32_t> kept,
                    const YieldWeights& usual) {
    const auto doublet_odds = calibration.log_odds(round.doublets.scores);
    auto cell_odds = calibration.log_odds(round.cells.scores);
    for (const std::uint32_t cell : kept) cell_odds[cell] = 0;
    const auto is_clear = [](const Scored& droplets, std::span<const float> odds, std::size_t at) {
        return odds[at] > 0 && droplets.evidence(at, column::gain) > parameters.clear_gain;
    };
    Histogram observed{parameters.size_bandwidth / 4};
    std::vector<Histogram> of_kind(kinds, observed);
    std::array<double, kinds> made{};
    std::array<double, kinds> passing{};
    for (const Recipe& recipe : round.recipes) ++made[recipe.kind];
    for (std::size_t at = 0; at < round.recipes.size(); ++at) {
        if (!is_clear(round.doublets, doublet_odds, at)) continue;
        const std::size_t kind = round.recipes[at].kind;
        of_kind[kind].add(round.doublets.evidence(at, column::size_over_pair), 1 / made[kind]);
        passing[kind] += 1 / made[kind];
    }
    const double trust = trust_in_gain(round.cells.evidence, round.doublets.evidence);
    for (std::size_t at = 0; at < cell_odds.size(); ++at) {
        if (is_clear(round.cells, cell_odds, at))
            observed.add(round.cells.evidence(at, column::size_over_pair), trust);
    }
    const double count = std::accumulate(observed.counts.begin(), observed.counts.end(), 0.0);
    const Table<double> densities = densities_of(of_kind);

    // Expectation-maximisation, for a sample that misses the doublets that are not clear.
    std::array<double, kinds> weights{};
    weights.fill(1.0 / kinds);
    for (int iteration = 0; iteration < 50; ++iteration) {
        std::array<double, kinds> explained{};
        for (std::size_t bin = 0; bin < Histogram::bins; ++bin) {
            const double density =
                std::inner_product(weights.begin(), weights.end(), densities.row(bin).begin(), 0.0);
            for (std::size_t kind = 0; kind < kinds; ++kind)
                explained[kind] += observed.counts[bin] * weights[kind] * densities(bin, kind) / density;
        }
        const double seen = std::inner_product(weights.begin(), weights.end(), passing.begin(), 1e-9);
        for (std::size_t kind = 0; kind < kinds; ++kind) {
            weights[kind] = (explained[kind] + parameters.usual_yield_doublets * usual[kind]) /
                            (count * passing[kind] / seen + parameters.usual_yield_doublets);
        }
        const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
        for (double& weight : weights) weight /= total;
    }
    YieldFit result{.assumed = parameters.usual_yield_doublets / (count + parameters.usual_yield_doublets)};
    std::ranges::transform(weights, result.weights.begin(),
                           [](double weight) { return static_cast<float>(weight); });
    return result;
}

}  // namespace untwin::scoring
