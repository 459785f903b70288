#include "analysis/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/input_checks.hpp"
#include "base/text.hpp"
#include "data/value_kind.hpp"

namespace untwin {
namespace {

/// For each capture, whether its values are counts.
std::vector<bool> judge_samples(const Capture& capture, const Labels& samples, const Comm& comm) {
    if (samples.names.size() == 1) return {is_counts(capture.kind)};
    std::vector<bool> counted;
    for (const auto& cells : samples.members())
        counted.push_back(is_counts(kind_of_cells(capture, cells, comm)));
    return counted;
}

void refuse_mixed_values(const Capture& capture, const Labels& samples, const std::vector<bool>& counted) {
    std::vector<std::string> normalised;
    for (std::size_t sample = 0; sample < counted.size(); ++sample) {
        if (!counted[sample]) normalised.push_back(samples.names[sample]);
    }
    if (normalised.empty() || (normalised.size() == counted.size() && !is_counts(capture.kind))) return;
    throw InputError(
        capture.path, capture.matrix,
        fmt::format("holds normalised values in the capture {}, where raw counts are needed; merge the "
                    "counts of all captures, or pick them with --layer",
                    shown(normalised)));
}

CallPlan make_plan(const Capture& capture, const CallOptions& options, const Labels& samples,
                   const std::vector<bool>& counted, std::vector<std::string>& notes) {
    CallPlan plan{capture, options};
    plan.clusters = given_clusters(capture, options.clusters, notes, samples);
    const bool r_package_input = capture.is_text && !is_counts(capture.kind) && plan.clusters;
    plan.method = options.method.value_or(r_package_input ? Method::doubletdecon : Method::scored);
    if (plan.method == Method::scored) {
        refuse_mixed_values(capture, samples, counted);
        require_counts(capture,
                       "give the counts (--layer picks among a file's matrices), or use --method "
                       "doubletdecon, which takes the values as they are");
    }
    if (!options.markers.empty()) {
        plan.markers = marker_set_of(capture, options.markers.table(), options.markers_per_cluster, notes);
    } else if (r_package_input) {
        plan.markers = all_genes_as_markers(capture);
    }
    if (options.removes_cell_cycle())
        plan.cell_cycle_genes = cell_cycle_genes_for(capture, options.cell_cycle_genes, options.species);
    if (!options.full.empty()) static_cast<void>(options.full.matrix());
    return plan;
}

/// One for each capture, with the cells that can be analysed. The other cells get their notes.
std::vector<SampleResult> sort_into_samples(CallResult& result, std::span<const double> totals,
                                            const std::vector<bool>& counted, const CallOptions& options) {
    Calls& calls = result.calls;
    std::vector<SampleResult> samples(calls.sample.names.size());
    for (std::size_t at = 0; at < samples.size(); ++at) samples[at].name = calls.sample.names[at];
    for (CellId cell = 0; cell < calls.sample.codes.size(); ++cell) {
        const std::int32_t code = calls.sample.codes[cell];
        const bool has_total = !totals.empty() && (code == Labels::missing || counted[code]);
        if (has_total && totals[cell] < options.min_counts.value_or(0)) {
            calls.set_note(cell, "under --min-counts");
            result.under_min_counts.push_back(cell);
        } else if (has_total && totals[cell] == 0) {
            calls.set_note(cell, "no counts");
        } else if (code == Labels::missing) {
            calls.set_note(cell, "no sample given");
        } else {
            SampleResult& sample = samples[code];
            sample.cells.push_back(cell);
            if (has_total) sample.totals.push_back(totals[cell]);
        }
    }
    return samples;
}

}  // namespace

Division divide_into_captures(const Capture& capture, const CallOptions& options) {
    Division division;
    division.samples = assign_samples(capture, options.samples, options.sample_name, division.notes);
    return division;
}

CallResult call_doublets(std::shared_ptr<const Capture> input, CallOptions options, const Comm& comm,
                         Progress& progress, std::optional<Division> division, const Workplace& workplace) {
    options.check();
    progress.start("checking");
    const Capture& capture = *input;
    CallResult result;
    result.input = std::move(input);
    result.settings = options.to_json();
    result.notes = capture.notes;
    if (options.min_counts) require_counts(capture, "leave out --min-counts");
    const bool has_genes = !capture.gene_names.empty();
    auto totals = capture.kind == ValueKind::scaled ? std::vector<double>()
                  : capture.stored
                      ? capture.stored->totals
                      : comm.gather_all(cell_totals(has_genes ? capture.cells : capture.others.cells));
    // Few tags, as of unstained cells, are no sign of an empty droplet.
    const bool shows_depth = has_genes || std::ranges::count(capture.others.types, peak_type) > 0;
    if (!options.min_counts && shows_depth && is_counts(capture.kind)) refuse_unfiltered(capture, totals);
    if (!division) division = comm.all_or_none([&] { return divide_into_captures(capture, options); });
    std::ranges::copy(division->notes, std::back_inserter(result.notes));
    result.calls = Calls(std::move(division->samples));
    const Labels& samples = result.calls.sample;
    const std::vector<bool> counted = judge_samples(capture, samples, comm);
    if (std::ranges::count(counted, true) == 0) totals.clear();

    CallPlan plan =
        comm.all_or_none([&] { return make_plan(capture, options, samples, counted, result.notes); });
    plan.evidence = plan_evidence(capture, options, plan.method, samples, comm, result.notes);
    result.method = plan.method;
    result.evidence = plan.evidence.kinds;
    const auto chemistry = find_chemistry(options.chemistry.empty() ? capture.chemistry : options.chemistry);
    result.chemistry = plan.chemistry = chemistry.value_or(usual_chemistry());
    result.chemistry_assumed = !chemistry;
    result.samples = sort_into_samples(result, totals, counted, options);
    plan.captures = result.samples.size();
    progress.finish();

    std::size_t told = 0;
    const auto tell_notes = [&] {
        for (; told < result.notes.size(); ++told) progress.say("note: " + result.notes[told]);
    };
    tell_notes();
    if (plan.captures > 1) {
        call_samples(result.samples, plan, workplace, comm, progress);
    } else if (plan.captures == 1) {
        SampleResult& sample = result.samples[0];
        const auto shard_of = [&](const PackedCells& cells) {
            const Shard all(comm, cells);
            return all.total_cells() <= sample.cells.size() ? all : all.select(sample.cells);
        };
        const Shard genes = shard_of(capture.cells);
        call_sample(sample, genes, plan.evidence.needs_others() ? shard_of(capture.others.cells) : Shard(),
                    plan, progress);
    }
    for (const SampleResult& sample : result.samples) {
        std::ranges::copy(sample.notes, std::back_inserter(result.notes));
        if (!sample.problem.empty())
            result.notes.push_back(fmt::format("{} has no calls: {}", sample.name, sample.problem));
        result.calls.add(sample, plan.method, options);
        tell_notes();
    }
    result.options = std::move(options);
    return result;
}

}  // namespace untwin
