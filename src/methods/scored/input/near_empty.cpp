#include "methods/scored/input/near_empty.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/distributions.hpp"
#include "base/order.hpp"
#include "methods/scored/k_means.hpp"
#include "methods/scored/model/states.hpp"
#include "methods/scored/score.hpp"

namespace untwin::scoring {
namespace {

/// A quarter of all molecules are in deeper barcodes. Empty droplets hardly move it, however many they are.
double deep_cell_molecules(std::vector<double> totals) {
    std::ranges::sort(totals);
    double left = std::accumulate(totals.begin(), totals.end(), 0.0) * 0.75;
    for (const double total : totals) {
        left -= total;
        if (left <= 0) return total;
    }
    return totals.back();
}

/// The indices of the empty droplets, ascending. One barcode's resemblance to ambient RNA is uncertain, so
/// they are those up to a depth where nearly all have it.
std::vector<std::uint32_t> emptiest(std::span<const double> totals, const std::vector<bool>& is_ambient) {
    auto order = indices_of({0, totals.size()});
    std::ranges::stable_sort(order, {}, [&](std::uint32_t at) { return totals[at]; });
    double lead = 0;
    double best_lead = 0;
    std::size_t count = 0;
    for (std::size_t place = 0; place < order.size(); ++place) {
        lead += (is_ambient[order[place]] ? 1 : 0) - parameters.empty_share;
        if (lead <= best_lead) continue;
        best_lead = lead;
        count = place + 1;
    }
    std::vector<std::uint32_t> empty(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(count));
    // Their depths trail off among those of the cells, in a tail that is small beside them.
    for (std::size_t place = count; place < order.size() && empty.size() < count + count / 4; ++place) {
        if (is_ambient[order[place]]) empty.push_back(order[place]);
    }
    std::ranges::sort(empty);
    return empty;
}

/// The depth that one of these empty droplets may well reach, if their depths are log-normal.
double deepest_expected(std::vector<double> totals) {
    for (double& total : totals) total = std::log1p(total);
    const double middle = median(totals);
    const double deviations = normal_quantile(1 - 0.1 / static_cast<double>(totals.size()));
    return std::min(std::expm1(middle + deviations * robust_deviation(std::move(totals), middle)),
                    2 * parameters.sure_cell_molecules);
}

}  // namespace

DepthSplit split_by_depth(std::span<const double> totals) {
    const double least =
        std::min(parameters.sure_cell_molecules,
                 parameters.sure_cell_depth * deep_cell_molecules({totals.begin(), totals.end()}));
    DepthSplit split;
    for (CellId cell = 0; cell < totals.size(); ++cell)
        (totals[cell] < least ? split.shallow : split.deep).push_back(cell);
    if (split.deep.size() < min_scored_cells) return {indices_of({0, totals.size()}), {}};
    return split;
}

std::vector<CellId> find_near_empty(const Shard& counts, const ModelGenes& genes, const Embedding& embedding,
                                    std::span<const CellId> deep, std::span<const CellId> shallow,
                                    std::span<const double> totals) {
    if (shallow.empty()) return {};
    const Comm& comm = counts.comm();
    const auto pool = evenly_spaced(shallow, parameters.axis_cells);
    const auto describe = [&](std::span<const CellId> ids) {
        return embedding.describe(genes.source(counts.local_indices(ids)));
    };
    Described of_deep = describe(deep);
    Described of_pool = describe(pool);
    const auto joined = [&](auto& top, auto& bottom) {
        top = gather_all(comm, std::move(top));
        return stacked(top, gather_all(comm, std::move(bottom)));
    };
    const Described both{joined(of_deep.damped, of_pool.damped), joined(of_deep.evidence, of_pool.evidence)};
    const std::size_t ambient = state_count(deep.size());
    auto state_of = k_means(both.evidence, indices_of({0, deep.size()}), ambient);
    state_of.resize(both.evidence.rows(), static_cast<std::int32_t>(ambient));
    const States states(comm, both, folds_by_number(concatenated(deep, pool)), state_of, ambient + 1,
                        genes.size());

    const auto are_ambient = [&](std::span<const CellId> ids) {
        // In batches, since an unfiltered matrix has millions, and each becomes a row of all the model's
        // genes.
        constexpr std::size_t batch = 8192;
        const auto mine = select_items(indices_of(counts.owned()), counts.local_indices(ids));
        std::vector<std::uint32_t> best;
        for (std::size_t first = 0; first < mine.size(); first += batch) {
            const auto some = std::span(mine).subspan(first, std::min(batch, mine.size() - first));
            std::ranges::copy(states.first_states(describe(some).rows(), folds_by_number(some)),
                              std::back_inserter(best));
        }
        best = comm.gather_all(best);
        std::vector<bool> ambients(best.size());
        for (std::size_t at = 0; at < best.size(); ++at) ambients[at] = best[at] == ambient;
        return ambients;
    };
    auto empty = select_items(shallow, emptiest(select_items(totals, shallow), are_ambient(shallow)));
    if (empty.empty()) return empty;

    // A few of many empty droplets are as deep as cells, and ambient RNA looks like a mixture of types.
    const double reach = deepest_expected(select_items(totals, empty));
    auto beyond = indices_of({0, totals.size()});
    std::erase_if(beyond, [&](CellId cell) {
        return totals[cell] > reach || std::ranges::binary_search(shallow, cell);
    });
    const auto ambients = are_ambient(beyond);
    for (std::size_t at = 0; at < beyond.size(); ++at) {
        if (ambients[at]) empty.push_back(beyond[at]);
    }
    std::ranges::sort(empty);
    return empty;
}

}  // namespace untwin::scoring
