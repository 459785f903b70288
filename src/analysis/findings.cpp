#include "analysis/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "analysis/call.hpp"
#include "base/order.hpp"

namespace untwin {
namespace {

using Findings = std::vector<Finding>;

constexpr std::size_t small_capture = 500;
/// Of a cluster, or of the cells called or kept, for a finding about them.
constexpr std::size_t fewest_cells = 10;

Finding warning(std::string_view flag, std::string lead, std::string text) {
    return {Finding::Kind::warning, std::string(flag), std::move(lead), std::move(text)};
}

Finding fine(std::string lead, std::string text) {
    return {Finding::Kind::fine, "", std::move(lead), std::move(text)};
}

Finding note(std::string lead, std::string text) {
    return {Finding::Kind::note, "", std::move(lead), std::move(text)};
}

double share_of(std::size_t part, std::size_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
}

bool calls_too_many(const CaptureFigures& figures) {
    const auto most = figures.most_plausible_calls();
    return most && static_cast<double>(figures.doublets) > *most;
}

/// The estimate, or DoubletDecon's calls, against the loading.
Finding judge_rate(const CaptureFigures& figures, double expected) {
    const auto& estimate = figures.estimate;
    const double rate = estimate ? estimate->rate : share_of(figures.doublets, figures.cells);
    const std::string text =
        fmt::format("{} {}; {} of this size gives about {}.",
                    estimate ? "The data suggest" : "DoubletDecon calls", percent_text(rate),
                    figures.chemistry.empty() ? "a standard 10x run" : "a 10x " + figures.chemistry + " run",
                    percent_text(expected));
    if (estimate ? rate > 2 * expected && rate > expected + 0.03 : calls_too_many(figures)) {
        return warning(
            high_rate_flag, "More doublets than the loading predicts.",
            text + (estimate ? " That is normal for other platforms, or a subset of a larger run. "
                               "Otherwise suspect overloading or clumps."
                             : " That is normal for other platforms, but DoubletDecon also tends to "
                               "call singlets; the scored method is stricter."));
    }
    if (rate < expected / 2 && rate < expected - 0.01) {
        return warning(low_rate_flag, "Fewer doublets than the loading predicts.",
                       text +
                           " That is normal for sorted cells, or after doublets were removed. Otherwise the "
                           "cells may be too alike for them to show.");
    }
    return fine("The rate is plausible for the loading.", text);
}

void add_prior(Findings& findings, const CaptureFigures& figures, double prior) {
    if (!figures.estimate) {
        findings.push_back(
            warning("no rate estimate",
                    fmt::format("The doublet rate cannot be estimated, as {}.", figures.no_estimate_reason),
                    fmt::format("The scores assume {}{} Few calls here do not mean few doublets.",
                                percent_text(prior),
                                figures.prior_given ? ", as given with --expected-rate."
                                                    : "; --expected-rate sets another rate.")));
    } else if (figures.prior_given) {
        findings.push_back(note(fmt::format("The scores assume a rate of {}.", percent_text(prior)),
                                "It was given with --expected-rate, and replaces the estimate."));
    }
    if (!calls_too_many(figures)) return;
    findings.push_back(warning(
        "too many calls", "More cells are called than the doublet rate accounts for.",
        fmt::format(
            "{} are called, where the {} rate is {}, so many are likely to be singlets. Check --threshold{}.",
            percent_text(share_of(figures.doublets, figures.cells)),
            figures.estimate ? "estimated" : "assumed",
            percent_text(figures.estimate ? figures.estimate->rate : prior),
            figures.prior_given ? " and --expected-rate" : "")));
}

Findings warnings_first(Findings findings) {
    std::ranges::stable_sort(findings, {}, &Finding::kind);
    return findings;
}

/// Such as "1, 2 and 5".
std::string listed(std::vector<std::string> names) {
    constexpr std::size_t most = 8;
    if (names.size() > most) {
        names[most - 1] = fmt::format("{} more", names.size() - most + 1);
        names.resize(most);
    }
    if (names.size() == 1) return names.front();
    return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

/// The calls of each of a capture's clusters.
std::vector<Tally> tally_clusters(const Calls& calls, const SampleResult& sample) {
    std::vector<Tally> of_cluster;
    for (const auto& members : sample.clusters.members())
        of_cluster.push_back(tally(calls, select_items(sample.cells, members)));
    return of_cluster;
}

void add_clusters(Findings& findings, const SampleResult& sample, std::span<const Tally> of_cluster) {
    const auto mostly_called = [](const Tally& counts) { return 2 * counts.doublets >= counts.cells; };
    const auto& names = sample.clusters.names;
    std::vector<bool> explained(names.size());
    for (const DoubletCluster& row : sample.doublet_clusters ? std::span(sample.doublet_clusters->clusters)
                                                             : std::span<const DoubletCluster>()) {
        if (!row.likely_doublet) continue;
        const SourcePair& pair = row.sources;
        const Tally& counts = of_cluster[pair.query];
        explained[pair.query] = true;
        // Rescue has found the genes that this test missed.
        if (2 * counts.rescued > counts.cells) continue;
        const std::string text =
            fmt::format("It looks like {} plus {}, with few genes of its own; {} of {} cells are called.",
                        names[pair.source1], names[pair.source2], counts.doublets, counts.cells);
        findings.push_back(
            mostly_called(counts)
                ? note(fmt::format("Cluster {} is probably made of doublets.", names[pair.query]), text)
                : warning(
                      "doublet cluster kept",
                      fmt::format("Cluster {} may hold more doublets than were called.", names[pair.query]),
                      text));
    }
    std::vector<std::string> unexplained;
    Tally together;
    for (std::size_t cluster = 0; cluster < names.size(); ++cluster) {
        const Tally& counts = of_cluster[cluster];
        if (explained[cluster] || counts.cells < fewest_cells || !mostly_called(counts)) continue;
        unexplained.push_back(names[cluster]);
        together.cells += counts.cells;
        together.doublets += counts.doublets;
    }
    if (unexplained.empty()) return;
    const bool one = unexplained.size() == 1;
    findings.push_back(warning(
        "cluster mostly called",
        fmt::format("{} {} {} mostly called ({} of {} cells).", one ? "Cluster" : "Clusters",
                    listed(unexplained), one ? "is" : "are", together.doublets, together.cells),
        "Doublets often cluster, but so does a real state between two others: check the marker genes."));
}

/// A parent is a cluster, or under DoubletDecon a reference.
std::map<std::string_view, double> kept_of_parents(const SampleResult& sample,
                                                   std::span<const Tally> of_cluster) {
    std::map<std::string_view, double> of_clusters;
    for (std::size_t at = 0; at < of_cluster.size(); ++at)
        of_clusters[sample.clusters.names[at]] =
            static_cast<double>(of_cluster[at].cells - of_cluster[at].doublets);
    if (sample.score || !sample.decon) return of_clusters;
    const DeconResult& decon = *sample.decon;
    std::map<std::string_view, double> of_references;
    for (std::size_t at = 0; at < decon.clusters.names.size(); ++at) {
        if (const auto reference = decon.merge.reference_of[at]; reference >= 0)
            of_references[decon.reference_names[reference]] += of_clusters[decon.clusters.names[at]];
    }
    return of_references;
}

/// Against the same number of doublets, paired at random among the cells kept.
void add_pairs(Findings& findings, const Calls& calls, const SampleResult& sample,
               std::span<const Tally> of_cluster, std::size_t doublets) {
    const auto kept = kept_of_parents(sample, of_cluster);
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> observed;
    double unlike = 0;
    for (const CellId cell : sample.cells) {
        const std::string_view first = calls.parent1.of(cell);
        const std::string_view second = calls.parent2.of(cell);
        if (calls.predicted_doublet[cell] != true || first == second || first.empty() || second.empty())
            continue;
        ++observed[std::minmax(first, second)];
        ++unlike;
    }
    double cells = 0;
    double chances = 0;
    for (const auto& [name, size] : kept) {
        chances += size * cells;
        cells += size;
    }
    for (const auto& [pair, count] : observed) {
        const double expected = unlike * kept.at(pair.first) * kept.at(pair.second) / std::max(chances, 1.0);
        if (count < 20 || 5 * count < doublets || static_cast<double>(count) < 4 * expected) continue;
        findings.push_back(warning(
            "one pair dominates", fmt::format("Many calls pair {} with {}.", pair.first, pair.second),
            fmt::format("{} do, where chance gives about {:.0f}. These cells may stick together, or be a "
                        "real state between the two.",
                        count, expected)));
    }
}

void add_depths(Findings& findings, const Calls& calls, const SampleResult& sample) {
    std::vector<double> called;
    std::vector<double> kept;
    for (std::size_t at = 0; !sample.totals.empty() && at < sample.cells.size(); ++at) {
        if (const auto call = calls.predicted_doublet[sample.cells[at]])
            (*call ? called : kept).push_back(sample.totals[at]);
    }
    if (std::min(called.size(), kept.size()) < fewest_cells) return;
    const double ratio = median(called) / median(kept);
    const std::string text = fmt::format("Their median depth is {:.1f} times that of the cells kept.", ratio);
    findings.push_back(
        ratio >= 1.15 ? fine("Called droplets are larger, as doublets should be.", text)
                      : warning("calls no larger", "Called droplets are hardly larger than the rest.",
                                text + " Doublets are larger on most protocols, so some calls may be poor or "
                                       "intermediate cells."));
}

/// By the share of synthetic doublets that are caught.
void add_sensitivity(Findings& findings, const CaptureFigures& figures, const RateEstimate& estimate,
                     double caught) {
    if (caught >= 0.4) {
        if (estimate.low <= share_of(figures.doublets, figures.cells)) return;
        findings.push_back(note("Fewer are called than estimated.",
                                fmt::format("The estimate includes pairs of alike cells, which pass for "
                                            "singlets; {:.0f}% of synthetic doublets are caught.",
                                            100 * caught)));
    } else if (estimate.rate * (1 - caught) >= 0.01) {
        // Where doublets are rarer than that, few scores are high, and little is missed.
        findings.push_back(warning("doublets missed", "Many doublets are likely to be missed.",
                                   fmt::format("Only {:.0f}% of synthetic doublets pass the threshold, so "
                                               "expect doublets among the cells kept.",
                                               100 * caught)));
    }
}

void add_evidence(Findings& findings, const SampleResult& sample) {
    for (const KindResult& kind : sample.evidence) {
        if (kind.weight > 0) continue;
        findings.push_back(warning("evidence unused",
                                   fmt::format("The {} were given no weight.", name_of(kind.kind)),
                                   "They tell nothing of doublets here. Check that they belong to these "
                                   "cells, and that the assay worked."));
    }
    const auto& donors = sample.donors.codes;
    if (donors.empty()) return;
    if (sample.score->pool_without_doublets) {
        findings.push_back(
            note("The doublets of two donors seem to have been removed.",
                 "Only pairs of one donor were sought, and the rate is that of the cells that are left."));
    }
    std::size_t kept = 0;
    std::size_t unassigned = 0;
    for (std::size_t cell = 0; cell < donors.size(); ++cell) {
        if (sample.score->probability[cell] > 0.5) continue;
        ++kept;
        unassigned += donors[cell] == Labels::missing ? 1 : 0;
    }
    if (4 * unassigned <= kept || unassigned == kept) return;
    findings.push_back(
        warning("many cells without a donor",
                fmt::format("{} of the singlets have no donor.", percent_text(share_of(unassigned, kept))),
                "Staining or genotyping failed for them, or they are empty droplets. Doublets among them are "
                "harder to find."));
}

}  // namespace

std::optional<double> CaptureFigures::most_plausible_calls() const {
    const auto rate = estimate ? estimate->rate : prior ? prior : expected_rate;
    if (!rate) return std::nullopt;
    return static_cast<double>(cells) * std::max({1.5 * *rate, *rate + 0.02, estimate ? estimate->high : 0});
}

CaptureFigures figures_of(const CallResult& result, const SampleResult& sample) {
    const Tally counts = tally(result.calls, sample.cells);
    CaptureFigures figures{
        .cells = counts.cells,
        .doublets = counts.doublets,
        .prior_given = sample.prior_given,
        .expected_rate = rate_if_it_applies(result.chemistry.expected_rate(sample.loaded_cells())),
        .chemistry = std::string(result.chemistry_assumed ? "" : result.chemistry.name),
        .problem = sample.problem};
    if (const auto& score = sample.score) {
        figures.estimate = score->estimate;
        figures.no_estimate_reason = score->no_estimate_reason;
        figures.prior = score->prior;
    }
    return figures;
}

std::vector<Finding> findings_of(const CaptureFigures& figures) {
    if (figures.cells == 0) return {warning("no calls", "No cell has a call:", figures.problem + ".")};
    Findings findings;
    if (!figures.expected_rate) {
        findings.push_back(warning("too many cells for one channel",
                                   "More cells than one 10x channel yields.",
                                   "If these are several captures, name them with --samples: pooling gives "
                                   "wrong calls. On other platforms this is normal."));
    } else if (figures.estimate || !figures.prior) {
        findings.push_back(judge_rate(figures, *figures.expected_rate));
    }
    if (figures.prior) add_prior(findings, figures, *figures.prior);
    if (figures.cells < small_capture) {
        findings.push_back(
            warning(few_cells_flag, "The capture is small.",
                    fmt::format("Under {} cells, rates and calls are uncertain.", small_capture)));
    }
    return warnings_first(std::move(findings));
}

std::vector<Finding> findings_of(const CallResult& result, const SampleResult& sample) {
    const CaptureFigures figures = figures_of(result, sample);
    Findings findings = findings_of(figures);
    if (figures.cells == 0) return findings;
    const auto of_cluster = tally_clusters(result.calls, sample);
    add_clusters(findings, sample, of_cluster);
    add_pairs(findings, result.calls, sample, of_cluster, figures.doublets);
    add_depths(findings, result.calls, sample);
    add_evidence(findings, sample);
    if (figures.estimate && sample.synthetic_caught)
        add_sensitivity(findings, figures, *figures.estimate, *sample.synthetic_caught);
    if (!sample.decon_problem.empty())
        findings.push_back(note("The DoubletDecon figures are missing:", sample.decon_problem + "."));
    return warnings_first(std::move(findings));
}

std::string percent_text(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

}  // namespace untwin
