#include "cohort/attempt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "base/message.hpp"
#include "base/parallel.hpp"
#include "base/process/child.hpp"
#include "base/process/stop.hpp"
#include "base/process/time_limit.hpp"
#include "cohort/ledger.hpp"
#include "io/store/output.hpp"
#include "run/folder/result_folder.hpp"

namespace untwin {
namespace {

namespace fs = std::filesystem;
using Outcome = Turn::Outcome;

std::string overdue_message(double seconds) {
    return fmt::format(
        "it was stopped at its time limit of {:.4g} s; if it does not hang, give a higher --time-limit",
        seconds);
}

/// False where a stop came first.
bool outlasts(const std::stop_token& stop, double seconds) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any woken;
    for (TimeLimit limit(seconds); !limit.is_over() && !stop.stop_requested();)
        woken.wait_for(lock, stop, std::chrono::milliseconds(50), [] { return false; });
    return !stop.stop_requested();
}

/// Keeps a time limit for work inside this process, which can only be asked to stop between its stages. Work
/// that does not come to the end of its stage in time ends the process, with the message `last_words`.
class Watchdog {
public:
    Watchdog(double seconds, std::string last_words)
        : thread_([this, seconds, words = std::move(last_words)](const std::stop_token& stop) {
              overdue_ = outlasts(stop, seconds);
              if (!outlasts(stop, grace_seconds)) return;
              print_message(words);
              std::_Exit(EXIT_FAILURE);
          }) {}

    [[nodiscard]] bool is_overdue() const { return overdue_; }

private:
    /// For the stage under way, once the limit is over.
    static constexpr double grace_seconds = 60;

    std::atomic<bool> overdue_ = false;
    std::jthread thread_;
};

/// One try at a capture. All but call() happens on the group's root.
class Try {
public:
    Try(const CohortJob& job, const PlannedCapture& planned)
        : job_(job), planned_(planned), capture_(job.captures[planned.index]), ledger_(job) {}

    /// Outcome::called means that the group is to call it.
    Outcome begin() {
        claim_ = ledger_.claim(capture_);
        if (!claim_) return Outcome::taken;
        standing_ = standing_of(job_, capture_);
        if (standing_.kind == Standing::Kind::done) return Outcome::settled;
        earlier_ = ledger_.last_attempt(capture_).value_or(Attempt());
        if (!earlier_.failure.empty() && earlier_.id != planned_.attempt_id) return Outcome::settled;
        check_folder(job_, capture_, standing_);
        ledger_.discard_work(capture_);
        ledger_.record(capture_, {id_, earlier_.unfinished + 1});
        origin_ = describe_origin(job_, capture_);
        if (planned_.needs.captures > 1) ledger_.keep_captures_of(capture_, fingerprint_of(origin_));
        return Outcome::called;
    }

    void call(const Comm& group) const {
        std::string work = ledger_.work_folder(capture_, id_);
        const double seconds = time_limit(job_, planned_.needs.core_seconds);
        if (group.size() == 1) {
            group.on_root(
                [&] { static_cast<void>(ask_child("call", capture_, {"--output=" + work}, seconds)); });
            return;
        }
        group.broadcast(work);
        const Watchdog watchdog(
            seconds, fmt::format("untwin: error: {} hangs, so the job ends; run the cohort again to go on\n",
                                 capture_.sample));
        Progress progress;
        progress.before_each_stage([&](const Stage& /*stage*/) {
            if (group.any(stop_requested())) throw AgreedFailure("stopped");
            if (group.any(watchdog.is_overdue())) throw AgreedFailure(overdue_message(seconds));
        });
        run_call({.input = capture_.path,
                  .output = work,
                  .settings = capture_.settings,
                  .in_cohort = true,
                  .rank_memory = job_.rank_memory},
                 group, progress);
    }

    void publish() const {
        const fs::path work = ledger_.work_folder(capture_, id_);
        write_text(work / stamp_name, make_stamp(origin_, work));
        const bool replace = job_.force || standing_.kind != Standing::Kind::missing;
        const fs::path place = job_.output / capture_.sample;
        ResultFolder folder(place, replace, job_.inputs, Comm(), stamped_results(place));
        for (const auto& file : std::vector<fs::path>(fs::directory_iterator(work), {}))
            fs::rename(file, folder.staged(file.filename().string()));
        folder.commit();
        ledger_.forget(capture_);
    }

    /// Without a `failure`, the try is as if it had not been made.
    void give_up(const std::string& failure) const {
        if (!claim_) return;
        try {
            ledger_.discard_work(capture_);
            ledger_.record(capture_, failure.empty() ? earlier_ : Attempt{id_, 0, failure});
        } catch (const std::runtime_error&) {
            // The disk is full. This run still reports the failure, and the next tries again in any case.
            ledger_.forget(capture_);
        }
    }

    [[nodiscard]] const Standing& standing() const { return standing_; }

private:
    const CohortJob& job_;
    const PlannedCapture& planned_;
    const CohortCapture& capture_;
    CohortLedger ledger_;
    std::uint64_t id_ = std::uint64_t{std::random_device()()} + 1;
    FileLock claim_;
    Standing standing_;
    Attempt earlier_;
    std::string origin_;
};

}  // namespace

std::string ask_child(std::string_view command, const CohortCapture& capture,
                      const std::vector<std::string>& more, double most_seconds) {
    std::vector<std::string> arguments{std::string(command), capture.path, "--quiet",
                                       fmt::format("--threads={}", thread_count())};
    const auto values = nlohmann::json::parse(capture.options.values_json());
    for (const auto& [name, value] : capture.settings) {
        const std::string text = text_of(value).value_or("");
        if (values.at(name) == true) arguments.push_back("--" + name);
        if (!values.at(name).is_boolean() && !text.empty())
            arguments.push_back(fmt::format("--{}={}", name, text));
    }
    ChildOutcome child = run_child(concatenated(arguments, more), most_seconds);
    if (child.overdue) throw std::runtime_error(overdue_message(most_seconds));
    if (child.status == 0) return child.reply;
    if (child.signal == SIGKILL) {
        throw std::runtime_error(
            "its process was killed, most likely for want of memory; ask for more, or give a lower --memory "
            "so that several ranks share it");
    }
    if (child.signal != 0) {
        throw std::runtime_error(
            fmt::format("its process crashed ({}); check that the file is whole, and report it if so",
                        strsignal(child.signal)));
    }
    std::string& message = child.reply;
    std::ranges::replace(message, '\n', ' ');
    throw std::runtime_error(message.empty() ? fmt::format("its process ended with status {}", child.status)
                                             : message);
}

double time_limit(const CohortJob& job, double core_seconds) {
    // Enough for a slow disk and a crowded node.
    return job.time_limit.value_or(600 + 50 * core_seconds);
}

void check_folder(const CohortJob& job, const CohortCapture& capture, const Standing& standing) {
    const fs::path folder = job.output / capture.sample;
    if (standing.kind == Standing::Kind::foreign && !job.force)
        throw InputError(folder, "", standing.why + "; move them away, or add --force to replace them");
    check_result_names(folder, result_names(capture.options, std::array{capture.options.sample_name}),
                       concatenated(listed_results(folder), stamped_results(folder)), job.inputs);
}

Turn take_turn(const CohortJob& job, const PlannedCapture& planned, const Comm& group) {
    if (group.any(stop_requested())) return {Outcome::stopped};
    Try attempt(job, planned);
    std::string failure;
    try {
        std::vector outcome{Outcome::called};
        group.on_root([&] { outcome.front() = attempt.begin(); });
        group.broadcast(outcome);
        if (outcome.front() != Outcome::called) return {outcome.front()};
        attempt.call(group);
        group.on_root([&] { attempt.publish(); });
        return {Outcome::called, attempt.standing().why};
    } catch (const InputError& error) {
        failure = error.what();
    } catch (const AgreedFailure& error) {
        failure = error.what();
    }
    const bool stopped = group.any(stop_requested());
    attempt.give_up(stopped ? "" : failure);
    return {stopped ? Outcome::stopped : Outcome::failed, failure};
}

}  // namespace untwin
