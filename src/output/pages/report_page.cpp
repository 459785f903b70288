#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "output/pages/blocks.hpp"
#include "output/pages/report.hpp"
#include "untwin/version.hpp"

namespace untwin {
namespace {

using report::Json;
using report::Page;
using report::Subject;

constexpr std::size_t most_captures = 2000;
constexpr std::size_t most_notes = 200;

std::size_t size_limit(const Capture& capture) {
    return std::clamp<std::size_t>(490 * capture.barcodes.size(), 4'900'000, 19'900'000);
}

/// As the command line takes it.
std::string setting_text(const Json& value) {
    if (value.is_string()) return value;
    if (value.is_array()) return fmt::format("{}", fmt::join(value.get<std::vector<std::string>>(), ","));
    return value.is_null() ? "" : value.dump();
}

Json settings_json(const CallOptions& options) {
    Json defaults = Json::parse(CallOptions().to_json());
    defaults["min-votes"] = options.decon_replicates();
    const Json given = Json::parse(options.to_json());
    Json settings = Json::array();
    for (const auto& [name, value] : given.items()) {
        settings.push_back({{"name", name},
                            {"value", setting_text(value)},
                            {"isSwitch", value.is_boolean()},
                            {"isDefault", value == defaults[name]}});
    }
    return settings;
}

bool skips_clusters(const SampleResult& sample) {
    return sample.decon && sample.decon->unmerged.references() < sample.decon->clusters.names.size();
}

Json run_block(const Capture& capture, const CallResult& result, const report::Steps& steps) {
    return {{"version", version()},
            {"input", capture.path.string()},
            {"format", capture.format},
            {"matrix", capture.matrix},
            {"checksum", capture.checksum},
            {"barcodes", capture.barcodes.size()},
            {"genes", capture.gene_names.size()},
            {"usesGenes", result.evidence.contains(Evidence::genes)},
            {"byVotes", result.method == Method::doubletdecon},
            {"chemistry", result.chemistry.name},
            {"chemistryAssumed", result.chemistry_assumed},
            {"replicates", result.options.decon_replicates()},
            {"votesNeeded", result.options.votes_needed()},
            {"only50", result.options.only50},
            {"mostReferences", most_references},
            {"skipsClusters", std::ranges::any_of(result.samples, skips_clusters)},
            {"steps", steps.values()},
            {"step", steps.of_run()},
            {"captureCount", result.samples.size()},
            {"uncalled", capture.barcodes.size() - result.total().cells},
            {"settings", settings_json(result.options)}};
}

/// Every barcode, for the download. The texts are fields of a table already.
Json barcodes_block(const Capture& capture, const Calls& calls) {
    const auto fields = [](const std::vector<std::string>& texts) {
        Json list = Json::array();
        for (const auto& text : texts) list.push_back(tsv_field(text));
        return list;
    };
    Json sample_runs = Json::array();
    const auto& codes = calls.sample.codes;
    for (std::size_t at = 0; at < codes.size(); ++at) {
        if (at == 0 || codes[at] != codes[at - 1]) sample_runs.push_back({at, codes[at]});
    }
    return {{"barcodes", fields(capture.barcodes)},
            {"samples", fields(calls.sample.names)},
            {"sampleRuns", std::move(sample_runs)},
            {"scores",
             report::packed(std::vector<float>(calls.doublet_score.begin(), calls.doublet_score.end()))}};
}

/// A capture's notes begin with its name. Those of the whole run come under the empty name.
std::map<std::string_view, std::vector<std::string_view>> notes_by_capture(const CallResult& result) {
    std::map<std::string_view, std::vector<std::string_view>> notes;
    for (const std::string_view note : result.notes) {
        const auto sample = std::ranges::find_if(result.samples, [&](const SampleResult& one) {
            const std::string_view rest = note.substr(std::min(one.name.size(), note.size()));
            return note.starts_with(one.name) &&
                   (rest.starts_with(": ") || rest.starts_with(" has no calls"));
        });
        auto& list = notes[sample == result.samples.end() ? std::string_view() : sample->name];
        if (list.size() < most_notes) list.push_back(note);
    }
    return notes;
}

/// The maps share the room that is left in proportion to their cells.
void add_cells(Page& page, std::span<const Subject> subjects) {
    std::size_t waiting = 0;
    for (const Subject& subject : subjects) waiting += subject.sample.display.cells.size();
    for (std::size_t at = 0; at < subjects.size() && waiting > 0; ++at) {
        const std::size_t cells = subjects[at].sample.display.cells.size();
        // Text that needs escapes can outgrow the estimate.
        for (std::size_t share = page.room() * cells / waiting;
             !page.add(fmt::format("cells-{}", at), cells_block(subjects[at], share));)
            share /= 2;
        waiting -= cells;
    }
}

}  // namespace

// The blocks go in by importance. The page says so where one that it needs did not fit.
std::string report_page(const CallResult& result, bool in_cohort) {
    const Capture& capture = *result.input;
    const report::Steps steps(result);
    Page page(report::PageKind::report, size_limit(capture));
    const std::size_t for_maps = page.room() / 6;
    page.add("run", run_block(capture, result, steps));
    page.add("inCohort", in_cohort);
    auto notes = notes_by_capture(result);
    page.add("notes", notes[""]);

    std::vector<Subject> subjects;
    for (const SampleResult& sample : result.samples) {
        const Subject subject{capture, result.options, result, steps, sample};
        Json overview = overview_block(subject);
        overview["notes"] = notes[sample.name];
        if (subjects.size() == most_captures ||
            !page.add(fmt::format("overview-{}", subjects.size()), overview, for_maps))
            break;
        subjects.push_back(subject);
    }
    using Maker = Json (*)(const Subject&);
    constexpr std::array<std::pair<std::string_view, Maker>, 6> blocks{
        {{"census", report::census_block},
         {"evidence", report::evidence_block},
         {"rescue", report::rescue_block},
         {"doubletClusters", report::doublet_clusters_block},
         {"decon", report::decon_block},
         {"parents", report::parents_block}}};
    for (const auto& [name, make] : blocks) {
        for (std::size_t at = 0; at < subjects.size(); ++at)
            page.add(fmt::format("{}-{}", name, at), make(subjects[at]), for_maps);
    }
    constexpr std::size_t least_bytes_per_barcode = 10;
    if (capture.barcodes.size() * least_bytes_per_barcode < page.room())
        page.add("barcodes", barcodes_block(capture, result.calls), for_maps);
    add_cells(page, subjects);
    return std::move(page).finish();
}

}  // namespace untwin
