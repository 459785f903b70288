#include "methods/scored/rescue/own_states.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "base/order.hpp"
#include "base/parallel.hpp"
#include "methods/scored/k_means.hpp"
#include "numeric/cells/labels.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t growth_steps = 5;
/// However frequent a gene, it is seldom well over its level.
constexpr double most_chance = 0.1;

using Members = std::vector<std::uint32_t>;

/// For each gene, the droplets that have a surplus of it.
class Carriers {
public:
    Carriers(std::span<const Surplus> droplets, std::size_t genes) : starts_(genes + 2) {
        for (const Surplus& droplet : droplets) {
            for (const SurplusGene& one : droplet.genes) ++starts_[one.gene + 2];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        droplets_.resize(starts_.back());
        for (std::uint32_t at = 0; at < droplets.size(); ++at) {
            for (const SurplusGene& one : droplets[at].genes) droplets_[starts_[one.gene + 1]++] = at;
        }
    }

    std::span<const std::uint32_t> operator[](GeneId gene) const {
        return {droplets_.data() + starts_[gene], droplets_.data() + starts_[gene + 1]};
    }

private:
    std::vector<std::size_t> starts_;
    Buffer<std::uint32_t> droplets_;
};

/// A gene that more of a group's members have a surplus of than chance gives.
struct SharedGene {
    GeneId gene = 0;
    double carriers = 0;
    /// That of one doublet like the members.
    double chance = 0;
    double deviance = 0;
};

struct Group {
    Members members;
    /// The strongest first.
    std::vector<SharedGene> genes;
};

double binomial_deviance(double hits, double trials, double chance) {
    if (hits <= trials * chance) return 0;
    const double misses = trials - hits;
    return 2 * (hits * std::log(hits / (trials * chance)) +
                (misses > 0 ? misses * std::log(misses / (trials * (1 - chance))) : 0));
}

class Search {
public:
    Search(const Surpluses& surpluses, std::size_t followed_genes)
        : surpluses_(surpluses),
          followed_genes_(followed_genes),
          candidates_(surpluses.candidates, surpluses.profiles.genes()),
          controls_(surpluses.controls, surpluses.profiles.genes()) {}

    /// The candidate, and those that share most of its surplus genes, rare ones counting more.
    [[nodiscard]] Members around(std::uint32_t seed) const {
        std::vector<double> likeness(surpluses_.candidates.size());
        for (const SurplusGene& one : surpluses_.candidates[seed].genes) {
            const auto carriers = candidates_[one.gene];
            const double rarity =
                std::log(static_cast<double>(likeness.size() + 1) / static_cast<double>(carriers.size()));
            for (const std::uint32_t at : carriers) likeness[at] += rarity;
        }
        return most_worthy(indices_of({0, likeness.size()}), likeness, parameters.least_state_cells + 1);
    }

    /// Takes the members' shared genes, then the candidates that have those, and so on.
    [[nodiscard]] Group grow(Members members) const {
        Group group = with_genes(std::move(members));
        for (std::size_t step = 0; step < growth_steps && !group.members.empty(); ++step) {
            Members next = joining(group, surpluses_.candidates.size(), candidates_, group.members);
            if (next == group.members) break;
            group = with_genes(std::move(next));
        }
        return group;
    }

    /// How many of the candidates would join the group if all were doublets of sure singlets.
    [[nodiscard]] double joining_by_chance(const Group& group) const {
        const std::size_t controls = surpluses_.controls.size();
        return static_cast<double>(joining(group, controls, controls_, {}).size()) /
               static_cast<double>(controls) *
               static_cast<double>(surpluses_.candidates.size() - group.members.size());
    }

private:
    [[nodiscard]] Group with_genes(Members members) const {
        Group group{std::move(members), {}};
        const auto size = static_cast<double>(group.members.size());
        std::vector<float> molecules(surpluses_.molecules.columns());
        std::vector<float> carriers(padded_columns(surpluses_.profiles.genes()));
        for (const std::uint32_t member : group.members) {
            std::ranges::transform(molecules, surpluses_.molecules.row(member), molecules.begin(),
                                   std::plus());
            for (const SurplusGene& one : surpluses_.candidates[member].genes) ++carriers[one.gene];
        }
        // A bursty gene is in surplus more often than its level says, which the controls show.
        const double per_control = 1 / static_cast<double>(surpluses_.controls.size() + 2);
        const auto by_controls = [&](GeneId gene) {
            return static_cast<double>(controls_[gene].size() + 1) * per_control;
        };
        // The deviance is at most twice Pearson's statistic, which spares most logarithms.
        const auto may_pass = [&](GeneId gene, double chance) {
            const double excess = carriers[gene] - size * chance;
            return 2 * excess * std::abs(excess) >
                   parameters.followed_gene_deviance * size * chance * (1 - chance);
        };
        Buffer<GeneId> room(carriers.size());
        std::vector<GeneId> genes;
        std::ranges::copy_if(indices_reaching(carriers, 2, room), std::back_inserter(genes),
                             [&](GeneId gene) { return may_pass(gene, by_controls(gene)); });
        Buffer<float> expected;
        surpluses_.profiles.expect(genes, molecules, expected);
        for (std::size_t at = 0; at < genes.size(); ++at) {
            const GeneId gene = genes[at];
            const double by_level = std::min(parameters.usual_fold * expected[at] / size, most_chance);
            const double chance = std::max(by_level, by_controls(gene));
            if (!may_pass(gene, chance)) continue;
            const double deviance = binomial_deviance(carriers[gene], size, chance);
            if (deviance > parameters.followed_gene_deviance)
                group.genes.push_back({gene, static_cast<double>(carriers[gene]), chance, deviance});
        }
        const auto end =
            group.genes.begin() + static_cast<std::ptrdiff_t>(std::min(group.genes.size(), followed_genes_));
        std::ranges::partial_sort(group.genes, end, {},
                                  [](const SharedGene& one) { return std::pair(-one.deviance, one.gene); });
        group.genes.erase(end, group.genes.end());
        return group;
    }

    /// The droplets that are likelier to be of the group than not. `members` do not vouch for themselves.
    [[nodiscard]] Members joining(const Group& group, std::size_t droplets, const Carriers& carriers,
                                  const Members& members) const {
        const auto size = static_cast<double>(group.members.size());
        std::vector<double> odds(droplets,
                                 std::log(size / static_cast<double>(surpluses_.candidates.size())));
        std::vector<bool> is_member(droplets);
        for (const std::uint32_t member : members) is_member[member] = true;
        double without_any = 0;
        for (const SharedGene& gene : group.genes) {
            const auto share = [&](double hits) { return (hits + gene.chance) / (size + 1); };
            const double absent = std::log((1 - share(gene.carriers)) / (1 - gene.chance));
            const double present = std::log(share(gene.carriers) / gene.chance) - absent;
            const double present_in_member = std::log(share(gene.carriers - 1) / gene.chance) - absent;
            without_any += absent;
            for (const std::uint32_t at : carriers[gene.gene])
                odds[at] += is_member[at] ? present_in_member : present;
        }
        Members joined = indices_of({0, droplets});
        std::erase_if(joined, [&](std::uint32_t at) { return odds[at] + without_any <= 0; });
        return joined;
    }

    const Surpluses& surpluses_;
    std::size_t followed_genes_;
    Carriers candidates_;
    Carriers controls_;
};

/// Without genes if doublets of singlets would make up half of the group, as when a parent has its genes.
OwnState state_of(const Search& search, const Group& group) {
    OwnState state{group.members, {}};
    if (group.genes.empty() ||
        2 * search.joining_by_chance(group) >= static_cast<double>(group.members.size()))
        return state;
    for (const SharedGene& gene : group.genes) {
        if (gene.carriers >= static_cast<double>(parameters.least_state_cells) &&
            gene.deviance > parameters.own_gene_deviance)
            state.genes.push_back(gene.gene);
    }
    return state;
}

}  // namespace

std::vector<OwnState> find_own_states(const Surpluses& surpluses, std::span<const double> oddness,
                                      const Table<float>& places, std::size_t min_genes, const Comm& comm) {
    const Search search(surpluses, std::max(parameters.summed_genes, min_genes));
    const auto all = indices_of({0, oddness.size()});
    std::vector<Members> seeds;
    for (std::size_t count = 1; count <= std::min(parameters.seed_groups, all.size()); count *= 4) {
        for (Members& group : items_by_code<std::int32_t>(k_means(places, all, count), count))
            seeds.push_back(std::move(group));
    }
    const auto oddest = most_worthy(all, oddness, parameters.seed_groups);
    std::vector<Members> members(seeds.size() + oddest.size());
    std::vector<std::vector<GeneId>> genes(members.size());
    parallel_for(members.size(), [&](std::size_t at) {
        if (at % comm.size() != comm.rank()) return;
        OwnState state = state_of(
            search,
            search.grow(at < seeds.size() ? std::move(seeds[at]) : search.around(oddest[at - seeds.size()])));
        if (state.genes.size() < min_genes) return;
        members[at] = std::move(state.members);
        genes[at] = std::move(state.genes);
    });
    gather_each(comm, members);
    gather_each(comm, genes);
    std::vector<OwnState> grown;
    for (std::size_t at = 0; at < members.size(); ++at)
        grown.push_back({std::move(members[at]), std::move(genes[at])});

    // Many seeds grow into one state. The largest speaks for it.
    std::ranges::stable_sort(grown, std::greater(),
                             [](const OwnState& state) { return state.members.size(); });
    std::vector<bool> taken(all.size());
    std::vector<OwnState> states;
    for (OwnState& state : grown) {
        const std::size_t known = std::erase_if(state.members, [&](std::uint32_t at) { return taken[at]; });
        if (known >= state.members.size()) continue;
        for (const std::uint32_t at : state.members) taken[at] = true;
        states.push_back(std::move(state));
    }
    return states;
}

}  // namespace untwin::scoring
