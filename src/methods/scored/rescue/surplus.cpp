#include "methods/scored/rescue/surplus.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/order.hpp"
#include "base/parallel.hpp"
#include "methods/scored/k_means.hpp"
#include "numeric/cells/group_sums.hpp"
#include "numeric/cells/labels.hpp"
#include "numeric/graph/neighbours.hpp"

namespace untwin::scoring {
namespace {

/// Of the sums over ranks, which are integers.
constexpr std::int64_t fixed_one = 256;
constexpr std::size_t droplets_per_task = 16;
constexpr std::size_t states = FineProfiles::states;

template <class Value>
Value bounded(Value count) {
    return std::min(count, Value{max_count});
}

/// Fine states of the sure singlets, over all genes.
struct Reference {
    /// For each cell of the training sample, or -1.
    std::vector<std::int32_t> state_of;
    FineProfiles profiles;
    /// What a molecule of a cell adds to its state's profile.
    std::vector<float> molecule_weights;
};

Reference make_reference(const Shard& counts, std::span<const CellId> sample_ids,
                         std::span<const std::uint32_t> singlets, const Table<float>& evidence) {
    const std::size_t count = std::min(states, divide_up(singlets.size(), parameters.cells_per_fine_state));
    const auto groups = k_means(evidence, singlets, count);
    Reference reference{
        std::vector<std::int32_t>(sample_ids.size(), -1), FineProfiles(counts.gene_count()), {}};
    std::vector<std::int32_t> rows(counts.cells().size(), -1);
    for (std::size_t at = 0; at < singlets.size(); ++at) {
        reference.state_of[singlets[at]] = groups[at];
        if (const CellId id = sample_ids[singlets[at]]; counts.owned().contains(id))
            rows[id - counts.owned().begin] = groups[at];
    }
    Table<std::int64_t> sums(count, counts.gene_count());
    add_by_group(rows, sums, [&](CellId at, std::int64_t* row) {
        counts.cells().for_each(at, [row](GeneId gene, auto value) {
            row[gene] += static_cast<std::int64_t>(fixed_one * bounded(value));
        });
    });
    counts.comm().sum(sums.values());
    reference.molecule_weights.resize(states);
    double all = fixed_one;
    for (std::size_t state = 0; state < count; ++state) {
        const auto total = static_cast<double>(std::reduce(sums.row(state).begin(), sums.row(state).end()));
        all += total;
        reference.molecule_weights[state] = static_cast<float>(fixed_one / (total + fixed_one));
    }
    // A gene that the singlets lack may yet be as frequent as one of their molecules.
    const auto unseen = static_cast<float>(fixed_one / all);
    parallel_ranges(counts.gene_count(), 256, [&](Range genes) {
        for (std::size_t state = 0; state < count; ++state) {
            const auto weight = reference.molecule_weights[state] / fixed_one;
            for (std::size_t gene = genes.begin; gene < genes.end; ++gene)
                reference.profiles.set(static_cast<GeneId>(gene), state,
                                       weight * static_cast<float>(sums(state, gene)) + unseen);
        }
    });
    return reference;
}

/// For each query, the states' shares of the molecules of its nearest synthetic doublets among `usable`.
Table<float> state_shares(const Comm& comm, const Round& round, std::span<const std::uint32_t> usable,
                          const Reference& reference, const Table<float>& queries) {
    const auto nearest = nearest_points(select_rows(round.doublets.evidence, usable),
                                        select_rows(queries, indices_of(comm.share(queries.rows()))),
                                        components, parameters.pooled_doublets);
    Table<float> shares(nearest.rows(), states);
    parallel_for(shares.rows(), [&](std::size_t query) {
        for (const std::uint32_t near : nearest.row(query)) {
            const Recipe& recipe = round.recipes[usable[near]];
            const float first = recipe.first_share / static_cast<float>(nearest.columns());
            shares(query, reference.state_of[recipe.first]) += first;
            shares(query, reference.state_of[recipe.second]) +=
                1 / static_cast<float>(nearest.columns()) - first;
        }
    });
    return gather_all(comm, std::move(shares));
}

/// Turns a row of shares into molecules, and returns their number.
float scale_to(std::span<float> shares, double total) {
    const auto molecules = static_cast<float>(std::min(total, 1e12));
    for (float& share : shares) share *= molecules;
    return molecules;
}

struct Scratch : SurplusScratch {
    CellScratch cell;
    /// For each gene; zeros between uses.
    std::vector<std::uint32_t> places;
};

Surplus surplus_of_cell(CellView cell, const FineProfiles& profiles, std::span<float> shares,
                        Scratch& scratch) {
    const float total = scale_to(shares, cell.total());
    scratch.genes.resize(cell.size());
    scratch.counts.resize(cell.size());
    std::ranges::copy(cell.genes, scratch.genes.begin());
    std::ranges::copy(cell.values, scratch.counts.begin());
    profiles.expect(cell.genes, shares, scratch.expected);
    return surplus_of(scratch, total);
}

/// The sum of two cells, against profiles from which their own counts are taken out.
Surplus surplus_of_pair(const std::array<CellView, 2>& parents, const std::array<std::int32_t, 2>& state_of,
                        const Reference& reference, std::span<float> shares, Scratch& scratch) {
    const float total = scale_to(shares, parents[0].total() + parents[1].total());
    auto& places = scratch.places;
    places.resize(reference.profiles.genes());
    scratch.genes.resize(parents[0].size() + parents[1].size() + 1);
    std::uint32_t size = 0;
    for (const CellView parent : parents) {
        for (const GeneId gene : parent.genes) {
            // Places count from one.
            const std::uint32_t is_new = places[gene] == 0 ? 1 : 0;
            scratch.genes[size] = gene;
            size += is_new;
            places[gene] += is_new * size;
        }
    }
    scratch.genes.resize(size);
    scratch.counts.assign(size, 0);
    reference.profiles.expect(scratch.genes, shares, scratch.expected);
    for (const std::size_t side : {0, 1}) {
        const float own_part = reference.molecule_weights[state_of[side]] * shares[state_of[side]];
        for (std::size_t at = 0; at < parents[side].size(); ++at) {
            const std::size_t place = places[parents[side].genes[at]] - 1;
            const float count = bounded(parents[side].values[at]);
            scratch.counts[place] += count;
            scratch.expected[place] -= count * own_part;
        }
    }
    for (const GeneId gene : scratch.genes) places[gene] = 0;
    return surplus_of(scratch, total);
}

/// Of `count` items on this rank, and then those of all ranks.
std::vector<Surplus> gather_surpluses(const Comm& comm, std::size_t count,
                                      const std::function<Surplus(std::size_t, Scratch&)>& make) {
    std::vector<Surplus> all(count);
    PerThread<Scratch> scratch;
    parallel_ranges(count, droplets_per_task, [&](Range range) {
        for (std::size_t at = range.begin; at < range.end; ++at) all[at] = make(at, scratch.local());
    });
    if (comm.size() == 1) return all;
    std::vector<float> totals;
    std::vector<float> deviances;
    std::vector<std::uint32_t> lengths;
    Buffer<SurplusGene> genes;
    genes.reserve(count * parameters.listed_genes);
    for (const Surplus& one : all) {
        totals.push_back(one.total);
        deviances.push_back(one.deviance);
        lengths.push_back(static_cast<std::uint32_t>(one.genes.size()));
        genes.insert(genes.end(), one.genes.begin(), one.genes.end());
    }
    totals = comm.gather_all(totals);
    deviances = comm.gather_all(deviances);
    lengths = comm.gather_all(lengths);
    genes = comm.gather_all(genes);
    const Range mine = comm.place_of(count);
    all.insert(all.begin(), mine.begin, {});
    all.resize(totals.size());
    const SurplusGene* next = genes.data();
    for (std::size_t at = 0; at < all.size(); next += lengths[at++]) {
        if (!mine.contains(at)) all[at] = {totals[at], deviances[at], {next, next + lengths[at]}};
    }
    return all;
}

std::vector<Surplus> surplus_of_controls(const Shard& counts, std::span<const CellId> sample_ids,
                                         std::span<const Recipe> recipes, const Reference& reference,
                                         Table<float> shares) {
    const Range mine = counts.comm().share(recipes.size());
    std::vector<CellId> wanted;
    for (const Recipe& recipe : my_share(counts.comm(), recipes))
        wanted.insert(wanted.end(), {sample_ids[recipe.first], sample_ids[recipe.second]});
    std::ranges::sort(wanted);
    const SparseCells parents = counts.fetch(wanted);
    const auto parent = [&](std::uint32_t cell) {
        return parents[std::ranges::lower_bound(wanted, sample_ids[cell]) - wanted.begin()];
    };
    return gather_surpluses(counts.comm(), mine.size(), [&](std::size_t at, Scratch& scratch) {
        const Recipe& recipe = recipes[mine.begin + at];
        return surplus_of_pair({parent(recipe.first), parent(recipe.second)},
                               {reference.state_of[recipe.first], reference.state_of[recipe.second]},
                               reference, shares.row(mine.begin + at), scratch);
    });
}

}  // namespace

Surpluses measure_surplus(const Shard& counts, std::span<const CellId> sample_ids,
                          std::span<const std::uint32_t> singlets, const Round& round,
                          const Candidates& candidates) {
    if (singlets.empty() || candidates.ids.empty()) return {};
    const Comm& comm = counts.comm();
    Reference reference = make_reference(counts, sample_ids, singlets, round.cells.evidence);
    auto usable = indices_of({0, round.recipes.size()});
    std::erase_if(usable, [&](std::uint32_t at) {
        return reference.state_of[round.recipes[at].first] < 0 ||
               reference.state_of[round.recipes[at].second] < 0;
    });
    if (usable.size() < parameters.pooled_doublets) return {};

    // Candidates look like the doublets that score high, so those are the controls.
    const float least_score = quantile(select_items(round.doublets.scores, usable), 0.3);
    auto controls = usable;
    std::erase_if(controls, [&](std::uint32_t at) { return round.doublets.scores[at] < least_score; });
    controls.resize(std::min(controls.size(), parameters.controls));
    Surpluses result;
    result.controls = surplus_of_controls(
        counts, sample_ids, select_items(round.recipes, controls), reference,
        state_shares(comm, round, usable, reference, select_rows(round.doublets.evidence, controls)));

    result.molecules = state_shares(comm, round, usable, reference, candidates.places);
    const auto mine = counts.local_indices(candidates.ids);
    const std::size_t first = comm.place_of(mine.size()).begin;
    result.candidates = gather_surpluses(comm, mine.size(), [&](std::size_t at, Scratch& scratch) {
        std::array<float, states> shares{};
        std::ranges::copy(result.molecules.row(first + at), shares.begin());
        return surplus_of_cell(counts.cells().view(mine[at], scratch.cell), reference.profiles, shares,
                               scratch);
    });
    for (std::size_t at = 0; at < result.candidates.size(); ++at)
        scale_to(result.molecules.row(at), result.candidates[at].total);
    result.profiles = std::move(reference.profiles);
    return result;
}

}  // namespace untwin::scoring
