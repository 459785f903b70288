#include "methods/scored/rescue/profiles.hpp"

#include <algorithm>
#include <array>

#include "methods/scored/droplets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/scored/rescue/profiles.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "numeric/linalg/lane_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace untwin::scoring::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, column_multiple>;
using Words = hn::RebindToUnsigned<Floats>;
constexpr std::size_t lanes = hn::MaxLanes(Floats());
constexpr std::size_t pairs = FineProfiles::states / 2;
/// One standard deviation.
constexpr float least_deviance = 1;

/// A gene has a term for each two states. `Vectors` vectors of terms, from `first` on, are added neighbour to
/// neighbour into one, which is the same order for any width.
template <std::size_t Vectors>
HWY_INLINE hn::Vec<Floats> sum_terms(const std::uint32_t* shares, const GeneId* genes, const float* molecules,
                                     std::size_t first) {
    const Floats tag;
    if constexpr (Vectors == 1) {
        const std::size_t pair = first * lanes % pairs;
        const auto words = hn::Load(Words(), shares + genes[first * lanes / pairs] * pairs + pair);
        const auto even = hn::BitCast(tag, hn::ShiftLeft<16>(words));
        const auto odd = hn::BitCast(tag, hn::And(words, hn::Set(Words(), 0xffff0000U)));
        return hn::MulAdd(even, hn::LoadU(tag, molecules + pair),
                          hn::Mul(odd, hn::LoadU(tag, molecules + pairs + pair)));
    } else {
        const auto low = sum_terms<Vectors / 2>(shares, genes, molecules, first);
        const auto high = sum_terms<Vectors / 2>(shares, genes, molecules, first + Vectors / 2);
#if HWY_TARGET == HWY_SCALAR
        return hn::Add(low, high);
#else
        return hn::Add(hn::ConcatEven(tag, high, low), hn::ConcatOdd(tag, high, low));
#endif
    }
}

/// `molecules` are those of the even states, then of the odd.
void expect_counts(const std::uint32_t* shares, std::span<const GeneId> genes, const float* molecules,
                   float* counts) {
    std::array<GeneId, lanes> last{};
    for (std::size_t at = 0; at < genes.size(); at += lanes) {
        const bool is_whole = at + lanes <= genes.size();
        if (!is_whole) std::ranges::copy(genes.subspan(at), last.begin());
        for (std::size_t ahead = at + 32; ahead < std::min(at + 32 + lanes, genes.size()); ++ahead)
            __builtin_prefetch(shares + genes[ahead] * pairs);
        hn::StoreU(sum_terms<pairs>(shares, is_whole ? &genes[at] : last.data(), molecules, 0), Floats(),
                   counts + at);
    }
}

HWY_INLINE hn::Vec<Floats> poisson_deviance(hn::Vec<Floats> count, hn::Vec<Floats> expected) {
    const auto half =
        hn::MulAdd(count, hn::Log(Floats(), hn::Div(count, expected)), hn::Sub(expected, count));
    return hn::IfThenElseZero(hn::Gt(count, expected), hn::Add(half, half));
}

/// Moves the genes that may be in surplus to the front, and returns their number. Their counts become
/// deviances, and what is expected becomes the deviances with no allowance for stray molecules. The lists are
/// padded with zeros, before and after.
std::size_t find_deviances(std::size_t size, GeneId* genes, float* counts, float* expected) {
    const Floats tag;
    std::size_t found = 0;
    const auto may_pass = [&](std::size_t at) HWY_ATTR {
        const auto count = hn::Min(hn::LoadU(tag, counts + at), hn::Set(tag, max_count));
        const auto usual = hn::MulAdd(hn::ZeroIfNegative(hn::LoadU(tag, expected + at)),
                                      hn::Set(tag, parameters.usual_fold), hn::Set(tag, 1e-4F));
        hn::StoreU(count, tag, counts + at);
        hn::StoreU(usual, tag, expected + at);
        // The deviance is under this bound, which most genes fail.
        const auto excess = hn::ZeroIfNegative(hn::Sub(count, usual));
        return hn::Gt(hn::Mul(excess, excess), hn::Mul(usual, hn::Set(tag, least_deviance)));
    };
    untwin::HWY_NAMESPACE::for_each_passing(tag, size, may_pass, [&](std::size_t at) {
        genes[found] = genes[at];
        counts[found] = counts[at];
        expected[found++] = expected[at];
    });
    std::fill(counts + found, counts + padded_columns(found), 1.0F);
    std::fill(expected + found, expected + padded_columns(found), 1.0F);
    for (std::size_t at = 0; at < padded_columns(found); at += lanes) {
        const auto count = hn::LoadU(tag, counts + at);
        const auto usual = hn::LoadU(tag, expected + at);
        const auto bare = poisson_deviance(count, usual);
        const auto passes = hn::Gt(bare, hn::Set(tag, least_deviance));
        const auto deviance =
            poisson_deviance(count, hn::Add(usual, hn::Set(tag, parameters.stray_molecules)));
        hn::StoreU(hn::IfThenElseZero(passes, deviance), tag, counts + at);
        hn::StoreU(hn::IfThenElseZero(passes, bare), tag, expected + at);
    }
    return found;
}

}  // namespace
}  // namespace untwin::scoring::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin::scoring {

HWY_EXPORT(expect_counts);
HWY_EXPORT(find_deviances);

namespace {

/// The places of the `count` largest of the padded `values`, of those above zero. Later ones win a tie.
std::vector<std::uint32_t> largest_of(std::span<const float> values, std::size_t count) {
    const float bound = values.size() > count ? bound_of_largest(values, count) : 0;
    std::vector<std::uint32_t> places(count + 1);
    std::size_t found = 0;
    for (std::uint32_t at = 0; at < values.size(); ++at) {
        places[found] = at;
        found += values[at] > bound ? 1 : 0;
    }
    for (auto at = static_cast<std::uint32_t>(values.size()); bound > 0 && found < count && at-- > 0;) {
        places[found] = at;
        found += values[at] == bound ? 1 : 0;
    }
    places.resize(found);
    return places;
}

}  // namespace

void FineProfiles::expect(std::span<const GeneId> genes, std::span<const float> molecules,
                          Buffer<float>& counts) const {
    std::array<float, states> sorted{};
    for (std::size_t state = 0; state < states; ++state)
        sorted[state % 2 * (states / 2) + state / 2] = molecules[state];
    counts.resize(padded_columns(genes.size()));
    std::fill(counts.begin() + std::ssize(genes), counts.end(), 0.0F);
    HWY_DYNAMIC_DISPATCH(expect_counts)(shares_.values().data(), genes, sorted.data(), counts.data());
}

Surplus surplus_of(SurplusScratch& droplet, float total) {
    auto& [genes, counts, expected] = droplet;
    genes.resize(expected.size(), 0);
    counts.resize(expected.size(), 0);
    const std::size_t found = padded_columns(
        HWY_DYNAMIC_DISPATCH(find_deviances)(genes.size(), genes.data(), counts.data(), expected.data()));
    const auto deviances = std::span(counts).first(found);
    Surplus surplus{total, 0, {}};
    for (const std::uint32_t at : largest_of(deviances, parameters.summed_genes))
        surplus.deviance += std::min(deviances[at], parameters.most_deviance);
    const auto listed = largest_of(std::span(expected).first(found), parameters.listed_genes);
    surplus.genes.reserve(listed.size());
    for (const std::uint32_t at : listed) surplus.genes.push_back({genes[at], deviances[at]});
    return surplus;
}

}  // namespace untwin::scoring
#endif
