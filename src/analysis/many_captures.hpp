#pragma once

#include <functional>

#include "analysis/call_sample.hpp"

namespace untwin {

/// What the caller knows of the place where captures are called.
struct Workplace {
    /// The bytes that each rank may use.
    std::uint64_t rank_memory = UINT64_MAX;
    /// Where set, the results of each capture are kept under its number as soon as it is called, and those
    /// that an earlier run kept are used. `recall` gives nothing where there are none.
    std::function<void(std::size_t, std::string_view)> keep = {};
    std::function<std::string(std::size_t)> recall = {};
};

/// Fills in the `samples` of a matrix of several, which come as for call_sample. Only those under way have
/// their values read or copied. Collective.
void call_samples(std::span<SampleResult> samples, const CallPlan& plan, const Workplace& workplace,
                  const Comm& comm, Progress& progress);

}  // namespace untwin
