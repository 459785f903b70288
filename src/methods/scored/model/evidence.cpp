#include "methods/scored/model/evidence.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/order.hpp"
#include "base/parallel.hpp"
#include "numeric/linalg/cell_space.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t droplets_per_task = 64;
constexpr std::size_t axis_iterations = 6;
/// A smaller one is the rounding of the levels.
constexpr float least_residual = 0.1F;
/// As many rows of levels as stay in the fastest cache.
constexpr std::size_t droplets_per_batch = 8;

}  // namespace

Embedding::Embedding(const Shard& counts, std::span<const double> totals, const ModelGenes& genes,
                     std::span<const CellId> cells)
    : depth_(static_cast<float>(std::clamp(quantile(select_items(totals, cells), 0.5), 1.0, 1e12))),
      row_length_(row_length(genes.size())),
      loadings_(components + 1, genes.size()) {
    const PrincipalAxes axes = CellSpace({counts, totals, depth_}, cells, genes.ids(),
                                         {.components = components, .iterations = axis_iterations})
                                   .axes;
    centre_ = axes.centre;
    std::vector<float> weights(row_length_);
    for (std::size_t axis = 0; axis <= components; ++axis) {
        std::ranges::copy(axis < components ? column_of(axes.axes, axis) : axes.means, weights.begin());
        loadings_.set(axis, weights);
    }
    for (const float mean : axes.means) mean_squares_ += mean * mean;
}

Described Embedding::describe(const DropletSource& droplets) const {
    Described result{Table<Damped>::unset(droplets.size, row_length_),
                     Table<float>::unset(droplets.size, evidence_columns)};
    parallel_ranges(droplets.size, droplets_per_task, [&](Range task) {
        Buffer<Count> counts(row_length_);
        auto normalised = Table<Normalised>::unset(droplets_per_batch, row_length_);
        const auto rows = row_starts(normalised, {0, droplets_per_batch});
        Table<float> products(droplets_per_batch, components + 1);
        for (std::size_t first = task.begin; first < task.end; first += droplets_per_batch) {
            const std::size_t size = std::min(droplets_per_batch, task.end - first);
            for (std::size_t at = 0; at < size; ++at) {
                const float total = droplets.make(first + at, counts);
                const LevelSums sums = take_levels(
                    counts, depth_ / total, result.damped.row(first + at).data(), normalised.row(at).data());
                const auto evidence = result.evidence.row(first + at);
                std::ranges::fill(evidence, 0);
                evidence[column::size] = std::log(1 + sums.damped);
                evidence[column::genes] = std::log(1 + sums.genes);
                evidence[column::molecules] = std::log(total);
                evidence[column::residual] = sums.normalised_squares + mean_squares_;
            }
            loadings_.multiply(std::span(rows).first(size), products);
            for (std::size_t at = 0; at < size; ++at) {
                const auto evidence = result.evidence.row(first + at);
                float residual = evidence[column::residual] - 2 * products(at, components);
                for (std::size_t axis = 0; axis < components; ++axis) {
                    evidence[axis] = products(at, axis) - centre_[axis];
                    residual -= evidence[axis] * evidence[axis];
                }
                evidence[column::residual] = std::log(std::max(residual, least_residual));
            }
        }
    });
    return result;
}

Described Embedding::describe_shared(const Comm& comm, const Droplets& droplets) const {
    Described mine = describe(droplets.source(comm.share(droplets.size())));
    return {gather_all(comm, std::move(mine.damped)), gather_all(comm, std::move(mine.evidence))};
}

std::vector<Spread> spreads_of(const Table<float>& evidence) {
    std::array<double, evidence_columns> sums{};
    std::array<double, evidence_columns> squares{};
    for (std::size_t row = 0; row < evidence.rows(); ++row) {
        for (std::size_t at = 0; at < evidence_columns; ++at) {
            const double value = evidence(row, at);
            sums[at] += value;
            squares[at] += value * value;
        }
    }
    const auto count = static_cast<double>(evidence.rows());
    std::vector<Spread> spreads(evidence_columns);
    for (std::size_t at = 0; at < evidence_columns; ++at) {
        const double variance = std::max(0.0, squares[at] - sums[at] * sums[at] / count) / count;
        spreads[at] = {static_cast<float>(sums[at] / count), static_cast<float>(std::sqrt(variance) + 1e-3)};
    }
    return spreads;
}

std::vector<float> column_of(const Table<float>& evidence, std::size_t column) {
    std::vector<float> values(evidence.rows());
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = evidence(row, column);
    return values;
}

}  // namespace untwin::scoring
