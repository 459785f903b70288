#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "untwin/cli/call_flags.hpp"
#include "untwin/cli/cohort_captures.hpp"
#include "untwin/cli/output_file.hpp"
#include "untwin/comm/stop.hpp"
#include "untwin/io/output.hpp"
#include "untwin/pipeline/cohort_ledger.hpp"
#include "untwin/pipeline/cohort_plan.hpp"
#include "untwin/pipeline/run_cohort.hpp"
#include "untwin/report/report.hpp"

namespace untwin {
namespace {

/// As Slurm's --mem takes it, but never without a unit.
std::uint64_t parse_memory(const std::string& text) {
    double number = 0;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
    const std::size_t unit = std::string_view("KMGT").find(static_cast<char>(std::toupper(*end)));
    const double bytes = unit == std::string::npos ? 0 : std::ldexp(number, 10 * narrow<int>(unit + 1));
    if (bytes >= 1 && bytes < 0x1p60) {
        for (const std::string_view rest : {"", "B", "b", "iB"}) {
            if (rest == end + 1) return static_cast<std::uint64_t>(bytes);
        }
    }
    throw InputError(fmt::format("--memory takes a size such as 4G or 800M, not '{}'", text));
}

double gibibytes(std::uint64_t bytes) {
    return static_cast<double>(bytes) / 0x1p30;
}

std::string duration(double seconds) {
    if (seconds < 120) return fmt::format("{:.0f} s", std::ceil(seconds));
    return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

/// Prints a row for each capture to standard output, and the totals to standard error.
void show_plan(const CohortJob& job, const CohortPlan& plan, const Invocation& invocation) {
    fmt::print("sample\tstatus\tcells\tgenes\tnonzeros\tmemory_bytes\tranks\tcore_seconds\treason\n");
    std::size_t to_call = 0;
    std::uint64_t most_memory = 0;
    double seconds = 0;
    double longest = 0;
    std::string problems;
    for (const PlannedCapture& planned : plan.captures) {
        const std::string& sample = job.captures[planned.index].sample;
        const std::string& problem = plan.problems[planned.index];
        if (planned.standing == Standing::Kind::done || !problem.empty()) {
            fmt::print("{}\t{}\tNA\tNA\tNA\tNA\tNA\tNA\t{}\n", tsv_field(sample),
                       problem.empty() ? "done" : "failed", tsv_field(problem));
            if (!problem.empty()) problems += fmt::format("\n  {}: {}", sample, problem);
            continue;
        }
        const MatrixSize& size = planned.size;
        const std::size_t ranks = ranks_needed(size, plan.rank_memory);
        fmt::print("{}\tpending\t{}\t{}\t{}\t{}\t{}\t{:.1f}\t{}\n", tsv_field(sample), size.cells, size.genes,
                   size.nonzeros, memory_needed(size), ranks == 0 ? "NA" : std::to_string(ranks),
                   core_seconds_needed(size), ranks == 0 ? "needs more memory in each rank" : "");
        ++to_call;
        most_memory = std::max(most_memory, memory_needed(size));
        seconds += core_seconds_needed(size);
        longest = std::max(longest, core_seconds_needed(size));
    }
    std::vector lines{fmt::format("{} of {} captures to call", to_call, job.captures.size())};
    if (to_call > 0) {
        lines.push_back(
            fmt::format("memory: about {:.1f} GiB for the largest; 'ranks' assumes {:.1f} GiB a rank",
                        gibibytes(most_memory), gibibytes(plan.rank_memory)));
        lines.push_back(fmt::format("time: about {} on one core, {} on 16 ranks; {} for the longest",
                                    duration(seconds), duration(std::max(seconds / 16, longest)),
                                    duration(longest)));
    }
    std::fflush(stdout);
    tell(invocation, lines);
    if (!problems.empty()) throw InputError("these captures would fail:" + problems);
}

ExitStatus sign_off(const CohortJob& job, const CohortTable& table, const Invocation& invocation) {
    std::size_t flagged = 0;
    for (const CohortRow& row : table.rows) {
        if (!row.flag.empty()) ++flagged;
        if (row.status == CaptureStatus::failed)
            fmt::print(stderr, "untwin: {} failed: {}\n", row.sample, row.reason);
    }
    const std::size_t failed = table.count(CaptureStatus::failed);
    const std::size_t pending = table.count(CaptureStatus::pending);
    tell(invocation, std::array{fmt::format("{} done ({} flagged), {} failed, {} pending; see {}",
                                            table.count(CaptureStatus::done), flagged, failed, pending,
                                            (job.output / "cohort.tsv").string())});
    if (pending == 0) return failed == 0 ? exit_done : exit_failed_captures;
    fmt::print(stderr, "untwin: {} with {} of {} captures pending; run the cohort again to go on\n",
               stop_requested() ? "stopped" : "ended", pending, table.rows.size());
    return exit_failure;
}

class Cohort final : public Command {
public:
    [[nodiscard]] Description description() const override {
        return {"cohort", "SHEET -o DIR", "Call every capture of a sample sheet that is not yet done"};
    }

    [[nodiscard]] OptionGroups options() override {
        OptionGroups groups;
        add_group(groups, "Required")(
            "output,o", text_option(output_, "DIR")->required(),
            "the folder for the results; SHEET has the columns sample, path and any option "
            "below from Input on");
        auto cohort = add_group(groups, "Cohort");
        cohort("dry-run", po::bool_switch(&dry_run_),
               "check the sheet and its files, estimate memory and time, and write nothing");
        cohort("gather", po::bool_switch(&gather_), "call nothing; write cohort.tsv from what is there");
        cohort(
            "memory", text_option(memory_, "SIZE"),
            "a rank's memory, such as 4G; larger captures get several ranks (default: what it was allotted)");
        for (const auto& group : call_flags(options_)) groups.push_back(group);
        return groups;
    }

    ExitStatus run(const Invocation& invocation) override {
        const Comm& comm = invocation.comm;
        if (dry_run_ && gather_) throw InputError("--dry-run contradicts --gather; give only one of them");
        if (!dry_run_ && !gather_) catch_stop_signals();
        CohortJob job{invocation.operands.front(), output_, {}, {}, invocation.force, invocation.quiet};
        if (!memory_.empty()) job.rank_memory = parse_memory(memory_);
        job.captures = comm.all_or_none([&] { return cohort_captures(invocation); });
        if (dry_run_) {
            comm.on_root([&] { CohortLedger(job).check_output(); });
            const CohortPlan plan = plan_cohort(job, Planning::look_only, comm);
            comm.on_root([&] { show_plan(job, plan, invocation); });
            return exit_done;
        }
        CohortPages pages{report_page, cohort_page};
        if (options_.no_report) pages.cohort = nullptr;
        const CohortTable table = gather_ ? gather_cohort(job, pages, comm) : run_cohort(job, pages, comm);
        std::vector status{comm.is_root() ? sign_off(job, table, invocation) : exit_done};
        comm.broadcast(status);
        return status.front();
    }

private:
    std::string output_;
    bool dry_run_ = false;
    bool gather_ = false;
    std::string memory_;
    /// Only checks the flags: each capture's options are made from them and its row.
    CallOptions options_;
};

const bool registered = register_command<Cohort>();

}  // namespace
}  // namespace untwin
