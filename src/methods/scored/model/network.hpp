#pragma once

#include <span>
#include <vector>

#include "base/random.hpp"
#include "numeric/cells/table.hpp"

namespace untwin::scoring {

/// What a network sees of a droplet.
enum class Inputs : std::uint8_t { composition, all };

/// Turns evidence into the networks' inputs: columns of about unit spread, and a constant.
class InputScale {
public:
    InputScale(const Table<float>& cells, const Table<float>& doublets, Inputs inputs);

    [[nodiscard]] Table<float> inputs(const Table<float>& evidence) const;

private:
    std::vector<float> factors_;
    std::vector<float> offsets_;
};

/// Inputs to learn from, and how often to draw each row.
struct Examples {
    const Table<float>& inputs;
    std::span<const float> weights;
};

/// A network has one hidden layer; this many numbers hold it.
[[nodiscard]] std::size_t network_size();

/// Teaches a network to tell the two apart, by Adam on balanced batches with noise added to the inputs.
void train_network(const Examples& singlets, const Examples& doublets, Rng rng, std::span<float> network);

/// The log of how much likelier each row of `inputs` is among doublets than among singlets.
[[nodiscard]] std::vector<float> log_ratios(std::span<const float> network, const Table<float>& inputs);

}  // namespace untwin::scoring
