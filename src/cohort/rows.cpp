#include "cohort/rows.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "cohort/ledger.hpp"
#include "cohort/stamp.hpp"
#include "data/chemistry.hpp"
#include "io/store/output.hpp"

namespace untwin {
namespace {

using Json = nlohmann::json;

/// Over the captures in one matrix, of which there is mostly one, weighted by their cells.
double mean_of(const Json& samples, const std::string& pointer) {
    const Json::json_pointer place(pointer);
    double sum = 0;
    double cells = 0;
    for (const Json& sample : samples) {
        if (!sample.contains(place) || !sample.at(place).is_number()) continue;
        sum += sample.at(place).get<double>() * sample.at("cells").get<double>();
        cells += sample.at("cells").get<double>();
    }
    return cells > 0 ? sum / cells : CohortRow::unknown;
}

/// Where a summary lists no warnings, they are what its figures show.
std::vector<Finding> warnings_of(const Json& sample, const Json& summary) {
    std::vector<Finding> warnings;
    if (sample.contains("warnings")) {
        for (const Json& warning : sample.at("warnings"))
            warnings.push_back(
                {Finding::Kind::warning, warning.at("flag"), warning.at("lead"), warning.at("text")});
        return warnings;
    }
    CaptureFigures figures{.cells = sample.at("cells"), .doublets = sample.at("doublets")};
    if (const Json& rate = sample.at("estimated_rate"); rate.is_number()) {
        const Json& interval = sample.at("estimated_rate_interval");
        figures.estimate = RateEstimate{rate, interval.at(0), interval.at(1)};
        figures.prior = rate.get<double>();
    }
    figures.expected_rate = rate_if_it_applies(sample.at("expected_rate"));
    if (summary.at("chemistry").at("assumed") == false)
        figures.chemistry = summary.at("chemistry").at("name");
    if (sample.at("problem").is_string()) figures.problem = sample.at("problem");
    warnings = findings_of(figures);
    std::erase_if(warnings, [](const Finding& finding) { return finding.kind != Finding::Kind::warning; });
    return warnings;
}

void set_figures(CohortRow& row, const Json& summary) {
    const Json& samples = summary.at("samples");
    row.cells = summary.at("cells");
    row.doublets = summary.at("doublets");
    row.rescued = summary.at("rescued");
    row.seconds = summary.at("seconds");
    row.called_rate = mean_of(samples, "/called_rate");
    row.estimated_rate = mean_of(samples, "/estimated_rate");
    row.estimated_rate_low = mean_of(samples, "/estimated_rate_interval/0");
    row.estimated_rate_high = mean_of(samples, "/estimated_rate_interval/1");
    row.expected_rate = rate_if_it_applies(mean_of(samples, "/expected_rate")).value_or(CohortRow::unknown);
    row.prior_rate = mean_of(samples, "/prior_rate");
    row.notes = summary.at("notes").get<std::vector<std::string>>();
    for (const Json& sample : samples) {
        if (const Json reason = sample.value("no_estimate_reason", Json()); reason.is_string())
            row.no_estimate_reason = reason;
        for (Finding& warning : warnings_of(sample, summary)) {
            if (samples.size() > 1)
                warning.lead = sample.at("sample").get<std::string>() + ": " + warning.lead;
            row.warnings.push_back(std::move(warning));
        }
    }
    const Json& files = summary.at("files");
    row.has_pairs = std::find(files.begin(), files.end(), "pairs.tsv") != files.end();
    row.clusters_given =
        summary.at("settings").at("clusters").is_string() || summary.at("input").at("format") == "icgs";
    row.summary = summary.dump();
    row.has_report = std::find(files.begin(), files.end(), "report.html") != files.end();
}

/// Sets the row's figures and warnings from the folder's summary.json, and its status to done, if that file
/// can be read.
void read_figures(CohortRow& row, const std::filesystem::path& folder) {
    try {
        CohortRow read = row;
        set_figures(read, Json::parse(std::ifstream(folder / summary_name)));
        row = std::move(read);
        row.status = CaptureStatus::done;
    } catch (const Json::exception&) {
        // Another job may be replacing it at this moment.
    }
}

}  // namespace

CohortRow current_row(const CohortJob& job, const CohortCapture& capture, RowsOf scope,
                      const std::string& failure) {
    CohortRow row;
    row.sample = capture.sample;
    row.path = capture.path;
    row.annotations = capture.annotations;
    const Standing standing = standing_of(job, capture);
    if (standing.kind == Standing::Kind::done) {
        read_figures(row, job.output / capture.sample);
        return row;
    }
    const CohortLedger ledger(job);
    std::optional<Attempt> attempt = ledger.last_attempt(capture);
    if (!attempt && scope == RowsOf::the_folder) {
        if (standing.whole) read_figures(row, job.output / capture.sample);
        if (row.status == CaptureStatus::done) {
            row.reason = "differs from the request: " + standing.why;
            return row;
        }
        attempt = ledger.last_attempt(capture, CohortLedger::Settings::any);
    }
    const Attempt last = attempt.value_or(Attempt());
    row.reason = failure.empty() ? last.failure : failure;
    if (row.reason.empty() && last.unfinished >= deaths_to_fail && ledger.claim(capture)) {
        row.reason = fmt::format("its job died {} times while calling it; call it alone, with more memory",
                                 last.unfinished);
    }
    if (row.reason.empty()) return row;
    row.status = CaptureStatus::failed;
    if (standing.kind == Standing::Kind::outdated) row.reason += " (its folder holds outdated results)";
    return row;
}

}  // namespace untwin
