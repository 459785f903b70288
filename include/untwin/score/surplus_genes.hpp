#pragma once

#include <map>
#include <span>
#include <vector>

#include "untwin/score/own_genes.hpp"

// The genes that groups of suspect cells have more of than their synthetic doublets. Cells are indices among
// those examined.

namespace untwin::scoring {

/// A cell's part in the synthetic doublets that stand for a group.
struct Part {
    float times = 0;
    /// Summed over those times: the share of its molecules that gives the doublet its suspect's size.
    float thinning = 0;
};

struct Group {
    std::vector<std::uint32_t> cells;
    std::map<std::uint32_t, Part> parents;
    double molecules = 0;
    /// How many times as much independent data as the group the doublets hold.
    double null_size = 0;
};

/// A group's genes, as a state without cells yet.
struct Candidate {
    const Group* group = nullptr;
    OwnState state;
    /// As state.rate, in the doublets.
    double null_rate = 0;
};

/// The groups' counts of all genes, and those of their doublets. Every function is collective.
class Surplus {
public:
    Surplus(const Examined& examined, std::vector<Group> groups);

    /// One for each group, those with most genes first. A gene needs a likelihood-ratio statistic over
    /// `least_statistic`.
    [[nodiscard]] std::vector<Candidate> candidates(double least_statistic) const;

    /// For each examined cell, how far its own counts exceed those of the doublets of its first group:
    /// the sum of its genes' statistics over `least_statistic`.
    [[nodiscard]] std::vector<double> of_cells(double least_statistic) const;

private:
    const Examined& examined_;
    std::vector<Group> groups_;
    /// Of this rank's block of genes.
    Table<std::int64_t> sums_;
};

/// For each examined cell, its damped counts of the genes if it is a suspect, and else zero. Collective.
[[nodiscard]] std::vector<double> count_genes(const Examined& examined,
                                              std::span<const std::uint32_t> suspects,
                                              std::span<const GeneId> genes);

}  // namespace untwin::scoring
