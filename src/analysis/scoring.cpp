#include "analysis/scoring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/pooling.hpp"

namespace untwin {
namespace {

/// Stands for another tool's certainty in calls.tsv, since many readers take no infinity.
constexpr double most_log_ratio = 50;

ScoreOptions score_options(const CallPlan& plan) {
    const CallOptions& options = plan.options;
    return {.replicates = options.replicates,
            .seed = options.seed,
            .threshold = options.threshold,
            .expected_rate = options.expected_rate,
            .rescue = !options.no_rescue,
            .min_own_genes = options.min_own_genes,
            .loading_rate = [&](std::size_t cells) {
                return rate_if_it_applies(plan.chemistry.expected_rate(cells))
                    .value_or(ScoreOptions().loading_rate(cells));
            }};
}

void add_kinds(SampleResult& sample, const Pooling& pooling, const CallPlan& plan) {
    ScoreResult& score = *sample.score;
    for (const auto& [kind, found] :
         {std::pair(Evidence::genes, &score.genes), std::pair(Evidence::antibodies, &score.antibodies),
          std::pair(Evidence::peaks, &score.peaks)}) {
        if (!found->log_ratio.empty())
            sample.evidence.push_back({kind, found->weight, std::move(found->log_ratio)});
    }
    pooling.describe(sample, score.pool.weight, plan.options.threshold);
    std::ranges::sort(sample.evidence, {}, &KindResult::kind);
    if (plan.evidence.kinds.size() < 2) return;
    for (const KindResult& kind : sample.evidence) {
        Column::Numbers ratios;
        for (const double ratio : kind.log_ratio)
            ratios.push_back(std::clamp(ratio, -most_log_ratio, most_log_ratio));
        sample.columns.push_back(
            {fmt::format("score_{}", name_of(kind.kind)), std::move(ratios), {Notation::Style::decimals, 3}});
    }
}

}  // namespace

void score_sample(SampleResult& sample, const Shard* genes, const EvidenceCounts& counts,
                  const CallPlan& plan, const std::function<const Labels&()>& clusters) {
    const Pooling pooling(sample, counts, plan.evidence, plan.options.seed);

    const auto address = [](const std::optional<Shard>& shard) { return shard ? &*shard : nullptr; };
    if (genes != nullptr || counts.peaks) {
        sample.score =
            score_doublets({genes, address(counts.peaks), address(counts.antibodies), pooling.pool()},
                           clusters, score_options(plan));
    } else if (pooling.pool() != nullptr) {
        sample.score = score_pool(*pooling.pool(), score_options(plan));
    } else {
        sample.problem = "no evidence is left to call by";
        return;
    }
    add_kinds(sample, pooling, plan);
    sample.prior_given = plan.options.expected_rate.has_value();
    if (const auto& synthetic = sample.score->synthetic_probability; !synthetic.empty()) {
        const auto caught =
            std::ranges::count_if(synthetic, [&](double score) { return score > plan.options.threshold; });
        sample.synthetic_caught = static_cast<double>(caught) / static_cast<double>(synthetic.size());
    }
    for (const std::string& note : sample.score->notes)
        sample.notes.push_back(fmt::format("{}: {}", sample.name, note));
}

}  // namespace untwin
