#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "base/message.hpp"
#include "base/process/stop.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cohort/ledger.hpp"
#include "cohort/plan.hpp"
#include "cohort/run_cohort.hpp"
#include "cohort/sheet.hpp"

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

/// In seconds.
double parse_time_limit(const std::string& text) {
    if (lower_case(text) == "none") return std::numeric_limits<double>::infinity();
    for (const auto& [unit, seconds] :
         {std::pair<std::string_view, double>{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}}) {
        if (!text.ends_with(unit)) continue;
        const double number = to_number(text.substr(0, text.size() - unit.size())).value_or(0);
        if (number > 0) return number * seconds;
    }
    throw InputError(
        fmt::format("--time-limit takes a time such as 90s, 30m or 2h, or none, not '{}'", text));
}

double gibibytes(std::uint64_t bytes) {
    return static_cast<double>(bytes) / 0x1p30;
}

std::string duration(double seconds) {
    if (seconds < 120) return fmt::format("{:.0f} s", std::ceil(seconds));
    return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string result_line(const CohortJob& job, const CohortTable& table) {
    std::size_t flagged = 0;
    std::size_t cells = 0;
    std::size_t doublets = 0;
    for (const CohortRow& row : table.rows) {
        flagged += row.flag.empty() ? 0 : 1;
        cells += row.cells;
        doublets += row.doublets;
    }
    const std::string calls =
        cells == 0 ? ""
                   : fmt::format("{} of {} cells ({:.1f}%) are doublets; ", doublets, cells,
                                 100 * static_cast<double>(doublets) / static_cast<double>(cells));
    return fmt::format("{} done ({} flagged), {} failed, {} pending; {}see {}",
                       table.count(CaptureStatus::done), flagged, table.count(CaptureStatus::failed),
                       table.count(CaptureStatus::pending), calls, (job.output / "cohort.tsv").string());
}

/// A line for each distinct `text` of the captures that are done, so that hundreds do not bury the result.
std::vector<std::string> warnings(const CohortTable& table, std::string CohortRow::*text) {
    constexpr std::size_t most_lines = 10;
    std::map<std::string, std::vector<std::string>> samples_with;
    for (const CohortRow& row : table.rows) {
        if (row.status == CaptureStatus::done && !(row.*text).empty())
            samples_with[row.*text].push_back(row.sample);
    }
    std::vector<std::string> lines;
    for (const auto& [words, samples] : samples_with) {
        if (lines.size() == most_lines) {
            lines.push_back(
                fmt::format("warning: {} more are in cohort.tsv", samples_with.size() - most_lines));
            break;
        }
        lines.push_back(fmt::format("warning: {}: {}", shown(samples), words));
    }
    return lines;
}

/// Prints a row for each capture to standard output, and the totals to standard error. Throws InputError
/// where a capture would fail.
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
        const Needs& needs = planned.needs;
        const std::size_t ranks = needs.ranks_for(plan.rank_memory);
        fmt::print("{}\tpending\t{}\t{}\t{}\t{}\t{}\t{:.1f}\t{}\n", tsv_field(sample), needs.cells,
                   needs.genes, needs.nonzeros, needs.memory_bytes, ranks == 0 ? "NA" : std::to_string(ranks),
                   needs.core_seconds, ranks == 0 ? "needs more memory in each rank" : "");
        ++to_call;
        most_memory = std::max(most_memory, needs.memory_bytes);
        seconds += needs.core_seconds;
        longest = std::max(longest, needs.core_seconds);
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

/// Prints the result, then the warnings and failures.
ExitStatus sign_off(const CohortJob& job, const CohortTable& table, const Invocation& invocation) {
    tell(invocation, std::array{result_line(job, table)});
    tell(invocation, warnings(table, &CohortRow::flag));
    tell(invocation, warnings(table, &CohortRow::reason));
    for (const CohortRow& row : table.rows) {
        if (row.status == CaptureStatus::failed)
            print_message(fmt::format("untwin: {} failed: {}\n", row.sample, row.reason));
    }
    const std::size_t pending = table.count(CaptureStatus::pending);
    if (pending == 0) return table.count(CaptureStatus::failed) == 0 ? exit_done : exit_failed_captures;
    print_message(fmt::format("untwin: {} with {} of {} captures pending; run the cohort again to go on\n",
                              stop_requested() ? "stopped" : "ended", pending, table.rows.size()));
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
        cohort("time-limit", text_option(time_limit_, "TIME"),
               "fail a capture that takes longer, such as 30m, or none (default: 10m and 50 times its "
               "estimate)");
        add_flags(groups, options_of<CallOptions>());
        return groups;
    }

    ExitStatus run(const Invocation& invocation) override {
        const Comm& comm = invocation.comm;
        if (dry_run_ && gather_) throw InputError("--dry-run contradicts --gather; give only one of them");
        if (!dry_run_ && !gather_) catch_stop_signals();
        CohortJob job;
        job.sheet = invocation.operands.front();
        job.output = output_;
        job.force = invocation.force;
        job.verbosity = invocation.speaking_verbosity();
        if (!memory_.empty()) job.rank_memory = parse_memory(memory_);
        if (!time_limit_.empty()) job.time_limit = parse_time_limit(time_limit_);
        const Values given = given_values(invocation.values, options_of<CallOptions>());
        job.with_page = !CallOptions(given).no_report;
        comm.all_or_none([&] { read_sheet(job, given); });
        if (!job.annotation_names.empty()) {
            tell(invocation, std::array{fmt::format(
                                 "note: the columns '{}' are no options, and are only copied to cohort.tsv",
                                 fmt::join(job.annotation_names, "', '"))});
        }
        job.inputs = inputs_of(job, invocation.config, comm);
        if (dry_run_) {
            comm.on_root([&] { CohortLedger(job).check_output(); });
            const CohortPlan plan = plan_cohort(job, Planning::look_only, comm);
            comm.on_root([&] { show_plan(job, plan, invocation); });
            return exit_done;
        }
        const CohortTable table = gather_ ? gather_cohort(job, comm) : run_cohort(job, comm);
        std::vector status{comm.is_root() ? sign_off(job, table, invocation) : exit_done};
        comm.broadcast(status);
        return status.front();
    }

private:
    std::string output_;
    bool dry_run_ = false;
    bool gather_ = false;
    std::string memory_;
    std::string time_limit_;
};

const bool registered = register_command<Cohort>();

}  // namespace
}  // namespace untwin
