#include "methods/scored/model/synthetic.hpp"

#include <algorithm>
#include <cmath>

#include "methods/scored/weighted_sampler.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/scored/model/synthetic.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace untwin::scoring::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void add_counts(const Count* first, const Count* second, std::span<Count> sums) {
    const hn::CappedTag<Count, 2 * column_multiple> tag;
    for (std::size_t gene = 0; gene < sums.size(); gene += hn::Lanes(tag))
        hn::StoreU(hn::SaturatedAdd(hn::LoadU(tag, first + gene), hn::LoadU(tag, second + gene)), tag,
                   &sums[gene]);
}

/// Returns the molecules before and after. Each bit of `coins` is set with the chance `yield`: a count to 32
/// keeps as many molecules as that many coins show, and a larger one scales up the deviation of 32 coins.
std::array<std::int32_t, 2> thin_counts(std::span<Count> counts, const std::uint32_t* coins, float yield) {
    const hn::CappedTag<std::uint32_t, column_multiple> words;
    const hn::RebindToSigned<decltype(words)> integers;
    const hn::RebindToFloat<decltype(words)> floats;
    const hn::Rebind<Count, decltype(words)> shorts;
    const auto all_coins = hn::Set(integers, 32);
    auto before = hn::Zero(integers);
    auto after = before;
    for (std::size_t gene = 0; gene < counts.size(); gene += hn::Lanes(words)) {
        const auto count = hn::PromoteTo(integers, hn::LoadU(shorts, &counts[gene]));
        const auto spare = hn::Sub(all_coins, hn::Max(hn::Min(count, all_coins), hn::Set(integers, 1)));
        const auto tossed = hn::Shl(hn::LoadU(words, coins + gene), hn::BitCast(words, spare));
        auto kept = hn::Min(hn::BitCast(integers, hn::PopulationCount(tossed)), count);

        const auto large = hn::ConvertTo(floats, count);
        const auto deviation = hn::Sub(hn::ConvertTo(floats, kept), hn::Set(floats, 32 * yield));
        const auto scaled = hn::Add(hn::Mul(deviation, hn::Sqrt(hn::Mul(large, hn::Set(floats, 1.0F / 32)))),
                                    hn::Mul(large, hn::Set(floats, yield)));
        kept = hn::IfThenElse(hn::Gt(count, all_coins), hn::NearestInt(scaled), kept);
        hn::StoreU(hn::DemoteTo(shorts, kept), shorts, &counts[gene]);
        before = hn::Add(before, count);
        after = hn::Add(after, kept);
    }
    return {hn::GetLane(hn::SumOfLanes(integers, before)), hn::GetLane(hn::SumOfLanes(integers, after))};
}

}  // namespace untwin::scoring::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin::scoring {

HWY_EXPORT(add_counts);
HWY_EXPORT(thin_counts);

namespace {

constexpr std::size_t coin_starts = 2048;
/// A yield is rounded to a multiple of one over this.
constexpr std::uint32_t yield_steps = 64;

/// For each step of yield, words whose bits are set with that chance. A doublet reads them from a start of
/// its own.
const Table<std::uint32_t>& coins() {
    static const Table<std::uint32_t> table = [] {
        Table<std::uint32_t> words(yield_steps, coin_starts + row_length(parameters.genes));
        Rng rng(0, "coins");
        for (std::uint32_t step = 0; step < yield_steps; ++step) {
            for (std::uint32_t& word : words.row(step)) {
                // Each binary digit of the chance, lowest first, halves the chance so far, or its complement.
                for (std::uint32_t digit = 1; digit < yield_steps; digit *= 2) {
                    const auto bits = static_cast<std::uint32_t>(rng.next());
                    word = (step & digit) != 0 ? word | bits : word & bits;
                }
            }
        }
        return words;
    }();
    return table;
}

/// Keeps each molecule of a droplet of `total` with the chance `wanted_yield`, and returns the new total.
float thin(std::span<Count> counts, float total, float wanted_yield, Rng& rng) {
    const auto step = std::max(1U, static_cast<std::uint32_t>(std::lround(wanted_yield * yield_steps)));
    if (step == yield_steps) return total;
    const float yield = static_cast<float>(step) / yield_steps;
    const auto [before, after] =
        HWY_DYNAMIC_DISPATCH(thin_counts)(counts, &coins()(step, rng.below(coin_starts)), yield);
    const float others = std::max(0.0F, total - static_cast<float>(before));
    const auto noise = static_cast<float>(rng.normal()) * std::sqrt(others * yield * (1 - yield));
    return std::max(1.0F, static_cast<float>(after) + std::max(0.0F, std::round(others * yield + noise)));
}

}  // namespace

Folds deal_folds(std::size_t count, Rng& rng) {
    Folds folds(count);
    for (std::size_t at = 0; at < count; ++at) folds[at] = static_cast<std::uint8_t>(at % fold_count);
    rng.shuffle(std::span(folds));
    return folds;
}

Folds folds_by_number(std::span<const CellId> cells) {
    Folds folds;
    for (const CellId cell : cells) folds.push_back(static_cast<std::uint8_t>(cell % fold_count));
    return folds;
}

std::vector<Recipe> draw_recipes(std::span<const float> totals, std::span<const float> singlet,
                                 const Folds& folds, const YieldWeights& weights, std::size_t count,
                                 Rng& rng) {
    const WeightedSampler kinds(weights, 1024);
    const auto size_of = [&](const Recipe& pair) { return totals[pair.first] + totals[pair.second]; };
    std::vector<Recipe> recipes(count);
    std::vector<float> chances(totals.size());
    for (std::size_t fold = 0; fold < fold_count; ++fold) {
        for (std::size_t cell = 0; cell < totals.size(); ++cell) {
            chances[cell] = folds[cell] == fold ? singlet[cell] + 1e-3F : 0;
        }
        const WeightedSampler parents(chances, 4 * totals.size());
        const auto draw_pair = [&] {
            Recipe pair{parents.draw(rng), parents.draw(rng)};
            // Two draws alike would be a doublet of a cell with itself.
            for (int tries = 0; tries < 8 && pair.first == pair.second; ++tries)
                pair.second = parents.draw(rng);
            return pair;
        };
        for (std::size_t at = fold; at < count; at += fold_count) {
            Recipe& recipe = recipes[at];
            const std::uint32_t kind = kinds.draw(rng);
            recipe = draw_pair();
            if (kind + 1 == yields.size()) recipe = std::ranges::max(recipe, draw_pair(), {}, size_of);
            recipe.kind = kind;
            recipe.first_share = totals[recipe.first] / size_of(recipe);
            recipe.yield = kind == 0 ? recipe.first_share : yields[kind];
            recipe.key = rng.next();
        }
    }
    return recipes;
}

void make_uneven(std::span<Recipe> recipes) {
    for (Recipe& recipe : recipes) {
        const double log_ratio = parameters.depth_ratio_spread * Rng(recipe.key, "shares").normal();
        recipe.second_yield = static_cast<float>(std::exp(-std::abs(log_ratio)));
        recipe.first_share /= recipe.first_share + recipe.second_yield * (1 - recipe.first_share);
        if (recipe.kind == 0) recipe.yield = recipe.first_share;
    }
}

DropletSource synthetic_doublets(const Droplets& cells, std::span<const Recipe> recipes) {
    return {recipes.size(), [&cells, recipes](std::size_t index, std::span<Count> counts) {
                const Recipe& recipe = recipes[index];
                const Count* second = cells.counts.row(recipe.second).data();
                float second_total = cells.totals[recipe.second];
                Rng rng(recipe.key, "thinning");
                if (recipe.second_yield < 1) {
                    std::copy_n(std::exchange(second, counts.data()), counts.size(), counts.data());
                    second_total = thin(counts, second_total, recipe.second_yield, rng);
                }
                HWY_DYNAMIC_DISPATCH(add_counts)(cells.counts.row(recipe.first).data(), second, counts);
                // The next parents are seldom in the cache.
                const Recipe& next = recipes[std::min(index + 1, recipes.size() - 1)];
                for (std::size_t gene = 0; gene < counts.size(); gene += 64 / sizeof(Count)) {
                    __builtin_prefetch(&cells.counts(next.first, gene), 0, 2);
                    __builtin_prefetch(&cells.counts(next.second, gene), 0, 2);
                }
                return thin(counts, cells.totals[recipe.first] + second_total, recipe.yield, rng);
            }};
}

}  // namespace untwin::scoring
#endif
