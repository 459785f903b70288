#include "untwin/score/calibration.hpp"
#include "untwin/stats/order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace untwin::scoring {
namespace {

constexpr double max_rate = 0.45;
/// The rate is measured in a band of the highest synthetic scores, whose ends are these multiples of the
/// distinct share. The very top is left out: it is where synthetic doublets differ most from real ones.
constexpr double band_top = 0.25;
constexpr double shortest_band = 0.7;
constexpr double longest_band = 1.2;
constexpr std::size_t band_steps = 10;
constexpr double min_band_share = 0.05;
constexpr double max_band_share = 0.55;
/// Between these distinct shares the data take over from the usual rate.
constexpr double no_distinct_pairs = 0.03;
constexpr double enough_distinct_pairs = 0.13;
/// The standard deviation of the log rate that is due to the model and not to counting.
constexpr double model_error = 0.12;

constexpr double max_large_cell_chance = 0.08;
constexpr double large_size = 1;

/// Doublets of droplet protocols mostly keep two thirds or more of their cells' molecules.
constexpr YieldWeights usual_yields{0.01F, 0.01F, 0.02F, 0.04F, 0.08F, 0.17F, 0.23F, 0.36F, 0.08F};
constexpr double usual_yields_weight = 10;
/// Spread over all yields, so that no doublet is missed for its size alone.
constexpr double yield_floor = 0.05;
constexpr double yield_band = 0.85;
constexpr double size_bandwidth = 0.12;

/// Counts of values in equal bins about zero; the outer ones take all that lie beyond.
struct Histogram {
    static constexpr std::size_t bins = 241;
    double width;
    std::vector<double> counts = std::vector<double>(bins);

    void add(double value, double weight) {
        counts[static_cast<std::size_t>(std::clamp(value / width + bins / 2.0, 0.0, bins - 1.0))] += weight;
    }
    [[nodiscard]] double centre(std::size_t bin) const {
        return (static_cast<double>(bin) + 0.5 - bins / 2.0) * width;
    }
};

float top_threshold(std::span<const float> scores, double share) {
    return quantile(std::vector(scores.begin(), scores.end()), 1 - share);
}

/// Real droplets are doublets at the prior rate and singlets otherwise, which gives the chance that a score
/// is a synthetic doublet's. Maximises its likelihood by Fisher scoring, with a weak pull towards the
/// identity.
void fit_line(std::span<const float> real, std::span<const float> synthetic, Calibration& line) {
    Histogram reals{0.15};
    Histogram synthetics{0.15};
    for (const float score : real) reals.add(score, 1);
    for (const float score : synthetic) {
        synthetics.add(score, static_cast<double>(real.size()) / static_cast<double>(synthetic.size()));
    }
    for (int iteration = 0; iteration < 30; ++iteration) {
        double by_slope = 5 * (1 - line.slope);
        double by_offset = -line.offset;
        double slope_slope = 5;
        double slope_offset = 0;
        double offset_offset = 1;
        for (std::size_t bin = 0; bin < Histogram::bins; ++bin) {
            const double score = reals.centre(bin);
            const double singlets = (1 - line.prior) * std::exp(-line.slope * score - line.offset);
            const double chance = 1 / (1 + line.prior + singlets);
            const double change = singlets / (line.prior + singlets);
            const double both = reals.counts[bin] + synthetics.counts[bin];
            const double pull = (synthetics.counts[bin] - both * chance) * change;
            const double information = both * chance * (1 - chance) * change * change;
            by_slope += pull * score;
            by_offset += pull;
            slope_slope += information * score * score;
            slope_offset += information * score;
            offset_offset += information;
        }
        const double determinant = slope_slope * offset_offset - slope_offset * slope_offset;
        const double slope_step = (offset_offset * by_slope - slope_offset * by_offset) / determinant;
        const double offset_step = (slope_slope * by_offset - slope_offset * by_slope) / determinant;
        line.slope = std::clamp(line.slope + std::clamp(slope_step, -0.3, 0.3), 0.5, 2.0);
        line.offset += std::clamp(offset_step, -0.5, 0.5);
    }
}

struct Band {
    /// Real droplets in it, plus one.
    double found = 0;
    /// The share of synthetic doublets in it.
    double width = 0;

    [[nodiscard]] double upper_bound() const { return (found + 1.5 * std::sqrt(found)) / width; }
};

/// Singlets in a band can only raise its count, so the best band is that with the least upper bound.
Band purest_band(std::span<const float> real, std::span<const float> synthetic, double distinct_share) {
    const double share = std::clamp(distinct_share, min_band_share, max_band_share);
    const float high = top_threshold(synthetic, share * band_top);
    Band best;
    for (std::size_t step = 0; step <= band_steps; ++step) {
        const double reach = std::lerp(shortest_band, longest_band,
                                       static_cast<double>(step) / static_cast<double>(band_steps));
        const float low = top_threshold(synthetic, share * reach);
        const auto found =
            std::ranges::count_if(real, [&](float score) { return score >= low && score <= high; });
        const Band band{static_cast<double>(found + 1), share * (reach - band_top)};
        if (step == 0 || band.upper_bound() < best.upper_bound()) best = band;
    }
    return best;
}

double trust_in(double distinct_share) {
    return std::clamp((distinct_share - no_distinct_pairs) / (enough_distinct_pairs - no_distinct_pairs), 0.0,
                      1.0);
}

}  // namespace

float Calibration::probability(float score) const {
    return static_cast<float>(prior /
                              (prior + (1 - prior) * std::exp(std::min(-slope * score - offset, 80.0))));
}

double usual_rate(std::size_t cells) {
    return std::clamp(0.008 * static_cast<double>(cells) / 1000, 0.03, 0.2);
}

Calibration calibrate(std::span<const float> real, std::span<const float> synthetic, double distinct_share,
                      double usual) {
    // Where almost only doublets score, real droplets are `rate` times as frequent as synthetic ones.
    const auto [found, width] = purest_band(real, synthetic, distinct_share);
    const double bound = std::min(max_rate, found / (width * static_cast<double>(real.size() + 1)));
    const double trust = trust_in(distinct_share);
    Calibration result;
    result.prior = std::min(bound, std::pow(bound, trust) * std::pow(usual, 1 - trust));
    fit_line(real, synthetic, result);

    // The band's count is cautious, and depends on how real doublets spread among the high scores. The
    // doublets to be expected among the calls, over the share of doublets that would be called, does not.
    double doublets = 0.5;
    for (const float score : real) {
        const float chance = result.probability(score);
        doublets += chance > 0.5F ? chance : 0;
    }
    const auto called =
        std::ranges::count_if(synthetic, [&](float score) { return result.probability(score) > 0.5F; });
    const double sensitivity =
        std::max(min_band_share, static_cast<double>(called) / static_cast<double>(synthetic.size()));
    const double counted = std::min(max_rate, doublets / sensitivity / static_cast<double>(real.size() + 1));
    const double margin = std::exp(1.96 * std::sqrt(1 / doublets + model_error * model_error));
    result.rate = std::lerp(result.prior, counted, trust);
    result.rate_low = doublets > 1 ? trust * result.rate / margin : 0;
    result.rate_high = std::min(1.0, std::max(result.rate * std::pow(margin, trust), trust < 1 ? bound : 0));
    return result;
}

float large_cell_chance(float size) {
    return static_cast<float>(max_large_cell_chance / (1 + std::exp(-3.0 * (size - large_size))));
}

YieldWeights fit_yields(const SizedScores& real, const SizedScores& synthetic,
                        std::span<const Recipe> recipes, double distinct_share) {
    constexpr std::size_t kinds = yields.size();
    constexpr double bin_width = 0.025;
    const float threshold = top_threshold(
        synthetic.scores, yield_band * std::clamp(distinct_share, min_band_share, max_band_share));
    std::array<double, kinds> made{};
    for (const Recipe& recipe : recipes) ++made[recipe.kind];
    std::vector<Histogram> of_kind(kinds, {bin_width});
    std::array<double, kinds> passing{};
    for (std::size_t at = 0; at < recipes.size(); ++at) {
        if (synthetic.scores[at] < threshold) continue;
        const std::size_t kind = recipes[at].kind;
        of_kind[kind].add(synthetic.sizes[at], 1 / made[kind]);
        passing[kind] += 1 / made[kind];
    }
    Histogram observed{bin_width};
    for (std::size_t at = 0; at < real.scores.size(); ++at) {
        if (real.scores[at] >= threshold) observed.add(real.sizes[at], trust_in(distinct_share));
    }
    const double count = std::accumulate(observed.counts.begin(), observed.counts.end(), 0.0);

    Table<double> densities(Histogram::bins, kinds, 1e-6);
    for (std::size_t apart = 0; static_cast<double>(apart) * bin_width < 4 * size_bandwidth; ++apart) {
        const double kernel =
            std::exp(-0.5 * std::pow(static_cast<double>(apart) * bin_width / size_bandwidth, 2));
        for (std::size_t bin = apart; bin < Histogram::bins; ++bin) {
            for (std::size_t kind = 0; kind < kinds; ++kind) {
                densities(bin, kind) += kernel * of_kind[kind].counts[bin - apart];
                if (apart > 0) densities(bin - apart, kind) += kernel * of_kind[kind].counts[bin];
            }
        }
    }

    // Expectation-maximisation, for a sample that misses the doublets under the threshold.
    std::array<double, kinds> weights{};
    std::ranges::copy(usual_yields, weights.begin());
    for (int iteration = 0; iteration < 50; ++iteration) {
        std::array<double, kinds> explained{};
        for (std::size_t bin = 0; bin < Histogram::bins; ++bin) {
            const double density =
                std::inner_product(weights.begin(), weights.end(), densities.row(bin).begin(), 0.0);
            for (std::size_t kind = 0; kind < kinds; ++kind) {
                explained[kind] += observed.counts[bin] * weights[kind] * densities(bin, kind) / density;
            }
        }
        const double seen = std::inner_product(weights.begin(), weights.end(), passing.begin(), 0.0);
        for (std::size_t kind = 0; kind < kinds; ++kind) {
            weights[kind] = (explained[kind] + usual_yields_weight * usual_yields[kind]) /
                            (count * passing[kind] / seen + usual_yields_weight);
        }
        const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
        for (double& weight : weights) weight /= total;
    }
    YieldWeights result{};
    for (std::size_t kind = 0; kind < kinds; ++kind) {
        result[kind] = static_cast<float>((1 - yield_floor) * weights[kind] + yield_floor / kinds);
    }
    return result;
}

}  // namespace untwin::scoring
