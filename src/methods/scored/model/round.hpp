#pragma once

#include <limits>
#include <span>
#include <vector>

#include "methods/scored/input/model_genes.hpp"
#include "methods/scored/kinds/pool_model.hpp"
#include "methods/scored/model/classifier.hpp"

namespace untwin::scoring {

/// What all rounds learn from.
struct TrainingData {
    const Shard& counts;
    const ModelGenes& genes;
    const Embedding& embedding;
    const TrainingSample& sample;
    /// The sample's, without the states' columns.
    Described described;
    /// The counts were brought to one depth.
    bool one_depth = false;
    const PoolModel* pool = nullptr;
    /// See most_singlet_molecules.
    double most_singlet_molecules = std::numeric_limits<double>::infinity();

    /// The pool's log likelihood ratio of a doublet; zero without a pool.
    [[nodiscard]] float pool_ratio(CellId barcode) const {
        return pool == nullptr ? 0 : pool->log_ratio(barcode, pool->prior());
    }
};

struct RoundPlan {
    /// Each cell's weight as a parent and as an example of a singlet.
    std::span<const float> weights;
    YieldWeights yields{};
    Inputs inputs = Inputs::all;
    bool rewards_mixtures = false;
};

struct Scored {
    Table<float> evidence;
    std::vector<float> scores;
};

struct Round {
    Classifier classifier;
    /// The training sample.
    Scored cells;
    std::vector<Recipe> recipes;
    Scored doublets;
};

/// Deals the cells into folds, makes synthetic doublets and states, and trains a classifier. Collective.
[[nodiscard]] Round train_round(const TrainingData& data, const RoundPlan& plan, std::size_t number,
                                std::uint64_t seed);

}  // namespace untwin::scoring
