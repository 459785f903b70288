#pragma once

#include <span>
#include <vector>

#include "methods/scored/droplets.hpp"

// Logarithms of counts as small integers. Their products with a table of weights are the bulk of scoring;
// integers make them twice as fast as floats, and the same on any processor.

namespace untwin::scoring {

/// log2(1 + count), in sixteenths. Molecules of one gene come in bursts, so each further one says less.
using Damped = std::uint8_t;
inline constexpr float damped_one = 16;

/// log(1 + count) at a common depth, in 256ths, and at most 16.
using Normalised = std::int16_t;
inline constexpr float normalised_one = 256;

struct LevelSums {
    float genes = 0;
    float damped = 0;
    float normalised_squares = 0;
};

/// `scale` brings the counts to the common depth.
LevelSums take_levels(std::span<const Count> counts, float scale, Damped* damped, Normalised* normalised);

void add_levels(std::span<const Damped> levels, float* sums);

/// Rows with a weight for each gene, each rounded to about four digits.
class GeneWeights {
public:
    GeneWeights() = default;
    GeneWeights(std::size_t rows, std::size_t genes);

    /// `weights` has row_length(genes) numbers.
    void set(std::size_t row, std::span<const float> weights);

    /// Sets the first columns of `products`, a row for each droplet, to its product with each of the rows.
    void multiply(std::span<const Damped* const> droplets, Table<float>& products) const;
    void multiply(std::span<const Normalised* const> droplets, Table<float>& products) const;

private:
    Table<std::int16_t> steps_;
    /// The weight of a step in each row.
    std::vector<float> units_;
};

/// Where the table's rows `range` begin.
template <class Level>
[[nodiscard]] std::vector<const Level*> row_starts(const Table<Level>& table, Range range) {
    std::vector<const Level*> starts;
    for (std::size_t row = range.begin; row < range.end; ++row) starts.push_back(table.row(row).data());
    return starts;
}

}  // namespace untwin::scoring
