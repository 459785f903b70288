#include "methods/decon/deconvolve.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "base/sum_terms.hpp"
#include "methods/decon/references.hpp"

#include "numeric/linalg/kernels.hpp"

namespace untwin {
namespace {

constexpr std::size_t cells_per_task = 256;
constexpr std::size_t pairs_per_task = 1024;

/// Parents are drawn at random, and so are seldom in the cache.
void prefetch(CellView cell) {
    for (std::size_t at = 0; at < cell.size(); at += 64 / sizeof(float)) {
        __builtin_prefetch(&cell.genes[at]);
        __builtin_prefetch(&cell.values[at]);
    }
}

}  // namespace

CellMoments moments_of(std::span<const CellView> cells) {
    CellMoments moments{std::vector<double>(cells.size()), std::vector<double>(cells.size())};
    parallel_ranges(cells.size(), cells_per_task, [&](Range range) {
        for (std::size_t cell = range.begin; cell < range.end; ++cell) {
            const auto values = cells[cell].values;
            moments.sums[cell] = cells[cell].total();
            moments.squares[cell] = sum_terms<double>(
                values.size(), [&](std::size_t at) { return double{values[at]} * values[at]; });
        }
    });
    return moments;
}

void multiply_pairs(std::span<const CellView> cells, std::size_t genes,
                    const std::vector<std::span<CellPair>>& lists) {
    // Pairs with one first cell go together, which is then spread out only once.
    std::vector<std::size_t> starts(cells.size() + 1);
    for (const auto list : lists) {
        for (const CellPair& pair : list) ++starts[pair.first + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<CellPair*> pairs(starts.back());
    for (const auto list : lists) {
        for (CellPair& pair : list) pairs[starts[pair.first]++] = &pair;
    }
    parallel_ranges(pairs.size(), pairs_per_task, [&](Range range) {
        std::vector<float> dense(genes);
        for (std::size_t index = range.begin; index < range.end; ++index) {
            CellPair& pair = *pairs[index];
            __builtin_prefetch(pairs[std::min(index + 8, range.end - 1)]);
            prefetch(cells[pairs[std::min(index + 1, range.end - 1)]->second]);
            if (index == range.begin || pair.first != pairs[index - 1]->first) {
                const CellView first = cells[pair.first];
                std::ranges::fill(dense, 0);
                for (std::size_t at = 0; at < first.size(); ++at) dense[first.genes[at]] = first.values[at];
            }
            const CellView second = cells[pair.second];
            pair.product = sum_terms<double>(second.size(), [&](std::size_t at) {
                return double{second.values[at]} * dense[second.genes[at]];
            });
        }
    });
}

Deconvolver::Deconvolver(const Table<double>& references)
    : by_gene_(references.columns(), padded_columns(references.rows())), gram_(correlations(references)) {
    for (std::size_t reference = 0; reference < references.rows(); ++reference) {
        for (std::size_t gene = 0; gene < references.columns(); ++gene)
            by_gene_(gene, reference) = references(reference, gene);
    }
}

CellSummaries Deconvolver::summarise(std::span<const CellView> cells, CellMoments moments) const {
    CellSummaries summaries{std::move(moments), Table<double>::unset(cells.size(), by_gene_.columns())};
    parallel_ranges(cells.size(), cells_per_task, [&](Range range) {
        for (std::size_t cell = range.begin; cell < range.end; ++cell)
            project(cells[cell], by_gene_, summaries.products.row(cell));
    });
    return summaries;
}

Table<Share> Deconvolver::profiles(const CellSummaries& cells) const {
    auto result = Table<Share>::unset(cells.size(), references());
    PerThread<Worker> workers([&] { return Worker(*this); });
    parallel_ranges(result.rows(), cells_per_task, [&](Range range) {
        Worker& worker = workers.local();
        for (std::size_t cell = range.begin; cell < range.end; ++cell) {
            worker.mix(cells[cell], cells[cell], 0, 1, SimplexSolver::Start::afresh, result.row(cell));
        }
    });
    return result;
}

Deconvolver::Worker::Worker(const Deconvolver& model)
    : model_(model), solver_(model.gram_), products_(model.references()), weights_(model.references()) {}

void Deconvolver::Worker::mix(const CellSummary& first, const CellSummary& second, double product,
                              double weight, SimplexSolver::Start start, std::span<Share> profile) {
    const double rest = 1 - weight;
    const double sum = weight * first.sum + rest * second.sum;
    const double squares =
        weight * weight * first.squares + rest * rest * second.squares + 2 * weight * rest * product;
    // The references are centred, so z-scoring the mix only scales its products with them.
    const double spread = squares - sum * sum / static_cast<double>(model_.genes());
    const double scale = spread > 0 ? 1 / std::sqrt(spread) : 0;
    for (std::size_t at = 0; at < products_.size(); ++at)
        products_[at] = scale * (weight * first.products[at] + rest * second.products[at]);
    if (!solver_.solve(products_, weights_, start)) ++model_.unconverged_;
    for (std::size_t at = 0; at < weights_.size(); ++at)
        profile[at] = static_cast<Share>((static_cast<std::int32_t>(2e4 * weights_[at]) + 1) / 2);
}

bool is_flat(CellView cell, std::size_t genes) {
    if (cell.size() < genes) return cell.size() == 0;
    return std::ranges::adjacent_find(cell.values, std::not_equal_to()) == cell.values.end();
}

}  // namespace untwin
