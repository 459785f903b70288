#pragma once

#include <vector>

#include "untwin/cli/options.hpp"
#include "untwin/pipeline/call_options.hpp"

namespace untwin {

/// The flags that set `options`, in groups. Its present values are the defaults.
[[nodiscard]] OptionGroups call_flags(CallOptions& options);

}  // namespace untwin
