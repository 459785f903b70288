#include "untwin/score/surplus_genes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>
#include <utility>

#include "untwin/core/parallel.hpp"
#include "untwin/matrix/group_sums.hpp"
#include "untwin/shard/cluster_statistics.hpp"

namespace untwin::scoring {
namespace {

/// A gene of the group's own is in this many of its cells, and this many times as frequent as in the
/// doublets.
constexpr std::int64_t min_detections = 3;
constexpr double min_fold = 2;
/// Of the sums over ranks, which are integers.
constexpr float fixed_one = 4096;
/// Bounds the numbers of genes that the model gains, and that are reported.
constexpr std::size_t max_genes = 500;

/// A group's rows of sums over genes.
enum Sum : std::size_t { observed, squared, detected, expected, sum_count };

float damp(float count) {
    if (count <= 1) return count;
    return count < static_cast<float>(max_count) ? damped_counts()[std::lround(count)] : 16;
}

/// A function of a count, which is looked up for the small whole counts that nearly all are.
template <class Function>
class Tabulated {
public:
    explicit Tabulated(Function function) : function_(function) {
        for (std::size_t count = 0; count < small; ++count)
            values_[count] = function(static_cast<float>(count));
    }

    auto operator()(float count) const {
        const auto whole = static_cast<std::int32_t>(std::min(count, float{small - 1}));
        if (static_cast<float>(whole) == count) [[likely]]
            return values_[whole];
        return function_(count);
    }

private:
    static constexpr std::size_t small = 64;
    Function function_;
    std::array<std::invoke_result_t<Function, float>, small> values_;
};

/// The counts of an examined cell, which are empty on all ranks but its owner.
CellView owned_counts(const Examined& examined, std::uint32_t cell) {
    const Shard& counts = examined.counts;
    const CellId id = examined.ids[cell];
    return counts.owned().contains(id) ? counts.cells()[id - counts.owned().begin] : CellView();
}

std::vector<double> summed_over_ranks(const Comm& comm, std::vector<std::int64_t> fixed) {
    comm.sum(fixed);
    std::vector<double> sums;
    sums.reserve(fixed.size());
    for (const std::int64_t sum : fixed) sums.push_back(static_cast<double>(sum) / fixed_one);
    return sums;
}

/// Of this rank's block of genes.
Table<std::int64_t> sum_genes(const Examined& examined, std::span<const Group> groups) {
    Table<std::int64_t> sums(groups.size() * sum_count, examined.counts.gene_count());
    const Tabulated terms_of([](float count) {
        const float value = damp(count);
        return std::pair(to_fixed(fixed_one * value), to_fixed(fixed_one * value * value));
    });
    parallel_for(groups.size(), [&](std::size_t index) {
        const auto row = [&](Sum kind) { return sums.row(index * sum_count + kind).data(); };
        std::int64_t* const values = row(observed);
        std::int64_t* const squares = row(squared);
        std::int64_t* const detections = row(detected);
        for (const std::uint32_t member : groups[index].cells) {
            const CellView cell = owned_counts(examined, member);
            for (std::size_t at = 0; at < cell.size(); ++at) {
                const auto [value, square] = terms_of(cell.values[at]);
                values[cell.genes[at]] += value;
                squares[cell.genes[at]] += square;
                ++detections[cell.genes[at]];
            }
        }
        // Damping each parent by itself overstates a doublet, which errs against finding genes.
        std::int64_t* const null = row(expected);
        for (const auto& [parent, part] : groups[index].parents) {
            const CellView cell = owned_counts(examined, parent);
            if (cell.size() == 0) continue;
            const Tabulated share_of(
                [times = part.times, thinning = part.thinning / part.times](float count) {
                    return to_fixed(fixed_one * times * damp(thinning * count));
                });
            for (std::size_t at = 0; at < cell.size(); ++at)
                null[cell.genes[at]] += share_of(cell.values[at]);
        }
    });
    return sum_by_gene_block(std::move(sums), 1, examined.counts.comm());
}

/// A gene that passed a group's test.
struct Finding {
    GeneId gene = 0;
    double statistic = 0;
    double observed = 0;
    double expected = 0;
};

/// Tests each gene of the block that starts at `first_gene` by the likelihood ratio of two quasi-Poisson
/// counts, whose dispersion is that of the group.
std::vector<Finding> test_genes(const Group& group, const Table<std::int64_t>& sums, std::size_t first_row,
                                std::size_t first_gene, double least_statistic) {
    const auto sum = [&](Sum kind, std::size_t column) {
        return static_cast<double>(sums(first_row + kind, column)) / fixed_one;
    };
    const double null_share = min_fold / (min_fold + group.null_size);
    std::vector<Finding> found;
    for (std::size_t column = 0; column < sums.columns(); ++column) {
        if (sums(first_row + detected, column) < min_detections) continue;
        const double own = sum(observed, column);
        if (own <= min_fold * sum(expected, column)) continue;
        const double null = sum(expected, column) * group.null_size;
        double statistic = own * std::log(own / ((own + null) * null_share));
        if (null > 0) statistic += null * std::log(null / ((own + null) * (1 - null_share)));
        statistic *= 2 / std::max(1.0, sum(squared, column) / own);
        if (statistic > least_statistic)
            found.push_back(
                {static_cast<GeneId>(first_gene + column), statistic, own, sum(expected, column)});
    }
    return found;
}

/// Takes the strongest findings.
Candidate make_candidate(const Group& group, std::vector<Finding> findings) {
    std::ranges::stable_sort(findings, std::greater(), &Finding::statistic);
    findings.resize(std::min(findings.size(), max_genes));
    Candidate candidate{&group, {}, 0};
    for (const Finding& finding : findings) {
        candidate.state.genes.push_back(finding.gene);
        candidate.state.rate += finding.observed / group.molecules;
        candidate.null_rate += (finding.expected + 0.5 / group.null_size) / group.molecules;
    }
    return candidate;
}

}  // namespace

Surplus::Surplus(const Examined& examined, std::vector<Group> groups)
    : examined_(examined), groups_(std::move(groups)), sums_(sum_genes(examined, groups_)) {}

std::vector<Candidate> Surplus::candidates(double least_statistic) const {
    const Comm& comm = examined_.counts.comm();
    const std::size_t first_gene = comm.share(examined_.counts.gene_count()).begin;
    std::vector<std::vector<Finding>> findings(groups_.size());
    parallel_for(groups_.size(), [&](std::size_t at) {
        findings[at] = test_genes(groups_[at], sums_, at * sum_count, first_gene, least_statistic);
    });
    gather_each(comm, findings);
    std::vector<Candidate> candidates;
    for (std::size_t at = 0; at < groups_.size(); ++at)
        candidates.push_back(make_candidate(groups_[at], std::move(findings[at])));
    std::ranges::stable_sort(candidates, std::greater(),
                             [](const Candidate& one) { return one.state.genes.size(); });
    return candidates;
}

std::vector<double> Surplus::of_cells(double least_statistic) const {
    const Comm& comm = examined_.counts.comm();
    std::vector<std::int64_t> sums(examined_.size());
    std::vector<bool> done(examined_.size());
    // Every cell has stray single molecules.
    const Tabulated beyond_strays([](float count) { return count < 2 ? 0 : double{damp(count)}; });
    for (std::size_t index = 0; index < groups_.size(); ++index) {
        const Group& group = groups_[index];
        auto cells = group.cells;
        std::erase_if(cells, [&](std::uint32_t cell) { return done[cell]; });
        if (cells.empty()) continue;
        for (const std::uint32_t cell : cells) done[cell] = true;
        const auto block = sums_.row(index * sum_count + expected);
        std::vector<double> null;
        for (const std::int64_t sum : comm.gather_all(std::vector(block.begin(), block.end())))
            null.push_back(static_cast<double>(sum) / fixed_one + 0.5 / group.null_size);
        parallel_for(cells.size(), [&](std::size_t member) {
            const CellView cell = owned_counts(examined_, cells[member]);
            const double share = examined_.totals[cells[member]] / group.molecules;
            double sum = 0;
            for (std::size_t at = 0; at < cell.size(); ++at) {
                const double own = beyond_strays(cell.values[at]);
                const double usual = share * null[cell.genes[at]];
                // The statistic is under this bound, which few genes pass.
                if (2 * (own - usual) * std::abs(own - usual) > least_statistic * usual &&
                    own > min_fold * usual)
                    sum += std::max(0.0, 2 * (own * std::log(own / usual) - own + usual) - least_statistic);
            }
            sums[cells[member]] = to_fixed(fixed_one * sum);
        });
    }
    return summed_over_ranks(comm, std::move(sums));
}

std::vector<double> count_genes(const Examined& examined, std::span<const std::uint32_t> suspects,
                                std::span<const GeneId> genes) {
    std::vector<std::uint8_t> wanted(examined.counts.gene_count());
    for (const GeneId gene : genes) wanted[gene] = 1;
    std::vector<std::int64_t> sums(examined.size());
    parallel_for(suspects.size(), [&](std::size_t index) {
        const CellView cell = owned_counts(examined, suspects[index]);
        for (std::size_t at = 0; at < cell.size(); ++at) {
            if (wanted[cell.genes[at]] != 0)
                sums[suspects[index]] += to_fixed(fixed_one * damp(cell.values[at]));
        }
    });
    return summed_over_ranks(examined.counts.comm(), std::move(sums));
}

}  // namespace untwin::scoring
