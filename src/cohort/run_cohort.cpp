#include "cohort/run_cohort.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <tuple>

#include "analysis/call_sample.hpp"
#include "base/parallel.hpp"
#include "base/process/stop.hpp"
#include "base/ranks/schedule.hpp"
#include "cohort/attempt.hpp"
#include "cohort/gather.hpp"
#include "cohort/ledger.hpp"
#include "cohort/rows.hpp"

namespace untwin {
namespace {

/// Captures under which a job died this often come last and one at a time, so that one that kills its job
/// takes no other with it.
constexpr std::size_t deaths_to_suspect = 2;

CohortTable write_table(const CohortJob& job, RowsOf scope, Gathering gathering,
                        const std::map<std::size_t, std::string>& my_failures, const Comm& comm) {
    const auto failures = gather_texts(my_failures, job.captures.size(), comm);
    CohortTable table{job.sheet, {}, job.annotation_names};
    comm.on_root([&] {
        const CohortLedger ledger(job);
        const FileLock claim = ledger.claim_table();
        for (std::size_t index = 0; index < job.captures.size(); ++index)
            table.rows.push_back(current_row(job, job.captures[index], scope, failures[index]));
        publish_cohort(job, table, gathering);
    });
    return table;
}

/// Each group of ranks walks the same list and takes what is free, so no rank hands out work, and none waits
/// for another before the list ends.
class CohortRun {
public:
    CohortRun(const CohortJob& job, const Comm& comm)
        : job_(job),
          comm_(comm),
          progress_(job.verbosity),
          claims_exclude_(CohortLedger(job).claims_exclude(comm)) {}

    CohortTable run() {
        if (comm_.is_root()) progress_.start("looking at the captures");
        plan_ = plan_cohort(job_, Planning::tidy_up, comm_);
        progress_.finish();
        std::vector<PlannedCapture> usual;
        std::vector<PlannedCapture> suspects;
        for (const PlannedCapture& planned : plan_.captures) {
            if (planned.standing == Standing::Kind::done) continue;
            core_seconds_ += planned.needs.core_seconds;
            (planned.unfinished < deaths_to_suspect ? usual : suspects).push_back(planned);
        }
        for (const PlannedCapture& planned : plan_.captures) at_once_.push_back(fitting_at_once(planned));
        comm_.broadcast(at_once_);
        std::ranges::stable_sort(usual, std::greater(), [&](const PlannedCapture& planned) {
            return std::tuple(group_size(planned), -narrow<int>(at_once_[planned.index]),
                              planned.needs.core_seconds, planned.needs.nonzeros);
        });
        std::ranges::stable_sort(suspects, {}, &PlannedCapture::unfinished);
        announce(usual.size() + suspects.size());
        if (!usual.empty()) {
            refresh_table();
            finish(usual);
        }
        for (const PlannedCapture& suspect : suspects) {
            if (must_stop()) break;
            refresh_table();
            finish({suspect});
        }
        return write_table(job_, RowsOf::this_run, Gathering::whole, failures_, comm_);
    }

private:
    [[nodiscard]] bool must_stop() const { return comm_.any(stop_requested()); }

    void announce(std::size_t to_call) {
        if (!comm_.is_root()) return;
        progress_.log(fmt::format("{}: {} of {} captures to call; {} rank{} of {:.1f} GiB",
                                  job_.sheet.string(), to_call, job_.captures.size(), comm_.size(),
                                  comm_.size() == 1 ? "" : "s",
                                  static_cast<double>(plan_.rank_memory) / 0x1p30));
        if (!claims_exclude_)
            progress_.say(
                "note: this file system's locks do not reach all hosts, so the captures are dealt out in "
                "turn");
    }

    /// So that the table does not call done what is about to be replaced, and survives a death of the job.
    void refresh_table() const {
        try {
            write_table(job_, RowsOf::this_run, Gathering::interim, failures_, comm_);
        } catch (const AgreedFailure&) {
            // The table is written again at the end, and an error is reported then.
        }
    }

    /// One rank survives a crash of its capture, so one rank is the last resort for a capture that kills
    /// jobs.
    [[nodiscard]] std::size_t group_size(const PlannedCapture& planned) const {
        if (planned.unfinished >= deaths_to_fail || planned.needs.cells == 0) return 1;
        const std::size_t needed = planned.needs.ranks_for(plan_.rank_memory);
        const std::size_t busy = std::min(
            planned.needs.captures, fair_ranks(planned.needs.core_seconds, core_seconds_, comm_.size()));
        return needed == 0 ? comm_.size() : std::clamp(needed, busy, comm_.size());
    }

    /// How many captures like this one a rank calls at a time. Threads gain more from that than from sharing
    /// one.
    [[nodiscard]] std::size_t fitting_at_once(const PlannedCapture& planned) const {
        if (group_size(planned) > 1) return 1;
        return std::clamp<std::size_t>(plan_.rank_memory / (planned.needs.memory_bytes + 1), 1,
                                       captures_at_once(planned.needs.cells));
    }

    /// Goes through the list until others hold none of its captures: their job may die.
    void finish(std::vector<PlannedCapture> list) {
        auto pause = std::chrono::milliseconds(0);
        while (true) {
            auto settled = go_through(list);
            comm_.wait_for_all();
            comm_.sum(settled);
            std::erase_if(list, [&](const PlannedCapture& planned) { return settled[planned.index] > 0; });
            if (list.empty() || must_stop()) return;
            if (pause.count() == 0 && comm_.is_root())
                progress_.say(
                    fmt::format("waiting for another job, which holds {} of the captures", list.size()));
            pause = std::min(pause + std::chrono::milliseconds(20), std::chrono::milliseconds(500));
            std::this_thread::sleep_for(pause);
        }
    }

    /// `list` has the largest groups first. Returns 1 for each capture of the sheet that this rank settled.
    std::vector<std::int64_t> go_through(const std::vector<PlannedCapture>& list) {
        // Made ahead, since a split waits for all ranks. Spare ranks join the last group.
        std::map<std::size_t, Comm> groups{{1, Comm()}};
        for (const PlannedCapture& planned : list) {
            const std::size_t size = group_size(planned);
            if (!groups.contains(size)) groups.emplace(size, comm_.split(group_number(size)));
        }
        std::vector<std::int64_t> settled(job_.captures.size());
        const std::size_t threads = thread_count();
        for (std::size_t first = 0, end = 0; first < list.size(); first = end) {
            const std::size_t at_once = at_once_[list[first].index];
            while (end < list.size() && at_once_[list[end].index] == at_once) ++end;
            const std::size_t lanes = std::min(at_once, threads);
            std::atomic<std::size_t> next = first + lanes;
            side_by_side(lanes, [&](std::size_t lane) {
                for (std::size_t at = first + lane; at < end; at = next++) {
                    // The last captures take the threads that would fall idle.
                    set_thread_count(divide_up(threads, std::min(lanes, divide_up(end - at, comm_.size()))));
                    if (try_capture(list, at, groups, lane == 0)) settled[list[at].index] = 1;
                }
            });
        }
        return settled;
    }

    [[nodiscard]] std::size_t group_number(std::size_t size) const {
        return group_of(comm_.rank(), size, comm_.size());
    }

    /// Returns whether `list[at]` is settled. Only one thread of a rank `shows_progress`.
    bool try_capture(const std::vector<PlannedCapture>& list, std::size_t at,
                     const std::map<std::size_t, Comm>& groups, bool shows_progress) {
        const std::size_t size = group_size(list[at]);
        if (!claims_exclude_ && at % (comm_.size() / size) != group_number(size)) return false;
        const Comm& group = groups.at(size);
        if (shows_progress && comm_.is_root()) {
            const std::lock_guard guard(telling_);
            progress_.set_capture(job_.captures[list[at].index].sample, at, list.size());
            progress_.start("calling");
        }
        const Turn turn = take_turn(job_, list[at], group);
        const std::lock_guard guard(telling_);
        if (shows_progress) progress_.finish();
        if (turn.outcome == Turn::Outcome::taken || turn.outcome == Turn::Outcome::stopped) return false;
        if (group.is_root()) tell(list[at].index, turn, group.size());
        return true;
    }

    void tell(std::size_t index, const Turn& turn, std::size_t ranks) {
        const CohortCapture& capture = job_.captures[index];
        if (turn.outcome == Turn::Outcome::failed) {
            failures_[index] = turn.why;
            progress_.log(fmt::format("{}: failed", capture.sample));
        } else if (turn.outcome == Turn::Outcome::called) {
            const std::string line = fmt::format("{}: done{}", capture.sample,
                                                 ranks > 1 ? fmt::format(" on {} ranks", ranks) : "");
            if (turn.why.empty()) {
                progress_.log(line);
            } else {
                progress_.say(fmt::format("{} anew: {}", line, turn.why));
            }
        }
    }

    const CohortJob& job_;
    const Comm& comm_;
    /// Guards progress_ and failures_ while captures are called.
    std::mutex telling_;
    Console progress_;
    bool claims_exclude_;
    CohortPlan plan_;
    /// By place in the sheet. The root's, so that ranks with other numbers of threads sort the captures
    /// alike.
    std::vector<std::size_t> at_once_;
    /// Of all that is to be called.
    double core_seconds_ = 0;
    /// Those of the groups that this rank led, by place in the sheet.
    std::map<std::size_t, std::string> failures_;
};

}  // namespace

InputFiles inputs_of(const CohortJob& job, const std::filesystem::path& config, const Comm& comm) {
    std::vector paths{job.sheet, config};
    const Range mine = comm.share(job.captures.size());
    for (std::size_t index = mine.begin; index < mine.end; ++index) {
        paths.push_back(job.captures[index].path);
        std::ranges::copy(files_of(job.captures[index].options), std::back_inserter(paths));
    }
    return InputFiles(paths).gathered(comm);
}

CohortTable run_cohort(const CohortJob& job, const Comm& comm) {
    CohortLedger(job).open(comm);
    return CohortRun(job, comm).run();
}

CohortTable gather_cohort(const CohortJob& job, const Comm& comm) {
    CohortLedger(job).open(comm);
    return write_table(job, RowsOf::the_folder, Gathering::whole, {}, comm);
}

}  // namespace untwin
