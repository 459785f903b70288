#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace untwin {
namespace {

char to_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

std::string lower_case(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), to_lower);
    return lower;
}

std::string name_key(std::string_view name) {
    std::string key = lower_case(name);
    std::erase_if(key, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
    return key;
}

bool is_named(std::string_view text, std::initializer_list<std::string_view> names) {
    const auto fold = [](char letter) {
        return letter == '-' || letter == '.' || letter == ' ' ? '_' : to_lower(letter);
    };
    return std::ranges::any_of(names, [&](std::string_view name) {
        return text == name || std::ranges::equal(text, name, {}, fold, fold);
    });
}

bool has_key(std::string_view text, std::initializer_list<std::string_view> keys) {
    return std::ranges::find(keys, name_key(text)) != keys.end();
}

std::optional<double> to_number(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return number;
}

std::string shown(std::string_view text) {
    constexpr std::size_t longest = 60;
    std::string clean(text.substr(0, longest));
    std::ranges::replace_if(
        clean, [](unsigned char letter) { return letter < ' '; }, ' ');
    return fmt::format("'{}{}'", clean, text.size() > longest ? "..." : "");
}

std::string shown(std::span<const std::string> texts) {
    constexpr std::size_t most = 30;
    std::string list;
    for (const auto& text : texts.first(std::min(most, texts.size())))
        list += (list.empty() ? "" : ", ") + shown(text);
    return texts.size() > most ? list + ", ..." : list;
}

bool is_missing(std::string_view text) {
    return text.empty() || text == "NA" || is_named(text, {"nan", "<na>", "n/a", "#n/a", "null"});
}

bool is_formula(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of("' \t\r\n"), text.size()));
    return text.size() > 1 && std::string_view("=+-@").find(text.front()) != std::string_view::npos &&
           !to_number(text);
}

void add_tsv_field(std::string& row, std::string_view text) {
    const auto is_special = [](char letter) { return letter == '\t' || letter == '"' || ends_line(letter); };
    const bool quoted = std::ranges::any_of(text, is_special) || text.starts_with(' ') || text.ends_with(' ');
    if (quoted) row += '"';
    if (is_formula(text)) row += '\'';
    if (!quoted) {
        row += text;
        return;
    }
    for (const char letter : text) row.append(letter == '"' ? 2 : 1, letter);
    row += '"';
}

std::string tsv_field(std::string_view text) {
    std::string field;
    add_tsv_field(field, text);
    return field;
}

}  // namespace untwin
