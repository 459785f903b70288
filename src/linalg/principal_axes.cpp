#include "untwin/linalg/principal_axes.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "untwin/core/parallel.hpp"
#include "untwin/core/random.hpp"
#include "untwin/linalg/kernels.hpp"
#include "untwin/matrix/gene_filter.hpp"
#include "untwin/shard/shard.hpp"

namespace untwin {
namespace {

constexpr std::size_t rows_per_task = 96;
constexpr std::size_t spare_axes = 8;

struct Spectrum {
    /// Descending; zero where lost in rounding.
    std::vector<double> values;
    /// In columns.
    Table<float> vectors;
};

/// Of the products of the table's columns with one another.
Spectrum column_spectrum(const Table<float>& table) {
    const std::size_t width = table.columns();
    const auto size = static_cast<Eigen::Index>(width);
    Eigen::MatrixXd products = Eigen::MatrixXd::Zero(size, size);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const float* values = table.row(row).data();
        for (Eigen::Index i = 0; i < size; ++i) {
            for (Eigen::Index j = i; j < size; ++j) products(j, i) += double{values[i]} * values[j];
        }
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(products);
    Spectrum spectrum{std::vector<double>(width), Table<float>(width, width)};
    for (Eigen::Index axis = 0; axis < size; ++axis) {
        const double value = solver.eigenvalues()(size - 1 - axis);
        if (value <= 1e-11 * solver.eigenvalues()(size - 1)) break;
        spectrum.values[axis] = value;
        for (Eigen::Index i = 0; i < size; ++i) {
            spectrum.vectors(i, axis) = static_cast<float>(solver.eigenvectors()(i, size - 1 - axis));
        }
    }
    return spectrum;
}

Table<float> product(const Table<float>& left, const Table<float>& right) {
    auto result = Table<float>::unset(left.rows(), right.columns());
    multiply(left.values(), right, result.values());
    return result;
}

Table<float> orthonormal(const Table<float>& table) {
    Spectrum spectrum = column_spectrum(table);
    for (std::size_t axis = 0; axis < table.columns() && spectrum.values[axis] > 0; ++axis) {
        const auto scale = static_cast<float>(1 / std::sqrt(spectrum.values[axis]));
        for (std::size_t i = 0; i < table.columns(); ++i) spectrum.vectors(i, axis) *= scale;
    }
    return product(table, spectrum.vectors);
}

/// Each rank multiplies its own `range` of its `rows`, and all get all.
Table<float> product(const SparseCells& rows, Range range, const Table<float>& right, const Comm& comm) {
    auto result = Table<float>::unset(range.size(), right.columns());
    parallel_ranges(range.size(), rows_per_task, [&](Range part) {
        for (std::size_t at = part.begin; at < part.end; ++at)
            project(rows[range.begin + at], right, result.row(at));
    });
    return gather_all(comm, std::move(result));
}

Table<float> centred(Table<float> table) {
    std::vector<double> sums(table.columns());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        for (std::size_t column = 0; column < sums.size(); ++column) sums[column] += table(row, column);
    }
    for (double& sum : sums) sum /= static_cast<double>(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        for (std::size_t column = 0; column < sums.size(); ++column)
            table(row, column) -= static_cast<float>(sums[column]);
    }
    return table;
}

}  // namespace

void PrincipalAxes::locate(CellView cell, std::span<float> out) const {
    project(cell, axes, out);
    for (std::size_t axis = 0; axis < centre.size(); ++axis) out[axis] -= centre[axis];
}

PrincipalAxes principal_axes(const SparseCells& cells, const PrincipalAxesOptions& options,
                             const Comm& comm) {
    const Range my_genes = comm.share(cells.gene_count);
    const SparseCells by_gene =
        comm.size() == 1 ? transposed(cells) : transposed(select_genes(cells, indices_of(my_genes)));
    const auto cell_count = static_cast<double>(cells.size());
    std::vector<float> means(my_genes.size());
    for (std::size_t gene = 0; gene < means.size(); ++gene)
        means[gene] = static_cast<float>(by_gene[gene].total() / cell_count);
    means = comm.gather_all(means);

    auto basis = Table<float>::unset(cells.gene_count, padded_columns(options.components + spare_axes));
    Rng rng(options.seed, "principal axes");
    for (float& value : basis.values()) value = static_cast<float>(rng.uniform() - 0.5);
    const auto coordinates = [&] { return centred(product(cells, comm.share(cells.size()), basis, comm)); };
    for (std::size_t iteration = 0; iteration < options.iterations; ++iteration) {
        // The coordinates are centred, so the genes' means drop out of the product with the transpose.
        basis = orthonormal(product(by_gene, {0, by_gene.size()}, coordinates(), comm));
    }
    const Spectrum spectrum = column_spectrum(coordinates());
    const Table<float> axes = product(basis, spectrum.vectors);

    PrincipalAxes result{Table<float>(cells.gene_count, padded_columns(options.components)), means, {}, {}};
    for (std::size_t gene = 0; gene < cells.gene_count; ++gene) {
        std::copy_n(axes.row(gene).begin(), options.components, result.axes.row(gene).begin());
    }
    result.centre.resize(result.axes.columns());
    if (!means.empty()) multiply(means, result.axes, result.centre);
    for (std::size_t axis = 0; axis < options.components; ++axis) {
        result.variances.push_back(spectrum.values[axis] / std::max(cell_count - 1, 1.0));
    }
    return result;
}

}  // namespace untwin
