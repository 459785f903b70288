#pragma once

#include "data/capture.hpp"

namespace untwin {

/// Judges the ascending cells `chosen` of all ranks by a sample that does not depend on the ranks. `mine` are
/// this rank's cells. Collective.
[[nodiscard]] ValueKind judge_values(const PackedCells& mine, std::span<const CellId> chosen,
                                     const Comm& comm);

/// What the values of the ascending cells `chosen`, which are one capture of the matrix, are by themselves.
/// Collective.
[[nodiscard]] ValueKind kind_of_cells(const Capture& capture, std::span<const CellId> chosen,
                                      const Comm& comm);

/// Whether a column of these numbers holds groups, and is no measurement.
[[nodiscard]] bool are_group_numbers(std::span<const double> numbers);

}  // namespace untwin
