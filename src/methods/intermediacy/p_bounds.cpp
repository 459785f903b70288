#include "methods/intermediacy/p_bounds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/buffer.hpp"
#include "base/range.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/intermediacy/p_bounds.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;

constexpr double most_squared_deviate = 36;
constexpr double tail_beyond = 4e-9;
constexpr std::size_t nodes_per_unit = 128;

/// Both tails of the normal distribution at evenly spaced deviates from 0 to 7, and their slopes.
struct Nodes {
    Nodes() {
        for (std::size_t node = 0; node < tails.size(); ++node) {
            const double at = static_cast<double>(node) / nodes_per_unit;
            tails[node] = std::erfc(at / std::numbers::sqrt2);
            slopes[node] = -std::exp(-at * at / 2) * std::sqrt(2 / std::numbers::pi);
        }
    }
    std::array<double, 7 * nodes_per_unit + 1> tails{};
    std::array<double, 7 * nodes_per_unit + 1> slopes{};
};

/// To eight digits, by Taylor's series from the nearest node.
HWY_INLINE hn::Vec<Doubles> normal_tails(hn::Vec<Doubles> deviate, const Nodes& nodes) {
    const auto all = [](double value) HWY_ATTR { return hn::Set(Doubles(), value); };
    const auto nearest = hn::Round(deviate * all(nodes_per_unit));
    const auto node = hn::ConvertTo(hn::RebindToSigned<Doubles>(), nearest);
    const auto at = nearest * all(1.0 / nodes_per_unit);
    const auto step = deviate - at;
    return hn::GatherIndex(Doubles(), nodes.tails.data(), node) +
           hn::GatherIndex(Doubles(), nodes.slopes.data(), node) * step *
               (all(1) + step * (step * (at * at - all(1)) * all(1.0 / 6) - at * all(0.5)));
}

/// Hill (1970), "Algorithm 395: Student's t-distribution", turns t into a normal deviate.
void bound_p_values(BoundedTests& tests) {
    static const Nodes nodes;
    const Doubles tag;
    const auto all = [](double value) HWY_ATTR { return hn::Set(Doubles(), value); };
    const std::size_t padded = round_up(tests.df.size(), hn::Lanes(tag));
    tests.t_squared.resize(padded, 0);
    tests.df.resize(padded, 10);
    tests.low.resize(padded);
    tests.high.resize(padded);
    const double* const t_squared = tests.t_squared.data();
    const double* const freedom = tests.df.data();
    double* const lows = tests.low.data();
    double* const highs = tests.high.data();
    for (std::size_t at = 0; at < padded; at += hn::Lanes(tag)) {
        const auto has_few = hn::Lt(hn::Load(tag, &freedom[at]), all(10));
        const auto df = hn::Max(hn::Load(tag, &freedom[at]), all(10));
        const auto a = df - all(0.5);
        const auto y = hn::Min(all(most_squared_deviate),
                               a * hn::Log1p(tag, hn::Min(hn::Load(tag, &t_squared[at]) / df, all(1e6))));
        const auto b = all(48) * a * a;
        const auto bottom = all(0.8) * y * y + all(100) + b;
        const auto top = ((all(-0.4) * y - all(3.3)) * y - all(24)) * y - all(85.5);
        const auto p =
            normal_tails(((top + (y + all(3)) * bottom) / (bottom * b) + all(1)) * hn::Sqrt(y), nodes);
        const auto error = p * hn::IfThenElse(hn::Lt(df, all(20)), all(5e-4), all(2e-6));
        const auto within = hn::Lt(y, all(most_squared_deviate));
        hn::Store(hn::IfThenZeroElse(has_few, hn::IfThenElseZero(within, p - error)), tag, &lows[at]);
        hn::Store(hn::IfThenElse(has_few, all(1), hn::IfThenElse(within, p + error, all(tail_beyond))), tag,
                  &highs[at]);
    }
}

}  // namespace
}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(bound_p_values);

void BoundedTests::bound() {
    HWY_DYNAMIC_DISPATCH(bound_p_values)(*this);
}

}  // namespace untwin
#endif
