#pragma once

#include <span>

#include "methods/scored/model/calibration.hpp"
#include "methods/scored/model/round.hpp"

namespace untwin::scoring {

struct YieldFit {
    YieldWeights weights{};
    /// The share of them that comes from the belief and not from the capture.
    double assumed = 1;
};

/// The mix of kinds under which the round's synthetic doublets are as large, against their two states, as the
/// real ones. Only likely doublets that clearly hold two states count, since size alone would confirm any
/// mix. The cells `kept` are left out. `usual` is what is believed without them.
[[nodiscard]] YieldFit fit_yields(const Round& round, const Calibration& calibration,
                                  std::span<const std::uint32_t> kept, const YieldWeights& usual);

}  // namespace untwin::scoring
