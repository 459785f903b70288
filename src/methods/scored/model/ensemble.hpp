#pragma once

#include <vector>

#include "methods/scored/model/assessment.hpp"
#include "methods/scored/model/yields.hpp"

namespace untwin::scoring {

/// What is known of a capture before its scores.
struct Expectations {
    /// The prior, should the data show no rate.
    double rate = 0;
    YieldWeights yields{};
};

/// Means of the cells' scores over rounds, beside all of those rounds' synthetic doublets.
struct MeanScores {
    void add(const Round& round);

    std::vector<float> real;
    std::vector<float> synthetic;
    std::vector<Recipe> recipes;
    float rounds = 0;
};

/// The classifiers of several rounds, whose scores are averaged.
struct Ensemble {
    /// Of droplets that the classifiers have not seen. Runs on all threads.
    [[nodiscard]] std::vector<float> score(Described& droplets, const Folds& folds) const;

    std::vector<Classifier> classifiers;
    /// Of the training sample.
    MeanScores scores;
    /// For rescue, which needs synthetic doublets.
    Round last_round;
    /// Whether composition alone tells doublets from cells. Only then can the data show a rate.
    bool distinct_types = false;
    /// The same for doublets of one donor, in a pool.
    bool distinct_within_donors = false;
    /// As PriorRule::most_prior.
    double most_prior = 0;
    YieldFit yields;
};

/// Collective.
[[nodiscard]] Ensemble train_ensemble(const TrainingData& data, const Expectations& expected,
                                      const ScoreOptions& options);

}  // namespace untwin::scoring
