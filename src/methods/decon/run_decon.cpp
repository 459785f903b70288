#include "methods/decon/run_decon.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "base/parallel.hpp"
#include "methods/decon/replay.hpp"

namespace untwin {
namespace {

constexpr std::size_t most_synthetic_pairs = 100'000'000;
/// The pairs grow with the square of the references. Beyond this many, replicates share draws of a set...
constexpr std::size_t usual_synthetic_pairs = 200'000;
/// ...of which there are at least this many.
constexpr std::size_t least_draws = 2;

Merge each_on_its_own(std::size_t clusters, std::span<const std::int32_t> left_out) {
    Merge merge;
    for (std::int32_t cluster = 0, next = 0; std::cmp_less(cluster, clusters); ++cluster) {
        merge.reference_of.push_back(std::ranges::find(left_out, cluster) == left_out.end() ? next++ : -1);
    }
    return merge;
}

/// Among many clusters not every cutoff is tried, so the list may lack the merge of a given rho'.
void list_merge(std::vector<MergeRange>& merges, const Merge& merge, double rho) {
    const auto below =
        std::ranges::find_if(merges, [&](const MergeRange& range) { return range.rho_from <= rho; });
    if (below != merges.end() && rho < below->rho_to) {
        if (below->merge == merge) return;
        below->rho_to = rho;
    }
    merges.insert(below, {merge, rho, std::nextafter(rho, HUGE_VAL)});
}

void choose_merge(DeconResult& result, const DeconInput& input, ReferenceMaker& references,
                  const DeconOptions& options) {
    result.unmerged = each_on_its_own(input.clusters.names.size(), input.doublet_clusters);
    result.correlations = correlations(references.standardised(result.unmerged.members()));
    const ClusterMerger merger(result.correlations, result.unmerged);
    result.correlation_mean = merger.cutoff(0);
    result.correlation_deviation = merger.cutoff(1) - merger.cutoff(0);
    auto merges = merger.distinct_merges();
    if (options.rho) {
        result.rho = *options.rho;
        result.merge = merger.merge_at(result.rho);
        if (result.merge.references() < 2) {
            throw OneReferenceLeft(
                fmt::format("--rho {} merges all clusters into one reference; choose {} or more, or auto",
                            result.rho, std::ceil(merges.back().rho_from * 1000) / 1000));
        }
        list_merge(merges, result.merge, result.rho);
    }
    result.survey = survey_merges(
        input.markers, input.clusters, references, merges,
        {.synthetic_per_pair = options.synthetic_per_pair, .only50 = options.only50, .seed = options.seed});
    if (!options.rho) {
        const MergeRange& best = merges[result.survey.best()];
        result.rho = best.typical_rho();
        result.merge = best.merge;
    }
    const std::size_t count = result.merge.references();
    if (count > most_references) {
        throw InputError(fmt::format(
            "the clusters leave {} references, and the limit is {}; lower --rho, or use coarser clusters",
            count, most_references));
    }
    if (count * (count - 1) / 2 * options.synthetic_per_pair * options.replicates > most_synthetic_pairs) {
        throw InputError(
            fmt::format("{} references need more than the limit of {} synthetic pairs; lower "
                        "--synthetic-per-pair or --replicates",
                        count, most_synthetic_pairs));
    }
    result.reference_names = result.merge.names(input.clusters.names);
}

/// The parents of each replicate's synthetic sets: replayed, or drawn by whichever rank asks for them.
class ParentSource {
public:
    ParentSource(const DeconInput& input, const Merge& merge, const DeconOptions& options)
        : options_(options), cells_of_(cells_of_references(merge, input.clusters.codes)) {
        sets_ = options.synthetic_pairs == nullptr
                    ? reference_pairs(merge.references())
                    : input.markers.comm().all_or_none([&] {
                          return parents_in(*options.synthetic_pairs, input.barcodes, input.clusters.codes,
                                            merge);
                      });
    }

    /// Those of one replicate, perhaps without their cells.
    [[nodiscard]] const std::vector<ParentSet>& sets() const { return sets_; }

    /// How often each set is drawn.
    [[nodiscard]] std::size_t draws() const {
        const std::size_t pairs = std::max<std::size_t>(sets_.size() * options_.synthetic_per_pair, 1);
        return std::min(options_.replicates, std::max(least_draws, usual_synthetic_pairs / pairs));
    }

    /// Rows by replicates, where each set has `rows_per_set`. A replicate has its own draw if there is one,
    /// and else any.
    [[nodiscard]] Table<std::uint32_t> draws_taken(std::size_t rows_per_set) const {
        Table<std::uint32_t> taken(sets_.size() * rows_per_set, options_.replicates);
        for (std::size_t row = 0; row < taken.rows(); ++row) {
            for (std::size_t replicate = 0; replicate < taken.columns(); ++replicate) {
                taken(row, replicate) = static_cast<std::uint32_t>(
                    replicate < draws()
                        ? replicate
                        : Rng(options_.seed, "shared draws", replicate, row / rows_per_set).below(draws()));
            }
        }
        return taken;
    }

    /// Some of the sets of all draws, which are numbered one draw after another.
    [[nodiscard]] std::vector<ParentSet> draw(Range items) const {
        std::vector<ParentSet> drawn;
        for (std::size_t item = items.begin; item < items.end; ++item) {
            ParentSet& set = drawn.emplace_back(sets_[item % sets_.size()]);
            if (!set.pairs.empty()) continue;
            draw_parents(set, cells_of_, options_.synthetic_per_pair,
                         Rng(options_.seed, "synthetic parents", item / sets_.size(), item % sets_.size()));
        }
        return drawn;
    }

private:
    const DeconOptions& options_;
    std::vector<std::vector<CellId>> cells_of_;
    std::vector<ParentSet> sets_;
};

/// Deconvolves the sets' mixtures. `summaries` describe this rank's cells; the other parents are fetched from
/// the ranks that own them, in parts that keep the copies in transit small.
Table<double> deconvolve_sets(const Shard& markers, const Table<double>& references, const Deconvolver& model,
                              const CellSummaries& summaries, std::vector<ParentSet> sets,
                              std::size_t mixture_count) {
    constexpr std::size_t parts = 4;
    std::vector<bool> is_parent(markers.total_cells());
    for (const ParentSet& set : sets) {
        for (const CellPair& pair : set.pairs) is_parent[pair.first] = is_parent[pair.second] = true;
    }
    std::vector<CellView> parents = markers.cells().plain_views();
    std::vector<CellId> row_of(markers.total_cells());
    std::ranges::copy(indices_of({0, parents.size()}), row_of.data() + markers.owned().begin);
    std::vector<SparseCells> fetched(parts);
    for (std::size_t part = 0; part < parts; ++part) {
        std::vector<CellId> wanted;
        for (std::size_t cell = part; cell < row_of.size(); cell += parts) {
            if (!is_parent[cell] || markers.owned().contains(cell)) continue;
            row_of[cell] = static_cast<CellId>(parents.size() + wanted.size());
            wanted.push_back(static_cast<CellId>(cell));
        }
        fetched[part] = markers.fetch(wanted);
        std::ranges::copy(fetched[part].views(), std::back_inserter(parents));
    }
    const CellSummaries of_fetched = summarise(std::span(parents).subspan(summaries.size()), references);
    const auto summary_of = [&](CellId row) {
        return row < summaries.size() ? summaries[row] : of_fetched[row - summaries.size()];
    };
    for (ParentSet& set : sets) {
        for (CellPair& pair : set.pairs) pair = {row_of[pair.first], row_of[pair.second]};
    }
    multiply_pairs(parents, markers.gene_count(), pairs_of(sets));
    return synthetic_profiles(model, summary_of, sets, mixture_count);
}

std::vector<DeconGroup> name_groups(const DeconResult& result, std::span<const ParentSet> sets,
                                    std::size_t mixture_count) {
    std::vector<DeconGroup> groups;
    for (const auto& name : result.clusters.names) groups.push_back({name});
    for (const ParentSet& set : sets) {
        for (const Mixture& mixture : std::span(mixtures).first(mixture_count)) {
            groups.push_back({fmt::format("{}-{}-{}", result.reference_names[set.reference1],
                                          result.reference_names[set.reference2], mixture.name),
                              set.reference1, set.reference2, mixture.weight});
        }
    }
    return groups;
}

void record_rescue(std::vector<DeconGroup>& groups, const NamedUniqueGenes& unique,
                   const Table<std::uint8_t>& rescued) {
    std::vector<std::vector<GeneId>> genes_of(groups.size());
    for (const UniqueGene& gene : unique.genes) genes_of[gene.group].push_back(gene.gene);
    parallel_for(groups.size(), [&](std::size_t group) {
        auto& genes = genes_of[group];
        std::ranges::sort(genes);
        for (std::size_t at = 0; at < genes.size(); ++at) {
            if (at == 0 || genes[at] != genes[at - 1])
                groups[group].unique_genes.emplace_back(unique.names[genes[at]], 0);
            ++groups[group].unique_genes.back().second;
        }
    });
    for (std::size_t replicate = 0; replicate < rescued.rows(); ++replicate) {
        for (std::size_t group = 0; group < groups.size(); ++group)
            groups[group].times_rescued += rescued(replicate, group);
    }
}

}  // namespace

DeconResult run_doubletdecon(DeconInput input, const DeconOptions& options, Progress& progress) {
    const Shard& markers = input.markers;
    const Comm comm = markers.comm();
    DeconResult result;
    result.clusters = input.clusters;

    progress.start("merging clusters");
    ReferenceMaker maker(markers, input.clusters, options.centre);
    choose_merge(result, input, maker, options);

    progress.start("deconvolving cells");
    const Table<double> references = maker.standardised(result.merge.members());
    const Deconvolver model(references);
    const CellSummaries summaries = summarise(markers.cells().plain_views(), references);
    const Table<Share> profiles = model.profiles(summaries);
    const Table<double> singlets =
        cluster_profiles(profiles, markers.mine(input.clusters.codes), result.merge, comm);
    result.profiles = gather_all(comm, profiles);

    progress.start("synthetic doublets");
    const std::size_t mixture_count = options.only50 ? 1 : mixtures.size();
    const ParentSource source(input, result.merge, options);
    const Table<double> synthetic = gather_all(
        comm, deconvolve_sets(markers, references, model, summaries,
                              source.draw(comm.share(source.draws() * source.sets().size())), mixture_count));
    result.groups = name_groups(result, source.sets(), mixture_count);
    result.unconverged_fits = comm.sum(narrow<std::int64_t>(model.unconverged()));

    const auto draws_taken = source.draws_taken(mixture_count);
    Grouping grouping{ProfileMatcher(profiles).best(singlets, synthetic, draws_taken), singlets.rows(),
                      result.groups.size()};
    if (options.keep_detail) {
        result.detail = {{},
                         references,
                         source.draw({0, source.sets().size()}),
                         stacked(singlets, select_rows(synthetic, indices_of({0, draws_taken.rows()}))),
                         comm.gather_all(grouping.groups[0]),
                         std::vector<std::size_t>(result.groups.size())};
    }
    // A cell that is not flagged stays in its own cluster, whichever cluster's profile it is most like.
    const auto own = markers.mine(input.clusters.codes);
    for (auto& groups : grouping.groups) {
        for (std::size_t cell = 0; cell < groups.size(); ++cell) {
            if (groups[cell] < grouping.singlet_groups) groups[cell] = static_cast<GroupId>(own[cell]);
        }
    }

    progress.start("rescue and consensus");
    const NamedUniqueGenes unique =
        options.rescue ? input.find_unique_genes(markers, grouping) : NamedUniqueGenes();
    const auto rescued = rescued_groups(grouping, unique.genes, options.min_unique);
    record_rescue(result.groups, unique, rescued);
    result.votes = comm.gather_all(count_votes(grouping, rescued));
    result.genes_tested_here = unique.tested_here;
    if (result.detail) {
        for (const UniqueGene& gene : unique.genes)
            result.detail->unique_gene_counts[gene.group] += gene.replicate == 0 ? 1 : 0;
        result.detail->markers = std::move(input.markers);
    }
    return result;
}

}  // namespace untwin
