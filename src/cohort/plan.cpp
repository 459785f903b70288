#include "cohort/plan.hpp"

#include <algorithm>
#include <mutex>

#include "analysis/call_sample.hpp"
#include "base/parallel.hpp"
#include "base/process/session.hpp"
#include "base/process/stop.hpp"
#include "cohort/attempt.hpp"
#include "cohort/ledger.hpp"
#include "io/store/output.hpp"
#include "run/folder/file_switch.hpp"
#include "run/folder/result_folder.hpp"

namespace untwin {
namespace {

/// Of the captures in the places `chosen`. A damaged file can crash its reader, so a child process opens it.
void find_needs(const CohortJob& job, std::span<PlannedCapture> captures, std::span<const std::size_t> chosen,
                std::map<std::size_t, std::string>& problems) {
    const std::size_t at_once = captures_at_once(0);
    std::mutex lock;
    side_by_side(at_once, [&](std::size_t first) {
        for (std::size_t at = first; at < chosen.size() && !stop_requested(); at += at_once) {
            PlannedCapture& planned = captures[chosen[at]];
            try {
                ask_child("size", job.captures[planned.index], {}, time_limit(job, 0))
                    .copy(reinterpret_cast<char*>(&planned.needs), sizeof planned.needs);
            } catch (const std::exception& error) {
                const std::lock_guard guard(lock);
                problems[planned.index] = error.what();
            }
        }
    });
}

void check_named_files(const CallOptions& options) {
    for (const std::string& file : options.attached()) {
        if (file.starts_with('/') && !std::filesystem::exists(file))
            throw InputError(file, "", "does not exist; check the path");
    }
}

Standing look_at(const CohortJob& job, const CohortCapture& capture, Planning planning) {
    if (planning == Planning::look_only) return standing_of(job, capture);
    const CohortLedger ledger(job);
    const FileLock claim = ledger.claim(capture);
    Standing standing = standing_of(job, capture);
    if (!claim) return standing;
    const std::filesystem::path folder = job.output / capture.sample;
    try {
        if (standing.kind == Standing::Kind::done) {
            ledger.forget(capture);
            // Opening the folder ends a move that was cut short.
            if (FileSwitch(folder).is_unsettled())
                const ResultFolder opened(folder, true, job.inputs, Comm());
            if (!standing.renewed_stamp.empty()) write_text(folder / stamp_name, standing.renewed_stamp);
        } else if (standing.whole && !ledger.last_attempt(capture)) {
            ledger.record(capture, {});  // From now on, --gather with these settings calls it pending.
        }
    } catch (const std::runtime_error&) {
        // The results are right without any of this.
    }
    return standing;
}

}  // namespace

CohortPlan plan_cohort(const CohortJob& job, Planning planning, const Comm& comm) {
    std::vector<PlannedCapture> mine;
    std::map<std::size_t, std::string> problems;
    std::vector<std::size_t> to_size;
    for (std::size_t index = comm.rank(); index < job.captures.size(); index += comm.size()) {
        const CohortCapture& capture = job.captures[index];
        PlannedCapture& planned = mine.emplace_back();
        planned.index = index;
        if (stop_requested()) continue;
        const Attempt attempt = CohortLedger(job).last_attempt(capture).value_or(Attempt());
        planned.attempt_id = attempt.id;
        planned.unfinished = attempt.unfinished;
        try {
            const Standing standing = look_at(job, capture, planning);
            planned.standing = standing.kind;
            if (standing.kind == Standing::Kind::done) continue;
            check_folder(job, capture, standing);
            check_named_files(capture.options);
            to_size.push_back(mine.size() - 1);
        } catch (const std::exception& error) {
            problems[index] = error.what();
        }
    }
    find_needs(job, mine, to_size, problems);
    comm.wait_for_all();
    CohortPlan plan{comm.gather_all(mine), gather_texts(problems, job.captures.size(), comm),
                    job.rank_memory.value_or(allotted_memory(comm))};
    std::ranges::sort(plan.captures, {}, &PlannedCapture::index);
    return plan;
}

std::vector<std::string> gather_texts(const std::map<std::size_t, std::string>& mine, std::size_t count,
                                      const Comm& comm) {
    std::vector<std::size_t> indices;
    std::vector<std::string> texts;
    for (const auto& [index, text] : mine) {
        indices.push_back(index);
        texts.push_back(text);
    }
    indices = comm.gather_all(indices);
    texts = comm.gather_texts(texts);
    std::vector<std::string> of_captures(count);
    for (std::size_t at = 0; at < indices.size(); ++at) of_captures[indices[at]] = std::move(texts[at]);
    return of_captures;
}

}  // namespace untwin
