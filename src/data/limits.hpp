#pragma once

#include <cstdint>

namespace untwin {

/// From here on, a float may have rounded a count.
inline constexpr double least_large = 0x1p24;

}  // namespace untwin

// Input past these sizes is refused.

namespace untwin::limits {

inline constexpr std::uint64_t barcodes = 50'000'000;
inline constexpr std::uint64_t features = 5'000'000;
inline constexpr std::uint64_t nonzeros = 50'000'000'000;
/// The size of one value. Sums of the squares of larger ones would overflow a float.
inline constexpr float value = 1e15F;
/// Cells times genes, where zeros are stored too.
inline constexpr std::uint64_t dense_values = 200'000'000'000;
inline constexpr std::uint64_t line_bytes = std::uint64_t{256} << 20U;
/// A table of cells or genes, once inflated.
inline constexpr std::uint64_t table_bytes = std::uint64_t{1} << 30U;
/// Of such a table, rows times columns.
inline constexpr std::uint64_t table_fields = 200'000'000;
/// Of a dense HDF5 matrix, the values that may be left unwritten where they are most of it.
inline constexpr std::uint64_t unwritten_values = 100'000'000;
/// The files of an archive, and how deep archives may lie in each other.
inline constexpr std::uint64_t archive_members = 100'000;
inline constexpr std::uint64_t archive_depth = 4;

/// No deflated data grows more than this when inflated.
inline constexpr std::uint64_t inflation = 1040;

}  // namespace untwin::limits
