#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "methods/scored/pool.hpp"
#include "numeric/cells/labels.hpp"
#include "numeric/cells/shard.hpp"

namespace untwin {

struct ScoreOptions {
    /// Networks whose scores are averaged for each cell; rounded up to a multiple of four.
    std::size_t replicates = 20;
    std::uint64_t seed = default_seed;
    /// A cell whose probability exceeds this is a doublet.
    double threshold = 0.5;
    /// Replaces the estimated doublet rate in the probabilities. The estimate is still returned.
    std::optional<double> expected_rate = std::nullopt;
    bool rescue = true;
    /// The genes of its own that keep a group.
    std::size_t min_own_genes = 5;
    /// The rate that loading this many cells gives. It is the prior where the data show no rate.
    std::function<double(std::size_t cells)> loading_rate = [](std::size_t) { return 0.05; };
    /// The model is learnt from at most this many cells, and fewer if they are deep.
    std::size_t max_sample_cells = 32000;
};

/// A capture with fewer cells cannot be scored.
inline constexpr std::size_t min_scored_cells = 50;

/// Cells that looked like doublets, and were kept for genes of their own.
struct RescuedGroup {
    std::string name;
    std::size_t cells = 0;
    std::vector<GeneId> unique_genes;

    bool operator==(const RescuedGroup&) const = default;
};

/// The two clusters that best explain a droplet, as codes of the clusters given; `first` has the larger
/// share.
struct Parents {
    std::int32_t first = Labels::missing;
    std::int32_t second = Labels::missing;
    float first_share = 0;

    bool operator==(const Parents&) const = default;
};

/// The doublets of two clusters that genes show, against those that random pairing would give.
struct ClusterPair {
    std::int32_t first = 0;
    std::int32_t second = 0;
    std::size_t doublets = 0;
    double expected = 0;
    /// That there are more than expected; by Benjamini-Hochberg over the capture's pairs.
    double adjusted_p = 1;

    bool operator==(const ClusterPair&) const = default;
};

/// The share of doublets, and its 95% interval.
struct RateEstimate {
    double rate = 0;
    double low = 0;
    double high = 0;
    /// The part of `rate` that joins cells of two different clusters.
    double heterotypic = 0;

    bool operator==(const RateEstimate&) const = default;
};

/// One kind of evidence by itself.
struct KindEvidence {
    /// Each barcode's log likelihood ratio of a doublet against a singlet; empty where the kind is absent.
    std::vector<float> log_ratio;
    /// Zero where the kind was mere noise, and at most one.
    double weight = 0;

    bool operator==(const KindEvidence&) const = default;
};

/// Per-cell lists cover the cells of all ranks, and all of it is the same on every rank.
struct ScoreResult {
    /// Of being a doublet. A rescued cell's is that after rescue, so the call is always probability >
    /// threshold. A near-empty barcode's is zero.
    std::vector<float> probability;
    /// An index into `rescued_groups`, or -1.
    std::vector<std::int32_t> rescued_in;
    std::vector<RescuedGroup> rescued_groups;
    std::vector<Parents> parents;
    std::vector<ClusterPair> pairs;
    /// Unset where the data cannot show the rate.
    std::optional<RateEstimate> estimate;
    /// Why there is no `estimate`, as a clause such as "its cells are too alike"; else empty.
    std::string no_estimate_reason;
    /// The share of doublets that the probabilities assume.
    double prior = 0;
    /// Barcodes that hold too few molecules to be cells. They count towards no rate.
    std::size_t near_empty = 0;
    /// Oddities of the input, for the user.
    std::vector<std::string> notes;
    /// The share of its two cells' molecules that a doublet keeps, on average; at most one.
    double yield = 0;
    /// The probabilities of up to 5,000 synthetic doublets, for display.
    std::vector<float> synthetic_probability;
    KindEvidence genes;
    KindEvidence peaks;
    KindEvidence antibodies;
    KindEvidence pool;
    /// The doublets of two donors seem to have been taken out of the matrix.
    bool pool_without_doublets = false;

    bool operator==(const ScoreResult&) const = default;
};

/// All of the same cells; null where absent. Genes or peaks are needed, and lead in that order.
struct ScoreInput {
    const Shard* genes = nullptr;
    /// From group_peaks.
    const Shard* peaks = nullptr;
    /// Without hashtags and isotype controls.
    const Shard* antibodies = nullptr;
    const Pool* pool = nullptr;
};

/// Scores a capture of at least min_scored_cells cells. The clusters cover the cells of all ranks; there may
/// be just one, and a cell may lack one. They name the parents and change no score, so they are asked for
/// late, and another thread may find them meanwhile. Collective.
[[nodiscard]] ScoreResult score_doublets(const ScoreInput& input,
                                         const std::function<const Labels&()>& clusters,
                                         ScoreOptions options);

/// By tags or donors alone, of at least one barcode. Doublets of one donor keep their prior, and nothing is
/// rescued or has parents.
[[nodiscard]] ScoreResult score_pool(const Pool& pool, const ScoreOptions& options);

}  // namespace untwin
