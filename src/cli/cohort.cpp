#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "base/process/stop.hpp"
#include "base/text.hpp"
#include "cli/cohort_output.hpp"
#include "cli/output_file.hpp"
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
