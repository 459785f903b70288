#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace untwin {

/// A small table as people save it, plain or gzipped: unquoted, trimmed, and without empty rows or titles.
struct TextTable {
    std::filesystem::path path;
    /// Empty where the file has none. R's header that is one field short gets an empty first name.
    std::vector<std::string> header;
    /// All of one length.
    std::vector<std::vector<std::string>> rows;
    /// Each row's line in the file, from 1.
    std::vector<std::size_t> lines;

    /// The column with the first of the `names` that any has, in any letter case and with `_`, `-`, `.` and
    /// space alike.
    [[nodiscard]] std::optional<std::size_t> find(std::initializer_list<std::string_view> names) const;

    /// Makes the first row the header.
    void take_header();
};

enum class Header : std::uint8_t { present, absent };

[[nodiscard]] TextTable read_table(const std::filesystem::path& path, Header header = Header::present);

/// The lines of a small text file that are not empty, whatever their ends.
[[nodiscard]] std::vector<std::string> read_lines(const std::filesystem::path& path);

}  // namespace untwin
