#include "methods/scored/model/assessment.hpp"

#include <algorithm>
#include <cmath>

namespace untwin::scoring {
namespace {

constexpr int band_steps = 3;

/// The indices of the candidates, or of the other droplets.
std::vector<std::uint32_t> by_candidacy(std::span<const float> log_odds, bool wanted) {
    auto rows = indices_of({0, log_odds.size()});
    std::erase_if(rows, [&](std::uint32_t at) {
        return (probability(log_odds[at]) > parameters.candidate_probability) != wanted;
    });
    return rows;
}

}  // namespace

std::vector<float> without_kept(std::span<const float> scores, std::span<const std::uint32_t> kept) {
    std::vector<float> cleaned(scores.begin(), scores.end());
    const float lowest = std::ranges::min(scores);
    for (const std::uint32_t at : kept) cleaned[at] = lowest;
    return cleaned;
}

Fit fit_scores(const Scores& scores, std::span<const std::uint32_t> kept, const PriorRule& rule) {
    const auto real = without_kept(scores.real, kept);
    const Scores cleaned{real, scores.synthetic};
    BandRate best;
    for (int step = 0; step <= band_steps; ++step) {
        const double left_out = (parameters.wide_band - rule.narrowest_band) * step / band_steps;
        BandRate band = rate_in_band(cleaned, parameters.wide_band - left_out);
        band.rate =
            std::min(band.rate * std::exp(parameters.narrow_band_bias * left_out), parameters.most_rate);
        if (step == 0 || band.rate < best.rate) best = band;
    }
    return {best, calibrate(cleaned, std::min(best.rate, rule.most_prior))};
}

Assessment assess(const TrainingData& data, const Round& round, std::span<const float> sample_scores,
                  const AssessedCells& cells, const PriorRule& rule, const ScoreOptions& options) {
    Assessment result{{}, {}, {}, fit_scores(cells.scores, {}, rule)};
    if (!options.rescue) return result;
    // A pool adds candidates and clears none, since its part in the odds is not settled yet.
    const auto odds_of = [&](std::span<const float> scores, std::span<const CellId> ids) {
        auto odds = result.fit.calibration.log_odds(scores);
        for (std::size_t at = 0; at < odds.size(); ++at) odds[at] += std::max(data.pool_ratio(ids[at]), 0.0F);
        return odds;
    };
    const auto odds = odds_of(cells.scores.real, cells.ids);
    const auto rows = by_candidacy(odds, true);
    const Candidates candidates{select_items(cells.ids, rows), select_rows(cells.places, rows)};
    const Surpluses surpluses =
        measure_surplus(data.counts, data.sample.ids,
                        by_candidacy(odds_of(sample_scores, data.sample.ids), false), round, candidates);
    result.candidates = candidates.ids;
    result.rescue = find_unexplained(surpluses, candidates.places, options.min_own_genes, data.counts.comm());
    for (const Unexplained& cell : result.rescue.cells) {
        if (data.pool != nullptr && data.pool->shows_two_donors(candidates.ids[cell.candidate])) continue;
        if (cell.penalty > std::max(odds[rows[cell.candidate]], 1.0F))
            result.kept.push_back(rows[cell.candidate]);
    }
    result.fit = fit_scores(cells.scores, result.kept, rule);
    return result;
}

RateInterval estimate_rate(const Scores& scores, std::span<const Recipe> recipes,
                           const Assessment& assessment, const PriorRule& rule, double assumed) {
    RateInterval interval = interval_of(assessment.fit.band);
    auto low_yield = indices_of({0, recipes.size()});
    std::erase_if(low_yield,
                  [&](std::uint32_t at) { return recipes[at].kind != parameters.least_usual_kind; });
    if (low_yield.empty()) return interval;
    const auto synthetic = select_items(scores.synthetic, low_yield);
    const BandRate band = fit_scores({scores.real, synthetic}, assessment.kept, rule).band;
    if (band.rate <= interval.rate) return interval;
    const double highest = std::min(interval_of(band).high, parameters.most_rate);
    interval.high *= std::pow(std::max(highest / interval.high, 1.0), assumed);
    return interval;
}

}  // namespace untwin::scoring
