#include "numeric/linalg/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/linalg/kernels.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "numeric/linalg/lane_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, column_multiple>;
template <class T>
constexpr std::size_t lanes = hn::MaxLanes(Tag<T>());

/// Even and odd entries have sums of their own, so that one addition need not wait for the last.
template <std::size_t Vectors, class T>
HWY_INLINE void project_columns(CellView entries, const T* table, std::size_t stride, T* out) {
    const Tag<T> tag;
    hn::Vec<Tag<T>> sums[2][Vectors];
    for (std::size_t v = 0; v < Vectors; ++v) sums[0][v] = sums[1][v] = hn::Zero(tag);
    const auto add = [&](std::size_t at, hn::Vec<Tag<T>>* sum) HWY_ATTR {
        const T* row = table + entries.genes[at] * stride;
        const auto value = hn::Set(tag, entries.values[at]);
        for (std::size_t v = 0; v < Vectors; ++v)
            sum[v] = hn::MulAdd(value, hn::LoadU(tag, row + v * lanes<T>), sum[v]);
    };
    std::size_t at = 0;
    for (; at + 2 <= entries.size(); at += 2) {
        add(at, sums[0]);
        add(at + 1, sums[1]);
    }
    if (at < entries.size()) add(at, sums[0]);
    for (std::size_t v = 0; v < Vectors; ++v)
        hn::StoreU(hn::Add(sums[0][v], sums[1][v]), tag, out + v * lanes<T>);
}

template <class T>
HWY_INLINE void project_any(CellView entries, const Table<T>& table, T* out) {
    const std::size_t columns = table.columns();
    const T* values = table.values().data();
    for (std::size_t at = 0; at < columns; at += 4 * lanes<T>) {
        switch ((columns - at) / lanes<T>) {
            case 1:
                project_columns<1>(entries, values + at, columns, out + at);
                break;
            case 2:
                project_columns<2>(entries, values + at, columns, out + at);
                break;
            case 3:
                project_columns<3>(entries, values + at, columns, out + at);
                break;
            default:
                project_columns<4>(entries, values + at, columns, out + at);
        }
    }
}

template <std::size_t Vectors>
HWY_INLINE void scatter_columns(CellView cell, const float* row, std::size_t stride, float* table) {
    const Tag<float> tag;
    hn::Vec<Tag<float>> factors[Vectors];
    for (std::size_t v = 0; v < Vectors; ++v) factors[v] = hn::LoadU(tag, row + v * lanes<float>);
    for (std::size_t at = 0; at < cell.size(); ++at) {
        float* sums = table + cell.genes[at] * stride;
        const auto value = hn::Set(tag, cell.values[at]);
        for (std::size_t v = 0; v < Vectors; ++v, sums += lanes<float>)
            hn::StoreU(hn::MulAdd(value, factors[v], hn::LoadU(tag, sums)), tag, sums);
    }
}

/// A matrix that may be stored by rows or by columns.
struct Strided {
    const float* values;
    std::size_t row_stride;
    std::size_t column_stride;
};

template <std::size_t Rows, std::size_t Vectors>
HWY_INLINE void multiply_tile(Strided left, const float* right, std::size_t depth, std::size_t stride,
                              float* out) {
    const Tag<float> tag;
    hn::Vec<Tag<float>> sums[Rows][Vectors];
    for (auto& row : sums) {
        for (auto& sum : row) sum = hn::Zero(tag);
    }
    for (std::size_t step = 0; step < depth; ++step) {
        for (std::size_t row = 0; row < Rows; ++row) {
            const auto factor = hn::Set(tag, left.values[row * left.row_stride + step * left.column_stride]);
            for (std::size_t v = 0; v < Vectors; ++v) {
                sums[row][v] = hn::MulAdd(factor, hn::LoadU(tag, right + step * stride + v * lanes<float>),
                                          sums[row][v]);
            }
        }
    }
    for (std::size_t row = 0; row < Rows; ++row) {
        for (std::size_t v = 0; v < Vectors; ++v)
            hn::StoreU(sums[row][v], tag, out + row * stride + v * lanes<float>);
    }
}

template <std::size_t Rows>
HWY_INLINE void multiply_rows(Strided left, std::size_t first_row, const Table<float>& right, float* out) {
    const std::size_t columns = right.columns();
    const float* values = right.values().data();
    left.values += first_row * left.row_stride;
    out += first_row * columns;
    std::size_t at = 0;
    // Processors with the widest vectors have registers for twice as many sums.
    for (; lanes<float> == 16 && at + 4 * lanes<float> <= columns; at += 4 * lanes<float>)
        multiply_tile<Rows, 4>(left, values + at, right.rows(), columns, out + at);
    for (; at + 2 * lanes<float> <= columns; at += 2 * lanes<float>) {
        multiply_tile<Rows, 2>(left, values + at, right.rows(), columns, out + at);
    }
    if (at < columns) multiply_tile<Rows, 1>(left, values + at, right.rows(), columns, out + at);
}

HWY_INLINE void multiply_any(Strided left, std::size_t rows, const Table<float>& right, float* out) {
    constexpr std::size_t tile_rows = 6;
    std::size_t row = 0;
    for (; row + tile_rows <= rows; row += tile_rows) multiply_rows<tile_rows>(left, row, right, out);
    for (; row + 4 <= rows; row += 4) multiply_rows<4>(left, row, right, out);
    for (; row + 2 <= rows; row += 2) multiply_rows<2>(left, row, right, out);
    if (row < rows) multiply_rows<1>(left, row, right, out);
}

template <class Function>
HWY_INLINE void transform(std::span<const float> values, float* out, const Function& function) {
    const Tag<float> tag;
    std::size_t at = 0;
    for (; at + lanes<float> <= values.size(); at += lanes<float>)
        hn::StoreU(function(hn::LoadU(tag, values.data() + at)), tag, out + at);
    std::array<float, lanes<float>> tail{};
    std::copy(values.data() + at, values.data() + values.size(), tail.begin());
    hn::StoreU(function(hn::LoadU(tag, tail.data())), tag, tail.data());
    std::copy_n(tail.begin(), values.size() - at, out + at);
}

}  // namespace

void project_floats(CellView cell, const Table<float>& table, float* out) {
    project_any(cell, table, out);
}

void project_doubles(CellView cell, const Table<double>& table, double* out) {
    project_any(cell, table, out);
}

void scatter_floats(CellView cell, const float* row, Table<float>& table) {
    const std::size_t columns = table.columns();
    float* values = table.values().data();
    std::size_t at = 0;
    for (; at + 2 * lanes<float> <= columns; at += 2 * lanes<float>)
        scatter_columns<2>(cell, row + at, columns, values + at);
    if (at < columns) scatter_columns<1>(cell, row + at, columns, values + at);
}

void multiply_floats(std::span<const float> left, const Table<float>& right, float* out) {
    multiply_any({left.data(), right.rows(), 1}, left.size() / right.rows(), right, out);
}

void multiply_columns(const Table<float>& left, const Table<float>& right, std::span<float> out) {
    multiply_any({left.values().data(), 1, left.columns()}, out.size() / right.columns(), right, out.data());
}

void log1p_floats(std::span<const float> values, float scale, float* out) {
    const Tag<float> tag;
    transform(values, out,
              [&](auto value) HWY_ATTR { return hn::Log1p(tag, hn::Mul(value, hn::Set(tag, scale))); });
}

void exp_floats(std::span<float> values) {
    transform(values, values.data(), [](auto value) HWY_ATTR { return hn::Exp(Tag<float>(), value); });
}

std::size_t first_largest(std::span<const float> values) {
    const Tag<float> tag;
    auto largest = hn::LoadU(tag, values.data());
    for (std::size_t at = lanes<float>; at < values.size(); at += lanes<float>) {
        largest = hn::Max(largest, hn::LoadU(tag, values.data() + at));
    }
    largest = hn::MaxOfLanes(tag, largest);
    for (std::size_t at = 0; at < values.size(); at += lanes<float>) {
        const auto lane = hn::FindFirstTrue(tag, hn::Eq(hn::LoadU(tag, values.data() + at), largest));
        if (lane >= 0) return at + static_cast<std::size_t>(lane);
    }
    return 0;
}

std::size_t list_reaching(std::span<const float> values, float least, std::uint32_t* indices) {
    const Tag<float> tag;
    std::size_t found = 0;
    for_each_passing(
        tag, values.size(),
        [&](std::size_t at) HWY_ATTR { return hn::Ge(hn::LoadU(tag, &values[at]), hn::Set(tag, least)); },
        [&](std::size_t at) { indices[found++] = static_cast<std::uint32_t>(at); });
    return found;
}

/// Bisects the floats, which order as these integers do.
float bisect_largest(std::span<const float> values, std::size_t count) {
    const Tag<float> tag;
    const auto flip = [](std::int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; };
    const auto value_of = [&](std::int64_t key) {
        return std::bit_cast<float>(flip(static_cast<std::int32_t>(key)));
    };
    auto least = hn::LoadU(tag, values.data());
    auto largest = least;
    for (std::size_t at = 0; at < values.size(); at += lanes<float>) {
        least = hn::Min(least, hn::LoadU(tag, &values[at]));
        largest = hn::Max(largest, hn::LoadU(tag, &values[at]));
    }
    std::int64_t low = flip(std::bit_cast<std::int32_t>(hn::GetLane(hn::MinOfLanes(tag, least))));
    std::int64_t high = flip(std::bit_cast<std::int32_t>(hn::GetLane(hn::MaxOfLanes(tag, largest))));
    while (low < high) {
        const std::int64_t middle = (low + high + 1) >> 1;
        const auto bound = hn::Set(tag, value_of(middle));
        std::size_t reaching = 0;
        for (std::size_t at = 0; at < values.size(); at += lanes<float>)
            reaching += hn::CountTrue(tag, hn::Ge(hn::LoadU(tag, &values[at]), bound));
        if (reaching == count) return value_of(middle);
        // Without a branch, which would be a toss of a coin.
        const std::int64_t enough = -static_cast<std::int64_t>(reaching > count);
        low += (middle - low) & enough;
        high += (middle - 1 - high) & ~enough;
    }
    return value_of(low);
}

}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(project_floats);
HWY_EXPORT(project_doubles);
HWY_EXPORT(bisect_largest);
HWY_EXPORT(scatter_floats);
HWY_EXPORT(multiply_floats);
HWY_EXPORT(multiply_columns);
HWY_EXPORT(log1p_floats);
HWY_EXPORT(exp_floats);
HWY_EXPORT(first_largest);
HWY_EXPORT(list_reaching);

void project(CellView cell, const Table<float>& table, std::span<float> out) {
    HWY_DYNAMIC_DISPATCH(project_floats)(cell, table, out.data());
}

void project(CellView cell, const Table<double>& table, std::span<double> out) {
    HWY_DYNAMIC_DISPATCH(project_doubles)(cell, table, out.data());
}

void scatter(CellView cell, std::span<const float> row, Table<float>& table) {
    HWY_DYNAMIC_DISPATCH(scatter_floats)(cell, row.data(), table);
}

void multiply_transposed(const Table<float>& left, const Table<float>& right, std::span<float> out) {
    HWY_DYNAMIC_DISPATCH(multiply_columns)(left, right, out);
}

void multiply(std::span<const float> left, const Table<float>& right, std::span<float> out) {
    HWY_DYNAMIC_DISPATCH(multiply_floats)(left, right, out.data());
}

void scaled_log1p(std::span<const float> values, float scale, std::span<float> out) {
    HWY_DYNAMIC_DISPATCH(log1p_floats)(values, scale, out.data());
}

void exponentiate(std::span<float> values) {
    HWY_DYNAMIC_DISPATCH(exp_floats)(values);
}

std::span<const std::uint32_t> indices_reaching(std::span<const float> values, float least,
                                                std::span<std::uint32_t> room) {
    return room.first(HWY_DYNAMIC_DISPATCH(list_reaching)(values, least, room.data()));
}

float bound_of_largest(std::span<const float> values, std::size_t count) {
    return HWY_DYNAMIC_DISPATCH(bisect_largest)(values, count);
}

std::size_t index_of_max(std::span<const float> values) {
    return HWY_DYNAMIC_DISPATCH(first_largest)(values);
}

}  // namespace untwin
#endif
