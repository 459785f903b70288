#include "numeric/cells/cluster_statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.hpp"
#include "numeric/cells/group_sums.hpp"

namespace untwin {
namespace {

enum Term : std::size_t { value_term, square_term, detected_term, abundance_term, term_count };
using Terms = FourTerms;
/// Bounds the table of sums; more clusters are taken in several slabs.
constexpr std::size_t most_sums = std::size_t{2} << 20U;

/// What one value adds to its gene's sums, in fixed point.
class TermMaker {
public:
    /// `mean_total` is 0 for values as given.
    TermMaker(double largest, double mean_total, std::size_t cells)
        : value_scale_(fixed_point_scale(largest, cells)),
          square_scale_(fixed_point_scale(largest * largest, cells)),
          abundance_scale_(fixed_point_scale(1, cells)),
          mean_total_(mean_total) {}

    [[nodiscard]] Terms of_value(double value, double share_of_cell = 0) const {
        return {to_fixed(value * value_scale_), to_fixed(value * value * square_scale_), 1,
                to_fixed(share_of_cell * abundance_scale_)};
    }

    [[nodiscard]] Terms of_count(double count, double total) const {
        return of_value(std::log2(count / total * mean_total_ + 1), count / total);
    }

    void set_moments(std::span<const std::int64_t> sums, std::size_t cluster,
                     ClusterStatistics& result) const {
        const auto size = static_cast<double>(result.sizes[cluster]);

        const double value_unit = 1 / value_scale_;
        const double square_unit = 1 / square_scale_;
        const double abundance_unit = 1e4 / abundance_scale_;
        const double unbiased = size > 1 ? size / (size - 1) : 0;
        for (std::size_t gene = 0; gene < result.means.columns(); ++gene) {
            const auto mean_of = [&](Term term) {
                return static_cast<double>(sums[gene * term_count + term]) / size;
            };
            const double mean = result.means(cluster, gene) = mean_of(value_term) * value_unit;
            result.variances(cluster, gene) =
                std::max(mean_of(square_term) * square_unit - mean * mean, 0.0) * unbiased;
            result.detected(cluster, gene) = static_cast<float>(mean_of(detected_term));
            result.abundances(cluster, gene) = static_cast<float>(mean_of(abundance_term) * abundance_unit);
        }
    }

private:
    double value_scale_;
    double square_scale_;
    double abundance_scale_;
    double mean_total_;
};

void add_terms(const Terms& terms, std::int64_t* __restrict sums) {
    for (std::size_t term = 0; term < term_count; ++term) sums[term] += terms[term];
}

void add_counts(const PackedCells& cells, CellId cell, double total, const TermMaker& maker,
                std::int64_t* row) {
    // Nearly all counts are small, so a cell needs few logarithms.
    constexpr std::uint32_t small = 24;
    alignas(sizeof(Terms)) std::array<Terms, small> terms_of{};
    for (std::size_t count = 1; count < small; ++count)
        terms_of[count] = maker.of_count(std::min(static_cast<double>(count), total), total);
    if (cells.is_packed(cell)) {
        std::vector<GeneCount> large;
        add_terms_of_counts(cells.packed(cell), terms_of, row, large);
        for (const auto [gene, count] : large)
            add_terms(maker.of_count(count, total), row + gene * term_count);
        return;
    }
    cells.for_each(cell, [&](GeneId gene, float count) {
        if (count < small && count == static_cast<std::uint16_t>(count)) [[likely]] {
            add_terms(terms_of[static_cast<std::uint16_t>(count)], row + gene * term_count);
        } else {
            add_terms(maker.of_count(count, total), row + gene * term_count);
        }
    });
}

/// Joins the ranks' blocks of columns, which are `genes` in all.
template <class T>
void gather_genes(Table<T>& table, std::size_t genes, const Comm& comm) {
    if (comm.size() == 1) return;
    auto all = Table<T>::unset(table.rows(), genes);
    for (std::size_t row = 0; row < all.rows(); ++row) {
        std::ranges::copy(comm.gather_all(Buffer<T>(table.row(row).begin(), table.row(row).end())),
                          all.row(row).begin());
    }
    table = std::move(all);
}

}  // namespace

Table<std::int64_t> sum_by_gene_block(Table<std::int64_t> sums, std::size_t per_gene, const Comm& comm) {
    if (comm.size() == 1) return sums;
    const std::size_t genes = sums.columns() / per_gene;
    Buffer<std::int64_t> mine(comm.share(genes).size() * per_gene);
    std::vector<std::size_t> counts;
    for (std::size_t rank = 0; rank < comm.size(); ++rank)
        counts.push_back(even_share(genes, rank, comm.size()).size() * per_gene);
    // A row at a time needs no packing, and its sums take the place of rows that are done.
    for (std::size_t row = 0; row < sums.rows(); ++row) {
        comm.sum_and_scatter(sums.row(row), counts, mine);
        std::ranges::copy(mine, sums.values().data() + row * mine.size());
    }
    sums.shrink_to(mine.size());
    return sums;
}

std::vector<double> largest_values(const Shard& shard) {
    const PackedCells& cells = shard.cells();
    PerThread<std::vector<float>> partials([&] { return std::vector<float>(cells.gene_count()); });
    parallel_ranges(cells.size(), 256, [&](Range range) {
        float* const largest = partials.local().data();
        for (std::size_t cell = range.begin; cell < range.end; ++cell)
            cells.for_each(cell, [&](GeneId gene, float value) {
                largest[gene] = std::max(largest[gene], std::abs(value));
            });
    });
    std::vector<double> largest(cells.gene_count());
    partials.for_each([&](const std::vector<float>& partial) {
        for (std::size_t gene = 0; gene < largest.size(); ++gene)
            largest[gene] = std::max<double>(largest[gene], partial[gene]);
    });
    shard.comm().max(largest);
    return largest;
}

ClusterStatistics cluster_statistics(const Shard& shard, std::span<const double> totals,
                                     const Labels& clusters) {
    const Comm& comm = shard.comm();
    const bool counts = !totals.empty();
    std::size_t cells = 0;
    double mean_total = 0;
    for (std::size_t cell = 0; cell < clusters.codes.size(); ++cell) {
        if (clusters.codes[cell] == Labels::missing) continue;
        ++cells;
        if (counts) mean_total += totals[cell];
    }
    mean_total /= static_cast<double>(cells);
    const TermMaker maker(counts ? std::log2(mean_total + 1) : std::ranges::max(largest_values(shard)),
                          mean_total, cells);

    const std::size_t rows = clusters.names.size();
    const std::size_t genes = comm.share(shard.gene_count()).size();
    ClusterStatistics result{clusters.sizes(),
                             Table<double>::unset(rows, genes),
                             Table<double>::unset(rows, genes),
                             Table<float>::unset(rows, genes),
                             Table<float>::unset(rows, genes),
                             genes};
    const auto add = [&](CellId cell, std::int64_t* row) {
        if (counts) return add_counts(shard.cells(), cell, shard.mine(totals)[cell], maker, row);
        shard.cells().for_each(cell, [&](GeneId gene, float value) {
            add_terms(maker.of_value(value), row + gene * term_count);
        });
    };
    const std::size_t slabs = std::min(rows, divide_up(rows * shard.gene_count() * term_count, most_sums));
    for (std::size_t number = 0; number < slabs; ++number) {
        const Range slab = even_share(rows, number, slabs);
        std::vector<std::int32_t> row_of;
        for (const std::int32_t code : shard.mine(clusters.codes))
            row_of.push_back(slab.contains(code) ? code - static_cast<std::int32_t>(slab.begin) : -1);
        Table<std::int64_t> sums(slab.size(), shard.gene_count() * term_count);
        add_by_group(row_of, sums, add);
        sums = sum_by_gene_block(std::move(sums), term_count, comm);
        parallel_for(slab.size(),
                     [&](std::size_t row) { maker.set_moments(sums.row(row), slab.begin + row, result); });
    }
    gather_genes(result.means, shard.gene_count(), comm);
    gather_genes(result.variances, shard.gene_count(), comm);
    gather_genes(result.detected, shard.gene_count(), comm);
    gather_genes(result.abundances, shard.gene_count(), comm);
    if (!counts) result.abundances = {};
    return result;
}

}  // namespace untwin
