#include "methods/decon/synthetic.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace untwin {

std::vector<ParentSet> reference_pairs(std::size_t references) {
    std::vector<ParentSet> sets;
    for (std::int32_t first = 0; std::cmp_less(first, references); ++first) {
        for (std::int32_t second = first + 1; std::cmp_less(second, references); ++second)
            sets.push_back({first, second, {}});
    }
    return sets;
}

std::vector<std::vector<CellId>> cells_of_references(const Merge& merge,
                                                     std::span<const std::int32_t> clusters) {
    std::vector<std::vector<CellId>> cells(merge.references());
    for (CellId cell = 0; cell < clusters.size(); ++cell) {
        if (const auto reference = merge.reference_of[clusters[cell]]; reference >= 0)
            cells[reference].push_back(cell);
    }
    return cells;
}

void draw_parents(ParentSet& set, const std::vector<std::vector<CellId>>& cells_of, std::size_t count,
                  Rng rng) {
    const auto& first = cells_of[set.reference1];
    const auto& second = cells_of[set.reference2];
    set.pairs.resize(count);
    for (CellPair& pair : set.pairs) {
        pair.first = first[rng.below(first.size())];
        pair.second = second[rng.below(second.size())];
    }
}

std::vector<std::span<CellPair>> pairs_of(std::span<ParentSet> sets) {
    std::vector<std::span<CellPair>> lists;
    for (ParentSet& set : sets) lists.emplace_back(set.pairs);
    return lists;
}

Table<double> synthetic_profiles(const Deconvolver& model,
                                 const std::function<CellSummary(CellId)>& summary_of,
                                 std::span<const ParentSet> sets, std::size_t mixture_count) {
    Table<double> means(sets.size() * mixture_count, model.references());
    PerThread<Deconvolver::Worker> workers([&] { return Deconvolver::Worker(model); });
    parallel_for(sets.size(), [&](std::size_t set) {
        const auto& pairs = sets[set].pairs;
        Deconvolver::Worker& worker = workers.local();
        std::vector<Share> profile(model.references());
        Table<std::int64_t> sums(mixture_count, model.references());
        auto start = SimplexSolver::Start::afresh;
        for (const CellPair& pair : pairs) {
            const CellSummary first = summary_of(pair.first);
            const CellSummary second = summary_of(pair.second);
            // By falling weight, so that each fit starts near its end.
            for (const std::size_t mixture : {1, 0, 2}) {
                if (mixture >= mixture_count) continue;
                worker.mix(first, second, pair.product, mixtures[mixture].weight,
                           std::exchange(start, SimplexSolver::Start::from_last), profile);
                for (std::size_t at = 0; at < profile.size(); ++at) sums(mixture, at) += profile[at];
            }
            start = SimplexSolver::Start::from_first;
        }
        std::ranges::transform(sums.values(), &means(set * mixture_count, 0), [&](std::int64_t sum) {
            return static_cast<double>(sum) / (100 * static_cast<double>(pairs.size()));
        });
    });
    return means;
}

}  // namespace untwin
