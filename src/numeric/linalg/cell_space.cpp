#include "numeric/linalg/cell_space.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/order.hpp"
#include "base/parallel.hpp"
#include "numeric/cells/cluster_statistics.hpp"
#include "numeric/cells/gene_filter.hpp"

namespace untwin {
namespace {

/// Values become whole numbers up to this, so that one word holds a gene's sum and its sum of squares.
constexpr float most_steps = 4095;
constexpr int sum_bits = 26;
static_assert(most_steps * most_surveyed_cells < 1 << (sum_bits - 1));
constexpr float steps_per_log = 256;

struct Moments {
    std::vector<double> means;
    std::vector<double> variances;
};

/// What a value adds to its gene's word.
std::int64_t tally_of(float value) {
    const auto steps = static_cast<std::int64_t>(std::min(most_steps, value * steps_per_log));
    return (steps * steps << sum_bits) + steps;
}

void tally_cell(const Expression& expression, CellId cell, std::span<const float> steps, CellScratch& scratch,
                std::int64_t* tally) {
    const PackedCells& cells = expression.shard.cells();
    if (!expression.from_counts()) {
        cells.for_each(cell, [&](GeneId gene, float value) {
            tally[gene] += tally_of(value * (steps[gene] / steps_per_log));
        });
        return;
    }
    // Nearly all counts are small, so a cell needs few logarithms.
    std::array<float, 64> values{};
    std::iota(values.begin(), values.end(), 0.0F);
    expression.convert(cell, values, values);
    std::array<std::int64_t, values.size()> of_count{};
    std::ranges::transform(values, of_count.begin(), tally_of);
    scratch.genes.resize(cells.length(cell));
    scratch.values.resize(cells.length(cell));
    std::size_t others = 0;
    cells.for_each(
        cell, [&, genes = scratch.genes.data(), counts = scratch.values.data()](GeneId gene, auto count) {
            if (count < static_cast<int>(of_count.size()) && count == static_cast<std::uint16_t>(count))
                [[likely]] {
                tally[gene] += of_count[static_cast<std::uint16_t>(count)];
            } else {
                genes[others] = gene;
                counts[others++] = count;
            }
        });
    expression.convert(cell, std::span(scratch.values).first(others), scratch.values);
    for (std::size_t at = 0; at < others; ++at) tally[scratch.genes[at]] += tally_of(scratch.values[at]);
}

Moments survey_genes(const Expression& expression, std::span<const CellId> cells) {
    const Shard& shard = expression.shard;
    std::vector<float> steps(shard.gene_count(), steps_per_log);
    if (!expression.from_counts()) {
        std::ranges::transform(largest_values(shard), steps.begin(), [](double largest) {
            return static_cast<float>(most_steps / (largest + 1e-30));
        });
    }
    const auto mine = shard.local_indices(cells);
    PerThread<std::vector<std::int64_t>> tallies([&] { return std::vector<std::int64_t>(steps.size()); });
    parallel_ranges(mine.size(), 64, [&](Range range) {
        std::int64_t* const tally = tallies.local().data();
        CellScratch scratch;
        for (const CellId cell : std::span(mine).subspan(range.begin, range.size()))
            tally_cell(expression, cell, steps, scratch, tally);
    });
    std::vector<std::int64_t> sums(steps.size());
    tallies.for_each(
        [&](const auto& tally) { std::ranges::transform(sums, tally, sums.begin(), std::plus()); });
    shard.comm().sum(sums);
    Moments moments;
    const auto count = static_cast<double>(cells.size());
    for (std::size_t gene = 0; gene < sums.size(); ++gene) {
        const std::int64_t squares = (sums[gene] + (1 << (sum_bits - 1))) >> sum_bits;
        const double mean = static_cast<double>(sums[gene] - (squares << sum_bits)) / count;
        moments.means.push_back(mean / steps[gene]);
        moments.variances.push_back((static_cast<double>(squares) / count - mean * mean) / steps[gene] /
                                    steps[gene]);
    }
    return moments;
}

}  // namespace

std::vector<GeneId> variable_genes(const Expression& expression, std::span<const CellId> cells,
                                   std::size_t count, Variation variation) {
    const double depth = expression.from_counts() ? quantile(select_items(expression.totals, cells), 0.5) : 0;
    auto [means, variances] = survey_genes({expression.shard, expression.totals, depth}, cells);
    auto genes = indices_of({0, means.size()});
    if (variation == Variation::excess) {
        std::vector<std::pair<double, GeneId>> by_mean;
        for (const GeneId gene : std::exchange(genes, {})) {
            if (variances[gene] > 0) by_mean.emplace_back(means[gene], gene);
        }
        std::ranges::sort(by_mean);
        for (const auto& [mean, gene] : by_mean) genes.push_back(gene);
        for (std::size_t bin = 0, bins = divide_up(genes.size(), 100); bin < bins; ++bin) {
            const Range range = even_share(genes.size(), bin, bins);
            const auto members = std::span(genes).subspan(range.begin, range.size());
            const double usual = median(select_items(variances, members));
            for (const GeneId gene : members) variances[gene] -= usual;
        }
    }
    return most_worthy(std::move(genes), variances, count);
}

CellSpace::CellSpace(const Expression& expression, std::span<const CellId> cells, std::vector<GeneId> chosen,
                     const PrincipalAxesOptions& options)
    : genes(std::move(chosen)) {
    const Shard& shard = expression.shard;
    axes = principal_axes(gather_all(shard.comm(), expression.of(shard.local_indices(cells), genes)), options,
                          shard.comm());
}

Table<float> CellSpace::locate(const Expression& expression, std::span<const CellId> cells) const {
    const GeneFilter filter(expression.shard.gene_count(), genes);
    auto coordinates = Table<float>::unset(cells.size(), axes.axes.columns());
    parallel_ranges(cells.size(), 128, [&](Range range) {
        CellScratch scratch;
        for (std::size_t at = range.begin; at < range.end; ++at) {
            const CellView kept = filter.apply(expression.shard.cells(), cells[at], scratch);
            expression.convert(cells[at], kept.values, scratch.values);
            axes.locate(kept, coordinates.row(at));
        }
    });
    return coordinates;
}

}  // namespace untwin
