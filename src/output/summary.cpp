#include "output/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "analysis/findings.hpp"
#include "base/parallel.hpp"
#include "untwin/version.hpp"

namespace untwin {
namespace {

using Json = nlohmann::ordered_json;

double to_milliseconds(double seconds) {
    return std::round(seconds * 1000) / 1000;
}

/// getrusage would count the memory of the process that started this one.
std::size_t peak_memory_bytes() {
    std::ifstream status("/proc/self/status");
    std::size_t kibibytes = 0;
    for (std::string word; status >> word;) {
        if (word == "VmHWM:") status >> kibibytes;
    }
    return kibibytes * 1024;
}

Json tally_json(const Tally& counts) {
    return {{"cells", counts.cells},
            {"doublets", counts.doublets},
            {"called_rate", counts.called_rate()},
            {"rescued", counts.rescued},
            {"decon_doublets", counts.decon_doublets}};
}

/// Each donor's cells that are not called.
Json donors_json(const SampleResult& sample, const Calls& calls) {
    if (sample.donors.codes.empty()) return {};
    std::vector<std::size_t> kept(sample.donors.names.size() + 1);
    for (std::size_t at = 0; at < sample.cells.size(); ++at)
        kept[sample.donors.codes[at] + 1] += calls.predicted_doublet[sample.cells[at]] == true ? 0 : 1;
    Json donors = Json::array();
    for (std::size_t donor = 1; donor < kept.size(); ++donor)
        donors.push_back({{"donor", sample.donors.names[donor - 1]}, {"singlets", kept[donor]}});
    donors.push_back({{"donor", nullptr}, {"singlets", kept[0]}});
    return donors;
}

Json sample_json(const SampleResult& sample, const CallResult& result) {
    Json json{{"sample", sample.name}};
    json.update(tally_json(tally(result.calls, sample.cells)));
    const CaptureFigures figures = figures_of(result, sample);
    const auto& estimate = figures.estimate;
    json["estimated_rate"] = estimate ? Json(estimate->rate) : Json();
    json["estimated_rate_interval"] = estimate ? Json{estimate->low, estimate->high} : Json();
    json["estimated_heterotypic_rate"] = estimate ? Json(estimate->heterotypic) : Json();
    json["no_estimate_reason"] = sample.score && !estimate ? Json(sample.score->no_estimate_reason) : Json();
    json["prior_rate"] = sample.score ? Json(sample.score->prior) : Json();
    json["estimated_yield"] = sample.score && !sample.totals.empty() ? Json(sample.score->yield) : Json();
    json["expected_rate"] = figures.expected_rate ? Json(*figures.expected_rate) : Json();
    json["evidence_weights"] = Json::object();
    for (const KindResult& kind : sample.evidence)
        json["evidence_weights"][std::string(name_of(kind.kind))] = kind.weight;
    json["donors"] = donors_json(sample, result.calls);
    json["clusters"] = sample.clusters.names.size();
    json["likely_doublet_clusters"] = Json::array();
    if (sample.doublet_clusters) {
        for (const auto code : sample.doublet_clusters->likely_doublets())
            json["likely_doublet_clusters"].push_back(sample.clusters.names[code]);
    }
    json["marker_genes"] = sample.markers.genes().size();
    json["doubletdecon"] = nullptr;
    if (const auto& decon = sample.decon) {
        json["doubletdecon"] = {
            {"rho", decon->rho},
            {"merge_cutoff", decon->correlation_mean + decon->rho * decon->correlation_deviation},
            {"references", decon->reference_names}};
    }
    json["problem"] = sample.problem.empty() ? Json() : Json(sample.problem);
    json["warnings"] = Json::array();
    for (const Finding& finding : findings_of(result, sample)) {
        if (finding.kind == Finding::Kind::warning)
            json["warnings"].push_back(
                {{"flag", finding.flag}, {"lead", finding.lead}, {"text", finding.text}});
    }
    return json;
}

std::string rates_line(const std::string& name, const CaptureFigures& figures, const CallResult& result) {
    std::string line = fmt::format("{}: {} of {} cells called", name, figures.doublets, figures.cells);
    if (const auto& estimate = figures.estimate) {
        line += fmt::format("; estimated doublet rate {} ({:.1f} to {})", percent_text(estimate->rate),
                            100 * estimate->low, percent_text(estimate->high));
    }
    if (figures.expected_rate) {
        line += fmt::format("; {} expected for {}{}", percent_text(*figures.expected_rate),
                            result.chemistry.name, result.chemistry_assumed ? " (assumed)" : "");
    }
    return line;
}

std::string outcome(const CallResult& result) {
    const Tally counts = result.total();
    if (counts.cells == 0) return "no cell could be called (the note column says why)";
    const std::size_t uncalled = result.calls.predicted_doublet.size() - counts.cells;
    return fmt::format("{} of {} cells ({:.1f}%) are doublets by the {} method, {} rescued{}",
                       counts.doublets, counts.cells, 100 * counts.called_rate(),
                       method_names[static_cast<std::size_t>(result.method)], counts.rescued,
                       uncalled == 0 ? "" : fmt::format(", {} more NA", uncalled));
}

}  // namespace

RunRecord record_run(const CallResult& result, const Progress& progress, const Comm& comm) {
    const PackedCells& cells = result.input->cells;
    RankFigures mine{thread_count(), cells.size(), cells.nonzeros(), 0, 0, peak_memory_bytes()};
    for (const SampleResult& sample : result.samples) {
        mine.cells += result.input->stored ? sample.here.cells : 0;
        mine.nonzeros += result.input->stored ? sample.here.nonzeros : 0;
        mine.genes = std::max(mine.genes, sample.here.genes);
        mine.rescue_genes += sample.decon ? sample.decon->genes_tested_here : 0;
    }
    auto ranks = comm.gather_all(std::vector{mine});
    return {progress.elapsed_seconds(), progress.times(), std::move(ranks)};
}

std::string summary_json(const CallResult& result) {
    const Capture& capture = *result.input;
    const RunRecord& run = result.run;
    Json json{{"format_version", result.samples.size() == 1 ? 1 : result_format_version},
              {"untwin_version", version()},
              {"command", result.clusters_only ? "clusters" : "call"}};
    json["input"] = {{"path", capture.path.string()},
                     {"format", capture.format},
                     {"matrix", capture.matrix},
                     {"checksum", capture.checksum},
                     {"barcodes", capture.barcodes.size()},
                     {"genes", capture.gene_names.size()}};
    json["settings"] = Json::parse(result.settings);
    if (!result.clusters_only) {
        json["method"] = method_names[static_cast<std::size_t>(result.method)];
        for (const Evidence kind : result.evidence) json["evidence"].push_back(name_of(kind));
        json["chemistry"] = {{"name", result.chemistry.name}, {"assumed", result.chemistry_assumed}};
        json.update(tally_json(result.total()));
        for (const SampleResult& sample : result.samples)
            json["samples"].push_back(sample_json(sample, result));
    }
    json["notes"] = result.notes;
    json["seconds"] = to_milliseconds(run.seconds);
    for (const auto& stage : run.stages) json["stage_seconds"][stage.stage] = to_milliseconds(stage.seconds);
    std::size_t first_gene = 0;
    for (const RankFigures& rank : run.ranks) {
        json["ranks"].push_back({{"threads", rank.threads},
                                 {"cells", rank.cells},
                                 {"nonzeros", rank.nonzeros},
                                 {"gene_block", {first_gene, first_gene + rank.genes}},
                                 {"genes", rank.genes},
                                 {"rescue_genes", rank.rescue_genes},
                                 {"peak_memory_bytes", rank.peak_memory_bytes}});
        first_gene += rank.genes;
    }
    json["files"] = run.files;
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::vector<std::string> outcome_lines(const CallResult& result) {
    std::vector<std::string> lines;
    for (const SampleResult& sample : result.samples) {
        if (result.clusters_only && sample.doublet_clusters) {
            const auto likely =
                select_items(sample.clusters.names, sample.doublet_clusters->likely_doublets());
            return {fmt::format("likely doublets among {} clusters: {}{}", sample.clusters.names.size(),
                                fmt::join(likely, ", "), likely.empty() ? "none" : "")};
        }
        const CaptureFigures figures = figures_of(result, sample);
        if (figures.cells > 0) lines.push_back(rates_line(sample.name, figures, result));
    }
    lines.push_back(outcome(result));
    return lines;
}

std::vector<std::string> warning_lines(const CallResult& result) {
    std::vector<std::string> lines;
    if (result.clusters_only) return lines;
    for (const SampleResult& sample : result.samples) {
        for (const Finding& finding : findings_of(result, sample)) {
            if (finding.kind != Finding::Kind::warning) continue;
            lines.push_back(fmt::format("{}{} {}", result.samples.size() > 1 ? sample.name + ": " : "",
                                        finding.lead, finding.text));
        }
    }
    return lines;
}

}  // namespace untwin
