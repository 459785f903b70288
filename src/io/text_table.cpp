#include "untwin/io/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include "io/records.hpp"
#include "io/text_stream.hpp"
#include "untwin/core/error.hpp"
#include "untwin/core/text.hpp"
#include "untwin/io/limits.hpp"

namespace untwin {

std::optional<std::size_t> TextTable::find(std::initializer_list<std::string_view> names) const {
    for (const auto name : names) {
        for (std::size_t column = 0; column < header.size(); ++column) {
            if (is_named(header[column], {name})) return column;
        }
    }
    return std::nullopt;
}

TextTable read_table(const std::filesystem::path& path, Header header) {
    const std::string text = io::read_text(path);
    const io::Dialect dialect = io::find_dialect(text);
    TextTable table;
    table.path = path;
    const std::size_t start = dialect.first_rows.empty() ? 0 : dialect.first_rows.front().position;
    std::size_t width = 0;
    io::RecordReader reader(text, dialect.separator);
    for (io::Record record; reader.next(record, path);) {
        if (record.position < start) continue;
        if (record.width() == 1 && width > 1 && record.fields[0].starts_with('#')) continue;
        if (table.rows.empty() && dialect.short_header) record.fields.emplace(record.fields.begin());
        if (!table.rows.empty() && header == Header::present && record.width() > width) {
            throw InputError(
                path, fmt::format("line {}", record.line),
                fmt::format(
                    "has {} fields, but the header has {}; put quotes around a text that holds the separator",
                    record.width(), width));
        }
        width = std::max(width, record.width());
        if (width * (table.rows.size() + 1) > limits::table_fields) {
            throw InputError(
                path, "",
                fmt::format("has over {} fields, the limit for a table; keep only the columns needed",
                            limits::table_fields));
        }
        table.lines.push_back(record.line);
        table.rows.push_back(std::exchange(record.fields, {}));
        record.fields.reserve(width);
    }
    if (table.rows.empty()) throw InputError(path, "", "is empty; check that it was saved whole");
    for (auto& row : table.rows) row.resize(width);
    if (header == Header::present) table.take_header();
    return table;
}

std::vector<std::string> read_lines(const std::filesystem::path& path) {
    const std::string text = io::read_text(path);
    io::RecordReader reader(text, '\0');
    std::vector<std::string> lines;
    for (io::Record record; reader.next(record, path);) lines.push_back(std::move(record.fields[0]));
    return lines;
}

void TextTable::take_header() {
    header = std::move(rows.front());
    rows.erase(rows.begin());
    lines.erase(lines.begin());
    if (header[0].starts_with('#')) header[0].erase(0, header[0].find_first_not_of("# "));
}

}  // namespace untwin
