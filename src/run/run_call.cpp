#include "run/run_call.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/parallel.hpp"
#include "base/process/session.hpp"
#include "io/attachments.hpp"
#include "io/capture.hpp"
#include "io/store/output.hpp"
#include "output/for_others.hpp"
#include "output/pages/report.hpp"
#include "output/summary.hpp"
#include "output/tables.hpp"
#include "output/tsv.hpp"
#include "run/exports/exports.hpp"

namespace untwin {
namespace {

std::string file_of(const ResultTable& table) {
    return std::string(table.name) + ".tsv";
}

InputFiles inputs_of(const CallJob& job, const OptionSet& options) {
    return InputFiles(concatenated(std::vector{job.input, job.config}, files_of(options)));
}

std::string checksum_of(std::string_view bytes, std::size_t capture) {
    return fmt::format("{:016x}", XXH3_64bits_withSeed(bytes.data(), bytes.size(), capture));
}

/// Lets `workplace` keep the results of captures as files in `folder`. Whoever owns the folder empties it
/// when the input, the settings or the program change. A damaged file counts as none.
void keep_captures_in(const std::filesystem::path& folder, Workplace& workplace) {
    workplace.keep = [folder](std::size_t capture, std::string_view bytes) {
        std::filesystem::create_directories(folder);
        write_text(folder / std::to_string(capture), checksum_of(bytes, capture).append(bytes));
    };
    workplace.recall = [folder](std::size_t capture) {
        std::ostringstream text;
        text << std::ifstream(folder / std::to_string(capture), std::ios::binary).rdbuf();
        const std::string_view kept = text.view();
        const std::string_view bytes = kept.substr(std::min(checksum_of("", 0).size(), kept.size()));
        return std::string(kept.starts_with(checksum_of(bytes, capture)) ? bytes : "");
    };
}

/// Collective: `makers` include the root. A file that cannot be written must not leave them waiting, so the
/// root's first such error is kept in `failure`.
void write_tables(const CallResult& result, std::span<const ResultTable> tables, const ResultFolder& folder,
                  const Comm& makers, std::exception_ptr& failure) {
    for (const ResultTable& table : tables) {
        bool to_make = table.by_barcode;
        const auto print = [&](std::FILE* file) {
            const auto make = [&](Range rows) { return table.make(result, rows); };
            const auto take = [&](std::string_view text) {
                if (file != nullptr) std::fwrite(text.data(), 1, text.size(), file);
            };
            if (!std::exchange(to_make, false)) return take(tsv_text(make({})));
            stream_tsv(result.input->barcodes.size(), make, makers, take);
        };
        try {
            if (makers.is_root() && !failure) write_stream(folder.staged(file_of(table)), print);
        } catch (const std::runtime_error&) {
            failure = std::current_exception();
        }
        if (to_make) print(nullptr);
    }
}

/// Writes the tables and the page. Collective.
void write_results(const CallResult& result, const ResultFolder& folder, bool in_cohort, const Comm& comm,
                   Progress& progress) {
    const bool has_page = !result.clusters_only && !result.options.no_report;
    progress.start(has_page ? "report" : "writing");
    // The last rank makes the page while the others make the first table; a lone one takes another thread.
    const bool makes_page = has_page && comm.is_last();
    const bool makes_page_first = makes_page && !comm.is_root();
    const Comm first_makers = comm.split(makes_page_first ? 1 : 0);
    const auto tables = tables_of(&result);
    std::string page;
    std::exception_ptr failure;
    side_by_side(2, [&](std::size_t part) {
        if (makes_page && part == (makes_page_first ? 0 : 1)) page = report_page(result, in_cohort);
        if (part == 1) return;
        if (!makes_page_first)
            write_tables(result, std::span(tables).first(1), folder, first_makers, failure);
        write_tables(result, std::span(tables).subspan(1), folder, comm, failure);
    });
    progress.start("writing");
    page = comm.gather_to_root(page);
    comm.on_root([&] {
        if (failure) std::rethrow_exception(failure);
        if (has_page) write_text(folder.staged("report.html"), page);
    });
}

/// Collective.
void sign_and_commit(CallResult& result, ResultFolder& folder, const Comm& comm, Progress& progress) {
    progress.finish();
    result.run = record_run(result, progress, comm);
    comm.on_root([&] {
        auto& files = result.run.files = folder.staged_names();
        if (!result.clusters_only)
            files.insert(files.end(), {std::string(methods_name), std::string(multiqc_name)});
        std::ranges::sort(files);
        const std::array summary{summary_json(result)};
        if (!result.clusters_only) {
            write_text(folder.staged(methods_name), methods_text(summary));
            write_text(folder.staged(multiqc_name), multiqc_json(summary));
        }
        write_text(folder.staged(summary_name), summary[0]);
    });
    folder.commit();
}

}  // namespace

std::vector<std::string> files_of(const OptionSet& options) {
    auto named = options.attached();
    std::error_code ignored;
    std::erase_if(named, [&](const std::string& name) { return !std::filesystem::exists(name, ignored); });
    return named;
}

OptionSet::Opener file_opener(const Capture& capture) {
    return
        [&capture](const std::string& name, Option::Type type) { return attach_file(name, type, capture); };
}

std::vector<std::string> result_names(const CallOptions& options, std::span<const std::string> samples) {
    auto names = exported_files(options, samples);
    std::ranges::transform(tables_of(nullptr), std::back_inserter(names), file_of);
    for (const std::string_view name : {summary_name, methods_name, multiqc_name}) names.emplace_back(name);
    if (!options.no_report) names.emplace_back("report.html");
    return names;
}

CallResult run_call(const CallJob& job, const Comm& comm, Progress& progress) {
    CallOptions options(job.settings);
    options.check();
    const InputFiles inputs = inputs_of(job, options);
    ResultFolder folder(job.output, job.force, inputs, comm);
    folder.expect(result_names(options, {}));

    progress.start("reading");
    std::optional<Division> division;
    const auto divide = [&](const Capture& names) -> const Labels& {
        options = CallOptions(job.settings, file_opener(names));
        return division.emplace(divide_into_captures(names, options)).samples;
    };
    const auto capture = std::make_shared<const Capture>(
        read_capture(job.input, options.reading(), comm, {divide, folder.scratch()}));
    if (!division) comm.all_or_none([&] { divide(*capture); });
    // The R package's files are named after the captures.
    if (options.write.contains(Export::doubletdecon))
        folder.expect(result_names(options, division->samples.names));

    Workplace workplace;
    if (division->samples.names.size() > 1)
        workplace.rank_memory = job.rank_memory ? *job.rank_memory : allotted_memory(comm);
    if (job.in_cohort) keep_captures_in(kept_captures_folder(job.output), workplace);
    CallResult result = call_doublets(capture, options, comm, progress, std::move(division), workplace);

    write_results(result, folder, job.in_cohort, comm, progress);
    write_exports(*capture, result, options, folder, comm);
    sign_and_commit(result, folder, comm, progress);
    return result;
}

CallResult run_clusters(const CallJob& job, const Comm& comm, Progress& progress) {
    ClusterOptions options(job.settings);
    options.check();
    const InputFiles inputs = inputs_of(job, options);
    ResultFolder folder(job.output, job.force, inputs, comm);
    std::vector<std::string> names{"doublet_clusters.tsv"};
    if (options.all_pairs) names.emplace_back("all_pairs.tsv");
    folder.expect(names);

    progress.start("reading");
    Capture capture = read_capture(job.input, options.reading(), comm);
    options = comm.all_or_none([&] { return ClusterOptions(job.settings, file_opener(capture)); });
    CallResult result = find_doublet_clusters(std::move(capture), options, comm, progress);
    write_results(result, folder, false, comm, progress);
    sign_and_commit(result, folder, comm, progress);
    return result;
}

}  // namespace untwin
