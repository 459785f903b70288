#include "io/store/large_counts.hpp"

#include <algorithm>

namespace untwin::io {
namespace {

/// Up to here a float errs by under half the modulus.
constexpr double most_restored = 0x1p43;

void restore(CellView rounded, CellView remainders, LargeCount first, std::vector<LargeCount>& found) {
    for (std::uint32_t at = 0; at < rounded.size(); ++at) {
        const double value = rounded.values[at];
        if (value < least_large || value >= most_restored) continue;
        const auto same = std::ranges::lower_bound(remainders.genes, rounded.genes[at]);
        const bool listed = same != remainders.genes.end() && *same == rounded.genes[at];
        const double remainder = listed ? remainders.values[same - remainders.genes.begin()] : 0;
        found.push_back({first.cell, first.entry + at,
                         std::llround(value + std::remainder(remainder - value, remainder_modulus))});
    }
}

}  // namespace

std::vector<LargeCount> find_large_counts(const PackedCells& genes, const PackedCells& others,
                                          const PackedCells& gene_remainders,
                                          const PackedCells& other_remainders) {
    std::vector<LargeCount> found;
    CellScratch rounded;
    CellScratch rest;
    for (CellId cell = 0; cell < genes.size(); ++cell) {
        restore(genes.view(cell, rounded), gene_remainders.view(cell, rest), {cell, 0}, found);
        if (others.size() > 0)
            restore(others.view(cell, rounded), other_remainders.view(cell, rest),
                    {cell, narrow<std::uint32_t>(genes.length(cell))}, found);
    }
    return found;
}

}  // namespace untwin::io
