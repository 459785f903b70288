#pragma once

#include <cstdio>
#include <string_view>

namespace untwin {

/// Writes to standard error. A stream that is full or closed must cost neither the results nor the exit
/// status, so a failure is passed over.
inline void print_message(std::string_view text) noexcept {
    std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace untwin
