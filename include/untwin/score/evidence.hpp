#pragma once

#include <span>
#include <vector>

#include "untwin/matrix/table.hpp"
#include "untwin/score/synthetic.hpp"

namespace untwin::scoring {

/// A table of evidence has a row for each droplet: its principal components, then these columns.
inline constexpr std::size_t components = 20;
namespace column {
enum : std::size_t {
    /// The logarithm of the sum of damped counts.
    size = components,
    genes,
    /// Genes with more than two molecules.
    repeated_genes,
    /// What the components leave unexplained.
    residual,
    /// The model's genes' share of the molecules.
    modelled_share,
    /// How much better two states explain the counts than one: in all, and for each molecule.
    gain,
    gain_per_molecule,
    /// How far the second state moves the droplet from the first.
    displacement,
    size_over_state,
    size_over_pair,
    /// About one in a cell of a state with genes of its own, and about zero elsewhere.
    own_genes,
    /// The logarithm of all molecules. The networks get only the columns before this one.
    molecules
};
}
inline constexpr std::size_t evidence_columns = padded_columns(column::molecules + 1);

/// The most states with genes of their own that a capture may have.
inline constexpr std::size_t max_own_states = 8;

/// Gives the evidence that needs no cell states.
class Embedding {
public:
    /// Takes the principal axes of the log-normalised cells `chosen`, and of as many of the doublets.
    /// Collective.
    Embedding(const Comm& comm, std::span<const Droplet> cells, std::span<const std::uint32_t> chosen,
              std::span<const Recipe> recipes, std::size_t genes, std::uint64_t seed);

    /// Makes `genes` count towards column::own_genes. The state's cells have `rate` of their damped counts
    /// for each molecule. The model may have grown to `gene_count` genes.
    void add_own_state(std::span<const std::uint16_t> genes, double rate, std::size_t gene_count);

    /// Leaves the states' columns zero. Runs on all threads.
    [[nodiscard]] Table<float> describe(std::span<const Droplet> droplets) const;

private:
    struct Scratch;
    void describe(const Droplet& droplet, Scratch& scratch, std::span<float> evidence) const;

    float depth_;
    /// For each gene: its loadings, its mean, and its weight in each state with genes of its own.
    Table<float> loadings_;
    std::vector<float> centre_;
    float mean_squares_ = 0;
    std::size_t own_states_ = 0;
};

[[nodiscard]] inline float squared_distance(std::span<const float> a, std::span<const float> b) {
    float sum = 0;
    for (std::size_t axis = 0; axis < components; ++axis) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return sum;
}

struct Spread {
    float mean = 0;
    /// Above zero.
    float deviation = 1;

    [[nodiscard]] float standard(float value) const { return (value - mean) / deviation; }
};

/// Of each column.
[[nodiscard]] std::vector<Spread> spreads_of(const Table<float>& evidence);

[[nodiscard]] std::vector<float> column_of(const Table<float>& evidence, std::size_t column);

}  // namespace untwin::scoring
