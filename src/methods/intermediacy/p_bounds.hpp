#pragma once

#include "base/buffer.hpp"

namespace untwin {

/// Tests by Student's t, and bounds on their two-sided p-values, which are many times faster to find than
/// those.
struct BoundedTests {
    /// Sets `low` and `high` for each test, and may pad all four lists. From 20 degrees of freedom on the
    /// bounds are within 1e-8 or 0.0005%.
    void bound();

    Buffer<double> t_squared;
    Buffer<double> df;
    Buffer<double> low;
    Buffer<double> high;
};

}  // namespace untwin
