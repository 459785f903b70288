#include "numeric/graph/umap_forces.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/graph/umap_forces.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

/// Similarity on the map is 1 / (1 + closeness x distance²): UMAP's curve for min_dist 0.2 has the power 1.
constexpr float closeness = 1.26F;
constexpr float longest_step = 4;

// The compiler vectorises these loops for each processor.

void pull_points(std::size_t count, const std::uint32_t* neighbours, const float* x, const float* y,
                 float rate, float* __restrict new_x, float* __restrict new_y) {
    for (std::size_t at = 0; at < count; ++at) {
        new_x[at] = x[neighbours[at]];
        new_y[at] = y[neighbours[at]];
    }
    for (std::size_t at = 0; at < count; ++at) {
        const float across = new_x[at] - x[at];
        const float up = new_y[at] - y[at];
        const float step = rate * 2 * closeness / (1 + closeness * (across * across + up * up));
        new_x[at] = x[at] + step * across;
        new_y[at] = y[at] + step * up;
    }
}

void push_points(std::size_t count, const float* x, const float* y, std::size_t shift, float rate,
                 float* __restrict new_x, float* __restrict new_y) {
    // Softening the distance bounds a step as UMAP's clipping does, without a branch.
    constexpr float softening = 1 / (longest_step * longest_step);
    for (std::size_t at = 0; at < count; ++at) {
        const float across = x[at] - x[at + shift];
        const float up = y[at] - y[at + shift];
        const float squared = across * across + up * up;
        const float step = rate * 2 / ((softening + squared) * (1 + closeness * squared));
        new_x[at] += step * across;
        new_y[at] += step * up;
    }
}

}  // namespace
}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(pull_points);
HWY_EXPORT(push_points);

void pull(std::size_t count, const std::uint32_t* neighbours, const float* x, const float* y, float rate,
          float* new_x, float* new_y) {
    HWY_DYNAMIC_DISPATCH(pull_points)(count, neighbours, x, y, rate, new_x, new_y);
}

void push(std::size_t count, const float* x, const float* y, std::size_t shift, float rate, float* new_x,
          float* new_y) {
    HWY_DYNAMIC_DISPATCH(push_points)(count, x, y, shift, rate, new_x, new_y);
}

}  // namespace untwin
#endif
