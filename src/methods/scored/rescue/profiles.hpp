#pragma once

#include <bit>
#include <span>

#include "numeric/cells/sparse_cells.hpp"
#include "numeric/cells/table.hpp"

namespace untwin::scoring {

/// Each gene's share of the molecules of each fine state. A droplet's genes lie far apart, so the shares have
/// under three digits, which lets those of a gene fill one cache line.
class FineProfiles {
public:
    static constexpr std::size_t states = 32;

    FineProfiles() = default;
    explicit FineProfiles(std::size_t genes) : shares_(genes, states / 2) {}

    [[nodiscard]] std::size_t genes() const { return shares_.rows(); }

    /// Once for each gene and state.
    void set(GeneId gene, std::size_t state, float share) {
        shares_(gene, state / 2) |=
            (std::bit_cast<std::uint32_t>(share) + 0x8000U) >> 16U << (state % 2 * 16);
    }

    /// The counts of `genes` that are expected among so many molecules of each state. `counts` is padded.
    void expect(std::span<const GeneId> genes, std::span<const float> molecules, Buffer<float>& counts) const;

private:
    /// Each word has the upper halves of two floats.
    Table<std::uint32_t> shares_;
};

struct SurplusGene {
    GeneId gene = 0;
    /// How surprising the count is: a Poisson deviance, which is low for a stray molecule.
    float deviance = 0;
};

struct Surplus {
    /// Molecules of all genes.
    float total = 0;
    /// The sum of its largest deviances.
    float deviance = 0;
    /// Those that it has most beyond expectation.
    std::vector<SurplusGene> genes;
};

/// One thread's room for a droplet's genes, their counts, and the counts expected.
struct SurplusScratch {
    Buffer<GeneId> genes;
    Buffer<float> counts;
    Buffer<float> expected;
};

/// Uses up `droplet`.
[[nodiscard]] Surplus surplus_of(SurplusScratch& droplet, float total);

}  // namespace untwin::scoring
