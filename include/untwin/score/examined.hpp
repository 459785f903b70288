#pragma once

#include <array>
#include <vector>

#include "untwin/score/evidence.hpp"
#include "untwin/score/population.hpp"

namespace untwin::scoring {

/// What rescue needs of the cells that it examines, beside their counts.
struct Examined {
    /// The population's sample.
    explicit Examined(const Population& population);

    /// Takes note of this rank's cell `id`, which is droplet `at` of `batch`.
    void offer(CellId id, const Described& batch, std::size_t at);
    /// Appends the cells that all ranks have offered. Collective.
    void take_offers();

    [[nodiscard]] std::size_t size() const { return ids.size(); }

    const Shard& counts;
    std::vector<CellId> ids;
    /// Molecules of all genes.
    std::vector<float> totals;
    Table<float> evidence;

private:
    struct Offer {
        CellId id;
        float total;
        std::array<float, evidence_columns> evidence;
    };
    std::vector<Offer> offers_;
};

}  // namespace untwin::scoring
