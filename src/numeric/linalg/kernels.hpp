#pragma once

#include <cstdint>
#include <span>

#include "numeric/cells/sparse_cells.hpp"
#include "numeric/cells/table.hpp"

// Vector kernels, chosen for the processor at run time. Each runs on the calling thread, and adds in an order
// that does not depend on the width of the vectors.

namespace untwin {

/// The kernels' tables have a multiple of this many columns.
inline constexpr std::size_t column_multiple = 16;

[[nodiscard]] constexpr std::size_t padded_columns(std::size_t columns) {
    return (columns + column_multiple - 1) / column_multiple * column_multiple;
}

/// out = the sum over the cell's genes of value x table.row(gene).
void project(CellView cell, const Table<float>& table, std::span<float> out);
void project(CellView cell, const Table<double>& table, std::span<double> out);

/// Adds value x `row` to table.row(gene), for each of the cell's genes: the transpose of `project`.
void scatter(CellView cell, std::span<const float> row, Table<float>& table);

/// out = left x right, where `left` holds whole rows of right.rows() values.
void multiply(std::span<const float> left, const Table<float>& right, std::span<float> out);

/// out = the transpose of `left` x right, for out.size() / right.columns() of left's columns.
void multiply_transposed(const Table<float>& left, const Table<float>& right, std::span<float> out);

/// out = log(1 + scale x values). `out` may be `values`.
void scaled_log1p(std::span<const float> values, float scale, std::span<float> out);

/// Replaces each value by its exponential.
void exponentiate(std::span<float> values);

/// The index of the first largest of `values`, whose number is a multiple of column_multiple.
[[nodiscard]] std::size_t index_of_max(std::span<const float> values);

/// The ascending indices of the values that are `least` or more, in `room`, which has a place for each. Their
/// number is a multiple of column_multiple.
[[nodiscard]] std::span<const std::uint32_t> indices_reaching(std::span<const float> values, float least,
                                                              std::span<std::uint32_t> room);

/// A bound that `count` of the values reach, and more only if those equal it. Their number is a multiple of
/// column_multiple, and at least `count`.
[[nodiscard]] float bound_of_largest(std::span<const float> values, std::size_t count);

}  // namespace untwin
