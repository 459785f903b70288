#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "io/capture.hpp"

// What can be known of an input without holding its values. None of these functions communicates.

namespace untwin {

struct ValueCounts {
    /// Of features of every type.
    std::uint64_t nonzeros = 0;
    /// The sum of each cell's values, where asked for and the format allows; else empty.
    std::vector<double> totals = {};
    /// Whether a look at some cells showed that all will most likely fit GeneCounts.
    bool are_small = false;
};

struct InputSurvey {
    /// Without its cells' values, and so without their kind and checksum.
    Capture capture;
    ValueCounts values;
};

/// Describes the matrix that read_capture would read. The values are passed over, a part at a time, only
/// where `with_totals` is set or the file does not state their number.
[[nodiscard]] InputSurvey survey_input(const std::filesystem::path& path, const ReadOptions& options = {},
                                       bool with_totals = false);

/// The files that make up an input, in a fixed order: the path itself, or a matrix and its lists.
[[nodiscard]] std::vector<std::filesystem::path> input_files(const std::filesystem::path& path);

}  // namespace untwin
