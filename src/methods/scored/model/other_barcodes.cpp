#include "methods/scored/model/other_barcodes.hpp"

#include <algorithm>
#include <iterator>

namespace untwin::scoring {
namespace {

/// Enough to repay the tables of mixtures, which are made anew for each.
constexpr std::size_t barcodes_per_batch = 30000;

}  // namespace

OtherBarcodes::OtherBarcodes(const TrainingData& data) : data_(data), order_(data.counts.total_cells()) {
    const auto others = without(indices_of({0, order_.size()}), data.sample.ids);
    mine_ = data.counts.local_indices(others);
    const auto listed = concatenated(data.sample.ids, others);
    for (std::uint32_t at = 0; at < listed.size(); ++at) order_[listed[at]] = at;
}

void OtherBarcodes::visit(const std::function<void(const Droplets&, Described&, const Folds&)>& use) const {
    const auto folds = folds_by_number(select_items(indices_of(data_.counts.owned()), mine_));
    const std::size_t batches = divide_up(mine_.size(), barcodes_per_batch);
    for (std::size_t number = 0; number < batches; ++number) {
        const Range range = even_share(mine_.size(), number, batches);
        const Droplets droplets(data_.genes.source(select_items(mine_, indices_of(range))),
                                data_.genes.size());
        Described batch = data_.embedding.describe(droplets.source({0, droplets.size()}));
        use(droplets, batch, select_items(folds, indices_of(range)));
    }
}

std::vector<CellId> without(std::span<const CellId> cells, std::span<const CellId> others) {
    std::vector<CellId> rest;
    std::ranges::set_difference(cells, others, std::back_inserter(rest));
    return rest;
}

}  // namespace untwin::scoring
