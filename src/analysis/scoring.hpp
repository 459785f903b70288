#pragma once

#include "analysis/call_sample.hpp"

namespace untwin {

/// Gives `sample` its score, each kind's part in it, its donors and their columns; or else its `problem`.
/// `genes` is null where they are not used, and the peaks of `counts` are grouped. It reads no other step's
/// results but the `clusters`. Collective.
void score_sample(SampleResult& sample, const Shard* genes, const EvidenceCounts& counts,
                  const CallPlan& plan, const std::function<const Labels&()>& clusters);

}  // namespace untwin
