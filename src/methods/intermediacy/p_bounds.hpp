#pragma once

#include <span>
#include <vector>

#include "base/distributions.hpp"

namespace untwin {

struct Bounds {
    double low = 0;
    double high = 0;
};

/// Of the two-sided p-values of Student's t, many times faster than those. From 20 degrees of freedom on they
/// are within 1e-8 or 0.0005%.
[[nodiscard]] std::vector<Bounds> t_test_p_bounds(std::span<const TStatistic> tests);

}  // namespace untwin
