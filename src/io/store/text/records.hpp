#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

// Fields and rows of delimited text, for tables and dense matrices alike.

namespace untwin::io {

/// Whether `text` starts with `#`, `%` or `!`, perhaps after a byte-order mark or a quote.
[[nodiscard]] bool is_comment(std::string_view text);

/// Takes one field from the front of `text`, unquoted and trimmed, and leaves `text` at the separator or line
/// end that follows. Spaces that part fields count as one. Returns false where a quote is never closed.
bool take_field(std::string_view& text, char separator, std::string& field);

struct Record {
    std::vector<std::string> fields;
    std::size_t line = 0;
    /// Of its first byte in the text.
    std::size_t position = 0;

    /// The number of fields, without empty ones at the end.
    [[nodiscard]] std::size_t width() const;
};

/// Walks the rows that are not empty, after any byte-order mark.
class RecordReader {
public:
    RecordReader(std::string_view text, char separator);

    /// Passes over a block of comments, however long, up to its last line, which may be a header.
    void skip_comments();

    /// False at the end, or at a quote that is never closed.
    bool next(Record& record);
    /// The same, but such a quote is an error in `path`.
    bool next(Record& record, const std::filesystem::path& path);

private:
    std::string_view rest_;
    std::size_t size_;
    char separator_;
    std::size_t line_ = 1;
    bool unclosed_ = false;
};

/// How a text is laid out, judged by its first rows.
struct Dialect {
    char separator = '\t';
    /// The first rows, from the header on: titles and comments above it are left out.
    std::vector<Record> first_rows;
    /// The first row is R's header, which has no field above the row names.
    bool short_header = false;
};

[[nodiscard]] Dialect find_dialect(std::string_view text);

/// One field of each row; empty where the row is too short.
[[nodiscard]] std::vector<std::string> column_of(std::span<const Record> rows, std::size_t column);

}  // namespace untwin::io
