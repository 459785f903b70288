#include "methods/scored/rescue/rescue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/distributions.hpp"
#include "base/order.hpp"
#include "methods/scored/model/calibration.hpp"
#include "methods/scored/rescue/own_states.hpp"

namespace untwin::scoring {
namespace {

/// How far each candidate's surplus lies above those of controls of its depth, in standard deviations.
std::vector<double> oddness_of(const Surpluses& surpluses) {
    const auto depth = [](const Surplus& one) { return std::log(std::max(double{one.total}, 1.0)); };
    const auto size = [](const Surplus& one) { return std::sqrt(double{one.deviance}); };
    double mean_depth = 0;
    for (const Surplus& one : surpluses.controls)
        mean_depth += depth(one) / static_cast<double>(surpluses.controls.size());
    double products = 0;
    double squares = 1;
    for (const Surplus& one : surpluses.controls) {
        products += (depth(one) - mean_depth) * size(one);
        squares += std::pow(depth(one) - mean_depth, 2);
    }
    const auto residuals = [&](std::span<const Surplus> all) {
        std::vector<double> values;
        for (const Surplus& one : all) values.push_back(size(one) - products / squares * depth(one));
        return values;
    };
    // From quantiles, since some controls have a rare cell as a parent. The root of a count varies by a half.
    const auto usual = residuals(surpluses.controls);
    const double middle = quantile(usual, 0.5);
    const double deviation = std::max((quantile(usual, 0.9) - middle) / normal_quantile(0.9), 0.5);
    auto oddness = residuals(surpluses.candidates);
    for (double& value : oddness) value = (value - middle) / deviation;
    return oddness;
}

}  // namespace

Rescue find_unexplained(const Surpluses& surpluses, const Table<float>& places, std::size_t min_genes,
                        const Comm& comm) {
    if (surpluses.candidates.empty()) return {};
    const auto oddness = oddness_of(surpluses);
    Rescue rescue;
    std::vector<std::int32_t> state_of(oddness.size(), -1);
    for (OwnState& state : find_own_states(surpluses, oddness, places, min_genes, comm)) {
        for (const std::uint32_t at : state.members)
            state_of[at] = static_cast<std::int32_t>(rescue.states.size());
        rescue.states.push_back(std::move(state.genes));
    }
    for (std::uint32_t at = 0; at < oddness.size(); ++at) {
        const auto& genes = surpluses.candidates[at].genes;
        const auto is_own = [](const SurplusGene& one) {
            return one.deviance > parameters.followed_gene_deviance;
        };
        if (state_of[at] >= 0) {
            rescue.cells.push_back({at, std::numeric_limits<float>::infinity(), state_of[at]});
        } else if (oddness[at] > parameters.usual_oddness &&
                   std::cmp_greater_equal(std::ranges::count_if(genes, is_own), min_genes)) {
            // The log of how much rarer among doublets this oddness is than the usual one.
            const double penalty = (std::pow(oddness[at], 2) - std::pow(parameters.usual_oddness, 2)) / 2;
            rescue.cells.push_back({at, static_cast<float>(penalty), -1,
                                    std::ranges::max(genes, {}, &SurplusGene::deviance).gene});
        }
    }
    return rescue;
}

void apply_rescue(const Rescue& rescue, std::span<const CellId> candidates, std::span<const float> log_odds,
                  double threshold, ScoreResult& result) {
    const auto least_share = static_cast<float>(std::min(result.prior, parameters.most_rescued_probability));
    // The cells of no state come last.
    std::vector<std::vector<CellId>> kept(rescue.states.size() + 1);
    auto genes = rescue.states;
    genes.emplace_back();
    for (const Unexplained& cell : rescue.cells) {
        const CellId id = candidates[cell.candidate];
        const float before = result.probability[id];
        result.probability[id] = std::max(probability(log_odds[id] - cell.penalty), least_share * before);
        if (before <= threshold || result.probability[id] > threshold) continue;
        (cell.state < 0 ? kept.back() : kept[cell.state]).push_back(id);
        if (cell.state < 0 && std::ranges::count(genes.back(), cell.oddest_gene) == 0)
            genes.back().push_back(cell.oddest_gene);
    }
    result.rescued_in.assign(log_odds.size(), -1);
    for (std::size_t state = 0; state < kept.size(); ++state) {
        if (kept[state].empty()) continue;
        auto& groups = result.rescued_groups;
        for (const CellId cell : kept[state])
            result.rescued_in[cell] = static_cast<std::int32_t>(groups.size());
        groups.push_back(
            {state < rescue.states.size() ? fmt::format("state {}", groups.size() + 1) : "lone cells",
             kept[state].size(), std::move(genes[state])});
    }
}

}  // namespace untwin::scoring
