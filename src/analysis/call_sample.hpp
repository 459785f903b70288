#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/call_options.hpp"
#include "analysis/display.hpp"
#include "analysis/evidence.hpp"
#include "data/chemistry.hpp"
#include "methods/decon/genes/marker_set.hpp"
#include "methods/decon/run_decon.hpp"
#include "methods/intermediacy/doublet_clusters.hpp"
#include "methods/scored/score.hpp"

namespace untwin {

/// What holds for every capture of a matrix.
struct CallPlan {
    /// For names and annotations only: the values are in the shards.
    const Capture& capture;
    const CallOptions& options;
    Method method = Method::scored;
    Chemistry chemistry = {};
    EvidencePlan evidence = {};
    /// For each of the capture's barcodes, where they are given.
    std::optional<Labels> clusters = {};
    std::optional<MarkerSet> markers = {};
    std::optional<CellCycleGenes> cell_cycle_genes = {};
    std::size_t captures = 1;
};

/// This rank's part in a capture.
struct RankShare {
    std::size_t cells = 0;
    std::size_t nonzeros = 0;
    /// Those whose cluster totals came here.
    std::size_t genes = 0;
};

/// The results of one capture. Per-cell lists run parallel to `cells`, and are the same on every rank.
struct SampleResult {
    std::string name;
    /// The input's barcodes that were analysed, ascending.
    std::vector<CellId> cells;
    /// Empty unless the values are counts.
    std::vector<double> totals;
    /// Why the chosen method could make no call; else empty.
    std::string problem;

    Labels clusters;
    MarkerSet markers;
    std::optional<DoubletClusters> doublet_clusters;
    std::optional<ScoreResult> score;
    /// The kinds that the score rests on, in the order of Evidence.
    std::vector<KindResult> evidence;
    /// Each cell's first donor, or else its tag; without codes where there are neither.
    Labels donors;
    /// The scores' prior is --expected-rate.
    bool prior_given = false;
    /// The share of the scored method's synthetic doublets that pass the threshold.
    std::optional<double> synthetic_caught;
    std::optional<DeconResult> decon;
    /// Why there is no `decon`.
    std::string decon_problem;
    /// The cells of `decon`, as indices into `cells`: those with a cluster and marker counts.
    std::vector<CellId> decon_cells;
    Display display;
    /// Further columns of calls.tsv. A step adds its own, and every writer then has it.
    Frame columns;
    std::vector<std::string> notes;
    RankShare here;

    /// The barcodes that count towards the loading's rate.
    [[nodiscard]] std::size_t loaded_cells() const { return cells.size() - (score ? score->near_empty : 0); }
};

/// How many captures of so many cells this process works on at once.
[[nodiscard]] std::size_t captures_at_once(std::size_t cells);

/// Fills in `sample`, which comes with its name, cells and totals. `genes` and `others` hold those cells, on
/// any group of ranks, and nothing else is changed. `others` has none where the capture has only genes.
/// Collective.
void call_sample(SampleResult& sample, const Shard& genes, const Shard& others, const CallPlan& plan,
                 Progress& progress);

}  // namespace untwin
