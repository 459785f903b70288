#pragma once

#include <span>
#include <vector>

#include "methods/scored/input/model_genes.hpp"
#include "methods/scored/model/evidence.hpp"

namespace untwin::scoring {

/// Both lists ascend.
struct DepthSplit {
    /// Barcodes deep enough to be cells for certain.
    std::vector<CellId> deep;
    std::vector<CellId> shallow;
};

/// From the molecules of the barcodes of all ranks.
[[nodiscard]] DepthSplit split_by_depth(std::span<const double> totals);

/// The shallowest of the `shallow` barcodes, as far as they resemble the pool of shallow barcodes more than
/// any state of the `deep` cells: a shallow cell resembles its type, and an empty droplet the ambient RNA.
/// Deeper barcodes in the tail of those join them. Ascending. Collective.
[[nodiscard]] std::vector<CellId> find_near_empty(const Shard& counts, const ModelGenes& genes,
                                                  const Embedding& embedding, std::span<const CellId> deep,
                                                  std::span<const CellId> shallow,
                                                  std::span<const double> totals);

}  // namespace untwin::scoring
