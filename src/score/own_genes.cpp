#include "untwin/score/own_genes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "untwin/core/parallel.hpp"
#include "untwin/matrix/group_sums.hpp"
#include "untwin/score/evidence.hpp"
#include "untwin/score/k_means.hpp"
#include "untwin/score/neighbourhood.hpp"
#include "untwin/shard/cluster_statistics.hpp"

namespace untwin::scoring {
namespace {

/// Chances of being a singlet. A state may be only partly suspected, and its other cells must not parent the
/// doublets that it is set against.
constexpr float suspect_singlet = 0.7F;
constexpr float sure_singlet = 0.9F;
/// Few, so that a rare state is not lost among the doublets of its group.
constexpr std::size_t cells_per_group = 12;
constexpr std::size_t max_groups = 16;
constexpr std::size_t min_cells = 3;
/// A group is set against about this many synthetic doublets.
constexpr std::size_t null_doublets = 400;
constexpr std::size_t max_null_neighbours = 32;
/// A gene of the group's own is at least this many times as frequent as in the doublets,
constexpr double min_fold = 2;
/// with a likelihood-ratio statistic of at least this: p < 0.0001.
constexpr double min_statistic = 14;
/// A lead needs less, since a group holds only part of a state's molecules: p < 0.005.
constexpr double lead_statistic = 8;
/// The log likelihood ratio that a suspect outside the group needs to join its state.
constexpr double outsider_evidence = 2;
/// Of the sums over ranks, which are integers.
constexpr float fixed_one = 4096;
/// Bounds the numbers of genes that the model gains, and that are reported.
constexpr std::size_t max_genes = 500;

/// A cell's part in the synthetic doublets that stand for a group.
struct Part {
    float times = 0;
    /// Summed over those times: the share of its molecules that gives the doublet its suspect's size.
    float thinning = 0;
};

struct Group {
    std::vector<std::uint32_t> cells;
    std::map<std::uint32_t, Part> parents;
    double molecules = 0;
    /// How many times as much independent data as the group the doublets hold.
    double null_size = 0;
};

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

/// The suspect cells, and the synthetic doublets of likely singlets that are nearest to each.
struct Suspects {
    std::vector<std::uint32_t> cells;
    std::vector<Recipe> recipes;
    /// For each of `cells`, indices into `recipes`.
    Table<std::uint32_t> nearest;
};

/// None if there are too few doublets to set them against.
Suspects match_suspects(const Population& population, const Suspicion& suspicion) {
    Suspects suspects;
    std::vector<std::uint32_t> doublets;
    for (std::uint32_t at = 0; at < suspicion.recipes.size(); ++at) {
        const Recipe& recipe = suspicion.recipes[at];
        if (std::min(suspicion.singlet[recipe.first], suspicion.singlet[recipe.second]) <= sure_singlet)
            continue;
        doublets.push_back(at);
        suspects.recipes.push_back(recipe);
    }
    if (doublets.size() < max_null_neighbours) return {};
    suspects.cells = indices_of({0, suspicion.singlet.size()});
    std::erase_if(suspects.cells,
                  [&](std::uint32_t cell) { return suspicion.singlet[cell] > suspect_singlet; });
    suspects.nearest =
        shared_nearest(population.counts.comm(), select_rows(suspicion.doublet_evidence, doublets),
                       select_rows(population.sample.evidence, suspects.cells), max_null_neighbours);
    return suspects;
}

/// `cells` ascend.
Group make_group(const Droplets& sample, const Suspects& suspects, std::vector<std::uint32_t> cells) {
    Group group;
    group.cells = std::move(cells);
    const auto used = std::clamp<std::size_t>(null_doublets / group.cells.size(), 2, max_null_neighbours);
    const float weight = 1 / static_cast<float>(used);
    for (const std::uint32_t cell : group.cells) {
        group.molecules += sample[cell].total;
        const std::size_t row = std::ranges::lower_bound(suspects.cells, cell) - suspects.cells.begin();
        for (const std::uint32_t near : suspects.nearest.row(row).first(used)) {
            const Recipe& recipe = suspects.recipes[near];
            const float thinning =
                sample[cell].total / (sample[recipe.first].total + sample[recipe.second].total);
            for (const std::uint32_t parent : {recipe.first, recipe.second}) {
                group.parents[parent].times += weight;
                group.parents[parent].thinning += weight * thinning;
            }
        }
    }
    double variance = 0;
    for (const auto& [parent, part] : group.parents) {
        variance += double{part.thinning} * part.thinning * sample[parent].total;
    }
    group.null_size = group.molecules / variance;
    return group;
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
        if (sums(first_row + detected, column) < static_cast<std::int64_t>(min_cells)) continue;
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

struct Candidate {
    const Group* group = nullptr;
    OwnState state;
    double null_rate = 0;
};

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

/// One for each group; those with most genes first.
std::vector<Candidate> find_candidates(const Population& population, std::span<const Group> groups,
                                       double least_statistic) {
    const Comm& comm = population.counts.comm();
    const auto sums = sum_genes(population, groups);
    const std::size_t first_gene = comm.share(population.counts.gene_count()).begin;
    std::vector<std::vector<Finding>> findings(groups.size());
    parallel_for(groups.size(), [&](std::size_t at) {
        findings[at] = test_genes(groups[at], sums, at * sum_count, first_gene, least_statistic);
    });
    gather_each(comm, findings);
    std::vector<Candidate> candidates;
    for (std::size_t at = 0; at < groups.size(); ++at)
        candidates.push_back(make_candidate(groups[at], std::move(findings[at])));
    std::ranges::stable_sort(candidates, std::greater(),
                             [](const Candidate& one) { return one.state.genes.size(); });
    return candidates;
}

/// For each cell of the sample that is a suspect, its damped counts of the genes.
std::vector<std::int64_t> count_genes(const Population& population, std::span<const std::uint32_t> suspects,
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
    population.counts.comm().sum(sums);
    return sums;
}

/// A group may hold true doublets too, and part of a state: each suspect joins by its own counts of the
/// genes. Finds no cells if most of the group belongs to a state found before.
void choose_cells(Candidate& candidate, const Population& population, std::span<const std::uint32_t> suspects,
                  std::span<const std::int64_t> gene_counts, const std::vector<bool>& taken) {
    OwnState& state = candidate.state;
    const auto& members = candidate.group->cells;
    const auto count_of = [&](std::uint32_t cell) {
        return static_cast<double>(gene_counts[cell]) / fixed_one;
    };
    const auto evidence = [&](std::uint32_t cell) {
        return count_of(cell) * std::log(state.rate / candidate.null_rate) -
               population.sample.droplets[cell].total * (state.rate - candidate.null_rate);
    };
    for (int iteration = 0; iteration < 5; ++iteration) {
        double count = 0;
        double molecules = 1e-9;
        for (const std::uint32_t cell : members) {
            const double chance = 1 / (1 + std::exp(std::min(-evidence(cell), 80.0)));
            count += chance * count_of(cell);
            molecules += chance * population.sample.droplets[cell].total;
        }
        state.rate = std::max(state.rate, count / molecules);
    }
    std::size_t fresh = 0;
    std::size_t known = 0;
    for (const std::uint32_t cell : members) {
        if (evidence(cell) > 0) ++(taken[cell] ? known : fresh);
    }
    if (fresh <= known || fresh < min_cells) return;
    for (const std::uint32_t cell : suspects) {
        const double needed = std::ranges::binary_search(members, cell) ? 0 : outsider_evidence;
        if (!taken[cell] && evidence(cell) > needed) state.cells.push_back(cell);
    }
}

/// The states that the groups of suspects lead to.
std::vector<OwnState> test_groups(const Population& population, const Suspects& matched,
                                  std::vector<std::vector<std::uint32_t>> members, std::size_t min_genes,
                                  double least_statistic) {
    const auto& suspects = matched.cells;
    std::erase_if(members, [](const auto& cells) { return cells.size() < min_cells; });
    std::vector<Group> groups(members.size());
    parallel_for(groups.size(), [&](std::size_t at) {
        groups[at] = make_group(population.sample.droplets, matched, std::move(members[at]));
    });

    std::vector<OwnState> states;
    std::vector<bool> taken(population.sample.droplets.size());
    for (Candidate& candidate : find_candidates(population, groups, least_statistic)) {
        if (candidate.state.genes.size() < std::max<std::size_t>(min_genes, 1) ||
            states.size() == max_own_states)
            break;
        choose_cells(candidate, population, suspects,
                     count_genes(population, suspects, candidate.state.genes), taken);
        if (candidate.state.cells.empty()) continue;
        for (const std::uint32_t cell : candidate.state.cells) taken[cell] = true;
        states.push_back(std::move(candidate.state));
    }
    return states;
}

}  // namespace

std::vector<OwnState> find_own_states(const Population& population, const Suspicion& suspicion,
                                      std::size_t min_genes, Rng& rng) {
    const Suspects suspects = match_suspects(population, suspicion);
    std::vector<std::vector<std::uint32_t>> members(
        std::clamp<std::size_t>(suspects.cells.size() / cells_per_group, 1, max_groups));
    const auto group_of =
        k_means(select_rows(population.sample.evidence, suspects.cells), members.size(), rng);
    for (std::size_t at = 0; at < group_of.size(); ++at) members[group_of[at]].push_back(suspects.cells[at]);

    // A group is only part of a state, and holds true doublets too. So half the genes, by a looser test, make
    // a lead, and the cells that have those are then tested together.
    auto leads = test_groups(population, suspects, members, divide_up(min_genes, 2), lead_statistic);
    members.clear();
    for (OwnState& lead : leads) members.push_back(std::move(lead.cells));
    return test_groups(population, suspects, members, min_genes, min_statistic);
}

}  // namespace untwin::scoring
