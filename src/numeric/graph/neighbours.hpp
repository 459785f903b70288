#pragma once

#include <cstdint>

#include "numeric/cells/table.hpp"

namespace untwin {

/// Each query's `k` nearest points by the Euclidean distance in the first `dimensions` columns, closest
/// first; at equal distance the lower index wins. A query that is one of the points finds itself. The search
/// is exact and can cost queries x points, so callers bound the points by sampling. Requires k <= points.
/// Runs on all threads.
[[nodiscard]] Table<std::uint32_t> nearest_points(const Table<float>& points, const Table<float>& queries,
                                                  std::size_t dimensions, std::size_t k);

}  // namespace untwin
