#pragma once

#include <functional>
#include <string>

#include "base/ranks/comm.hpp"
#include "data/frame.hpp"

// Frames as tab-separated text.

namespace untwin {

[[nodiscard]] std::string tsv_text(const Frame& frame);

/// The same for a long table, of which each rank makes some rows at a time. The root's `take` gets the text
/// piece by piece. Collective.
void stream_tsv(std::size_t rows, const std::function<Frame(Range)>& make, const Comm& comm,
                const std::function<void(std::string_view)>& take);

/// A p-value from its natural logarithm, also where it is too small for a double.
[[nodiscard]] std::string format_log_p(double log_p);

}  // namespace untwin
