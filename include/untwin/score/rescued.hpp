#pragma once

#include <span>

#include "untwin/matrix/table.hpp"
#include "untwin/score/own_genes.hpp"
#include "untwin/score/score.hpp"

namespace untwin::scoring {

/// The state of each of the `others`, or -1, given those of the sample. A cell that expresses the
/// states' genes follows the nearest such cell of the sample.
[[nodiscard]] std::vector<std::int32_t> own_states_of_others(const Table<float>& others,
                                                             const Table<float>& sample,
                                                             std::span<const std::int32_t> state_of);

/// Given the result's probabilities, and every cell's state in `rescued_in`, leaves there the cells that are
/// not over `threshold`, and lists their groups.
void list_rescued(std::span<const OwnState> states, double threshold, ScoreResult& result);

}  // namespace untwin::scoring
