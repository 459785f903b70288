#include "analysis/many_captures.hpp"

#include <malloc.h>

#include <algorithm>
#include <numeric>

#include "base/packing.hpp"
#include "base/parallel.hpp"
#include "base/ranks/schedule.hpp"

namespace untwin {

template <class T>
void pack(auto& walk, Table<T>& table) {
    std::size_t rows = table.rows();
    std::size_t columns = table.columns();
    Buffer<T> values = table.buffer();
    walk.each(rows, columns, values);
    table = columns == 0 ? Table<T>(rows, 0) : Table<T>(std::move(values), columns);
}

/// For a shard of one rank.
void pack(auto& walk, Shard& shard) {
    SparseCells cells = shard.cells().unpacked();
    walk.each(cells);
    shard = Shard(Comm(), std::move(cells));
}

namespace {

class CaptureCaller {
public:
    CaptureCaller(std::span<SampleResult> samples, const CallPlan& plan, const Workplace& workplace,
                  const Comm& comm, Progress& progress)
        : samples_(samples),
          plan_(plan),
          capture_(plan.capture),
          workplace_(workplace),
          comm_(comm),
          progress_(progress),
          genes_(comm, capture_.cells),
          others_(comm, capture_.others.cells) {}

    void run() {
        std::vector<std::size_t> cells;
        std::vector<std::size_t> waiting;
        for (std::size_t at = 0; at < samples_.size(); ++at) {
            cells.push_back(samples_[at].cells.size());
            if (!recall(at)) waiting.push_back(at);
        }
        done_ = samples_.size() - waiting.size();
        for (const Round& round : deal_captures(waiting, cells, comm_.size(), rank_cells()))
            call_round(round);
        progress_.set_capture();
    }

private:
    /// Half of a rank's memory is left for the results.
    [[nodiscard]] std::size_t rank_cells() const {
        const auto& stored = capture_.stored;
        const std::uint64_t values =
            stored ? std::reduce(stored->lengths.begin(), stored->lengths.end(), std::uint64_t{0})
                   : comm_.sum(narrow<std::int64_t>(capture_.cells.nonzeros()));
        const std::uint64_t cell_bytes = 1000 + 16 * values / capture_.barcodes.size();
        return std::max<std::uint64_t>(workplace_.rank_memory / 2 / cell_bytes, 1);
    }

    bool recall(std::size_t at) {
        if (!workplace_.recall) return false;
        std::string bytes;
        comm_.on_root([&] { bytes = workplace_.recall(at); });
        comm_.broadcast(bytes);
        if (!bytes.empty()) adopt(at, bytes);
        return !bytes.empty();
    }

    /// Takes the results of a capture that this rank had no part in.
    void adopt(std::size_t at, std::string_view bytes) {
        SampleResult& sample = samples_[at] = unpacked<SampleResult>(bytes);
        sample.here = {};
        if (sample.decon) sample.decon->genes_tested_here = 0;
        if (!comm_.is_last()) sample.display = {};
    }

    /// This rank's share of a capture. Collective: over the group where the values are in their file, and
    /// else over all ranks.
    [[nodiscard]] CellValues values_of(std::span<const CellId> cells, const Comm& group) const {
        const Range share = group.share(cells.size());
        const auto mine = cells.subspan(share.begin, share.size());
        if (capture_.stored) return group.all_or_none([&] { return capture_.stored->read(mine); });
        return {genes_.fetch(mine), plan_.evidence.needs_others() ? others_.fetch(mine) : SparseCells()};
    }

    void call_round(const Round& round) {
        const std::size_t number = group_of(comm_.rank(), round.group_size, comm_.size());
        const auto& mine = round.captures[number];
        if (round.captures.size() == 1) return call_in_turn(mine, {}, comm_, progress_);

        progress_.set_capture(samples_[round.captures[0][0]].name, done_, samples_.size());
        progress_.start("captures");
        const Comm group = round.group_size == 1 ? Comm() : comm_.split(number);
        std::vector<CellValues> fetched;
        const std::size_t longest =
            std::ranges::max(round.captures, {}, &std::vector<std::size_t>::size).size();
        for (std::size_t at = 0; at < longest && !capture_.stored; ++at)
            fetched.push_back(
                values_of(at < mine.size() ? samples_[mine[at]].cells : std::span<const CellId>(), group));
        std::exception_ptr failure;
        try {
            Progress silent;
            call_in_turn(mine, std::move(fetched), group, silent);
        } catch (const InputError&) {
            failure = std::current_exception();
        } catch (const AgreedFailure&) {
            failure = std::current_exception();
        }
        comm_.wait_for_all();
        comm_.all_or_none([&] {
            if (failure) std::rethrow_exception(failure);
        });
        share_results(round, number);
    }

    /// The last rank of a group has all of its results.
    void share_results(const Round& round, std::size_t my_group) {
        for (std::size_t group = 0; group < round.captures.size(); ++group) {
            const std::size_t last =
                group + 1 == round.captures.size() ? comm_.size() - 1 : (group + 1) * round.group_size - 1;
            for (const std::size_t at : round.captures[group]) {
                std::string bytes = comm_.rank() == last ? packed(samples_[at]) : "";
                comm_.broadcast(bytes, last);
                if (group == my_group) continue;
                adopt(at, bytes);
                ++done_;
            }
        }
    }

    /// The first few of `captures`.
    [[nodiscard]] std::span<const std::size_t> next_together(std::span<const std::size_t> captures,
                                                             const Comm& group) const {
        // Only one thread may talk to other ranks, or read the file of --full.
        if (group.size() > 1 || !plan_.options.full.empty()) return captures.first(1);
        return captures.first(
            std::min(captures_at_once(samples_[captures[0]].cells.size()), captures.size()));
    }

    /// `fetched` has the values of all of `captures`, or of none.
    void call_in_turn(std::span<const std::size_t> captures, std::vector<CellValues> fetched,
                      const Comm& group, Progress& progress) {
        for (std::size_t first = 0; first < captures.size();) {
            const auto together = next_together(captures.subspan(first), group);

            std::vector<CellValues> values;
            for (const std::size_t at : together) {
                progress.set_capture(samples_[at].name, done_, samples_.size());
                progress.start("reading");
                values.push_back(fetched.empty() ? values_of(samples_[at].cells, group)
                                                 : std::move(fetched[first]));
                ++first;
            }
            side_by_side(together.size(), [&](std::size_t job) {
                // The calling thread tells of the capture that was read last.
                const std::size_t at = together.size() - 1 - job;
                Progress silent;
                call_one(samples_[together[at]], std::move(values[at]), group, job == 0 ? progress : silent);
            });
            done_ += together.size();
            // The small results that stay would keep the large holes between them in memory.
            malloc_trim(0);
            if (workplace_.keep) group.all_or_none([&] { keep(together, group); });
        }
    }

    void call_one(SampleResult& sample, CellValues values, const Comm& group, Progress& progress) const {
        const Shard genes(group, packed_copy(std::exchange(values.genes, {})));
        call_sample(sample, genes, Shard(group, std::move(values.others)), plan_, progress);
        if (sample.decon && sample.decon->detail) {
            Shard& markers = sample.decon->detail->markers;
            markers = Shard(Comm(), gather_all(group, markers.cells()));
        }
    }

    void keep(std::span<const std::size_t> captures, const Comm& group) const {
        if (!group.is_last()) return;
        for (const std::size_t at : captures) workplace_.keep(at, packed(samples_[at]));
    }

    std::span<SampleResult> samples_;
    const CallPlan& plan_;
    const Capture& capture_;
    const Workplace& workplace_;
    const Comm& comm_;
    Progress& progress_;
    /// Of the whole matrix, where that is in memory.
    Shard genes_;
    Shard others_;
    std::size_t done_ = 0;
};

}  // namespace

void call_samples(std::span<SampleResult> samples, const CallPlan& plan, const Workplace& workplace,
                  const Comm& comm, Progress& progress) {
    CaptureCaller(samples, plan, workplace, comm, progress).run();
}

}  // namespace untwin
