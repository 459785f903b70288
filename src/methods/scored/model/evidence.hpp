#pragma once

#include <span>
#include <vector>

#include "methods/scored/input/model_genes.hpp"
#include "methods/scored/model/levels.hpp"

namespace untwin::scoring {

/// A table of evidence has a row for each droplet: its principal components, then these columns.
inline constexpr std::size_t components = 20;
namespace column {
enum : std::size_t {
    /// The logarithm of the genes detected.
    genes = components,
    /// What the components leave unexplained.
    residual,
    /// The logarithm of all molecules.
    molecules,
    /// The root of `gain` for each molecule.
    gain_per_molecule,
    /// `size` against that of the best state, and of the best two together.
    size_over_state,
    size_over_pair,
    /// The logarithm of the sum of damped counts. The networks get only the columns before this one.
    size,
    /// How much higher the log likelihood of the counts is under two states than under one.
    gain
};
}
inline constexpr std::size_t evidence_columns = padded_columns(column::gain + 1);

/// A row of each table for each droplet.
struct Described {
    [[nodiscard]] std::vector<const Damped*> rows() const { return row_starts(damped, {0, damped.rows()}); }

    Table<Damped> damped;
    Table<float> evidence;
};

/// Gives the evidence that needs no cell states.
class Embedding {
public:
    /// Takes the principal axes of the ascending `cells`. `totals` are those of all barcodes. Collective.
    Embedding(const Shard& counts, std::span<const double> totals, const ModelGenes& genes,
              std::span<const CellId> cells);

    /// Leaves the states' columns zero. Runs on all threads.
    [[nodiscard]] Described describe(const DropletSource& droplets) const;

    /// The same for droplets that all ranks hold. Collective.
    [[nodiscard]] Described describe_shared(const Comm& comm, const Droplets& droplets) const;

private:
    float depth_;
    std::size_t row_length_;
    /// The axes, and then the genes' means.
    GeneWeights loadings_;
    std::vector<float> centre_;
    float mean_squares_ = 0;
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
