#pragma once

#include <span>

#include "methods/scored/input/model_genes.hpp"
#include "methods/scored/score.hpp"

namespace untwin::scoring {

/// Explains droplets by two clusters each. It fits molecules' shares by weighted least squares, which is
/// linear in the counts, so the shares are those of molecules.
class ParentFinder {
public:
    /// Parents are clusters that are mostly singlets, and are known by those singlets; `log_odds` are the
    /// sample's, of being doublets. Collective.
    ParentFinder(const Comm& comm, const TrainingSample& sample, const Labels& clusters,
                 std::span<const float> log_odds);

    /// A droplet that one cluster explains has it as both parents. Runs on all threads.
    [[nodiscard]] std::vector<Parents> explain(const DropletSource& droplets) const;

    /// The chance that two singlets are of different clusters.
    [[nodiscard]] double heterotypic_share() const { return heterotypic_share_; }

private:
    [[nodiscard]] Parents best_pair(std::span<const float> products, std::span<float> misfits) const;

    /// The clusters that can be parents.
    std::vector<std::int32_t> codes_;
    /// Genes by clusters: the centred profiles times the genes' weights. The last column is ones.
    Table<float> weighted_;
    /// The mean profile's products with those.
    std::vector<float> centre_;
    Table<float> gram_;
    double heterotypic_share_ = 0;
};

}  // namespace untwin::scoring
