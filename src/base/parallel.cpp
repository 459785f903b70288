#include "base/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

namespace untwin {
namespace {

// Counted here, not by OpenMP, so that neither a caller's own parallel region nor the nested levels of
// OMP_NUM_THREADS show through. Both are zero outside a loop.
thread_local std::size_t threads_in_loop = 0;
thread_local std::size_t index_in_loop = 0;

/// Zero until some are chosen.
thread_local std::size_t threads_chosen = 0;
thread_local std::function<void()> before_each_loop;
/// Of side_by_side, whose threads take on tasks of each other's loops when they are idle.
thread_local bool in_team = false;

struct OtherJobFailed : std::exception {};

}  // namespace

std::size_t thread_count() {
    if (threads_in_loop > 0) return threads_in_loop;
    return threads_chosen > 0 ? threads_chosen : static_cast<std::size_t>(omp_get_max_threads());
}

void set_thread_count(std::size_t threads) {
    threads_chosen = std::max<std::size_t>(threads, 1);
}

GuestThreads::GuestThreads(std::size_t threads, std::function<void()> poll)
    : threads_before_(std::exchange(threads_chosen, threads)),
      poll_before_(std::exchange(before_each_loop, std::move(poll))) {}

GuestThreads::~GuestThreads() {
    threads_chosen = threads_before_;
    before_each_loop = std::move(poll_before_);
    omp_pause_resource_all(omp_pause_soft);
}

std::size_t thread_index() {
    return index_in_loop;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
    if (threads_in_loop == 0 && before_each_loop) before_each_loop();
    const std::size_t threads = thread_count();
    if (count <= 1 || threads_in_loop > 0 || threads == 1) {
        for (std::size_t index = 0; index < count; ++index) body(index);
        return;
    }
    std::atomic<std::size_t> next = 0;
    std::mutex failure_lock;
    std::size_t failed_index = count;
    std::exception_ptr failure;
    const auto work = [&](std::size_t worker) {
        threads_in_loop = threads;
        index_in_loop = worker;
        for (std::size_t index = next++; index < count; index = next++) {
            try {
                if (worker > 0 && before_each_loop) before_each_loop();
                body(index);
            } catch (...) {
                next = count;
                const std::lock_guard guard(failure_lock);
                if (index < failed_index) {
                    failed_index = index;
                    failure = std::current_exception();
                }
            }
        }
        threads_in_loop = 0;
        index_in_loop = 0;
    };
    if (in_team) {
        for (std::size_t worker = 1; worker < std::min(threads, count); ++worker) {
#pragma omp task default(shared) firstprivate(worker)
            work(worker);
        }
        work(0);
#pragma omp taskwait
    } else {
#pragma omp parallel num_threads(threads)
        work(static_cast<std::size_t>(omp_get_thread_num()));
    }
    if (failure) std::rethrow_exception(failure);
}

void side_by_side(std::size_t count, const std::function<void(std::size_t)>& job) {
    const std::size_t threads = thread_count();
    if (count == 1 || threads == 1 || in_team) {
        for (std::size_t index = 0; index < count; ++index) job(index);
        return;
    }
    std::vector<std::exception_ptr> failures(count);
    std::atomic<bool> failed = false;
    std::atomic<std::size_t> next = 1;
#pragma omp parallel num_threads(threads)
    {
        const bool is_caller = omp_get_thread_num() == 0;
        const std::size_t threads_before = std::exchange(threads_chosen, threads);
        const auto poll = before_each_loop;
        before_each_loop = [&] {
            if (poll) poll();
            if (failed) throw OtherJobFailed();
        };
        in_team = true;
        for (std::size_t index = is_caller ? 0 : next++; index < count; index = next++) {
            try {
                job(index);
            } catch (const OtherJobFailed&) {
                break;
            } catch (...) {
                failures[index] = std::current_exception();
                if (index == 0) failed = true;
            }
        }
#pragma omp barrier
        in_team = false;
        before_each_loop = poll;
        threads_chosen = threads_before;
    }
    for (const auto& failure : failures) {
        if (failure) std::rethrow_exception(failure);
    }
}

void parallel_ranges(std::size_t count, std::size_t grain, const std::function<void(Range)>& body) {
    parallel_for(divide_up(count, grain), [&](std::size_t block) {
        body({block * grain, std::min(count, (block + 1) * grain)});
    });
}

}  // namespace untwin
