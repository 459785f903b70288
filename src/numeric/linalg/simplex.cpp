#include "numeric/linalg/simplex.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/range.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/linalg/simplex.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;
constexpr std::size_t lanes = hn::MaxLanes(Doubles());
constexpr double tolerance = 1e-9;

HWY_INLINE void add_multiple(double factor, const double* from, double* to, std::size_t count) {
    const Doubles tag;
    for (std::size_t at = 0; at < count; at += lanes) {
        hn::Store(hn::MulAdd(hn::Set(tag, factor), hn::Load(tag, from + at), hn::Load(tag, to + at)), tag,
                  to + at);
    }
}

void pivot(SimplexSolver::Tableau& tableau, std::size_t index) {
    const Doubles tag;
    const std::size_t width = tableau.current.columns();
    double* const rows = tableau.current.values().data();
    double* const own = rows + index * width;
    double* const change = tableau.pivot_row.data();
    const double reciprocal = 1 / own[index];
    // With one more at the pivot, the same update also sets each row's entry there.
    for (std::size_t at = 0; at < width; at += lanes) {
        const auto is_pivot =
            hn::Eq(hn::Iota(tag, static_cast<double>(at)), hn::Set(tag, static_cast<double>(index)));
        const auto value = hn::Add(hn::Load(tag, own + at), hn::IfThenElseZero(is_pivot, hn::Set(tag, 1)));
        hn::Store(hn::Mul(value, hn::Set(tag, -reciprocal)), tag, change + at);
        hn::Store(hn::IfThenElseZero(is_pivot, hn::Set(tag, -1)), tag, own + at);
    }
    for (std::size_t row = tableau.current.rows(); row-- > 0;)
        add_multiple(rows[row * width + index], change, rows + row * width, width);
    tableau.support[index] = 1 - tableau.support[index];
}

/// The index of the most negative weight or slope, or with `first` of the first negative one; -1 at the
/// optimum.
HWY_INLINE std::ptrdiff_t find_negative(const SimplexSolver::Tableau& tableau, bool first) {
    const Doubles tag;
    const auto outputs = tableau.current.row(tableau.current.rows() - 1);
    const auto load = [&](std::size_t at) HWY_ATTR {
        return hn::Add(hn::Load(tag, &outputs[at]), hn::Load(tag, &tableau.unconstrained[at]));
    };
    auto bound = hn::Set(tag, -tolerance);
    for (std::size_t at = 0; !first && at < outputs.size(); at += lanes) bound = hn::Min(bound, load(at));
    bound = hn::MinOfLanes(tag, bound);
    for (std::size_t at = 0; at < outputs.size(); at += lanes) {
        const auto lane = hn::FindFirstTrue(tag, hn::Le(load(at), bound));
        if (lane >= 0) return static_cast<std::ptrdiff_t>(at) + lane;
    }
    return -1;
}

}  // namespace

bool pivot_to_optimum(SimplexSolver::Tableau& tableau, std::span<const double> products, bool afresh) {
    const std::size_t size = products.size();
    if (afresh) {
        std::ranges::copy(tableau.start.values(), tableau.current.values().begin());
        std::ranges::fill(tableau.support, 0);
        pivot(tableau, std::ranges::max_element(products) - products.begin());
        pivot(tableau, size);
    }
    const auto outputs = tableau.current.row(size + 1);
    const Doubles tag;
    for (std::size_t at = 0; at < outputs.size(); at += lanes) {
        auto sum = hn::Load(tag, &tableau.current(size, at));
        for (std::size_t column = 0; column < size; ++column)
            sum = hn::MulAdd(hn::Set(tag, tableau.support[column] * products[column]),
                             hn::Load(tag, &tableau.current(column, at)), sum);
        hn::Store(sum, tag, &outputs[at]);
    }
    for (std::size_t column = 0; column < size; ++column)
        outputs[column] -= (1 - tableau.support[column]) * products[column];

    for (std::size_t pivots = 0; pivots < 100 * size; ++pivots) {
        // Taking the most negative is fastest, but only taking the first (Murty's rule) cannot cycle.
        const std::ptrdiff_t index = find_negative(tableau, pivots > 4 * size);
        if (index < 0) return true;
        if (!(tableau.current(index, index) > 1e-13)) break;
        pivot(tableau, index);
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
    const std::size_t width = round_up(size + 1, 8);
    Table<double> start(size + 2, width);
    for (std::size_t row = 0; row < size; ++row) {
        // A constant changes nothing where the weights sum to one, and lets a column of zeros be a pivot.
        for (std::size_t column = 0; column < size; ++column) start(row, column) = gram(row, column) + 1;
        start(row, size) = start(size, row) = 1;
    }
    tableau_ = {start, start, Buffer<double>(width, 0), Buffer<double>(width, 0),
                Buffer<double>(width, std::numeric_limits<double>::infinity())};
    std::fill_n(tableau_.unconstrained.begin(), size, 0);
}

bool SimplexSolver::solve(std::span<const double> products, std::span<double> weights, Start start) {
    // Rounding errors add up from pivot to pivot, so a long run starts again now and then.
    constexpr std::size_t longest_run = 100;
    if (start == Start::afresh || solves_since_start_ == longest_run) solves_since_start_ = 0;
    const bool optimal =
        HWY_DYNAMIC_DISPATCH(pivot_to_optimum)(tableau_, products, solves_since_start_++ == 0);
    const auto outputs = tableau_.current.row(products.size() + 1);
    for (std::size_t column = 0; column < weights.size(); ++column)
        weights[column] = tableau_.support[column] * std::max(outputs[column], 0.0);
    if (optimal) return true;
    solves_since_start_ = 0;
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight /= sum;
    return false;
}

}  // namespace untwin
#endif
