#include "methods/scored/model/other_barcodes.hpp"

#include <algorithm>
#include <iterator>

#include "base/parallel.hpp"

namespace untwin::scoring {
namespace {

/// Enough to repay the tables of mixtures, which are made anew for each.
constexpr std::size_t barcodes_per_batch = 50000;
/// Their counts stay in the cache.
constexpr std::size_t barcodes_per_task = 120;

}  // namespace

OtherBarcodes::OtherBarcodes(const TrainingData& data) : data_(data), order_(data.counts.total_cells()) {
    const auto others = without(indices_of({0, order_.size()}), data.sample.ids);
    mine_ = data.counts.local_indices(others);
    const auto listed = concatenated(data.sample.ids, others);
    for (std::uint32_t at = 0; at < listed.size(); ++at) order_[listed[at]] = at;
}

void OtherBarcodes::visit(const std::function<void(Described&, const Folds&)>& use,
                          const std::function<void(std::size_t, const DropletSource&)>& look) const {
    const auto folds = folds_by_number(select_items(indices_of(data_.counts.owned()), mine_));
    const std::size_t batches = divide_up(mine_.size(), barcodes_per_batch);
    for (std::size_t number = 0; number < batches; ++number) {
        const Range range = even_share(mine_.size(), number, batches);
        Described batch{Table<Damped>::unset(range.size(), row_length(data_.genes.size())),
                        Table<float>::unset(range.size(), evidence_columns)};
        parallel_ranges(range.size(), barcodes_per_task, [&](Range task) {
            const auto* first = &mine_[range.begin + task.begin];
            const Droplets droplets(data_.genes.source({first, first + task.size()}), data_.genes.size());
            const DropletSource counts = droplets.source({0, task.size()});
            if (look) look(range.begin + task.begin, counts);
            const Described some = data_.embedding.describe(counts);
            std::ranges::copy(some.damped.values(), batch.damped.row(task.begin).begin());
            std::ranges::copy(some.evidence.values(), batch.evidence.row(task.begin).begin());
        });
        use(batch, select_items(folds, indices_of(range)));
    }
}

std::vector<CellId> without(std::span<const CellId> cells, std::span<const CellId> others) {
    std::vector<CellId> rest;
    std::ranges::set_difference(cells, others, std::back_inserter(rest));
    return rest;
}

}  // namespace untwin::scoring
