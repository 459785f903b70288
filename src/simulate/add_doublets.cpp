#include "simulate/add_doublets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "numeric/cells/shard.hpp"
#include "simulate/droplets.hpp"
#include "simulate/parents.hpp"

namespace untwin {
namespace {

struct Doublet {
    /// The parent with the larger share comes first.
    Parents parents{};
    /// For each parent: on counts the probability that a molecule is kept, else the weight in the mean.
    std::array<double, 2> factors{};
};

std::vector<Doublet> weigh(std::span<const Parents> pairs, std::span<const double> totals, bool on_counts,
                           const AddDoubletsOptions& options) {
    std::vector<Doublet> doublets;
    for (const auto& parents : pairs) {
        const double first = totals[parents[0]];
        const double second = totals[parents[1]];
        double weight = on_counts ? first / (first + second) : 0.5;
        if (!options.weights.empty()) weight = options.weights[doublets.size() % options.weights.size()];
        Doublet doublet{parents, {weight, 1 - weight}};
        if (on_counts && options.weights.empty()) {
            doublet.factors = {options.yield, options.yield};
        } else if (on_counts) {
            const double size = options.yield * std::min(first / weight, second / (1 - weight));
            doublet.factors = {size * weight / first, size * (1 - weight) / second};
        }
        if (weight < 0.5) {
            std::ranges::reverse(doublet.parents);
            std::ranges::reverse(doublet.factors);
        }
        doublets.push_back(doublet);
    }
    return doublets;
}

/// Binomial thinning. The fraction of a shared molecule is kept or lost whole.
float thinned(float count, double keep, Rng& rng) {
    if (keep >= 1) return count;
    // Read counts can run to millions; far from both bounds the binomial is as good as normal.
    const double variance = count * keep * (1 - keep);
    if (variance > 100)
        return static_cast<float>(std::round(count * keep + std::sqrt(variance) * rng.normal()));
    // Otherwise the rarer of the two fates is rare enough to skip from one to the next.
    const double rare = std::min(keep, 1 - keep);
    const auto gap = [&] { return 1 + std::floor(std::log(1 - rng.uniform()) / std::log1p(-rare)); };
    const double whole = std::floor(count);
    double hits = 0;
    double molecule = gap();
    for (; molecule <= whole; ++hits) molecule += gap();
    if (molecule == whole + 1) hits += count - whole;
    return static_cast<float>(keep <= 0.5 ? hits : count - hits);
}

void append_mixture(std::array<CellView, 2> parents, const Doublet& doublet, bool on_counts, Rng rng,
                    SparseCells& cells) {
    std::vector<GeneId> genes;
    std::ranges::set_union(parents[0].genes, parents[1].genes, std::back_inserter(genes));
    std::array<std::size_t, 2> next{};
    for (const GeneId gene : genes) {
        float sum = 0;
        for (const std::size_t side : {0, 1}) {
            if (next[side] == parents[side].size() || parents[side].genes[next[side]] != gene) continue;
            const float value = parents[side].values[next[side]++];
            const double factor = doublet.factors[side];
            sum += on_counts ? thinned(value, factor, rng) : static_cast<float>(factor * value);
        }
        if (sum == 0) continue;
        cells.genes.push_back(gene);
        cells.values.push_back(sum);
    }
    cells.offsets.push_back(cells.genes.size());
}

/// This rank's share of the input's cells followed by the doublets. Collective.
PackedCells mix_cells(const Shard& input, std::span<const Doublet> doublets, bool on_counts,
                      std::uint64_t seed, Rng::Purpose purpose) {
    const std::size_t given = input.total_cells();
    const Range mine = input.comm().share(given + doublets.size());
    std::vector<CellId> wanted;
    for (std::size_t cell = mine.begin; cell < mine.end; ++cell) {
        if (cell < given) {
            wanted.push_back(static_cast<CellId>(cell));
        } else {
            std::ranges::copy(doublets[cell - given].parents, std::back_inserter(wanted));
        }
    }
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    const SparseCells fetched = input.fetch(wanted);
    const auto view = [&](std::size_t cell) {
        return fetched[std::ranges::lower_bound(wanted, cell) - wanted.begin()];
    };
    return make_droplets(mine, input.gene_count(), [&](std::size_t cell, SparseCells& cells) {
        if (cell < given) return cells.push_back(view(cell));
        const Doublet& doublet = doublets[cell - given];
        append_mixture({view(doublet.parents[0]), view(doublet.parents[1])}, doublet, on_counts,
                       Rng(seed, purpose, cell), cells);
    });
}

/// As mix_cells, for the features that are not genes.
OtherFeatures mix_others(OtherFeatures others, std::span<const Doublet> doublets, bool on_counts,
                         std::uint64_t seed, const Comm& comm) {
    if (others.names.empty()) return others;
    std::vector<bool> is_peak;
    for (const std::string& type : others.types) is_peak.push_back(type == "Peaks");
    bool binary = true;
    for (std::size_t cell = 0; cell < others.cells.size(); ++cell)
        others.cells.for_each(cell,
                              [&](GeneId feature, auto value) { binary &= !is_peak[feature] || value == 1; });
    binary = !comm.any(!binary);
    SparseCells mixed =
        mix_cells(Shard(comm, std::move(others.cells)), doublets, on_counts, seed, "added features")
            .unpacked();
    for (std::size_t at = 0; binary && at < mixed.nonzeros(); ++at) {
        if (is_peak[mixed.genes[at]]) mixed.values[at] = 1;
    }
    others.cells = packed_copy(mixed);
    return others;
}

Labels made_up_donors(std::size_t given, std::span<const Doublet> doublets,
                      const AddDoubletsOptions& options) {
    Rng rng(options.seed, "added donors");
    std::vector<std::array<std::size_t, 2>> donors(given);
    for (auto& both : donors) both.fill(rng.below(options.donors));
    for (const Doublet& doublet : doublets)
        donors.push_back({donors[doublet.parents[0]][0], donors[doublet.parents[1]][0]});
    return donor_truth(donors, false);
}

/// The first run of twelve to 32 bases in a cell's name, without Flex's probe barcode after the
/// sixteenth; empty where there is none.
Range bases_in(std::string_view name) {
    for (std::size_t begin = 0; begin < name.size();) {
        const std::size_t end = std::min(name.find_first_not_of("ACGT", begin), name.size());
        if (end - begin >= 12 && end - begin <= 32) return {begin, std::min(end, begin + 16)};
        begin = end + 1;
    }
    return {};
}

/// A doublet is named like its parent, with other bases, since what surrounds them tells the capture.
void name_doublets(std::vector<std::string>& barcodes, std::span<const Doublet> doublets,
                   std::uint64_t seed) {
    std::unordered_set<std::string> taken(barcodes.begin(), barcodes.end());
    Rng rng(seed, "added barcodes");
    std::size_t number = 0;
    for (const Doublet& doublet : doublets) {
        std::string name = barcodes[doublet.parents[0]];
        const Range bases = bases_in(name);
        while (!taken.insert(name).second) {
            if (bases.size() == 0) {
                name = fmt::format("doublet{}", ++number);
            } else {
                name.replace(bases.begin, bases.size(), as_bases(rng.next(), bases.size()));
            }
        }
        barcodes.push_back(std::move(name));
    }
}

Truth make_truth(std::span<const std::string> given, const Labels& clusters,
                 std::span<const Doublet> doublets) {
    const auto cluster_of = [&](std::size_t cell) { return clusters.codes.empty() ? "" : clusters.of(cell); };
    TruthBuilder truth;
    for (std::size_t cell = 0; cell < given.size(); ++cell) truth.add_singlet(cluster_of(cell));
    for (const Doublet& doublet : doublets) {
        const auto [major, minor] = doublet.parents;
        truth.add_doublet(cluster_of(major), cluster_of(minor),
                          fmt::format("{}+{}", given[major], given[minor]));
    }
    return truth.finish();
}

}  // namespace

Simulation add_doublets(Capture input, const Labels& clusters, const Labels& samples,
                        const AddDoubletsOptions& options, const Comm& comm) {
    const bool on_counts = is_counts(input.kind);
    const std::size_t given = input.barcodes.size();
    const PackedCells& main = input.cells.gene_count() == 0 ? input.others.cells : input.cells;
    const auto totals = comm.gather_all(cell_totals(main));
    std::vector<CellId> usable;
    for (std::size_t cell = 0; cell < main.size(); ++cell) {
        if (main.length(cell) > 0) usable.push_back(narrow<CellId>(comm.share(given).begin + cell));
    }
    const std::size_t count =
        std::llround(static_cast<double>(given) * options.doublet_rate / (1 - options.doublet_rate));
    const auto doublets = weigh(draw_parents(comm.gather_all(usable), clusters, samples, count, options),
                                totals, on_counts, options);

    Simulation result{{}, make_truth(input.barcodes, clusters, doublets)};
    Capture& capture = result.capture;
    capture.format = "simulated";
    capture.kind = input.kind;
    capture.chemistry = std::move(input.chemistry);
    capture.gene_names = std::move(input.gene_names);
    capture.gene_ids = std::move(input.gene_ids);
    capture.barcodes = std::move(input.barcodes);
    name_doublets(capture.barcodes, doublets, options.seed);
    result.truth.sample = samples;
    if (!samples.codes.empty()) {
        for (const Doublet& doublet : doublets)
            result.truth.sample.codes.push_back(samples.codes[doublet.parents[0]]);
    }
    capture.cells =
        mix_cells(Shard(comm, std::move(input.cells)), doublets, on_counts, options.seed, "added molecules");
    capture.others = mix_others(std::move(input.others), doublets, on_counts, options.seed, comm);
    if (options.donors > 0) result.truth.donor = made_up_donors(given, doublets, options);
    return result;
}

}  // namespace untwin
