#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/call_options.hpp"
#include "data/annotations/donors.hpp"
#include "data/modalities.hpp"
#include "numeric/cells/shard.hpp"

// Which kinds of evidence a call rests on, and their values.

namespace untwin {

struct CallPlan;
struct SampleResult;

/// What holds for every capture of a matrix, and is whole on every rank.
struct EvidencePlan {
    std::set<Evidence> kinds;
    /// The lists of the kinds that are not used are empty.
    FeatureRoles features;
    std::vector<std::string> tag_names;
    /// Both are of all the matrix's barcodes. These tags are those of a matrix of their own.
    std::optional<SparseCells> tags;
    std::optional<Donors> donors;

    [[nodiscard]] bool uses(Evidence kind) const { return kinds.contains(kind); }
    [[nodiscard]] bool needs_others() const {
        return !features.tags.empty() || !features.antibodies.empty() || !features.peaks.empty();
    }
};

/// Finds what --evidence, --tags and --donors ask for, or else all that the capture has and `method` can use.
/// `samples` help to join a table. Collective; an error reaches all ranks.
[[nodiscard]] EvidencePlan plan_evidence(const Capture& capture, const CallOptions& options, Method method,
                                         const Labels& samples, const Comm& comm,
                                         std::vector<std::string>& notes);

/// The counts of one capture's cells, for each kind beside genes.
struct EvidenceCounts {
    std::optional<Shard> peaks;
    std::optional<Shard> antibodies;
    std::optional<Shard> tags;
};

/// `genes` and `others` hold the values of the sample's cells. A kind whose values are no counts is left out
/// with a note, or is an InputError if it was asked for. Collective.
[[nodiscard]] EvidenceCounts counts_of(SampleResult& sample, const Shard& genes, const Shard& others,
                                       const CallPlan& plan);

/// One kind's part in the calls of a capture.
struct KindResult {
    Evidence kind = Evidence::genes;
    /// Zero where it was found to be mere noise.
    double weight = 1;
    /// For each cell, the log likelihood ratio of a doublet; for tags and donors, of one of two samples.
    std::vector<float> log_ratio;
};

}  // namespace untwin
