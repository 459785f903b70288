#pragma once

#include "output/pages/page.hpp"
#include "output/pages/steps.hpp"

// The data of one capture. web/report/data.js describes each block's fields. A block is null where the
// capture has nothing of the kind.

namespace untwin::report {

struct Subject {
    const Capture& capture;
    const CallOptions& options;
    const CallResult& result;
    const Steps& steps;
    const SampleResult& sample;
    std::vector<KeptGroup> groups = kept_groups(sample, capture.gene_names);

    /// The place in `groups` of the one that can keep a cell of the sample, or -1.
    [[nodiscard]] std::int32_t group_of(std::size_t cell) const;
    [[nodiscard]] Level suspected(std::size_t cell) const {
        return steps.suspected(sample.cells[cell], group_of(cell) >= 0);
    }
};

/// Or -1.
[[nodiscard]] std::ptrdiff_t place_in(std::span<const CellId> ascending, std::ptrdiff_t cell);

[[nodiscard]] Json overview_block(const Subject& subject);
[[nodiscard]] Json census_block(const Subject& subject);
[[nodiscard]] Json parents_block(const Subject& subject);
[[nodiscard]] Json rescue_block(const Subject& subject);
[[nodiscard]] Json doublet_clusters_block(const Subject& subject);
[[nodiscard]] Json decon_block(const Subject& subject);
[[nodiscard]] Json evidence_block(const Subject& subject);

/// A bit for each of the sample's kinds of evidence that alone makes the cell likelier a doublet than not.
[[nodiscard]] std::uint8_t kinds_for_doublet(const SampleResult& sample, std::size_t cell);

/// As many of the displayed cells as fit in about `most_bytes`.
[[nodiscard]] Json cells_block(const Subject& subject, std::size_t most_bytes);

}  // namespace untwin::report
