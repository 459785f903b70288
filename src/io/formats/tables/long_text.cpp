#include "io/formats/tables/long_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "data/names.hpp"
#include "io/store/pieces.hpp"
#include "io/store/text/number_text.hpp"
#include "io/store/text/text_stream.hpp"

namespace untwin::io {
namespace {

/// No field holds a line's end, so that can part a cell's barcode from its capture.
constexpr char before_sample = '\n';

/// Numbers the names that one thread meets.
class Dictionary {
public:
    struct Name {
        std::string text;
        /// Of the first row that has it, in the file's text.
        std::uint64_t position = 0;
    };

    /// A thread meets its rows in the order of the file.
    std::uint32_t number_of(std::string_view text, std::uint64_t position) {
        if (!names.empty() && names[last_].text == text) return last_;
        if (const auto found = numbers_.find(text); found != numbers_.end()) return last_ = found->second;
        last_ = narrow<std::uint32_t>(names.size());
        numbers_.emplace(names.emplace_back(Name{std::string(text), position}).text, last_);
        return last_;
    }

    std::deque<Name> names;
    /// For each of them, its number among those of all threads.
    std::vector<std::uint32_t> merged;

private:
    std::unordered_map<std::string_view, std::uint32_t> numbers_;
    std::uint32_t last_ = 0;
};

/// The names of all threads, in the order of the file.
std::vector<std::string> merge(const std::vector<Dictionary*>& dictionaries) {
    std::vector<const Dictionary::Name*> all;
    for (const Dictionary* dictionary : dictionaries) {
        for (const auto& name : dictionary->names) all.push_back(&name);
    }
    std::ranges::sort(all, {}, &Dictionary::Name::position);
    Dictionary whole;
    for (const auto* name : all) whole.number_of(name->text, name->position);
    for (Dictionary* dictionary : dictionaries) {
        for (const auto& name : dictionary->names)
            dictionary->merged.push_back(whole.number_of(name.text, 0));
    }
    std::vector<std::string> texts;
    for (auto& name : whole.names) texts.push_back(std::move(name.text));
    return texts;
}

struct Entry {
    CellId cell = 0;
    GeneId gene = 0;
    float value = 0;
};

struct Block {
    std::uint64_t position = 0;
    std::vector<Entry> entries;
    /// The few that are too large for a float, by their place in `entries`.
    std::vector<std::pair<std::size_t, double>> large;
};

/// One thread's rows, with its own numbers for their cells and genes.
class LongParser {
public:
    LongParser(const std::filesystem::path& path, const LongLayout& layout)
        : path_(&path), layout_(&layout) {}

    void parse(const TextBlock& text) {
        Block& block = blocks.emplace_back();
        block.position = text.position;
        for (std::string_view rest = text.text; !rest.empty();) {
            const std::uint64_t position = text.position_of(rest.data());
            const std::size_t width = take_row(rest, position);
            if (width == 0) continue;
            const std::string_view gene = fields_[layout_->gene_column];
            std::string_view cell = fields_[layout_->cell_column];
            if (width > layout_->width || cell.empty() || gene.empty())
                throw_at(*path_, position,
                         "is not a cell, a gene and a count, as the first rows are; export the table again");
            if (layout_->sample_column)
                cell = key_.assign(cell).append(1, before_sample).append(fields_[*layout_->sample_column]);
            block.entries.push_back({cells.number_of(cell, position), genes.number_of(gene, position),
                                     take_value(block, position)});
        }
        block.entries.shrink_to_fit();
        if (!cells.names.empty()) check_size(*path_, "", cells.names.size(), genes.names.size());
    }

    Dictionary cells;
    Dictionary genes;
    std::vector<Block> blocks;

private:
    /// Sets `fields_`, and returns their number without empty ones at the end; zero for a comment.
    std::size_t take_row(std::string_view& rest, std::uint64_t position) {
        const char separator = layout_->separator;
        fields_.assign(layout_->width + 1, {});
        unquoted_.resize(fields_.size());
        const bool commented = rest.starts_with("# ");
        std::size_t width = 0;
        for (std::size_t column = 0; !commented && !ends_line(rest.front());
             column = std::min(column + 1, layout_->width)) {
            std::size_t size = 0;
            while (rest[size] != separator && !ends_line(rest[size])) ++size;
            // Nearly all fields are plain, and need no copy.
            if (size > 0 && rest.front() > '\'' && rest[size - 1] > ' ') {
                fields_[column] = rest.substr(0, size);
                rest.remove_prefix(size);
            } else {
                if (!take_field(rest, separator, unquoted_[column]) ||
                    std::ranges::any_of(unquoted_[column], ends_line))
                    throw_at(*path_, position, "a quote is opened and never closed; close or remove it");
                fields_[column] = unquoted_[column];
            }
            if (!fields_[column].empty()) width = column + 1;
            if (rest.front() == separator) rest.remove_prefix(1);
        }
        rest = {std::ranges::find_if(rest, ends_line) + 1, rest.end()};
        return width;
    }

    float take_value(Block& block, std::uint64_t position) const {
        const std::string_view field = fields_[layout_->value_column];
        float value = 0;
        if (const char* at = field.data();
            !field.empty() && take_plain_number(at, value) && at == field.data() + field.size())
            return value;
        const double number = to_matrix_value(std::string(field), layout_->separator);
        if (!std::isfinite(static_cast<float>(number)))
            throw_at(*path_, position, not_a_value(field, layout_->value_name));
        if (number >= least_large) block.large.emplace_back(block.entries.size(), number);
        return static_cast<float>(number);
    }

    const std::filesystem::path* path_;
    const LongLayout* layout_;
    std::vector<std::string_view> fields_;
    std::vector<std::string> unquoted_;
    std::string key_;
};

/// Reads all rows, and sets the capture's barcodes and genes.
std::vector<Block> parse_all(const std::filesystem::path& path, const LongLayout& layout, Capture& capture) {
    PerThread<LongParser> parsers([&] { return LongParser(path, layout); });
    for_each_block(path, layout.body, 0, 1, [&](const TextBlock& block) { parsers.local().parse(block); });
    std::vector<Dictionary*> cells;
    std::vector<Dictionary*> genes;
    parsers.for_each([&](LongParser& parser) {
        cells.push_back(&parser.cells);
        genes.push_back(&parser.genes);
    });
    capture.barcodes = merge(cells);
    capture.gene_names = merge(genes);
    std::vector<Block> blocks;
    parsers.for_each([&](LongParser& parser) {
        parallel_for(parser.blocks.size(), [&](std::size_t block) {
            for (Entry& entry : parser.blocks[block].entries)
                entry = {parser.cells.merged[entry.cell], parser.genes.merged[entry.gene], entry.value};
        });
        std::ranges::move(parser.blocks, std::back_inserter(blocks));
    });
    return blocks;
}

/// For columns whose headings say nothing: the names show which holds the cells.
void orient(const std::filesystem::path& path, Capture& capture, std::vector<Block>& blocks) {
    const int leaning = leaning_to_cells(capture.barcodes) - leaning_to_cells(capture.gene_names);
    if (leaning == 0) {
        throw InputError(
            path, "",
            fmt::format("has a row for each gene of each cell, but its names do not show whether {} or {} "
                        "is a cell; head their columns 'cell' and 'gene'",
                        shown(capture.gene_names[0]), shown(capture.barcodes[0])));
    }
    if (leaning > 0) return;
    std::swap(capture.barcodes, capture.gene_names);
    for (Block& block : blocks) {
        for (Entry& entry : block.entries) std::swap(entry.cell, entry.gene);
    }
}

/// Moves each cell's capture from its barcode to a column.
void take_samples(Capture& capture, const std::string& column) {
    std::vector<std::string> samples;
    for (std::string& barcode : capture.barcodes) {
        const std::size_t end = barcode.find(before_sample);
        samples.push_back(barcode.substr(end + 1));
        barcode.resize(end);
    }
    capture.columns[column] = Labels::from_texts(samples);
}

/// A run for each stretch of entries of one of the `cells`. The block is used up.
Piece take_piece(Block& block, Range cells, LargeValues large) {
    for (const auto& [entry, number] : block.large) block.entries[entry].value = as_value(number, large);
    const std::vector<Entry> entries = std::move(block.entries);
    Piece piece{block.position, {}, {}};
    piece.runs.genes.reserve(entries.size());
    piece.runs.values.reserve(entries.size());
    for (const Entry& entry : entries) {
        if (!cells.contains(entry.cell) || entry.value == 0) continue;
        const auto cell = static_cast<CellId>(entry.cell - cells.begin);
        if (piece.majors.empty() || piece.majors.back() != cell) {
            piece.majors.push_back(cell);
            piece.runs.offsets.push_back(piece.runs.nonzeros());
        }
        ++piece.runs.offsets.back();
        piece.runs.genes.push_back(entry.gene);
        piece.runs.values.push_back(entry.value);
    }
    return piece;
}

}  // namespace

Source open_long_table(const std::filesystem::path& path, const ReadOptions& options) {
    const LongLayout layout = read_long_layout(path, options.layer);
    Source source;
    Capture& capture = source.capture;
    capture.format = "long-text";
    capture.matrix = layout.value_name.empty() ? "X" : layout.value_name;
    const auto blocks = std::make_shared<std::vector<Block>>(parse_all(path, layout, capture));
    check_size(path, "", capture.barcodes.size(), capture.gene_names.size());
    for (const Block& block : *blocks) source.nonzeros += block.entries.size();
    const std::size_t most_names = layout.columns_named
                                       ? capture.barcodes.size()
                                       : std::max(capture.barcodes.size(), capture.gene_names.size());
    if (source.nonzeros == most_names) {
        throw InputError(
            path, "",
            "is no matrix, but names each cell only once, as a table of clusters does; give the counts "
            "as the input");
    }
    if (layout.sample_column) take_samples(capture, layout.sample_name);
    if (!layout.columns_named) orient(path, capture, *blocks);
    if (layout.width > 3 && options.layer.empty())
        capture.notes.push_back(
            fmt::format("the counts are taken from the column {}", shown(capture.matrix)));
    capture.by_gene = capture.in_any_order = true;
    source.read = [blocks, genes = capture.gene_names.size()](Range cells, LargeValues large) {
        Pieces pieces;
        parallel_for(blocks->size(),
                     [&](std::size_t block) { pieces.add(take_piece((*blocks)[block], cells, large)); });
        return pieces.assemble(Major::cells, cells.size(), genes);
    };
    return source;
}

}  // namespace untwin::io
