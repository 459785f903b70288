#include "untwin/score/surplus_genes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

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

/// The counts of the sample's cell, which are empty on all ranks but its owner.
CellView owned_counts(const Population& population, std::uint32_t cell) {
    const Shard& counts = population.counts;
    const CellId id = population.ids[cell];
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
Table<std::int64_t> sum_genes(const Population& population, std::span<const Group> groups) {
    Table<std::int64_t> sums(groups.size() * sum_count, population.counts.gene_count());
    parallel_for(groups.size(), [&](std::size_t index) {
        const std::size_t first = index * sum_count;
        for (const std::uint32_t member : groups[index].cells) {
            const CellView cell = owned_counts(population, member);
            for (std::size_t at = 0; at < cell.size(); ++at) {
                const float value = damp(cell.values[at]);
                sums(first + observed, cell.genes[at]) += to_fixed(fixed_one * value);
                sums(first + squared, cell.genes[at]) += to_fixed(fixed_one * value * value);
                sums(first + detected, cell.genes[at]) += 1;
            }
        }
        // Damping each parent by itself overstates a doublet, which errs against finding genes.
        std::array<std::int64_t, 64> small{};
        for (const auto& [parent, part] : groups[index].parents) {
            const CellView cell = owned_counts(population, parent);
            const auto share_of = [times = part.times, thinning = part.thinning / part.times](float count) {
                return to_fixed(fixed_one * times * damp(thinning * count));
            };
            for (std::size_t count = 0; count < small.size(); ++count)
                small[count] = share_of(static_cast<float>(count));
            std::int64_t* const row = sums.row(first + expected).data();
            for (std::size_t at = 0; at < cell.size(); ++at) {
                const float count = cell.values[at];
                const auto whole =
                    static_cast<std::int32_t>(std::min(count, static_cast<float>(small.size() - 1)));
                row[cell.genes[at]] += static_cast<float>(whole) == count ? small[whole] : share_of(count);
            }
        }
    });
    return sum_by_gene_block(std::move(sums), 1, population.counts.comm());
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

Surplus::Surplus(const Population& population, std::vector<Group> groups)
    : population_(population), groups_(std::move(groups)), sums_(sum_genes(population, groups_)) {}

std::vector<Candidate> Surplus::candidates(double least_statistic) const {
    const Comm& comm = population_.counts.comm();
    const std::size_t first_gene = comm.share(population_.counts.gene_count()).begin;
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
    const Comm& comm = population_.counts.comm();
    const Droplets& sample = population_.sample.droplets;
    std::vector<std::int64_t> sums(sample.size());
    std::vector<bool> done(sample.size());
    for (std::size_t index = 0; index < groups_.size(); ++index) {
        const Group& group = groups_[index];
        auto cells = group.cells;
        std::erase_if(cells, [&](std::uint32_t cell) { return done[cell]; });
        if (cells.empty()) continue;
        for (const std::uint32_t cell : cells) done[cell] = true;
        const auto block = sums_.row(index * sum_count + expected);
        const auto null = comm.gather_all(std::vector(block.begin(), block.end()));
        parallel_for(cells.size(), [&](std::size_t member) {
            const CellView cell = owned_counts(population_, cells[member]);
            const double share = sample[cells[member]].total / group.molecules;
            double sum = 0;
            for (std::size_t at = 0; at < cell.size(); ++at) {
                // Every cell has stray single molecules.
                if (cell.values[at] < 2) continue;
                const double own = damp(cell.values[at]);
                const double usual =
                    share * (static_cast<double>(null[cell.genes[at]]) / fixed_one + 0.5 / group.null_size);
                if (own > min_fold * usual)
                    sum += std::max(0.0, 2 * (own * std::log(own / usual) - own + usual) - least_statistic);
            }
            sums[cells[member]] = to_fixed(fixed_one * sum);
        });
    }
    return summed_over_ranks(comm, std::move(sums));
}

std::vector<double> count_genes(const Population& population, std::span<const std::uint32_t> suspects,
                                std::span<const GeneId> genes) {
    std::vector<bool> wanted(population.counts.gene_count());
    for (const GeneId gene : genes) wanted[gene] = true;
    std::vector<std::int64_t> sums(population.sample.droplets.size());
    parallel_for(suspects.size(), [&](std::size_t index) {
        const CellView cell = owned_counts(population, suspects[index]);
        for (std::size_t at = 0; at < cell.size(); ++at) {
            if (wanted[cell.genes[at]]) sums[suspects[index]] += to_fixed(fixed_one * damp(cell.values[at]));
        }
    });
    return summed_over_ranks(population.counts.comm(), std::move(sums));
}

}  // namespace untwin::scoring
