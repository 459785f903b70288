#include "numeric/linalg/simplex.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "base/range.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/linalg/simplex.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

#include "numeric/linalg/lane_bits-inl.hpp"

#ifndef UNTWIN_SIMPLEX_ONCE
#define UNTWIN_SIMPLEX_ONCE
namespace untwin {
namespace {

constexpr std::size_t width_multiple = 16;

}  // namespace
}  // namespace untwin
#endif

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;
constexpr std::size_t lanes = hn::MaxLanes(Doubles());
constexpr double tolerance = 1e-9;

using Tableau = SimplexSolver::Tableau;

const Tableau::State& base_of(const Tableau& tableau) {
    return tableau.follows_first ? tableau.first : tableau.start;
}

/// out = from + the multiples of the first `count` terms.
HWY_INLINE void add_terms(const Tableau& tableau, std::size_t count, const double* from, double* out) {
    const Doubles tag;
    constexpr std::size_t vectors = width_multiple / lanes;
    for (std::size_t first = 0; first < tableau.outputs.size(); first += width_multiple) {
        hn::Vec<Doubles> sums[vectors];
        for (std::size_t at = 0; at < vectors; ++at) sums[at] = hn::Load(tag, from + first + at * lanes);
        for (std::size_t term = 0; term < count; ++term) {
            for (std::size_t at = 0; at < vectors; ++at)
                sums[at] = hn::MulAdd(hn::Set(tag, tableau.multiples[term]),
                                      hn::Load(tag, tableau.terms[term] + first + at * lanes), sums[at]);
        }
        for (std::size_t at = 0; at < vectors; ++at) hn::Store(sums[at], tag, out + first + at * lanes);
    }
}

/// Sets `row` to that of the matrix after all pivots.
HWY_INLINE void find_row(Tableau& tableau, std::size_t index, double* row) {
    for (std::size_t pivot = 0; pivot < tableau.pivots; ++pivot) {
        tableau.terms[pivot] = tableau.vectors.row(pivot).data();
        tableau.multiples[pivot] = tableau.terms[pivot][index] * tableau.factors[pivot];
    }
    add_terms(tableau, tableau.pivots, base_of(tableau).matrix.row(index).data(), row);
}

/// What the outer products leave out of the diagonal.
HWY_INLINE double rest_of_diagonal(const Tableau& tableau, std::size_t index) {
    return base_of(tableau).signs[index] - tableau.signs[index];
}

/// Makes the matrix after all pivots the first.
void settle(Tableau& tableau) {
    tableau.first.swept.clear();
    for (std::size_t index = 0; index < tableau.first.matrix.rows(); ++index) {
        if (tableau.signs[index] > 0) tableau.first.swept.push_back(index);
        find_row(tableau, index, tableau.first.matrix.row(index).data());
        tableau.first.matrix(index, index) += rest_of_diagonal(tableau, index);
    }
    tableau.first.signs = tableau.signs;
    tableau.follows_first = true;
    tableau.pivots = 0;
}

HWY_INLINE void sweep_outputs(Tableau& tableau, std::size_t pivot) {
    const Doubles tag;
    const std::span outputs = tableau.outputs;
    const double* vector = tableau.vectors.row(pivot).data();
    const auto multiple = hn::Set(tag, outputs[tableau.indices[pivot]] * tableau.factors[pivot]);
    for (std::size_t at = 0; at < outputs.size(); at += lanes)
        hn::Store(hn::MulAdd(multiple, hn::Load(tag, vector + at), hn::Load(tag, &outputs[at])), tag,
                  &outputs[at]);
}

/// Adds `amount` to one number, by a whole vector, since the next load of it would wait for a narrower store.
HWY_INLINE void add_at(double* numbers, std::size_t index, double amount) {
    const Doubles tag;
    double* const vector = numbers + index / lanes * lanes;
    const auto is_it =
        hn::Eq(hn::Iota(tag, 0), hn::Set(tag, static_cast<double>(static_cast<int>(index % lanes))));
    hn::Store(hn::Add(hn::Load(tag, vector), hn::IfThenElseZero(is_it, hn::Set(tag, amount))), tag, vector);
}

/// Returns false, and changes nothing, where the column depends on those of the support.
bool pivot(Tableau& tableau, std::size_t index) {
    if (tableau.pivots == tableau.vectors.rows()) settle(tableau);
    double* const vector = tableau.vectors.row(tableau.pivots).data();
    find_row(tableau, index, vector);
    const double rest = rest_of_diagonal(tableau, index);
    const double diagonal = vector[index] + rest;
    const double sign = tableau.signs[index];
    if (!(tableau.unconstrained[index] - sign * diagonal > 1e-13)) return false;
    add_at(vector, index, rest + sign);
    add_at(tableau.signs.data(), index, -2 * sign);
    tableau.indices[tableau.pivots] = index;
    tableau.factors[tableau.pivots] = -1 / diagonal;
    sweep_outputs(tableau, tableau.pivots++);
    return true;
}

/// The index of the most negative weight or slope, or with `first` of the first negative one; -1 at the
/// optimum.
HWY_INLINE std::ptrdiff_t find_negative(const Tableau& tableau, bool first) {
    const Doubles tag;
    const std::size_t width = tableau.outputs.size();
    const auto load = [&](std::size_t at) HWY_ATTR {
        return hn::MulAdd(hn::Load(tag, &tableau.outputs[at]), hn::Load(tag, &tableau.signs[at]),
                          hn::Load(tag, &tableau.unconstrained[at]));
    };
    auto bound = hn::Set(tag, -tolerance);
    for (std::size_t at = 0; !first && at < width; at += lanes) bound = hn::Min(bound, load(at));
    if (!first && hn::AllTrue(tag, hn::Eq(bound, hn::Set(tag, -tolerance)))) return -1;
    bound = hn::MinOfLanes(tag, bound);
    for (std::size_t block = 0; block < width; block += 64) {
        const std::uint64_t reaching =
            passing_bits(tag, block, width, [&](std::size_t at) HWY_ATTR { return hn::Le(load(at), bound); });
        if (reaching != 0) return static_cast<std::ptrdiff_t>(block) + std::countr_zero(reaching);
    }
    return -1;
}

/// The outputs for `products` after the pivots so far.
void find_outputs(Tableau& tableau, std::span<const double> products) {
    const Tableau::State& base = base_of(tableau);
    const std::size_t size = products.size();
    double* __restrict const outputs = tableau.outputs.data();
    for (std::size_t index = 0; index < size; ++index)
        outputs[index] = base.signs[index] > 0 ? 0 : products[index];
    outputs[size] = base.signs[size] > 0 ? 0 : 1;
    const std::size_t count = base.swept.size();
    for (std::size_t term = 0; term < count; ++term) {
        const std::size_t index = base.swept[term];
        tableau.terms[term] = base.matrix.row(index).data();
        tableau.multiples[term] = index < size ? -products[index] : -1;
    }
    add_terms(tableau, count, tableau.outputs.data(), tableau.outputs.data());
    for (std::size_t pivot = 0; pivot < tableau.pivots; ++pivot) sweep_outputs(tableau, pivot);
}

}  // namespace

bool pivot_to_optimum(Tableau& tableau, std::span<const double> products, SimplexSolver::Start start) {
    using enum SimplexSolver::Start;
    const std::size_t size = products.size();
    if (start == afresh) tableau.follows_first = false;
    if (start != afresh && !tableau.follows_first) settle(tableau);
    if (start != from_last) {
        tableau.pivots = 0;
        tableau.signs = base_of(tableau).signs;
    }
    find_outputs(tableau, products);
    if (start == afresh) {
        pivot(tableau, std::ranges::max_element(products) - products.begin());
        pivot(tableau, size);
    }
    for (std::size_t pivots = 0; pivots < 100 * size; ++pivots) {
        // Taking the most negative is fastest, but only taking the first (Murty's rule) cannot cycle.
        const std::ptrdiff_t index = find_negative(tableau, pivots > 4 * size);
        if (index < 0) return true;
        if (!pivot(tableau, index)) break;
    }
    return false;
}

}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(pivot_to_optimum);

SimplexSolver::SimplexSolver(const Table<double>& gram) {
    const std::size_t size = gram.rows();
    const std::size_t width = round_up(size + 1, width_multiple);
    Table<double> start(size + 1, width);
    for (std::size_t row = 0; row < size; ++row) {
        // A constant changes nothing where the weights sum to one, and lets a column of zeros be a pivot.
        for (std::size_t column = 0; column < size; ++column) start(row, column) = gram(row, column) + 1;
        start(row, size) = start(size, row) = 1;
    }
    tableau_.first = tableau_.start = {std::move(start), Buffer<double>(width, -1)};
    const std::size_t most_pivots = size + 16;
    tableau_.vectors = Table<double>(most_pivots, width);
    tableau_.indices.resize(most_pivots);
    tableau_.factors.resize(most_pivots);
    tableau_.terms.resize(most_pivots);
    tableau_.multiples.resize(most_pivots);
    tableau_.outputs.assign(width, 0);
    tableau_.unconstrained.assign(size, 0);
    tableau_.unconstrained.resize(width, std::numeric_limits<double>::infinity());
}

bool SimplexSolver::solve(std::span<const double> products, std::span<double> weights, Start start) {
    const auto solve_from = [&](Start from) {
        return HWY_DYNAMIC_DISPATCH(pivot_to_optimum)(tableau_, products, from);
    };
    // A run can pass through supports that are nearly dependent, and keeps their rounding errors.
    may_go_on_ = (may_go_on_ && start != Start::afresh && solve_from(start)) || solve_from(Start::afresh);
    for (std::size_t column = 0; column < weights.size(); ++column)
        weights[column] = (0.5 + 0.5 * tableau_.signs[column]) * std::max(tableau_.outputs[column], 0.0);
    if (may_go_on_) return true;
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight /= sum;
    return false;
}

}  // namespace untwin
#endif
