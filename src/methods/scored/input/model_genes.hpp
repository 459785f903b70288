#pragma once

#include <span>

#include "methods/scored/droplets.hpp"
#include "numeric/cells/gene_filter.hpp"

namespace untwin::scoring {

/// The genes that the model looks at, numbered from zero.
class ModelGenes {
public:
    /// Those whose log-normalised counts vary most among the ascending `cells`. `totals` are those of all
    /// barcodes. The counts must outlive this. Collective.
    ModelGenes(const Shard& counts, std::span<const double> totals, std::span<const CellId> cells);

    [[nodiscard]] const std::vector<GeneId>& ids() const { return ids_; }
    [[nodiscard]] std::size_t size() const { return ids_.size(); }
    /// How many of them a cell has, on average; at least one.
    [[nodiscard]] double entries_per_cell() const { return entries_per_cell_; }

    /// This rank's cells `cells`. Fractional counts are rounded up or down, without bias.
    [[nodiscard]] DropletSource source(std::vector<CellId> cells) const;

private:
    const Shard& counts_;
    std::vector<GeneId> ids_;
    GeneFilter filter_;
    double entries_per_cell_ = 1;
};

/// The cells that the model is learnt from. Every rank holds them all.
struct TrainingSample {
    /// Loads the ascending cells `chosen`. Collective.
    TrainingSample(const Shard& counts, const ModelGenes& genes, std::vector<CellId> chosen);

    [[nodiscard]] std::size_t size() const { return ids.size(); }

    std::vector<CellId> ids;
    Droplets droplets;
};

}  // namespace untwin::scoring
