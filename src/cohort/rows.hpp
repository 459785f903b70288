#pragma once

#include "cohort/job.hpp"
#include "cohort/table.hpp"

namespace untwin {

/// A capture whose job died under it this often in a row counts as failed, though it is still tried.
inline constexpr std::size_t deaths_to_fail = 3;

/// What a row tells of.
enum class RowsOf : std::uint8_t {
    /// Results of other inputs, settings or versions count as pending.
    this_run,
    /// They count as done, and the reason says what differs, unless a run has set out to replace them.
    the_folder
};

/// A capture's row, from its folder and the ledger as they are now. `failure` is what this run knows of it.
[[nodiscard]] CohortRow current_row(const CohortJob& job, const CohortCapture& capture, RowsOf scope,
                                    const std::string& failure);

}  // namespace untwin
