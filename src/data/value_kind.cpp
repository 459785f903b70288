#include "data/value_kind.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace untwin {
namespace {

constexpr std::size_t cells_sampled = 256;
/// No logarithm of a count or of a count per million is larger.
constexpr float largest_logarithm = 20;

/// Above this, logarithms and square roots of counts lie too close together to be told from other numbers.
constexpr float largest_telling = 4;

/// Numbers of values, which ranks add up.
enum Tally : std::uint8_t {
    nonzero,
    negative,
    whole,
    near_one,
    large,
    telling,
    transformed,
    at_floor,
    tally_count
};
using Tallies = std::array<std::int64_t, tally_count>;

/// Correcting for UMIs that collide raises a small count by under a hundredth.
bool is_count(float value) {
    const float below = std::floor(value);
    return value - below <= 0.01F * std::min(below, largest_telling);
}

/// Whether `value` is log2(1 + count) or sqrt(count), perhaps written with one or two decimals.
bool is_transformed_count(double value) {
    const bool one_decimal = std::abs(10 * value - std::rint(10 * value)) < 1e-4;
    const double error = std::min(std::abs(std::log2(std::rint(std::exp2(value))) - value),
                                  std::abs(std::sqrt(std::rint(value * value)) - value));
    return value > 1 && error < (one_decimal ? 0.0501 : 0.0051);
}

/// A cell of whole numbers says nothing of the others, and is left out.
void tally_cell(std::span<const float> values, Tallies& tallies) {
    if (std::ranges::all_of(values, [](float value) { return value >= 0 && value == std::rint(value); }))
        return;
    float least = INFINITY;
    for (const float value : values) {
        if (value == 0 || !std::isfinite(value)) continue;
        least = std::min(least, value);
        ++tallies[nonzero];
        tallies[negative] += value < 0 ? 1 : 0;
        tallies[near_one] += value > 0.5F && value < 1.25F ? 1 : 0;
        tallies[large] += value > largest_logarithm ? 1 : 0;
        if (is_count(value)) {
            ++tallies[whole];
        } else if (value < largest_telling) {
            ++tallies[telling];
            tallies[transformed] += is_transformed_count(value) ? 1 : 0;
        }
    }
    if (const auto repeats = std::ranges::count(values, least); repeats > 1) tallies[at_floor] += repeats;
}

}  // namespace

ValueKind judge_values(const PackedCells& mine, std::span<const CellId> chosen, const Comm& comm) {
    const Range owned = comm.place_of(mine.size());
    std::int64_t nonzeros = 0;
    for (const CellId cell : chosen) {
        if (owned.contains(cell)) nonzeros += static_cast<std::int64_t>(mine.length(cell - owned.begin));
    }
    // Of an unfiltered matrix, enough cells are taken to reach some that are not empty.
    const std::size_t step =
        std::min(chosen.size() / cells_sampled, static_cast<std::size_t>(comm.sum(nonzeros)) / 50'000) + 1;
    Tallies tallies{};
    CellScratch scratch;
    for (std::size_t at = 0; at < chosen.size(); at += step) {
        if (owned.contains(chosen[at]))
            tally_cell(mine.view(chosen[at] - owned.begin, scratch).values, tallies);
    }
    comm.sum(tallies);

    const auto share = [&](Tally tally) {
        return static_cast<double>(tallies[tally]) / static_cast<double>(tallies[nonzero]);
    };
    if (tallies[negative] > 0) return ValueKind::scaled;
    if (tallies[nonzero] == 0) return ValueKind::counts;
    // Where only molecules that map to several genes are shared out, many values stay whole. But so do the
    // ones under log2(1 + count) and sqrt(count).
    if (share(whole) >= 0.25) {
        const bool is_transformed = share(telling) > 0.01 && share(transformed) > 0.9 * share(telling);
        return is_transformed ? ValueKind::normalised : ValueKind::fractional_counts;
    }
    // Removing ambient RNA leaves few whole, but they stay near the counts. Scaling a cell, in contrast,
    // turns all its ones into the same least value.
    const bool corrected = share(near_one) >= 0.3 && share(at_floor) < 0.1 && tallies[large] > 0;
    return corrected ? ValueKind::fractional_counts : ValueKind::normalised;
}

ValueKind kind_of_cells(const Capture& capture, std::span<const CellId> chosen, const Comm& comm) {
    const bool holds_for_all = capture.kind == ValueKind::counts || capture.kind == ValueKind::scaled;
    if (holds_for_all || chosen.empty()) return capture.kind;
    return capture.stored ? capture.stored->kinds[capture.stored->samples.codes[chosen[0]]]
                          : judge_values(capture.cells, chosen, comm);
}

bool are_group_numbers(std::span<const double> numbers) {
    constexpr std::size_t most_numbered_groups = 500;
    std::set<double> distinct;
    return std::ranges::all_of(numbers, [&](double number) {
        if (std::isnan(number)) return true;
        distinct.insert(number);
        return number == std::rint(number) && distinct.size() <= most_numbered_groups;
    });
}

}  // namespace untwin
