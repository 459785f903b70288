#include "untwin/score/population.hpp"

#include <algorithm>
#include <iterator>

namespace untwin::scoring {
namespace {

constexpr double max_sample_entries = 8e6;

}  // namespace

Population::Population(const Shard& capture, std::size_t max_sample_cells) : counts(capture), genes(capture) {
    const auto affordable =
        static_cast<std::size_t>(max_sample_entries / std::max(genes.entries_per_cell(), 1.0));
    ids = Rng(0, "scored sample").sample(counts.total_cells(), std::min(max_sample_cells, affordable));
    load_sample();
}

void Population::load_sample() {
    genes.load(counts, counts.local_indices(ids), sample.droplets);
    sample.droplets.join_ranks(counts.comm());
}

std::vector<CellId> Population::others() const {
    std::vector<CellId> cells;
    std::ranges::set_difference(indices_of({0, counts.cells().size()}), counts.local_indices(ids),
                                std::back_inserter(cells));
    return cells;
}

void Population::load_others(std::span<const CellId> cells, Described& batch) const {
    genes.load(counts, cells, batch.droplets);
    batch.folds.clear();
    for (const CellId cell : cells)
        batch.folds.push_back(static_cast<std::uint8_t>((counts.owned().begin + cell) % fold_count));
}

}  // namespace untwin::scoring
