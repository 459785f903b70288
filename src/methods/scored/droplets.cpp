#include "methods/scored/droplets.hpp"

#include "base/parallel.hpp"

namespace untwin::scoring {

Droplets::Droplets(const DropletSource& source, std::size_t genes)
    : counts(Table<Count>::unset(source.size, row_length(genes))), totals(source.size) {
    // Long stretches, so that two threads seldom wait for the same fresh page.
    parallel_ranges(size(), size() / (4 * thread_count()) + 1, [&](Range range) {
        for (std::size_t at = range.begin; at < range.end; ++at) totals[at] = source.make(at, counts.row(at));
    });
}

DropletSource Droplets::source(Range range) const {
    return {range.size(), [this, range](std::size_t index, std::span<Count> out) {
                std::ranges::copy(counts.row(range.begin + index), out.begin());
                return totals[range.begin + index];
            }};
}

Table<float> shared_rows(const Comm& comm, std::size_t count, std::size_t columns,
                         const std::function<void(std::size_t, std::span<float>)>& fill) {
    const Range share = comm.share(count);
    Table<float> mine(share.size(), columns);
    parallel_for(share.size(), [&](std::size_t at) { fill(share.begin + at, mine.row(at)); });
    return gather_all(comm, std::move(mine));
}

}  // namespace untwin::scoring
