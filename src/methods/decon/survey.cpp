#include "methods/decon/survey.hpp"

#include <algorithm>
#include <iterator>

#include "base/parallel.hpp"
#include "methods/decon/remove.hpp"
#include "methods/decon/synthetic.hpp"

namespace untwin {
namespace {

/// The examined cells, and enough others that each cluster has a mean profile and parents to draw.
struct Sample {
    SparseCells cells;
    std::vector<std::int32_t> clusters;
    /// Rows of `cells`.
    std::vector<CellId> examined;
    std::vector<CellPair> random_pairs;
};

Sample take_sample(const Shard& markers, const Labels& clusters, std::span<const CellId> examined,
                   const SurveyOptions& options) {
    constexpr std::size_t least_per_cluster = 30;
    std::vector<CellId> ids(examined.begin(), examined.end());
    Rng rng(options.seed, "survey sample");
    for (const auto& members : clusters.members()) {
        if (members.size() * examined.size() >= least_per_cluster * markers.total_cells()) continue;
        for (const auto at : rng.sample(members.size(), least_per_cluster)) ids.push_back(members[at]);
    }
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());

    Sample sample;
    sample.cells = gather_all(markers.comm(), select_cells(markers.cells(), markers.local_indices(ids)));
    for (const CellId cell : ids) sample.clusters.push_back(clusters.codes[cell]);
    for (const CellId cell : examined)
        sample.examined.push_back(static_cast<CellId>(std::ranges::lower_bound(ids, cell) - ids.begin()));
    sample.random_pairs.resize(options.random_pairs);
    for (CellPair& pair : sample.random_pairs) {
        pair.first = sample.examined[rng.below(examined.size())];
        pair.second = sample.examined[rng.below(examined.size())];
    }
    return sample;
}

/// The references of all merges, each once, since most recur from one merge to the next.
class AllReferences {
public:
    /// Collective.
    AllReferences(std::span<const Merge> merges, ReferenceMaker& maker, const SparseCells& cells)
        : genes_(cells.gene_count) {
        for (const Merge& merge : merges) std::ranges::move(merge.members(), std::back_inserter(members_));
        std::ranges::sort(members_);
        members_.erase(std::unique(members_.begin(), members_.end()), members_.end());
        const Table<double> references = maker.standardised(members_);
        gram_ = correlations(references);
        summaries_ = summarise(cells.views(), references);
    }

    [[nodiscard]] Deconvolver model(const Merge& merge) const {
        const auto chosen = numbers_of(merge);
        return {select_columns(select_rows(gram_, chosen), chosen), genes_};
    }

    [[nodiscard]] CellSummaries summaries(const Merge& merge) const {
        return {select_columns(summaries_.products, numbers_of(merge)), summaries_.sums, summaries_.squares};
    }

private:
    [[nodiscard]] std::vector<std::uint32_t> numbers_of(const Merge& merge) const {
        std::vector<std::uint32_t> numbers;
        for (const auto& clusters : merge.members())
            numbers.push_back(
                static_cast<std::uint32_t>(std::ranges::lower_bound(members_, clusters) - members_.begin()));
        return numbers;
    }

    static Table<double> select_columns(const Table<double>& table, std::span<const std::uint32_t> chosen) {
        auto result = Table<double>::unset(table.rows(), chosen.size());
        for (std::size_t row = 0; row < table.rows(); ++row) {
            for (std::size_t at = 0; at < chosen.size(); ++at) result(row, at) = table(row, chosen[at]);
        }
        return result;
    }

    std::size_t genes_;
    /// Each reference's clusters.
    std::vector<std::vector<std::int32_t>> members_;
    Table<double> gram_;
    CellSummaries summaries_;
};

std::vector<ParentSet> draw_sets(const Sample& sample, const Merge& merge, const SurveyOptions& options) {
    // Choosing a merge needs only rough mean profiles, so many pairs of references get fewer draws each.
    auto sets = reference_pairs(merge.references());
    const std::size_t draws =
        std::min(options.synthetic_per_pair, std::max<std::size_t>(20, 2000 / sets.size()));
    const auto cells_of = cells_of_references(merge, sample.clusters);
    for (std::size_t set = 0; set < sets.size(); ++set)
        draw_parents(sets[set], cells_of, draws, Rng(options.seed, "survey parents", set));
    return sets;
}

/// MergeOutcome's flags for the examined cells, then for the random pairs.
std::vector<std::uint8_t> flag_sample(const Sample& sample, const Merge& merge,
                                      const AllReferences& references, std::span<const ParentSet> sets) {
    const Deconvolver model = references.model(merge);
    const CellSummaries summaries = references.summaries(merge);
    const Table<Share> profiles = model.profiles(summaries);
    const Table<double> singlets = cluster_profiles(profiles, sample.clusters, merge, Comm());
    const Table<double> all = synthetic_profiles(
        model, [&](CellId cell) { return summaries[cell]; }, sets, mixtures.size());
    auto even_rows = indices_of({0, sets.size()});
    for (auto& row : even_rows) row *= std::uint32_t{mixtures.size()};

    auto tried = Table<Share>::unset(sample.examined.size() + sample.random_pairs.size(), model.references());
    std::ranges::copy(select_rows(profiles, sample.examined).values(), tried.values().begin());
    Deconvolver::Worker worker(model);
    for (std::size_t at = 0; at < sample.random_pairs.size(); ++at) {
        const CellPair& pair = sample.random_pairs[at];
        worker.mix(summaries[pair.first], summaries[pair.second], pair.product, 0.5,
                   SimplexSolver::Start::afresh, tried.row(sample.examined.size() + at));
    }
    const ProfileMatcher matcher(tried);
    const auto among_even = matcher.best(singlets, select_rows(all, even_rows));
    const auto among_all = matcher.best(singlets, all);
    std::vector<std::uint8_t> flags(tried.rows());
    for (std::size_t at = 0; at < flags.size(); ++at) {
        if (among_even[at] >= singlets.rows()) flags[at] |= MergeOutcome::by_even;
        if (among_all[at] >= singlets.rows()) flags[at] |= MergeOutcome::by_all_mixtures;
    }
    return flags;
}

void record(MergeOutcome& outcome, std::vector<std::uint8_t> flags, std::size_t cells, bool only50) {
    const auto flagged = [&](std::span<const std::uint8_t> some) {
        const std::uint8_t bit = only50 ? MergeOutcome::by_even : MergeOutcome::by_all_mixtures;
        return std::ranges::count_if(some, [&](std::uint8_t bits) { return (bits & bit) != 0; });
    };
    outcome.flagged_share_of_pairs = static_cast<double>(flagged(std::span(flags).subspan(cells))) /
                                     static_cast<double>(flags.size() - cells);
    flags.resize(cells);
    outcome.flagged_cells = flagged(flags);
    outcome.flagged_share = static_cast<double>(outcome.flagged_cells) / static_cast<double>(cells);
    outcome.flags = std::move(flags);
}

}  // namespace

std::size_t Survey::best() const {
    if (merges.back().flags.empty()) return merges.size() - 1;
    // If a share d of the cells are doublets, F1 is 2 d x sensitivity / (d + the share flagged).
    // The share flagged counts half, because rescue and consensus have yet to withdraw false flags.
    constexpr double usual_doublet_rate = 0.08;
    const auto merit = [](const MergeOutcome& outcome) {
        return outcome.flags.empty()
                   ? -1
                   : outcome.flagged_share_of_pairs / (usual_doublet_rate + outcome.flagged_share / 2);
    };
    // Closer than this, merges differ by the chance of the sample, and fewer references are cheaper.
    const double as_good = 0.98 * merit(*std::ranges::max_element(merges, {}, merit));
    std::size_t last = merges.size() - 1;
    while (merit(merges[last]) < as_good) --last;
    return last;
}

std::vector<CellId> surveyed_cells(std::size_t count, std::uint64_t seed) {
    return Rng(seed, "survey cells").sample(count, 4000);
}

Survey survey_merges(const Shard& markers, const Labels& clusters, ReferenceMaker& references,
                     const std::vector<MergeRange>& merges, const SurveyOptions& options) {
    const Comm& comm = markers.comm();
    Survey survey;
    survey.cells = surveyed_cells(markers.total_cells(), options.seed);
    Sample sample = take_sample(markers, clusters, survey.cells, options);

    std::vector<std::size_t> examined;
    std::vector<Merge> tried;
    for (const MergeRange& range : merges) {
        if (range.merge.references() <= options.most_references) {
            examined.push_back(survey.merges.size());
            tried.push_back(range.merge);
        }
        survey.merges.emplace_back().range = range;
    }
    // The merges grow cheaper down the list, so they are dealt out forth and back.
    const auto owner = [&](std::size_t at) {
        return std::min(at % (2 * comm.size()), 2 * comm.size() - 1 - at % (2 * comm.size()));
    };
    std::vector<std::vector<ParentSet>> sets(tried.size());
    std::vector<std::span<CellPair>> pairs{sample.random_pairs};
    for (std::size_t at = 0; at < tried.size(); ++at) {
        if (owner(at) == comm.rank()) sets[at] = draw_sets(sample, tried[at], options);
        std::ranges::copy(pairs_of(sets[at]), std::back_inserter(pairs));
    }
    multiply_pairs(sample.cells.views(), markers.gene_count(), pairs);
    const AllReferences all(tried, references, sample.cells);
    std::vector<std::vector<std::uint8_t>> flags(tried.size());
    parallel_for(tried.size(), [&](std::size_t at) {
        if (owner(at) == comm.rank()) flags[at] = flag_sample(sample, tried[at], all, sets[at]);
    });
    for (std::size_t at = 0; at < examined.size(); ++at) {
        comm.broadcast(flags[at], owner(at));
        record(survey.merges[examined[at]], std::move(flags[at]), survey.cells.size(), options.only50);
    }
    return survey;
}

}  // namespace untwin
