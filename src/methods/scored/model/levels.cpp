#include "methods/scored/model/levels.hpp"

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/scored/model/levels.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

#ifndef UNTWIN_LEVELS_ONCE
#define UNTWIN_LEVELS_ONCE
namespace untwin::scoring {
namespace {

constexpr std::int32_t most_level = 4096;
constexpr std::size_t tile_droplets = 4;
constexpr std::size_t tile_rows = 2;

}  // namespace
}  // namespace untwin::scoring
#endif

HWY_BEFORE_NAMESPACE();
namespace untwin::scoring::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Shorts = hn::CappedTag<std::int16_t, 2 * column_multiple>;
using Sums = hn::CappedTag<std::int32_t, column_multiple>;

/// `factor` x log2(value), rounded, for a value from one on. The cubic errs by under 0.0015.
HWY_INLINE std::int32_t rounded_log2(float value, float factor) {
    const auto bits = std::bit_cast<std::int32_t>(value);
    const auto mantissa = std::bit_cast<float>((bits & 0x7fffff) | 0x3f800000);
    const float rest =
        ((0.1582487F * factor * mantissa - 1.051875F * factor) * mantissa + 3.0478842F * factor) * mantissa;
    return static_cast<std::int32_t>(static_cast<float>(bits >> 23) * factor + (0.5F - 129.15426F * factor) +
                                     rest);
}

/// The compiler vectorises this and the next two.
LevelSums make_levels(std::span<const Count> counts, float scale, Damped* __restrict damped,
                      Normalised* __restrict normalised) {
    for (std::size_t gene = 0; gene < counts.size(); ++gene) {
        const auto count = static_cast<float>(counts[gene]);
        normalised[gene] = static_cast<Normalised>(std::min(
            rounded_log2(1 + scale * count, normalised_one * std::numbers::ln2_v<float>), most_level));
    }
    std::uint16_t genes = 0;
    std::uint32_t sum = 0;
    for (std::size_t gene = 0; gene < counts.size(); ++gene)
        damped[gene] = static_cast<Damped>(
            std::min(rounded_log2(static_cast<float>(1 + counts[gene]), damped_one), 255));
    for (const Count count : counts) genes = static_cast<std::uint16_t>(genes + (count != 0 ? 1 : 0));
    std::int32_t squares = 0;
    for (std::size_t gene = 0; gene < counts.size(); ++gene) {
        sum += damped[gene];
        squares += normalised[gene] * normalised[gene] >> 4;
    }
    return {static_cast<float>(genes), static_cast<float>(sum) / damped_one,
            static_cast<float>(squares) * 16 / (normalised_one * normalised_one)};
}

void add_damped(std::span<const Damped> levels, float* __restrict sums) {
    for (std::size_t gene = 0; gene < levels.size(); ++gene)
        sums[gene] += static_cast<float>(levels[gene]) / damped_one;
}

/// Returns the weight of a step. By Cauchy and Schwarz, no product with a row of this length overflows.
float round_weights(std::span<const float> weights, std::int16_t* __restrict steps) {
    const float root = std::sqrt(static_cast<float>(weights.size()));
    const float length = std::min(0x1p31F / (most_level * root) - root, 32000.0F);
    std::array<float, row_length(1)> parts{};
    for (std::size_t first = 0; first < weights.size(); first += parts.size()) {
        for (std::size_t at = 0; at < parts.size(); ++at)
            parts[at] += weights[first + at] * weights[first + at];
    }
    const float squares = std::accumulate(parts.begin(), parts.end(), 0.0F);
    const float scale = length / (std::sqrt(squares) + 1e-10F);
    for (std::size_t gene = 0; gene < weights.size(); ++gene)
        steps[gene] =
            static_cast<std::int16_t>(std::bit_cast<std::int32_t>(weights[gene] * scale + 0x1.8p23F));
    return 1 / scale;
}

HWY_INLINE hn::Vec<Shorts> load_levels(const Normalised* levels) {
    return hn::LoadU(Shorts(), levels);
}

HWY_INLINE hn::Vec<Shorts> load_levels(const Damped* levels) {
    return hn::PromoteTo(Shorts(), hn::LoadU(hn::Rebind<Damped, Shorts>(), levels));
}

/// Adds the products to one or both of two sums. Highway 1.0.3 lacks the instruction that does it in one
/// step.
template <bool InOneStep>
HWY_INLINE void add_products(hn::Vec<Shorts> left, hn::Vec<Shorts> right, hn::Vec<Sums>* sums) {
#if HWY_TARGET == HWY_AVX3
    if constexpr (InOneStep) {
        asm("vpdpwssd %2, %1, %0" : "+v"(sums[0].raw) : "v"(left.raw), "v"(right.raw));
        return;
    }
#endif
    sums[0] = hn::ReorderWidenMulAccumulate(Sums(), left, right, sums[0], sums[1]);
}

template <class Level, bool InOneStep = false>
HWY_INLINE void multiply_levels(std::span<const Level* const> droplets, const Table<std::int16_t>& steps,
                                std::span<const float> units, float level_one, Table<float>& products) {
#if HWY_TARGET == HWY_AVX3
    if constexpr (!InOneStep) {
        if (__builtin_cpu_supports("avx512vnni"))
            return multiply_levels<Level, true>(droplets, steps, units, level_one, products);
    }
#endif
    const std::size_t genes = steps.columns();
    for (std::size_t first = 0; first < droplets.size(); first += tile_droplets) {
        const auto droplet = [&](std::size_t at) {
            return droplets[std::min(first + at, droplets.size() - 1)];
        };
        const Level* levels[tile_droplets];
        for (std::size_t at = 0; at < tile_droplets; ++at) levels[at] = droplet(at);
        for (std::size_t row = 0; row < steps.rows(); row += tile_rows) {
            // The next droplets are seldom in the cache.
            const Level* next = droplet(tile_droplets + row / tile_rows % tile_droplets);
            const std::int16_t* weights = steps.row(row).data();
            hn::Vec<Sums> sums[tile_droplets][tile_rows][2];
            for (auto& of_droplet : sums) {
                for (auto& sum : of_droplet) sum[0] = sum[1] = hn::Zero(Sums());
            }
            for (std::size_t gene = 0; gene < genes; gene += hn::Lanes(Shorts())) {
                __builtin_prefetch(next + gene, 0, 2);
                for (std::size_t at = 0; at < tile_droplets; ++at) {
                    const auto level = load_levels(levels[at] + gene);
                    for (std::size_t part = 0; part < tile_rows; ++part)
                        add_products<InOneStep>(level, hn::Load(Shorts(), weights + part * genes + gene),
                                                sums[at][part]);
                }
            }
            std::int32_t totals[tile_droplets][tile_rows];
            HWY_UNROLL(4)
            for (std::size_t at = 0; at < tile_droplets; ++at) {
                HWY_UNROLL(2)
                for (std::size_t part = 0; part < tile_rows; ++part)
                    totals[at][part] =
                        hn::GetLane(hn::SumOfLanes(Sums(), hn::Add(sums[at][part][0], sums[at][part][1])));
            }
            for (std::size_t at = 0; at < std::min(tile_droplets, droplets.size() - first); ++at) {
                for (std::size_t part = 0; part < std::min(tile_rows, units.size() - row); ++part)
                    products(first + at, row + part) =
                        static_cast<float>(totals[at][part]) * (units[row + part] / level_one);
            }
        }
    }
}

void multiply_damped(std::span<const Damped* const> droplets, const Table<std::int16_t>& steps,
                     std::span<const float> units, Table<float>& products) {
    multiply_levels(droplets, steps, units, damped_one, products);
}

void multiply_normalised(std::span<const Normalised* const> droplets, const Table<std::int16_t>& steps,
                         std::span<const float> units, Table<float>& products) {
    multiply_levels(droplets, steps, units, normalised_one, products);
}

}  // namespace
}  // namespace untwin::scoring::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin::scoring {

HWY_EXPORT(make_levels);
HWY_EXPORT(add_damped);
HWY_EXPORT(round_weights);
HWY_EXPORT(multiply_damped);
HWY_EXPORT(multiply_normalised);

static_assert(row_length(parameters.genes) < 2048, "the sum of squares has 31 bits");

LevelSums take_levels(std::span<const Count> counts, float scale, Damped* damped, Normalised* normalised) {
    return HWY_DYNAMIC_DISPATCH(make_levels)(counts, scale, damped, normalised);
}

void add_levels(std::span<const Damped> levels, float* sums) {
    HWY_DYNAMIC_DISPATCH(add_damped)(levels, sums);
}

GeneWeights::GeneWeights(std::size_t rows, std::size_t genes)
    : steps_(round_up(rows, tile_rows), row_length(genes)), units_(rows) {}

void GeneWeights::set(std::size_t row, std::span<const float> weights) {
    units_[row] = HWY_DYNAMIC_DISPATCH(round_weights)(weights, steps_.row(row).data());
}

void GeneWeights::multiply(std::span<const Damped* const> droplets, Table<float>& products) const {
    HWY_DYNAMIC_DISPATCH(multiply_damped)(droplets, steps_, units_, products);
}

void GeneWeights::multiply(std::span<const Normalised* const> droplets, Table<float>& products) const {
    HWY_DYNAMIC_DISPATCH(multiply_normalised)(droplets, steps_, units_, products);
}

}  // namespace untwin::scoring
#endif
