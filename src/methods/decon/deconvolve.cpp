#include "methods/decon/deconvolve.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/sum_terms.hpp"
#include "methods/decon/references.hpp"
#include "numeric/linalg/kernels.hpp"

namespace untwin {
namespace {

constexpr std::size_t cells_per_task = 256;

}  // namespace

CellSummaries summarise(std::span<const CellView> cells, const Table<double>& references) {
    Table<double> by_gene(references.columns(), padded_columns(references.rows()));
    for (std::size_t reference = 0; reference < references.rows(); ++reference) {
        for (std::size_t gene = 0; gene < references.columns(); ++gene)
            by_gene(gene, reference) = references(reference, gene);
    }
    CellSummaries summaries{Table<double>::unset(cells.size(), by_gene.columns()),
                            std::vector<double>(cells.size()), std::vector<double>(cells.size())};
    parallel_ranges(cells.size(), cells_per_task, [&](Range range) {
        for (std::size_t cell = range.begin; cell < range.end; ++cell) {
            const auto values = cells[cell].values;
            project(cells[cell], by_gene, summaries.products.row(cell));
            summaries.sums[cell] = cells[cell].total();
            summaries.squares[cell] = sum_terms<double>(
                values.size(), [&](std::size_t at) { return double{values[at]} * values[at]; });
        }
    });
    return summaries;
}

Deconvolver::Deconvolver(const Table<double>& references)
    : Deconvolver(correlations(references), references.columns()) {}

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
    const double spread = squares - sum * sum / static_cast<double>(model_.genes_);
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
