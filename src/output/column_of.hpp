#pragma once

#include <functional>

#include "data/frame.hpp"

namespace untwin {

[[nodiscard]] inline Notation significant(int digits) {
    return {Notation::Style::significant, digits};
}

[[nodiscard]] inline Notation decimals(int digits) {
    return {Notation::Style::decimals, digits};
}

/// A column with `get(row)` for each of `rows`. Its type follows from what that returns.
template <class Row, class Get>
[[nodiscard]] Column column_of(const std::vector<Row>& rows, std::string name, const Get& get,
                               Notation notation = {}) {
    using Item = std::remove_cvref_t<std::invoke_result_t<Get, const Row&>>;
    constexpr bool is_flag = std::is_same_v<Item, bool> || std::is_same_v<Item, std::optional<bool>>;
    std::conditional_t<is_flag, Column::Flags,
                       std::conditional_t<std::is_arithmetic_v<Item>, Column::Numbers, Column::Texts>>
        values;
    values.reserve(rows.size());
    for (const Row& row : rows)
        values.push_back(static_cast<typename decltype(values)::value_type>(std::invoke(get, row)));
    if (std::is_integral_v<Item>) notation.style = Notation::Style::whole;
    return {std::move(name), std::move(values), std::move(notation)};
}

}  // namespace untwin
