#include "methods/scored/model/network.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "methods/scored/model/evidence.hpp"
#include "methods/scored/weighted_sampler.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/scored/model/network.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#ifndef UNTWIN_NETWORK_ONCE
#define UNTWIN_NETWORK_ONCE
namespace untwin::scoring {
namespace {

constexpr std::size_t hidden_units = 64;
/// The columns of the evidence before the size, and a constant. A row of inputs is as long as one of
/// evidence.
constexpr std::size_t constant_column = column::size;
constexpr std::size_t input_count = round_up(constant_column + 1, 2);
constexpr std::size_t batch_rows = 128;

/// An example, and the noise to add to it.
struct Draw {
    const float* inputs;
    const float* noise;
};
/// A network is the hidden layer's weights, a row for each input, then the output's weights, then its bias.
constexpr std::size_t output_at = input_count * hidden_units;
constexpr std::size_t bias_at = output_at + hidden_units;

struct AdamStep {
    float rate;
    float decay;
    /// Undo the averages' start from zero.
    float mean_correction;
    float square_correction;
};

}  // namespace
}  // namespace untwin::scoring
#endif

HWY_BEFORE_NAMESPACE();
namespace untwin::scoring::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, column_multiple>;
constexpr std::size_t lanes = hn::MaxLanes(Floats());

/// Rows of input_count, each written over the excess of the one before; `batch` has room for the last one's.
void fill_batch(std::span<const Draw> draws, float* batch) {
    const Floats tag;
    for (const Draw& draw : draws) {
        for (std::size_t at = 0; at < evidence_columns; at += lanes)
            hn::StoreU(hn::Add(hn::Load(tag, draw.inputs + at), hn::LoadU(tag, draw.noise + at)), tag,
                       batch + at);
        batch[constant_column] = 1;
        batch += input_count;
    }
}

/// Adds the upper half of the lanes to the lower, again and again.
template <class Tag>
HWY_INLINE float sum_by_halves(Tag /*tag*/, hn::Vec<Tag> terms) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (hn::MaxLanes(Tag()) > 1) {
        const hn::Half<Tag> half;
        return sum_by_halves(half, hn::Add(hn::LowerHalf(half, terms), hn::UpperHalf(half, terms)));
    }
#endif
    return hn::GetLane(terms);
}

/// The network's output for each row of the hidden units' sums.
void output_layer(const Table<float>& hidden, const float* network, float* outputs) {
    const Floats tag;
    // As many sums on any processor, joined in one order.
    constexpr std::size_t vectors = column_multiple / lanes;
    for (std::size_t row = 0; row < hidden.rows(); ++row) {
        hn::Vec<Floats> sums[vectors];
        for (auto& sum : sums) sum = hn::Zero(tag);
        const float* values = hidden.row(row).data();
        for (std::size_t unit = 0; unit < hidden_units; unit += column_multiple) {
            for (std::size_t at = 0; at < vectors; ++at)
                sums[at] = hn::MulAdd(hn::ZeroIfNegative(hn::Load(tag, values + unit + at * lanes)),
                                      hn::LoadU(tag, network + output_at + unit + at * lanes), sums[at]);
        }
        for (std::size_t half = vectors / 2; half > 0; half /= 2) {
            for (std::size_t at = 0; at < half; ++at) sums[at] = hn::Add(sums[at], sums[at + half]);
        }
        outputs[row] = sum_by_halves(tag, sums[0]) + network[bias_at];
    }
}

/// Given the outputs of a batch whose second half is doublets, sets the output layer's gradient of the
/// cross-entropy, and replaces the hidden units' sums by theirs.
void propagate_back(Table<float>& hidden, const float* network, float* outputs, float* gradient) {
    const Floats tag;
    const std::size_t rows = hidden.rows();
    const auto one = hn::Set(tag, 1);
    for (std::size_t row = 0; row < rows; row += lanes) {
        const auto output = hn::Clamp(hn::LoadU(tag, outputs + row), hn::Set(tag, -20), hn::Set(tag, 20));
        const auto chance = hn::Div(one, hn::Add(one, hn::Exp(tag, hn::Neg(output))));
        const auto error = row < rows / 2 ? chance : hn::Sub(chance, one);
        hn::StoreU(hn::Div(error, hn::Set(tag, static_cast<float>(rows))), tag, outputs + row);
    }
    gradient[bias_at] = std::accumulate(outputs, outputs + rows, 0.0F);
    // Four vectors at a time, so that one addition need not wait for the last.
    constexpr std::size_t vectors = 4;
    for (std::size_t unit = 0; unit < hidden_units; unit += vectors * lanes) {
        hn::Vec<Floats> weights[vectors];
        hn::Vec<Floats> sums[vectors];
        for (std::size_t at = 0; at < vectors; ++at) {
            weights[at] = hn::LoadU(tag, network + output_at + unit + at * lanes);
            sums[at] = hn::Zero(tag);
        }
        float* values = &hidden(0, unit);
        for (std::size_t row = 0; row < rows; ++row) {
            const auto of_row = hn::Set(tag, outputs[row]);
            for (std::size_t at = 0; at < vectors; ++at) {
                float* const place = values + row * hidden_units + at * lanes;
                const auto value = hn::Load(tag, place);
                const auto error = hn::IfThenElseZero(hn::Gt(value, hn::Zero(tag)), of_row);
                sums[at] = hn::MulAdd(error, value, sums[at]);
                hn::Store(hn::Mul(error, weights[at]), tag, place);
            }
        }
        for (std::size_t at = 0; at < vectors; ++at)
            hn::StoreU(sums[at], tag, gradient + output_at + unit + at * lanes);
    }
}

void adam_update(std::span<float> network, const float* gradient, float* means, float* squares,
                 AdamStep step) {
    const Floats tag;
    for (std::size_t at = 0; at < network.size(); at += lanes) {
        const auto slope = hn::LoadU(tag, gradient + at);
        // The small terms keep the averages of an idle unit from becoming denormal, which is slow.
        const auto mean = hn::MulAdd(hn::LoadU(tag, means + at), hn::Set(tag, 0.9F),
                                     hn::MulAdd(slope, hn::Set(tag, 0.1F), hn::Set(tag, 1e-20F)));
        const auto square =
            hn::MulAdd(hn::LoadU(tag, squares + at), hn::Set(tag, 0.99F),
                       hn::MulAdd(hn::Mul(slope, slope), hn::Set(tag, 0.01F), hn::Set(tag, 1e-18F)));
        hn::StoreU(mean, tag, means + at);
        hn::StoreU(square, tag, squares + at);
        const auto move = hn::Div(hn::Mul(mean, hn::Set(tag, step.rate * step.mean_correction)),
                                  hn::Sqrt(hn::Mul(square, hn::Set(tag, step.square_correction))));
        const auto kept = hn::Set(tag, 1 - step.rate * step.decay);
        hn::StoreU(hn::MulSub(hn::LoadU(tag, network.data() + at), kept, move), tag, network.data() + at);
    }
}

}  // namespace untwin::scoring::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin::scoring {

HWY_EXPORT(fill_batch);
HWY_EXPORT(output_layer);
HWY_EXPORT(propagate_back);
HWY_EXPORT(adam_update);

namespace {

constexpr double learning_rate = 0.02;
constexpr double weight_decay = 0.05;
constexpr std::size_t noise_starts = 4096;

const std::vector<float>& noise_table() {
    static const std::vector<float> table = [] {
        Rng rng(0, "input noise");
        std::vector<float> values(noise_starts + evidence_columns);
        for (float& value : values) value = static_cast<float>(parameters.input_noise * rng.normal());
        return values;
    }();
    return table;
}

void copy_hidden_weights(std::span<const float> network, Table<float>& weights) {
    std::copy_n(network.begin(), output_at, weights.values().begin());
}

}  // namespace

InputScale::InputScale(const Table<float>& cells, const Table<float>& doublets, Inputs inputs)
    : factors_(evidence_columns), offsets_(evidence_columns) {
    const auto spreads = spreads_of(stacked(cells, doublets));
    const double noise =
        std::ranges::min(std::span(spreads).first(components), {}, &Spread::deviation).deviation;
    for (std::size_t at = 0; at < column::size; ++at) {
        const double deviation = spreads[at].deviation;
        // Where all cells have one depth, what is left of its spread is an artefact.
        double factor =
            1 / (at == column::molecules ? std::max(deviation, std::log(parameters.least_depth_ratio))
                                         : deviation);
        // Lesser components are raised only part of the way to the first.
        if (at < components)
            factor *= parameters.component_spread * std::pow(deviation / spreads[0].deviation, 0.75);
        // An axis of noise is fitted to the very cells, which would tell them from any synthetic doublet.
        if (inputs == Inputs::composition && at != column::gain_per_molecule)
            factor *= at < components ? 1 - std::pow(noise / deviation, 2) : 0;
        factors_[at] = static_cast<float>(factor);
        offsets_[at] = static_cast<float>(-spreads[at].mean * factor);
    }
    offsets_[constant_column] = 1;
}

Table<float> InputScale::inputs(const Table<float>& evidence) const {
    auto scaled = Table<float>::unset(evidence.rows(), evidence_columns);
    for (std::size_t row = 0; row < evidence.rows(); ++row) {
        for (std::size_t at = 0; at < evidence_columns; ++at) {
            scaled(row, at) = evidence(row, at) * factors_[at] + offsets_[at];
        }
    }
    return scaled;
}

std::size_t network_size() {
    return padded_columns(bias_at + 1);
}

void train_network(const Examples& singlets, const Examples& doublets, Rng rng, std::span<float> network) {
    const std::size_t cells = singlets.inputs.rows();
    const std::size_t steps =
        std::clamp(static_cast<std::size_t>(parameters.steps_per_cell * static_cast<double>(cells)),
                   std::min(parameters.least_steps, cells), parameters.most_steps);
    for (std::size_t at = 0; at < bias_at; ++at) {
        const auto fan_in = static_cast<double>(at < output_at ? evidence_columns : hidden_units);
        const bool is_zero = at < output_at && at / hidden_units >= constant_column;
        network[at] = is_zero ? 0 : static_cast<float>((2 * rng.uniform() - 1) * std::sqrt(3 / fan_in));
    }
    const WeightedSampler singlet_rows(singlets.weights, 8 * singlets.weights.size());
    const WeightedSampler doublet_rows(doublets.weights, 8 * doublets.weights.size());
    const float* noise = noise_table().data();
    std::array<Draw, batch_rows> draws{};
    // A step ahead, since the examples are seldom in the cache.
    const auto draw_batch = [&] {
        for (std::size_t row = 0; row < batch_rows; ++row) {
            const std::uint64_t bits = rng.next();
            draws[row] = {row < batch_rows / 2 ? singlets.inputs.row(singlet_rows.item_at(bits)).data()
                                               : doublets.inputs.row(doublet_rows.item_at(bits)).data(),
                          noise + bits % noise_starts};
            __builtin_prefetch(draws[row].inputs);
            __builtin_prefetch(draws[row].inputs + evidence_columns / 2);
        }
    };
    auto batch = Table<float>::unset(batch_rows + 1, input_count);
    auto hidden = Table<float>::unset(batch_rows, hidden_units);
    auto weights = Table<float>::unset(input_count, hidden_units);
    std::vector<float> outputs(batch_rows);
    Buffer<float> gradient(network.size(), 0);
    Buffer<float> means(network.size(), 0);
    Buffer<float> squares(network.size(), 0);
    double mean_start = 1;
    double square_start = 1;
    draw_batch();
    for (std::size_t step = 0; step < steps; ++step) {
        HWY_DYNAMIC_DISPATCH(fill_batch)(draws, batch.values().data());
        draw_batch();
        copy_hidden_weights(network, weights);
        multiply(batch.values().first(batch_rows * input_count), weights, hidden.values());
        HWY_DYNAMIC_DISPATCH(output_layer)(hidden, network.data(), outputs.data());
        HWY_DYNAMIC_DISPATCH(propagate_back)(hidden, network.data(), outputs.data(), gradient.data());
        multiply_transposed(batch, hidden, std::span(gradient).first(output_at));

        const double left = 1 - static_cast<double>(step) / static_cast<double>(steps);
        const AdamStep adam{static_cast<float>(learning_rate * std::min(1.0, 2 * left)),
                            static_cast<float>(weight_decay),
                            static_cast<float>(1 / (1 - (mean_start *= 0.9))),
                            static_cast<float>(1 / (1 - (square_start *= 0.99)))};
        HWY_DYNAMIC_DISPATCH(adam_update)(network, gradient.data(), means.data(), squares.data(), adam);
    }
}

std::vector<float> log_ratios(std::span<const float> network, const Table<float>& inputs) {
    Table<float> weights(evidence_columns, hidden_units);
    copy_hidden_weights(network, weights);
    Table<float> hidden(batch_rows, hidden_units);
    std::vector<float> outputs(round_up(inputs.rows(), batch_rows));
    for (std::size_t first = 0; first < inputs.rows(); first += batch_rows) {
        const std::size_t rows = std::min(batch_rows, inputs.rows() - first);
        multiply(inputs.values().subspan(first * evidence_columns, rows * evidence_columns), weights,
                 hidden.values());
        HWY_DYNAMIC_DISPATCH(output_layer)(hidden, network.data(), outputs.data() + first);
    }
    outputs.resize(inputs.rows());
    return outputs;
}

}  // namespace untwin::scoring
#endif
