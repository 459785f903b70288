#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "base/range.hpp"

namespace untwin {

/// The threads that the loops below use when called from this thread.
[[nodiscard]] std::size_t thread_count();
/// OpenMP's own setting is left alone.
void set_thread_count(std::size_t threads);

/// For a call from a host such as Python. While it lives, this thread's loops use `threads`, and each starts
/// with `poll`, which may throw. It ends the threads after that, since they would hang a forked process.
class GuestThreads {
public:
    GuestThreads(std::size_t threads, std::function<void()> poll);
    GuestThreads(const GuestThreads&) = delete;
    GuestThreads& operator=(const GuestThreads&) = delete;
    ~GuestThreads();

private:
    std::size_t threads_before_;
    std::function<void()> poll_before_;
};

/// Calls `body` for each index under `count`, in any order, on whichever thread is free. Inside another such
/// loop it stays on the calling thread. Of several exceptions, that of the lowest index is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

/// The same for consecutive ranges of `grain` indices. The ranges do not depend on the number of threads.
void parallel_ranges(std::size_t count, std::size_t grain, const std::function<void(Range)>& body);

/// Calls `job` for each index under `count`, at once as far as there are threads, and else in order. Idle
/// threads help with the jobs' loops. The first job stays on the calling thread, and its exception ends the
/// others too. That of the lowest index is rethrown.
void side_by_side(std::size_t count, const std::function<void(std::size_t)>& job);

/// The calling thread's number in its loop, under thread_count().
[[nodiscard]] std::size_t thread_index();

/// Scratch space for one loop: each thread makes its own `T` when it first asks.
template <class T>
class PerThread {
public:
    explicit PerThread(std::function<T()> make = [] { return T(); })
        : make_(std::move(make)), slots_(thread_count()) {}

    T& local() {
        auto& item = slots_.at(thread_index()).item;
        if (!item) item.emplace(make_());
        return *item;
    }

    /// Visits those that were made.
    template <class Visit>
    void for_each(const Visit& visit) {
        for (auto& slot : slots_) {
            if (slot.item) visit(*slot.item);
        }
    }

private:
    struct alignas(64) Slot {
        std::optional<T> item;
    };
    std::function<T()> make_;
    std::vector<Slot> slots_;
};

}  // namespace untwin
