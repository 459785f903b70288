#include "untwin/score/own_genes.hpp"

#include <algorithm>
#include <cmath>

#include "untwin/core/parallel.hpp"
#include "untwin/matrix/labels.hpp"
#include "untwin/score/evidence.hpp"
#include "untwin/score/k_means.hpp"
#include "untwin/score/neighbourhood.hpp"
#include "untwin/score/surplus_genes.hpp"
#include "untwin/stats/order.hpp"

namespace untwin::scoring {
namespace {

/// A state may be only partly suspected, and its other cells must not parent the doublets that it is set
/// against.
constexpr float sure_singlet = 0.9F;
/// Few, so that a rare state is not lost among the doublets of its group.
constexpr std::size_t cells_per_group = 12;
constexpr std::size_t max_groups = 16;
/// A group with this many molecules has power enough, and is not also tested in larger ones.
constexpr double ample_molecules = 100'000;
constexpr std::size_t oddest_cells = 4 * cells_per_group;
constexpr std::size_t min_cells = 3;
/// A group is set against about this many synthetic doublets.
constexpr std::size_t null_doublets = 400;
constexpr std::size_t max_null_neighbours = 32;
/// The likelihood-ratio statistic that a state's gene needs: p < 0.0001.
constexpr double min_statistic = 14;
/// A lead needs less, since a group holds only part of a state's molecules: p < 0.005.
constexpr double lead_statistic = 8;
/// The log likelihood ratio that a suspect outside the group needs to join its state.
constexpr double outsider_evidence = 2;

/// The suspect cells, and the synthetic doublets of likely singlets that are nearest to each.
struct Suspects {
    std::vector<std::uint32_t> cells;
    std::vector<Recipe> recipes;
    /// For each of `cells`, indices into `recipes`.
    Table<std::uint32_t> nearest;
};

/// None if there are too few doublets to set them against.
Suspects match_suspects(const Examined& examined, const Suspicion& suspicion) {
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
        shared_nearest(examined.counts.comm(), select_rows(suspicion.doublet_evidence, doublets),
                       select_rows(examined.evidence, suspects.cells), max_null_neighbours);
    return suspects;
}

/// `cells` ascend.
Group make_group(const Examined& examined, const Suspects& suspects, std::vector<std::uint32_t> cells) {
    Group group;
    group.cells = std::move(cells);
    const auto used = std::clamp<std::size_t>(null_doublets / group.cells.size(), 2, max_null_neighbours);
    const float weight = 1 / static_cast<float>(used);
    for (const std::uint32_t cell : group.cells) {
        group.molecules += examined.totals[cell];
        const std::size_t row = std::ranges::lower_bound(suspects.cells, cell) - suspects.cells.begin();
        for (const std::uint32_t near : suspects.nearest.row(row).first(used)) {
            const Recipe& recipe = suspects.recipes[near];
            const float thinning =
                examined.totals[cell] / (examined.totals[recipe.first] + examined.totals[recipe.second]);
            for (const std::uint32_t parent : {recipe.first, recipe.second}) {
                group.parents[parent].times += weight;
                group.parents[parent].thinning += weight * thinning;
            }
        }
    }
    double variance = 0;
    for (const auto& [parent, part] : group.parents) {
        variance += double{part.thinning} * part.thinning * examined.totals[parent];
    }
    group.null_size = group.molecules / variance;
    return group;
}

/// A group may hold true doublets too, and part of a state: each suspect joins by its own counts of the
/// genes. Finds no cells if most of the group belongs to a state found before.
void choose_cells(Candidate& candidate, const Examined& examined, std::span<const std::uint32_t> suspects,
                  std::span<const double> gene_counts, const std::vector<bool>& taken) {
    OwnState& state = candidate.state;
    const auto& members = candidate.group->cells;
    const auto evidence = [&](std::uint32_t cell) {
        return gene_counts[cell] * std::log(state.rate / candidate.null_rate) -
               examined.totals[cell] * (state.rate - candidate.null_rate);
    };
    for (int iteration = 0; iteration < 5; ++iteration) {
        double count = 0;
        double molecules = 1e-9;
        for (const std::uint32_t cell : members) {
            const double chance = 1 / (1 + std::exp(std::min(-evidence(cell), 80.0)));
            count += chance * gene_counts[cell];
            molecules += chance * examined.totals[cell];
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

/// Lists of cells, which may overlap.
using Members = std::vector<std::vector<std::uint32_t>>;

/// Small groups keep a rare state pure, but in a shallow capture they split a common one into parts with too
/// few molecules to show its genes. So the suspects are divided again, into half as many groups each time.
Members divide_suspects(const Examined& examined, std::span<const std::uint32_t> suspects, Rng& rng) {
    const Table<float> places = select_rows(examined.evidence, suspects);
    double molecules = 0;
    for (const std::uint32_t cell : suspects) molecules += examined.totals[cell];
    Members members;
    for (auto count = std::clamp<std::size_t>(suspects.size() / cells_per_group, 1, max_groups); count > 0;
         count /= 2) {
        for (const auto& rows : items_by_code<std::int32_t>(k_means(places, count, rng), count))
            members.push_back(select_items(suspects, rows));
        if (molecules > ample_molecules * static_cast<double>(count)) break;
    }
    return members;
}

Surplus count_surplus(const Examined& examined, const Suspects& suspects, Members members) {
    std::erase_if(members, [](const auto& cells) { return cells.size() < min_cells; });
    std::vector<Group> groups(members.size());
    parallel_for(groups.size(), [&](std::size_t at) {
        groups[at] = make_group(examined, suspects, std::move(members[at]));
    });
    return {examined, std::move(groups)};
}

/// The states that the groups of suspects lead to.
std::vector<OwnState> find_states(const Examined& examined, std::span<const std::uint32_t> suspects,
                                  const Surplus& surplus, std::size_t min_genes, double least_statistic) {
    std::vector<OwnState> states;
    std::vector<bool> taken(examined.size());
    for (Candidate& candidate : surplus.candidates(least_statistic)) {
        if (candidate.state.genes.size() < std::max<std::size_t>(min_genes, 1) ||
            states.size() == max_own_states)
            break;
        choose_cells(candidate, examined, suspects, count_genes(examined, suspects, candidate.state.genes),
                     taken);
        if (candidate.state.cells.empty()) continue;
        for (const std::uint32_t cell : candidate.state.cells) taken[cell] = true;
        states.push_back(std::move(candidate.state));
    }
    return states;
}

}  // namespace

std::vector<OwnState> find_own_states(const Examined& examined, const Suspicion& suspicion,
                                      std::size_t min_genes, Rng& rng) {
    const Suspects suspects = match_suspects(examined, suspicion);
    // A group is only part of a state, and holds true doublets too. So half the genes, by a looser test, make
    // a lead. The cells that have those genes show more genes, which find more cells for the full test.
    const auto leads = [&](const Surplus& surplus) {
        Members members;
        for (OwnState& lead :
             find_states(examined, suspects.cells, surplus, divide_up(min_genes, 2), lead_statistic))
            members.push_back(std::move(lead.cells));
        return members;
    };
    const Surplus first = count_surplus(examined, suspects, divide_suspects(examined, suspects.cells, rng));
    Members members = leads(first);
    // Where the groups had to be large, a rare state is lost in them. Its cells are among the oddest.
    if (suspects.cells.size() > max_groups * cells_per_group) {
        const auto oddest = most_worthy(suspects.cells, first.of_cells(lead_statistic), oddest_cells);
        members = concatenated(members, divide_suspects(examined, oddest, rng));
    }
    members = leads(count_surplus(examined, suspects, members));
    return find_states(examined, suspects.cells, count_surplus(examined, suspects, members), min_genes,
                       min_statistic);
}

}  // namespace untwin::scoring
