#include "io/store/text/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "data/names.hpp"
#include "untwin/core/error.hpp"

namespace untwin::io {
namespace {

constexpr std::size_t rows_sampled = 40;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

void skip_blanks(std::string_view& text, char separator) {
    while (!text.empty() && text.front() != separator && is_blank(text.front())) text.remove_prefix(1);
}

bool at_field_end(std::string_view text, char separator) {
    return text.empty() || text.front() == separator || ends_line(text.front());
}

bool take_quoted(std::string_view& text, char separator, std::string& field) {
    field.clear();
    for (text.remove_prefix(1);;) {
        const std::size_t quote = text.find('"');
        if (quote == std::string_view::npos) return false;
        field += text.substr(0, quote);
        text.remove_prefix(quote + 1);
        if (text.starts_with('"')) {
            text.remove_prefix(1);
        } else {
            std::string_view after = text;
            skip_blanks(after, separator);
            if (at_field_end(after, separator)) {
                text = after;
                return true;
            }
        }
        field += '"';
    }
}

/// The first rows under one separator, and the most common number of fields among those that it splits.
struct Trial {
    Trial(std::string_view text, char tried) : separator(tried) {
        RecordReader reader(text, separator);
        reader.skip_comments();
        std::map<std::size_t, std::size_t> rows_of;
        while (rows.size() < rows_sampled) {
            Record record;
            if (!reader.next(record)) break;
            const std::size_t size = record.fields.size();
            rows.push_back(std::move(record));
            if (size == 1) continue;
            ++split;
            if (++rows_of[size] < agreeing) continue;
            agreeing = rows_of[size];
            fields = size;
        }
    }

    /// A title may hold any letter, so a separator must split the last row, or most of them.
    [[nodiscard]] bool splits() const {
        return split * 2 > rows.size() || (split > 0 && rows.size() < 8 && rows.back().fields.size() > 1);
    }

    char separator;
    std::vector<Record> rows;
    std::size_t fields = 0;
    std::size_t agreeing = 0;
    std::size_t split = 0;
};

Trial best_trial(std::string_view text) {
    std::optional<Trial> best;
    for (const char separator : {'\t', ';', ',', '|', ' '}) {
        const bool last_resort = separator == '|' || separator == ' ';
        if ((best && last_resort) || text.find(separator) == std::string_view::npos) continue;
        Trial trial(text, separator);
        if (!trial.splits() || (last_resort && trial.agreeing * 2 <= trial.rows.size())) continue;
        if (trial.split == trial.rows.size()) return trial;
        if (!best || trial.split > best->split) best = std::move(trial);
    }
    if (best) return std::move(*best);
    Trial single(text, '\t');
    single.fields = 1;
    return single;
}

}  // namespace

bool is_comment(std::string_view text) {
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    if (text.starts_with('"')) text.remove_prefix(1);
    return text.starts_with('#') || text.starts_with('%') || text.starts_with('!');
}

bool take_field(std::string_view& text, char separator, std::string& field) {
    while (separator == ' ' && text.starts_with(' ')) text.remove_prefix(1);
    skip_blanks(text, separator);
    if (text.starts_with('"')) {
        if (!take_quoted(text, separator, field)) return false;
    } else {
        std::size_t size = 0;
        while (size < text.size() && text[size] != separator && !ends_line(text[size])) ++size;
        std::size_t kept = size;
        while (kept > 0 && is_blank(text[kept - 1])) --kept;
        field.clear();
        field.append(text.data(), kept);
        text.remove_prefix(size);
    }
    if (field.starts_with('\'') && is_formula(field)) field.erase(0, 1);
    return true;
}

std::size_t Record::width() const {
    std::size_t count = fields.size();
    while (count > 0 && fields[count - 1].empty()) --count;
    return count;
}

RecordReader::RecordReader(std::string_view text, char separator)
    : rest_(text), size_(text.size()), separator_(separator) {
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

void RecordReader::skip_comments() {
    std::size_t last = 0;
    std::size_t at = rest_.find_first_not_of("\r\n");
    for (; at < rest_.size() && is_comment(rest_.substr(at));
         at = rest_.find_first_not_of("\r\n", rest_.find_first_of("\r\n", at))) {
        last = at;
    }
    // Where nothing else follows, these are rows whose names begin so.
    if (at >= rest_.size()) return;
    const std::string_view skipped = rest_.substr(0, last);
    line_ += std::max(std::ranges::count(skipped, '\n'), std::ranges::count(skipped, '\r'));
    rest_.remove_prefix(last);
}

bool RecordReader::next(Record& record) {
    while (!rest_.empty()) {
        record.line = line_;
        record.position = size_ - rest_.size();
        const std::string_view start = rest_;
        // The last row's strings are written over, which spares allocations.
        std::size_t count = 0;
        for (bool more = true; more; ++count) {
            if (count == record.fields.size()) record.fields.emplace_back();
            unclosed_ = !take_field(rest_, separator_, record.fields[count]);
            if (unclosed_) return false;
            more = rest_.starts_with(separator_);
            if (more) rest_.remove_prefix(1);
        }
        record.fields.resize(count);
        line_ += 1 + std::ranges::count(start.substr(0, start.size() - rest_.size()), '\n');
        rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
        if (record.width() > 0) return true;
    }
    return false;
}

bool RecordReader::next(Record& record, const std::filesystem::path& path) {
    const bool found = next(record);
    if (unclosed_) {
        throw InputError(path, fmt::format("line {}", record.line),
                         "a quote is opened and never closed; close or remove it");
    }
    return found;
}

std::vector<std::string> column_of(std::span<const Record> rows, std::size_t column) {
    std::vector<std::string> texts;
    for (const Record& row : rows) texts.push_back(column < row.fields.size() ? row.fields[column] : "");
    return texts;
}

Dialect find_dialect(std::string_view text) {
    Trial trial = best_trial(text);
    auto& rows = trial.rows;
    // Rows may all end in separators, and so the width that counts is that of the filled fields.
    std::vector<std::size_t> widths;
    for (const Record& row : rows) {
        if (row.fields.size() == trial.fields) widths.push_back(row.width());
    }
    std::ranges::sort(widths);
    const std::size_t width = widths.empty() ? 1 : widths[widths.size() * 2 / 3];

    Dialect dialect;
    dialect.separator = trial.separator;
    std::size_t first = 0;
    for (; first + 1 < rows.size(); ++first) {
        const Record& row = rows[first];
        const Record& next = rows[first + 1];
        const bool commented = row.fields[0].starts_with('#');
        if (row.width() >= width && !(commented && (width == 1 || has_column_name(next.fields)))) break;
        const bool header_follows = next.fields[0].empty() || has_column_name(next.fields);
        const bool is_prose = row.fields.size() == 1 && row.fields[0].find(' ') != std::string::npos;
        dialect.short_header = row.width() + 1 == width && row.fields.size() + 1 == trial.fields &&
                               next.fields.size() == trial.fields && !commented && !header_follows &&
                               !is_prose;
        if (dialect.short_header || (row.width() > 1 && row.width() * 2 > width && !commented)) break;
    }
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(first));
    dialect.first_rows = std::move(rows);
    return dialect;
}

}  // namespace untwin::io
