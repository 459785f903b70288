#include "output/pages/blocks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/findings.hpp"
#include "output/tsv.hpp"

namespace untwin::report {
namespace {

/// Counts cells by a key of whole numbers. Its JSON has a row for each key met: the key, then the count.
template <std::size_t Width>
class Census {
public:
    using Key = std::array<std::int64_t, Width>;

    void count(const Key& key) { ++counts_[key]; }

    [[nodiscard]] Json rows() const {
        Json rows = Json::array();
        for (const auto& [key, count] : counts_) rows.emplace_back(key).push_back(count);
        return rows;
    }

private:
    std::map<Key, std::size_t> counts_;
};

/// Where each of `names` stands in `among`, or -1.
std::vector<std::int64_t> places_of(std::span<const std::string> names, std::span<const std::string> among) {
    std::map<std::string_view, std::int64_t> place_of;
    for (std::int64_t at = 0; at < std::ssize(among); ++at) place_of.emplace(among[at], at);
    std::vector<std::int64_t> places;
    for (const auto& name : names) places.push_back(place_of.try_emplace(name, -1).first->second);
    return places;
}

/// DoubletDecon's clusters are those with usable cells; the page numbers all of the capture's.
Json members_json(const Merge& merge, std::span<const std::int64_t> page_clusters) {
    Json references = Json::array();
    for (const auto& members : merge.members()) {
        Json& clusters = references.emplace_back(Json::array());
        for (const auto cluster : members) clusters.push_back(page_clusters[cluster]);
    }
    return references;
}

Json merge_json(const MergeOutcome& outcome, double rho_of_run, std::span<const std::int64_t> page_clusters) {
    const MergeRange& range = outcome.range;
    const auto flagged = [&](std::uint8_t bit) {
        return std::ranges::count_if(outcome.flags, [&](std::uint8_t bits) { return (bits & bit) != 0; });
    };
    return {{"from", range.rho_from},
            {"to", range.rho_to},
            {"rho", range.typical_rho()},
            {"ofRun", rho_of_run >= range.rho_from && rho_of_run < range.rho_to},
            {"references", members_json(range.merge, page_clusters)},
            {"examined", outcome.flags.size()},
            {"flaggedByEven", flagged(MergeOutcome::by_even)},
            {"flaggedByAll", flagged(MergeOutcome::by_all_mixtures)}};
}

}  // namespace

std::ptrdiff_t place_in(std::span<const CellId> ascending, std::ptrdiff_t cell) {
    const auto found = std::lower_bound(ascending.begin(), ascending.end(), cell);
    return found != ascending.end() && *found == cell ? found - ascending.begin() : -1;
}

std::int32_t Subject::group_of(std::size_t cell) const {
    if (sample.score) return sample.score->rescued_in[cell];
    const auto at = place_in(sample.decon_cells, static_cast<std::ptrdiff_t>(cell));
    if (!sample.decon || at < 0) return -1;
    const Votes& votes = sample.decon->votes[at];
    if (votes.doublet == votes.removed) return -1;
    return static_cast<std::int32_t>(
        std::ranges::lower_bound(groups, votes.rescued_group, {}, &KeptGroup::index) - groups.begin());
}

Json overview_block(const Subject& subject) {
    const SampleResult& sample = subject.sample;
    const Calls& calls = subject.result.calls;
    const Tally counts = tally(calls, sample.cells);
    const auto both_call = [&](CellId cell) {
        return calls.predicted_doublet[cell] == true && calls.decon_doublet[cell] == true;
    };
    const CaptureFigures figures = figures_of(subject.result, sample);
    const auto& estimate = figures.estimate;
    const auto or_null = [](std::optional<double> number) { return number ? Json(*number) : Json(); };
    Json findings = Json::array();
    for (const Finding& finding : findings_of(subject.result, sample)) {
        findings.push_back({{"kind", finding_kind_names[static_cast<std::size_t>(finding.kind)]},
                            {"lead", finding.lead},
                            {"text", finding.text}});
    }
    return {{"name", sample.name},
            {"hasMap", !sample.display.cells.empty()},
            {"analysed", sample.cells.size()},
            {"cells", counts.cells},
            {"doublets", counts.doublets},
            {"rescued", counts.rescued},
            {"deconDoublets", counts.decon_doublets},
            {"agreedDoublets", std::ranges::count_if(sample.cells, both_call)},
            {"rate", estimate ? Json{estimate->rate, estimate->low, estimate->high} : Json()},
            {"noEstimateReason", figures.no_estimate_reason},
            {"priorRate", or_null(figures.prior)},
            {"expectedRate", or_null(figures.expected_rate)},
            {"mostPlausibleCalls", or_null(figures.most_plausible_calls())},
            {"findings", findings}};
}

Json census_block(const Subject& subject) {
    const SampleResult& sample = subject.sample;
    Census<3> cells;
    for (std::size_t at = 0; at < sample.cells.size(); ++at) {
        const CellId barcode = sample.cells[at];
        if (subject.steps.has_call(barcode))
            cells.count({sample.clusters.codes[at], subject.steps.called(barcode), subject.suspected(at)});
    }
    Census<1> synthetic;
    if (sample.score) {
        for (const float probability : sample.score->synthetic_probability)
            synthetic.count({subject.steps.of_probability(probability)});
    }
    return {{"clusters", sample.clusters.names}, {"cells", cells.rows()}, {"synthetic", synthetic.rows()}};
}

Json parents_block(const Subject& subject) {
    const SampleResult& sample = subject.sample;
    if (!sample.score && !sample.decon) return {};
    const Calls& calls = subject.result.calls;
    const auto& names = sample.score ? sample.clusters.names : sample.decon->reference_names;
    const auto firsts = places_of(calls.parent1.names, names);
    const auto seconds = places_of(calls.parent2.names, names);
    Census<3> pairs;
    for (const CellId barcode : sample.cells) {
        const auto first = calls.parent1.codes[barcode];
        const auto second = calls.parent2.codes[barcode];
        if (first == Labels::missing || second == Labels::missing) continue;
        const auto [lower, upper] = std::minmax(firsts[first], seconds[second]);
        pairs.count({lower, upper, subject.steps.called(barcode)});
    }
    Json clusters = Json::array();
    if (sample.score) {
        for (std::size_t cluster = 0; cluster < names.size(); ++cluster)
            clusters.push_back(Json::array({cluster}));
    } else {
        clusters =
            members_json(sample.decon->merge, places_of(sample.decon->clusters.names, sample.clusters.names));
    }
    return {{"names", names}, {"clusters", clusters}, {"pairs", pairs.rows()}};
}

Json rescue_block(const Subject& subject) {
    constexpr std::size_t most_genes = 30;
    const SampleResult& sample = subject.sample;
    std::vector<Census<2>> cells(subject.groups.size());
    for (std::size_t at = 0; at < sample.cells.size(); ++at) {
        if (const auto group = subject.group_of(at); group >= 0)
            cells[group].count({subject.steps.called(sample.cells[at]), subject.suspected(at)});
    }
    Json groups = Json::array();
    for (const KeptGroup& group : subject.groups) {
        groups.push_back({{"name", group.name},
                          {"cells", cells[groups.size()].rows()},
                          {"geneCount", group.genes.size()},
                          {"genes", std::span(group.genes).first(std::min(group.genes.size(), most_genes))}});
        if (sample.score || !sample.decon) continue;
        const DeconGroup& set = sample.decon->groups[group.index];
        groups.back().update({{"replicates", set.times_rescued},
                              {"references", {set.reference1, set.reference2}},
                              {"weight", set.weight}});
    }
    return groups;
}

Json doublet_clusters_block(const Subject& subject) {
    if (!subject.sample.doublet_clusters) return {};
    Json rows = Json::array();
    for (const DoubletCluster& cluster : subject.sample.doublet_clusters->clusters) {
        const SourcePair& pair = cluster.sources;
        const bool has_best = !std::isnan(pair.best.log_adjusted_p);
        rows.push_back({{"cluster", pair.query},
                        {"sources", {pair.source1, pair.source2}},
                        {"distinctGenes", pair.distinct_genes},
                        {"medianDistinctGenes", cluster.median_distinct_genes},
                        {"best", has_best ? subject.capture.gene_names[pair.best.gene] : "NA"},
                        {"p", format_log_p(pair.best.log_adjusted_p)},
                        {"libraryRatios", {pair.library_ratio1, pair.library_ratio2}},
                        {"share", cluster.share_of_cells},
                        {"outlier", cluster.outlier ? Json(*cluster.outlier) : Json()},
                        {"likelyDoublet", cluster.likely_doublet}});
    }
    return rows;
}

Json decon_block(const Subject& subject) {
    const auto& decon = subject.sample.decon;
    if (!decon) return {};
    const auto page_clusters = places_of(decon->clusters.names, subject.sample.clusters.names);
    Json merges = Json::array();
    for (const MergeOutcome& outcome : decon->survey.merges)
        merges.push_back(merge_json(outcome, decon->rho, page_clusters));
    Census<2> votes;
    for (const Votes& cell : decon->votes) votes.count({cell.removed, cell.doublet});
    return {{"rho", decon->rho},
            {"references", decon->reference_names},
            {"members", members_json(decon->merge, page_clusters)},
            {"compared", members_json(decon->unmerged, page_clusters)},
            {"correlations", packed(decon->correlations.values())},
            {"mean", decon->correlation_mean},
            {"deviation", decon->correlation_deviation},
            {"merges", merges},
            {"votes", votes.rows()}};
}

std::uint8_t kinds_for_doublet(const SampleResult& sample, std::size_t cell) {
    unsigned bits = 0;
    for (std::size_t at = 0; at < sample.evidence.size(); ++at) {
        const KindResult& kind = sample.evidence[at];
        const double prior = sample.score->prior;
        if (kind.weight > 0 && kind.log_ratio[cell] > std::log((1 - prior) / prior)) bits |= 1U << at;
    }
    return static_cast<std::uint8_t>(bits);
}

Json evidence_block(const Subject& subject) {
    const SampleResult& sample = subject.sample;
    const bool pooled = !sample.donors.codes.empty();
    if (!sample.score || (sample.evidence.size() < 2 && !pooled)) return {};
    Json kinds = Json::array();
    for (const KindResult& kind : sample.evidence)
        kinds.push_back(
            {{"name", name_of(kind.kind)}, {"inPool", is_of_pool(kind.kind)}, {"used", kind.weight > 0}});
    Census<3> by_kinds;
    Census<2> by_donor;
    for (std::size_t at = 0; at < sample.cells.size(); ++at) {
        const Level level = subject.steps.called(sample.cells[at]);
        const bool assigned = pooled && sample.donors.codes[at] != Labels::missing;
        by_kinds.count({kinds_for_doublet(sample, at), assigned ? 1 : 0, level});
        if (pooled) by_donor.count({sample.donors.codes[at], level});
    }
    return {{"kinds", kinds},
            {"byKinds", by_kinds.rows()},
            {"donors", sample.donors.names},
            {"byDonor", by_donor.rows()}};
}

}  // namespace untwin::report
