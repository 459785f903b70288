#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Names and numbers as people write them. Only ASCII letters have a case here, whatever the locale.

namespace untwin {

[[nodiscard]] std::string lower_case(std::string_view text);

/// In lower case, without spaces and punctuation: `Expected rate` and `--expected-rate` have one key.
[[nodiscard]] std::string name_key(std::string_view name);

/// Whether `text` is one of `names`, whatever the letter case and with `_`, `-`, `.` and space alike.
[[nodiscard]] bool is_named(std::string_view text, std::initializer_list<std::string_view> names);

/// Whether the name_key of `text` is one of `keys`.
[[nodiscard]] bool has_key(std::string_view text, std::initializer_list<std::string_view> keys);

/// The number that all of `text` spells; infinities and NaN too.
[[nodiscard]] std::optional<double> to_number(std::string_view text);

/// A user's text for a message: in quotes, and cut where it is long.
[[nodiscard]] std::string shown(std::string_view text);

/// The first few of a list, likewise.
[[nodiscard]] std::string shown(std::span<const std::string> texts);

[[nodiscard]] constexpr bool ends_line(char letter) {
    return letter == '\n' || letter == '\r';
}

[[nodiscard]] constexpr bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/// Empty, or a word that R, pandas or Excel write for a missing value.
[[nodiscard]] bool is_missing(std::string_view text);

/// Whether a spreadsheet would run `text`, leading apostrophes aside, as a formula.
[[nodiscard]] bool is_formula(std::string_view text);

/// A user's text as one field of a tab-separated table.
[[nodiscard]] std::string tsv_field(std::string_view text);
void add_tsv_field(std::string& row, std::string_view text);

}  // namespace untwin
