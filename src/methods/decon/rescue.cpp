#include "methods/decon/rescue.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "numeric/cells/cluster_statistics.hpp"
#include "numeric/cells/group_sums.hpp"

namespace untwin {
namespace {

/// Bounds the table of groups by genes; more genes are taken in several slabs.
constexpr std::size_t most_sums = std::size_t{4} << 20U;
/// Bounds a thread's part of that table, which should stay in cache.
constexpr std::size_t most_sums_per_task = std::size_t{64} << 10U;

/// For each gene, a factor that makes its values integers whose squares still sum exactly. Like the tests, it
/// ignores a gene's unit.
std::vector<float> integer_scales(const Expression& expression) {
    const auto largest = expression.from_counts() ? std::vector(expression.shard.gene_count(),
                                                                std::log1p(Expression::usual_molecules))
                                                  : largest_values(expression.shard);
    std::vector<float> scales(largest.size());
    for (std::size_t gene = 0; gene < scales.size(); ++gene) {
        const int bits =
            std::ilogb(fixed_point_scale(largest[gene] * largest[gene], expression.shard.total_cells()));
        scales[gene] = std::ldexp(1.0F, std::min(bits / 2 - 1, 100));
    }
    return scales;
}

/// A cell's entries of the genes in `range`.
CellView within(CellView cell, Range range) {
    const std::size_t from = std::ranges::lower_bound(cell.genes, range.begin) - cell.genes.begin();
    const std::size_t to = std::ranges::lower_bound(cell.genes, range.end) - cell.genes.begin();
    return {cell.genes.subspan(from, to - from), cell.values.subspan(from, to - from)};
}

/// Each group is summed in full for the first replicate only. Few cells ever change group, and those *movers*
/// are sent to the ranks that test their genes, which then go through all replicates by themselves.
class UniqueGeneSearch {
public:
    UniqueGeneSearch(const Expression& expression, const Grouping& grouping)
        : expression_(expression),
          comm_(expression.shard.comm()),
          tests_(grouping.tests(comm_)),
          scales_(integer_scales(expression)),
          row_of_(grouping.group_count) {
        for (const auto& test : tests_) {
            for (const GroupId group : test.groups()) {
                if (row_of_[group] == squares_row) row_of_[group] = rows_++;
            }
        }
        const auto& groups = grouping.groups;
        for (CellId cell = 0; cell < groups[0].size(); ++cell) {
            first_rows_.push_back(static_cast<std::int32_t>(row_of_[groups[0][cell]]));
            if (std::ranges::any_of(groups,
                                    [&](const auto& later) { return later[cell] != groups[0][cell]; }))
                my_movers_.push_back(cell);
        }
        for (const auto& of_replicate : groups)
            mover_groups_.push_back(comm_.gather_all(select_items(of_replicate, my_movers_)));
    }

    /// Those of this rank's blocks of genes, in any order.
    [[nodiscard]] std::vector<UniqueGene> run() const {
        PerThread<std::vector<UniqueGene>> found;
        const std::size_t slabs = divide_up(scales_.size() * rows_, most_sums);
        for (std::size_t slab = 0; slab < slabs; ++slab) {
            const Range genes = even_share(scales_.size(), slab, slabs);
            const SparseCells movers = exchange_movers(genes);
            const Table<std::int64_t> sums = sum_by_gene_block(first_sums(genes), 1, comm_);
            const std::size_t first = block_of(genes, comm_.rank()).begin;
            const std::size_t grain =
                std::min(divide_up(most_sums_per_task, rows_), sums.columns() / (4 * thread_count()) + 1);
            parallel_ranges(sums.columns(), grain, [&](Range range) {
                auto part = Table<std::int64_t>::unset(rows_, range.size());
                for (std::size_t row = 0; row < rows_; ++row)
                    std::ranges::copy(sums.row(row).subspan(range.begin, range.size()),
                                      part.row(row).begin());
                test_replicates(std::move(part), movers, {first + range.begin, first + range.end},
                                found.local());
            });
        }
        std::vector<UniqueGene> unique;
        found.for_each([&](const auto& some) { unique.insert(unique.end(), some.begin(), some.end()); });
        return unique;
    }

private:
    /// No grouping changes the sums of squares. The other rows are those of the groups that ever have cells.
    static constexpr std::uint32_t squares_row = 0;

    [[nodiscard]] std::int64_t to_integer(GeneId gene, float value) const {
        return static_cast<std::int64_t>(value * scales_[gene]);
    }

    [[nodiscard]] Range block_of(Range genes, std::size_t rank) const {
        const Range share = even_share(genes.size(), rank, comm_.size());
        return {genes.begin + share.begin, genes.begin + share.end};
    }

    /// Of this rank's cells, as the first replicate groups them.
    [[nodiscard]] Table<std::int64_t> first_sums(Range genes) const {
        struct Scratch {
            CellScratch cell;
            Buffer<float> values;
            Buffer<std::int64_t> squares;
        };
        PerThread<Scratch> scratches([&] {
            return Scratch{{}, Buffer<float>(genes.size()), Buffer<std::int64_t>(genes.size(), 0)};
        });
        Table<std::int64_t> sums(rows_, genes.size());
        add_by_group(first_rows_, sums, [&](CellId member, std::int64_t* row) {
            Scratch& scratch = scratches.local();
            const CellView cell = within(expression_.shard.cells().view(member, scratch.cell), genes);
            expression_.convert(member, cell.values, scratch.values);
            const std::size_t first = genes.begin;
            const float* values = scratch.values.data();
            std::int64_t* const squares = scratch.squares.data();
            for (const GeneId gene : cell.genes) {
                const std::int64_t value = to_integer(gene, *values++);
                row[gene - first] += value;
                squares[gene - first] += value * value;
            }
        });
        const auto squares = sums.row(squares_row);
        scratches.for_each([&](const Scratch& scratch) {
            std::ranges::transform(scratch.squares, squares, squares.begin(), std::plus());
        });
        return sums;
    }

    /// The expression of this rank's block of `genes` in the movers of all ranks. Collective.
    [[nodiscard]] SparseCells exchange_movers(Range genes) const {
        const std::size_t count = my_movers_.size();
        PerThread<CellScratch> scratch;
        const auto part = [&](std::size_t at) {
            return within(expression_.shard.cells().view(my_movers_[at % count], scratch.local()),
                          block_of(genes, at / count));
        };
        std::vector<std::uint32_t> lengths(comm_.size() * count);
        parallel_ranges(lengths.size(), 256, [&](Range range) {
            for (std::size_t at = range.begin; at < range.end; ++at)
                lengths[at] = static_cast<std::uint32_t>(part(at).size());
        });
        auto sent = SparseCells::with_lengths(scales_.size(), lengths);
        parallel_ranges(lengths.size(), sent.cells_per_filler(), [&](Range range) {
            for (std::size_t at = range.begin; at < range.end; ++at) {
                sent.set(at, part(at));
                const std::span values(sent.values.data() + sent.offsets[at], lengths[at]);
                expression_.convert(my_movers_[at % count], values, values);
            }
        });
        return exchange(comm_, std::move(sent), std::vector(comm_.size(), count));
    }

    /// `sums` are the first replicate's, of `genes`.
    void test_replicates(Table<std::int64_t> sums, const SparseCells& movers, Range genes,
                         std::vector<UniqueGene>& found) const {
        std::vector<CellView> entries(movers.size());
        for (std::size_t mover = 0; mover < movers.size(); ++mover)
            entries[mover] = within(movers[mover], genes);
        for (std::uint32_t replicate = 0; replicate < tests_.size(); ++replicate) {
            for (std::size_t mover = 0; replicate > 0 && mover < movers.size(); ++mover) {
                const auto from = sums.row(row_of_[mover_groups_[replicate - 1][mover]]);
                const auto to = sums.row(row_of_[mover_groups_[replicate][mover]]);
                if (from.data() == to.data()) continue;
                const CellView cell = entries[mover];
                for (std::size_t at = 0; at < cell.size(); ++at) {
                    const std::int64_t value = to_integer(cell.genes[at], cell.values[at]);
                    from[cell.genes[at] - genes.begin] -= value;
                    to[cell.genes[at] - genes.begin] += value;
                }
            }
            if (tests_[replicate].applies())
                test_genes(sums, static_cast<GeneId>(genes.begin), replicate, found);
        }
    }

    void test_genes(const Table<std::int64_t>& sums, GeneId first_gene, std::uint32_t replicate,
                    std::vector<UniqueGene>& found) const {
        const UniqueGeneTest& test = tests_[replicate];
        const auto rows = select_items(row_of_, test.groups());
        std::vector<double> of_groups(rows.size());
        std::vector<GroupId> unique_to;
        for (GeneId gene = 0; gene < sums.columns(); ++gene) {
            if (sums(squares_row, gene) == 0) continue;
            for (std::size_t at = 0; at < rows.size(); ++at)
                of_groups[at] = static_cast<double>(sums(rows[at], gene));
            unique_to.clear();
            test.apply(of_groups, static_cast<double>(sums(squares_row, gene)), unique_to);
            for (const GroupId group : unique_to) found.push_back({replicate, group, first_gene + gene});
        }
    }

    const Expression& expression_;
    const Comm& comm_;
    std::vector<UniqueGeneTest> tests_;
    std::vector<float> scales_;
    std::vector<std::uint32_t> row_of_;
    std::uint32_t rows_ = squares_row + 1;
    /// Of this rank's cells, in the first replicate.
    std::vector<std::int32_t> first_rows_;
    std::vector<CellId> my_movers_;
    /// For each replicate, the groups of the movers of all ranks.
    std::vector<std::vector<GroupId>> mover_groups_;
};

}  // namespace

std::vector<UniqueGene> find_unique_genes(const Expression& expression, const Grouping& grouping) {
    return expression.shard.comm().gather_all(UniqueGeneSearch(expression, grouping).run());
}

}  // namespace untwin
