#include "io/formats/market/matrix_market.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "data/limits.hpp"
#include "io/store/text/number_text.hpp"
#include "io/store/text/text_stream.hpp"

namespace untwin::io {
namespace {

/// `1 1` and the line's end.
constexpr std::size_t shortest_entry = 4;
constexpr std::size_t lines_sampled = 200;

/// Takes the next word from the front of `rest`; empty where none is left.
std::string_view take_word(std::string_view& rest) {
    const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
    const auto first = std::ranges::find_if_not(rest, is_blank);
    const std::string_view word(first, std::find_if(first, rest.end(), is_blank));
    rest = {word.end(), rest.end()};
    return word;
}

std::vector<std::string_view> words_of(std::string_view line) {
    std::vector<std::string_view> words;
    for (std::string_view word; !(word = take_word(line)).empty();) words.push_back(word);
    return words;
}

/// R writes 100000 as 1e+05.
std::optional<std::uint64_t> to_whole(std::string_view word) {
    const double number = to_number(word).value_or(-1);
    if (!(number >= 0 && number < 0x1p63) || number != std::rint(number)) return std::nullopt;
    return static_cast<std::uint64_t>(number);
}

void read_banner(std::string_view line, MarketHeader& header) {
    const std::string lower = lower_case(line);
    const auto words = words_of(lower);
    if (words.size() < 4 || !words[0].ends_with("%matrixmarket")) {
        throw InputError(
            header.path, "line 1",
            "is not the banner '%%MatrixMarket matrix coordinate integer general'; export the matrix again");
    }
    if (words[2] != "coordinate" ||
        !is_named(words[3], {"integer", "unsigned-integer", "real", "double", "pattern"}) ||
        (words.size() > 4 && words[4] != "general")) {
        throw InputError(
            header.path, "line 1",
            fmt::format(
                "{} is not read; write a sparse matrix, as 'coordinate', 'integer' or 'real', and 'general'",
                shown(line)));
    }
    header.pattern = words[3] == "pattern";
}

void read_sizes(std::string_view line, std::uint64_t position, MarketHeader& header) {
    const auto words = words_of(line);
    const std::array sizes{&header.rows, &header.columns, &header.entries};
    for (std::size_t at = 0; at < sizes.size(); ++at) {
        const auto size = words.size() == sizes.size() ? to_whole(words[at]) : std::nullopt;
        if (!size)
            throw_at(
                header.path, position,
                fmt::format("{} should be the numbers of rows, columns and entries; export the matrix again",
                            shown(line)));
        *sizes[at] = *size;
    }
    const std::uint64_t bytes = std::filesystem::file_size(header.path);
    if (header.entries >
        bytes * (TextStream(header.path).gzipped() ? limits::inflation : 1) / shortest_entry) {
        throw_at(
            header.path, position,
            fmt::format("claims {} entries, more than the file's {} bytes can hold; it is truncated, so copy "
                        "or export it again",
                        header.entries, bytes));
    }
    if (header.entries > limits::nonzeros)
        throw_at(header.path, position,
                 fmt::format("has over {} entries, the limit; give one capture at a time", limits::nonzeros));
}

struct Entry {
    std::uint64_t row = 0;
    std::uint64_t column = 0;
    float value = 1;
};

/// Reads a field of indices, in which the same one often comes again and is then known by its letters.
template <bool repeats>
class IndexField {
public:
    /// Moves past the index and the space after it.
    bool take(const char*& at, std::uint64_t& index) {
        if (repeats && (word_at(at) & mask_) == letters_) {
            at += length_;
            index = last_;
            return true;
        }
        const char* first = at;
        for (index = 0; is_digit(*at); ++at) index = index * 10 + static_cast<std::uint64_t>(*at - '0');
        const auto length = static_cast<std::size_t>(at - first) + 1;
        if (*at++ != ' ' || length == 1 || length > sizeof letters_) return false;
        if (repeats) {
            length_ = length;
            mask_ = ~std::uint64_t{0} >> (64 - 8 * length);
            letters_ = word_at(first) & mask_;
            last_ = index;
        }
        return true;
    }

private:
    std::uint64_t mask_ = 0;
    std::uint64_t letters_ = 1;
    std::uint64_t last_ = 0;
    std::size_t length_ = 0;
};

/// Reads a value that ends its line, and moves to the next line.
inline bool take_last_value(const char*& at, float& value) {
    if (at[1] == '\n' && is_digit(at[0])) {
        value = static_cast<float>(at[0] - '0');
        at += 2;
        return true;
    }
    if (!take_plain_number(at, value) || !ends_line(*at)) return false;
    at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    return true;
}

/// Parses blocks of entries. Holds one thread's scratch space.
class EntryParser {
public:
    EntryParser(const MarketHeader& header, Range wanted, LargeValues large)
        : header_(&header), wanted_(wanted), large_(large) {}

    /// A run for each stretch of entries of one wanted row, or else column. Adds the number of all entries to
    /// `seen`.
    template <bool by_row>
    Piece parse(const TextBlock& block, std::atomic<std::uint64_t>& seen) {
        minors_.resize(block.text.size() / shortest_entry + 1);
        values_.resize(minors_.size());
        GeneId* minors = minors_.data();
        float* values = values_.data();
        const std::uint64_t rows = header_->rows;
        const std::uint64_t columns = header_->columns;
        Piece piece{block.turn, {}, {0, {}, {}, {}}};
        std::size_t count = 0;
        std::size_t dropped = 0;
        IndexField<by_row> row_field;
        IndexField<!by_row> column_field;
        std::uint64_t current = ~std::uint64_t{0};
        for (const char *at = block.text.data(), *end = at + block.text.size(); at < end;) {
            const char* line = at;
            Entry entry;
            if (!row_field.take(at, entry.row) || !column_field.take(at, entry.column) ||
                !take_last_value(at, entry.value)) {
                const std::string_view text(line, std::find_if(line, end, ends_line));
                at = line + text.size() + 1;
                const auto other = read_any_entry(text, block);
                if (!other) continue;
                entry = *other;
            }
            if (entry.row - 1 >= rows || entry.column - 1 >= columns)
                throw_out_of_range(entry.row, entry.column, block.position_of(line));
            const std::uint64_t major = (by_row ? entry.row : entry.column) - 1;
            if (major != current) {
                if (!wanted_.contains(major)) {
                    ++dropped;
                    continue;
                }
                current = major;
                piece.majors.push_back(static_cast<CellId>(major - wanted_.begin));
                piece.runs.offsets.push_back(count);
            }
            minors[count] = static_cast<GeneId>((by_row ? entry.column : entry.row) - 1);
            values[count++] = entry.value;
        }
        seen += count + dropped;
        piece.runs.offsets.push_back(count);
        piece.runs = copy_runs(std::move(piece.runs.offsets), minors, values);
        return piece;
    }

private:
    [[noreturn]] void throw_out_of_range(std::uint64_t row, std::uint64_t column,
                                         std::uint64_t position) const {
        throw_at(
            header_->path, position,
            fmt::format(
                "row {}, column {} is out of range for {} by {}, counted from 1; export the matrix again",
                row, column, header_->rows, header_->columns));
    }

    /// Nothing for an empty line or a comment. An old STARsolo wrote further values, which are left out.
    [[nodiscard, gnu::noinline]] std::optional<Entry> read_any_entry(std::string_view line,
                                                                     const TextBlock& block) const {
        std::string_view rest = line;
        const auto first = take_word(rest);
        if (first.empty() || first.starts_with('%')) return std::nullopt;
        const auto row = to_whole(first);
        const auto column = to_whole(take_word(rest));
        const auto value = as_value(header_->pattern ? 1 : to_number(take_word(rest)).value_or(NAN), large_);
        if (row && column && std::isfinite(value)) return Entry{*row, *column, value};
        throw_at(header_->path, block.position_of(line.data()),
                 fmt::format("{} is not a row, a column and a finite value; the "
                             "file is truncated or corrupt, so export it again",
                             shown(line)));
    }

    const MarketHeader* header_;
    Range wanted_;
    LargeValues large_;
    Buffer<GeneId> minors_;
    Buffer<float> values_;
};

/// From the entries in `text`, which is the start of the file.
void read_order(std::string_view text, MarketHeader& header) {
    std::vector<std::uint64_t> rows;
    std::vector<std::uint64_t> columns;
    for (std::size_t at = header.body, end = 0; at < text.size(); at = end + 1) {
        end = std::min(text.find_first_of("\r\n", at), text.size());
        std::string_view line = text.substr(at, end - at);
        for (auto* indices : {&rows, &columns}) {
            if (const auto index = to_whole(take_word(line))) indices->push_back(*index);
        }
    }
    // One row's columns ascend too, but none comes twice.
    const auto has_runs = [](const auto& all) {
        return std::ranges::is_sorted(all) && std::ranges::adjacent_find(all) != all.end();
    };
    header.by_row = has_runs(rows);
    header.by_column = has_runs(columns);
}

}  // namespace

MarketHeader read_market_header(const std::filesystem::path& path) {
    MarketHeader header{path};
    const std::string text = read_head(path, lines_sampled).text;
    bool has_banner = false;
    for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
        end = std::min(text.find_first_of("\r\n", at), text.size());
        const std::string_view line = std::string_view(text).substr(at, end - at);
        const std::size_t first = line.find_first_not_of(" \t");
        if (first == std::string_view::npos) continue;
        if (!std::exchange(has_banner, true)) {
            read_banner(line, header);
        } else if (line[first] != '%') {
            read_sizes(line, at, header);
            header.body = end;
            read_order(text, header);
            return header;
        }
    }
    throw InputError(path, "",
                     "ends before the size of the matrix; it is truncated, so copy or export it again");
}

std::optional<Major> MarketHeader::order(Major major) const {
    const bool rows_are_cells = major == Major::cells;
    if (rows_are_cells ? by_row : by_column) return Major::cells;
    return by_row || by_column ? std::optional(Major::genes) : std::nullopt;
}

SparseCells read_market_entries(const MarketHeader& header, Major major, Range cells, LargeValues large) {
    const std::size_t genes = major == Major::cells ? header.columns : header.rows;
    const bool by_gene = header.order(major) == Major::genes;
    const bool by_row = by_gene != (major == Major::cells);
    // The header is believed only as far as real matrices compress.
    AscendingPieces of_cells(
        by_gene ? 0 : std::min<std::uint64_t>(header.entries, std::filesystem::file_size(header.path)));
    Pieces of_genes;
    std::atomic<std::uint64_t> seen = 0;
    PerThread<EntryParser> parsers([&] {
        return EntryParser(header, by_gene ? Range{0, genes} : cells, large);
    });
    for_each_block(header.path, header.body, 0, 1, [&](const TextBlock& block) {
        EntryParser& parser = parsers.local();
        Piece piece = by_row ? parser.parse<true>(block, seen) : parser.parse<false>(block, seen);
        if (by_gene) {
            keep_entries(piece.runs, cells);
            of_genes.add(std::move(piece));
        } else {
            of_cells.add(std::move(piece));
        }
        if (seen <= header.entries) return;
        throw InputError(header.path, "",
                         fmt::format("has more entries than the {} that its header gives; export it again",
                                     header.entries));
    });
    if (seen < header.entries) {
        throw InputError(
            header.path, "",
            fmt::format(
                "has {} entries of the {} that its header gives; it is truncated, so copy or export it again",
                seen.load(), header.entries));
    }
    return by_gene ? of_genes.assemble(Major::genes, cells.size(), genes)
                   : of_cells.assemble(cells.size(), genes);
}

}  // namespace untwin::io
