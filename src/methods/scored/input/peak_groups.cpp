#include "methods/scored/input/peak_groups.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/order.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "methods/scored/input/shared_cells.hpp"
#include "methods/scored/k_means.hpp"
#include "methods/scored/model/evidence.hpp"
#include "numeric/cells/gene_filter.hpp"
#include "numeric/cells/labels.hpp"
#include "numeric/linalg/principal_axes.hpp"

// A peak is open in so few cells that each of them would sway what is learnt of it, and a real doublet would
// then look purer than a synthetic one. So a cell's peaks are always judged by the other cells alone.

namespace untwin {
namespace scoring {
namespace {

constexpr std::size_t types = column_multiple;
constexpr std::size_t groups = 8 * column_multiple;
constexpr std::size_t fitted_peaks = 10000;
constexpr std::size_t iterations = 3;
constexpr std::size_t items_per_task = 64;

/// Cells of bounded number, on every rank, with ones for values. None holds the fragments of another.
struct PeakSample {
    std::vector<CellId> ids;
    SparseCells cells;
};

PeakSample sample_cells(const Shard& peaks) {
    const auto entries =
        static_cast<double>(peaks.comm().sum(static_cast<std::int64_t>(peaks.cells().nonzeros())));
    const double affordable =
        parameters.peak_entries * static_cast<double>(peaks.total_cells()) / (entries + 1);
    auto ids = evenly_spaced(indices_of({0, peaks.total_cells()}), static_cast<std::size_t>(affordable) + 1);
    SparseCells cells = gather_all(peaks.comm(), select_cells(peaks.cells(), peaks.local_indices(ids)));
    std::ranges::fill(cells.values, 1);
    const auto shared = shared_cells(PackedCells::view_of(cells), cells);
    auto kept = indices_of({0, ids.size()});
    std::erase_if(kept, [&](CellId cell) { return !shared[cell].empty(); });
    if (kept.size() == ids.size()) return {std::move(ids), std::move(cells)};
    return {select_items(ids, kept), select_cells(cells, kept)};
}

/// k-means on the directions of the cells in a correspondence analysis of the commonest peaks.
std::vector<std::int32_t> find_types(const SparseCells& cells, const Comm& comm) {
    std::vector<double> open(cells.gene_count);
    for (const GeneId peak : cells.genes) ++open[peak];
    const auto common = most_worthy(indices_of({0, open.size()}), open, parameters.axis_peaks);
    SparseCells scaled = select_genes(PackedCells::view_of(cells), common);
    parallel_for(scaled.size(), [&](std::size_t cell) {
        const auto length = static_cast<double>(scaled[cell].size());
        for (std::size_t at = scaled.offsets[cell]; at < scaled.offsets[cell + 1]; ++at)
            scaled.values[at] = static_cast<float>(1 / std::sqrt(length * open[common[scaled.genes[at]]]));
    });
    const PrincipalAxes axes = principal_axes(PackedCells::view_of(scaled), {.components = types - 4}, comm);
    Table<float> places(scaled.size(), evidence_columns);
    parallel_for(scaled.size(), [&](std::size_t cell) {
        const auto place = places.row(cell).first(axes.axes.columns());
        project(scaled[cell], axes.axes, place);
        for (float& value : place) value /= std::sqrt(static_cast<float>(scaled[cell].size() + 1));
    });
    const auto spreads = spreads_of(places);
    for (std::size_t cell = 0; cell < places.rows(); ++cell) {
        const auto place = places.row(cell).first(axes.variances.size());
        // The last axis is taken for noise.
        for (std::size_t axis = 0; axis < place.size(); ++axis) {
            place[axis] =
                (place[axis] - spreads[axis].mean) *
                static_cast<float>(std::sqrt(1 - axes.variances.back() / (axes.variances[axis] + 1e-12)));
        }
        const float length = std::sqrt(std::inner_product(place.begin(), place.end(), place.begin(), 1e-30F));
        for (float& value : place) value /= length;
    }
    return k_means(places, indices_of({0, places.rows()}), types);
}

struct Tallies {
    /// Peaks by types: the cells in which the peak is open.
    Table<float> open;
    /// Each type's share of all of those.
    std::array<float, types> shares{};
};

Tallies tally(const SparseCells& cells, std::span<const std::int32_t> type_of) {
    Tallies tallies{Table<float>(cells.gene_count, types)};
    std::array<double, types> totals{};
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        for (const GeneId peak : cells[cell].genes) ++tallies.open(peak, type_of[cell]);
        totals[type_of[cell]] += static_cast<double>(cells[cell].size());
    }
    for (std::size_t type = 0; type < types; ++type)
        tallies.shares[type] =
            static_cast<float>((totals[type] + 1) / static_cast<double>(cells.nonzeros() + types));
    return tallies;
}

/// Types by groups: the log of the share of a group's open peaks that lie in the type.
Table<float> fit_groups(const SparseCells& cells, const Tallies& tallies) {
    Rng rng(0, "peak groups");
    auto peaks = Table<float>::unset(fitted_peaks, types);
    std::vector<std::uint32_t> group_of(fitted_peaks, groups);
    for (std::size_t at = 0; at < fitted_peaks; ++at) {
        std::ranges::copy(tallies.open.row(cells.genes[rng.below(cells.nonzeros())]), peaks.row(at).begin());
        if (at < groups) group_of[at] = static_cast<std::uint32_t>(at);
    }
    Table<float> logs(types, groups);
    auto fits = Table<float>::unset(fitted_peaks, groups);
    for (std::size_t iteration = 0;; ++iteration) {
        Table<float> sums(groups + 1, types);
        for (std::size_t at = 0; at < fitted_peaks; ++at) {
            const float cells_open = std::reduce(peaks.row(at).begin(), peaks.row(at).end());
            for (std::size_t type = 0; type < types; ++type) {
                sums(group_of[at], type) +=
                    (peaks(at, type) + parameters.peak_prior_cells * tallies.shares[type]) /
                    (cells_open + parameters.peak_prior_cells);
            }
        }
        for (std::size_t group = 0; group < groups; ++group) {
            const float total = std::reduce(sums.row(group).begin(), sums.row(group).end(), 1e-3F);
            for (std::size_t type = 0; type < types; ++type)
                logs(type, group) = std::log((sums(group, type) + 1e-3F * tallies.shares[type]) / total);
        }
        if (iteration == iterations) return logs;
        multiply(peaks.values(), logs, fits.values());
        for (std::size_t at = 0; at < fitted_peaks; ++at)
            group_of[at] = static_cast<std::uint32_t>(index_of_max(fits.row(at)));
    }
}

/// The group of each peak: a row for the sampled cells of each type, and a last one for all other cells.
Table<std::uint8_t> assign_peaks(const Tallies& tallies, const Table<float>& logs) {
    Table<std::uint8_t> group_of(types + 1, tallies.open.rows());
    const Table<float>& open = tallies.open;
    parallel_ranges(open.rows(), items_per_task * items_per_task, [&](Range peaks) {
        std::array<float, types> counts{};
        std::array<float, groups> fits{};
        std::array<float, groups> without_one{};
        for (std::size_t peak = peaks.begin; peak < peaks.end; ++peak) {
            for (std::size_t type = 0; type < types; ++type)
                counts[type] = open(peak, type) + parameters.peak_prior_cells * tallies.shares[type];
            multiply(counts, logs, fits);
            group_of(types, peak) = static_cast<std::uint8_t>(index_of_max(fits));
            for (std::size_t type = 0; type < types; ++type) {
                if (open(peak, type) == 0) continue;
                std::ranges::transform(fits, logs.row(type), without_one.begin(), std::minus());
                group_of(type, peak) = static_cast<std::uint8_t>(index_of_max(without_one));
            }
        }
    });
    return group_of;
}

/// For each group, the chance that two of a cell's fragments there lie in one peak.
std::vector<double> collision_chances(const Tallies& tallies, std::span<const std::uint8_t> group_of) {
    std::vector<double> sums(groups);
    std::vector<double> pairs(groups);
    for (std::size_t peak = 0; peak < group_of.size(); ++peak) {
        const double open = std::reduce(tallies.open.row(peak).begin(), tallies.open.row(peak).end());
        sums[group_of[peak]] += open;
        pairs[group_of[peak]] += open * (open - 1);
    }
    for (std::size_t group = 0; group < groups; ++group)
        pairs[group] = (pairs[group] + 1e-3) / std::pow(sums[group] + 1, 2);
    return pairs;
}

/// Cells by groups. `rows` gives each cell's row of `group_of`. A peak that comes from a sampled cell goes
/// where it goes in that cell.
Table<float> sum_by_group(const PackedCells& cells, std::span<const std::int32_t> rows,
                          const Table<std::uint8_t>& group_of, const SparseCells& sampled,
                          std::span<const std::int32_t> type_of) {
    Table<float> sums(cells.size(), groups);
    const auto shared = shared_cells(cells, sampled);
    parallel_ranges(cells.size(), items_per_task, [&](Range range) {
        CellScratch scratch;
        for (std::size_t cell = range.begin; cell < range.end; ++cell) {
            const std::uint8_t* group = group_of.row(rows[cell]).data();
            float* sum = sums.row(cell).data();
            const CellView peaks = cells.view(cell, scratch);
            for (std::size_t at = 0; at < peaks.size(); ++at) {
                const GeneId peak = peaks.genes[at];
                std::uint8_t place = group[peak];
                for (const CellId source : shared[cell]) {
                    if (std::ranges::binary_search(sampled[source].genes, peak))
                        place = group_of(type_of[source], peak);
                }
                sum[place] += peaks.values[at];
            }
        }
    });
    return sums;
}

/// A doublet has the sum of its cells' fragments, but not of their open peaks. So the counts of a binary
/// matrix are raised to the fragments that would open as many peaks of uneven size.
void restore_fragments(Table<float>& sums, std::span<const double> collisions) {
    for (std::size_t cell = 0; cell < sums.rows(); ++cell) {
        for (std::size_t group = 0; group < groups; ++group) {
            const double open = sums(cell, group);
            const double crowding = std::min(std::max(open - 1, 0.0) * collisions[group], 3.0) + 1e-9;
            sums(cell, group) = static_cast<float>(open * std::expm1(crowding) / crowding);
        }
    }
}

SparseCells as_sparse(const Table<float>& sums) {
    SparseCells cells;
    cells.gene_count = groups;
    for (std::size_t cell = 0; cell < sums.rows(); ++cell) {
        for (GeneId group = 0; group < groups; ++group) {
            if (sums(cell, group) == 0) continue;
            cells.genes.push_back(group);
            cells.values.push_back(sums(cell, group));
        }
        cells.offsets.push_back(cells.genes.size());
    }
    return cells;
}

}  // namespace
}  // namespace scoring

Shard group_peaks(const Shard& peaks) {
    using namespace scoring;
    const PackedCells& cells = peaks.cells();
    const PeakSample sample = sample_cells(peaks);
    if (sample.cells.nonzeros() == 0) return {peaks.comm(), as_sparse(Table<float>(cells.size(), groups))};
    const auto type_of = find_types(sample.cells, peaks.comm());
    const Tallies tallies = tally(sample.cells, type_of);
    const Table<std::uint8_t> group_of = assign_peaks(tallies, fit_groups(sample.cells, tallies));

    std::vector<std::int32_t> rows(cells.size(), types);
    for (std::size_t at = 0; at < sample.ids.size(); ++at) {
        if (peaks.owned().contains(sample.ids[at])) rows[sample.ids[at] - peaks.owned().begin] = type_of[at];
    }
    Table<float> sums = sum_by_group(cells, rows, group_of, sample.cells, type_of);
    bool binary = true;
    for (std::size_t cell = 0; binary && cell < cells.size(); ++cell)
        cells.for_each(cell, [&](GeneId, float value) { binary &= value == 1; });
    if (!peaks.comm().any(!binary)) restore_fragments(sums, collision_chances(tallies, group_of.row(types)));
    return {peaks.comm(), as_sparse(sums)};
}

}  // namespace untwin
