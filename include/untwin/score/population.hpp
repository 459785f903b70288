#pragma once

#include <span>
#include <vector>

#include "untwin/score/synthetic.hpp"

namespace untwin::scoring {

struct Described {
    Droplets droplets;
    Table<float> evidence;
    Folds folds;
};

/// A capture's cells in two parts. The model is learnt from a bounded sample, which every rank holds. The
/// other cells stay with their ranks, and are only scored.
struct Population {
    /// Chooses the genes and the sample, and loads the sample. Collective.
    Population(const Shard& capture, std::size_t max_sample_cells);

    /// Needed again after the model has gained genes. Collective.
    void load_sample();

    /// This rank's cells outside the sample, as indices into counts.cells().
    [[nodiscard]] std::vector<CellId> others() const;

    /// Replaces the droplets and folds of `batch` by those of some of these cells.
    void load_others(std::span<const CellId> cells, Described& batch) const;

    /// One list for the cells of all ranks, from the sample's and this rank's other cells'. Collective.
    template <class Item>
    [[nodiscard]] std::vector<Item> merged(const std::vector<Item>& of_sample,
                                           const std::vector<Item>& of_others) const {
        const std::vector<Item> unsampled = counts.comm().gather_all(of_others);
        std::vector<Item> all(counts.total_cells());
        std::size_t sampled = 0;
        for (std::size_t cell = 0; cell < all.size(); ++cell) {
            const bool in_sample = sampled < ids.size() && ids[sampled] == cell;
            all[cell] = in_sample ? of_sample[sampled] : unsampled[cell - sampled];
            if (in_sample) ++sampled;
        }
        return all;
    }

    const Shard& counts;
    ModelGenes genes;
    /// Of the sample's cells, ascending.
    std::vector<CellId> ids;
    Described sample;
};

/// This rank's share of items that all ranks hold.
template <class Items>
[[nodiscard]] auto my_share(const Comm& comm, const Items& items) {
    const Range share = comm.share(items.size());
    return std::span(items).subspan(share.begin, share.size());
}

}  // namespace untwin::scoring
