#include "numeric/linalg/principal_axes.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "numeric/cells/shard.hpp"
#include "numeric/linalg/kernels.hpp"

namespace untwin {
namespace {

/// Fixed, so that the order of the sums does not depend on ranks or threads.
constexpr std::size_t part_count = 8;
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

/// What `add` makes of a table of zeros for each part of the cells, summed over all parts. Collective.
Table<float> sum_over_parts(std::size_t cells, std::size_t rows, std::size_t columns, const Comm& comm,
                            const std::function<void(Range, Table<float>&)>& add) {
    const Range mine = comm.share(part_count);
    auto terms = Table<float>::unset(mine.size() * rows, columns);
    parallel_for(mine.size(), [&](std::size_t at) {
        Table<float> term(rows, columns);
        add(even_share(cells, mine.begin + at, part_count), term);
        std::ranges::copy(term.values(), terms.values().data() + at * term.values().size());
    });
    terms = gather_all(comm, std::move(terms));
    Table<float> total(rows, columns);
    const auto sums = total.values();
    for (std::size_t part = 0; part < part_count; ++part)
        std::ranges::transform(sums, terms.values().subspan(part * sums.size()), sums.begin(), std::plus());
    return total;
}

/// Collective.
Table<float> product(const PackedCells& cells, const Table<float>& right, const Comm& comm) {
    const Range mine = comm.share(cells.size());
    auto result = Table<float>::unset(mine.size(), right.columns());
    parallel_ranges(mine.size(), 128, [&](Range range) {
        for (std::size_t at = range.begin; at < range.end; ++at)
            project(cells.plain(mine.begin + at), right, result.row(at));
    });
    return gather_all(comm, std::move(result));
}

/// The mean cell's product with `axes`.
std::vector<float> centre_on(const Table<float>& axes, std::span<const float> means) {
    std::vector<float> centre(axes.columns());
    if (!means.empty()) multiply(means, axes, centre);
    return centre;
}

/// Rounding decides an eigenvector's sign, so each axis is turned until its larger loadings are positive.
Table<float> oriented(Table<float> axes) {
    for (std::size_t axis = 0; axis < axes.columns(); ++axis) {
        double cubes = 0;
        for (std::size_t gene = 0; gene < axes.rows(); ++gene)
            cubes += double{axes(gene, axis)} * axes(gene, axis) * axes(gene, axis);
        for (std::size_t gene = 0; cubes < 0 && gene < axes.rows(); ++gene) axes(gene, axis) *= -1;
    }
    return axes;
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

PrincipalAxes principal_axes(const PackedCells& cells, const PrincipalAxesOptions& options,
                             const Comm& comm) {
    const std::size_t genes = cells.gene_count();
    const auto cell_count = static_cast<double>(cells.size());
    const Table<float> totals =
        sum_over_parts(cells.size(), genes, 1, comm, [&](Range part, Table<float>& sums) {
            for (std::size_t cell = part.begin; cell < part.end; ++cell)
                cells.for_each(
                    cell, [sum = sums.values().data()](GeneId gene, float value) { sum[gene] += value; });
        });
    std::vector<float> means;
    for (const float total : totals.values()) means.push_back(static_cast<float>(total / cell_count));

    auto basis = Table<float>::unset(genes, padded_columns(options.components + spare_axes));
    Rng rng(options.seed, "principal axes");
    for (float& value : basis.values()) value = static_cast<float>(rng.uniform() - 0.5);
    for (std::size_t iteration = 0; iteration < options.iterations; ++iteration) {
        // The coordinates are centred, so the genes' means drop out of the product with the transpose.
        const auto centre = centre_on(basis, means);
        basis = orthonormal(
            sum_over_parts(cells.size(), genes, basis.columns(), comm, [&](Range part, Table<float>& sums) {
                std::vector<float> place(centre.size());
                for (std::size_t cell = part.begin; cell < part.end; ++cell) {
                    project(cells.plain(cell), basis, place);
                    std::ranges::transform(place, centre, place.begin(), std::minus());
                    scatter(cells.plain(cell), place, sums);
                }
            }));
    }
    const Spectrum spectrum = column_spectrum(centred(product(cells, basis, comm)));
    const Table<float> axes = oriented(product(basis, spectrum.vectors));

    PrincipalAxes result{Table<float>(genes, padded_columns(options.components)), means, {}, {}};
    for (std::size_t gene = 0; gene < genes; ++gene) {
        std::copy_n(axes.row(gene).begin(), options.components, result.axes.row(gene).begin());
    }
    result.centre = centre_on(result.axes, means);
    for (std::size_t axis = 0; axis < options.components; ++axis) {
        result.variances.push_back(spectrum.values[axis] / std::max(cell_count - 1, 1.0));
    }
    return result;
}

}  // namespace untwin
