#pragma once

#include <cstddef>
#include <cstdint>

// The two forces of UMAP's descent, on `count` points that lie at `x` and `y`.

namespace untwin {

/// Sets the new places to the old ones, each moved towards its neighbour.
void pull(std::size_t count, const std::uint32_t* neighbours, const float* x, const float* y, float rate,
          float* new_x, float* new_y);

/// Moves the new places away from the point `shift` further down the list.
void push(std::size_t count, const float* x, const float* y, std::size_t shift, float rate, float* new_x,
          float* new_y);

}  // namespace untwin
