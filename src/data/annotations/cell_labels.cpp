#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "base/range.hpp"
#include "base/text.hpp"
#include "data/annotations/annotations.hpp"
#include "data/annotations/text_table.hpp"
#include "data/cell_keys.hpp"
#include "data/names.hpp"
#include "untwin/core/error.hpp"

namespace untwin {
namespace {

bool is_letter_or_digit(char letter) {
    return is_digit(letter) || (letter >= 'A' && letter <= 'Z') || (letter >= 'a' && letter <= 'z');
}

/// From one sampled row to the next.
std::size_t sampling_step(const TextTable& table) {
    return table.rows() / 500 + 1;
}

/// Tells barcodes from the other fields of a table's sampled rows, however they were rewritten. Too lax to
/// join by.
class BarcodeTest {
public:
    BarcodeTest(std::span<const std::string> barcodes, const TextTable& table) {
        for (std::size_t row = 0; row < table.rows(); row += sampling_step(table)) {
            for (const auto& field : table.row(row)) is_barcode_.emplace(key_of(field), false);
        }
        for (const auto& barcode : barcodes) {
            if (const auto field = is_barcode_.find(key_of(barcode)); field != is_barcode_.end())
                field->second = true;
        }
    }

    bool operator()(std::string_view field) const { return !field.empty() && is_barcode_.at(key_of(field)); }

private:
    static std::size_t key_of(std::string_view name) {
        name.remove_prefix(name.rfind(':') + 1);
        if (name.starts_with('X')) name.remove_prefix(1);
        if (name.ends_with("-1") || name.ends_with(".1")) name.remove_suffix(2);
        std::size_t key = 0;
        for (const char letter : name) key = 131 * key + (is_letter_or_digit(letter) ? letter : '.');
        return key;
    }

    std::unordered_map<std::size_t, bool> is_barcode_;
};

/// The column with the most distinct barcodes. Where none has any, the one named for them, or the first.
std::size_t find_barcode_column(const TextTable& table, const BarcodeTest& is_barcode) {
    const auto first = table.row(0);
    std::size_t best = (std::ranges::find_if(first, names_cells) - first.begin()) % first.size();
    std::size_t most = 0;
    for (std::size_t column = 0; column < table.columns(); ++column) {
        std::unordered_set<std::string_view> found;
        for (std::size_t row = 0; row < table.rows(); row += sampling_step(table)) {
            if (is_barcode(table.field(row, column))) found.insert(table.field(row, column));
        }
        if (found.size() > most) best = column;
        most = std::max(most, found.size());
    }
    return best;
}

/// A first row that is no cell of the input is a header, unless its labels are those of other rows too.
bool starts_with_header(const TextTable& table, std::size_t barcode_column, const BarcodeTest& is_barcode) {
    const auto first = table.row(0);
    if (is_barcode(first[barcode_column])) return false;
    if (first[barcode_column].empty() || has_column_name(first)) return true;
    const std::size_t column = barcode_column + 1 < first.size() ? barcode_column + 1 : 0;
    return !to_number(first[column]) && std::ranges::count(table.column(column), first[column]) == 1;
}

std::optional<std::size_t> find_named_column(const TextTable& table, LabelRole role) {
    switch (role) {
        case LabelRole::cluster:
            return table.find({"cluster", "clusters", "seurat_clusters", "leiden", "louvain", "graph_based",
                               "cluster_id", "ident", "idents", "active_ident", "cell_type", "celltype",
                               "group", "label", "x"});
        case LabelRole::sample:
            return table.find({"sample", "samples", "sample_id", "capture", "library", "library_id",
                               "libraryid", "channel", "lane", "batch", "orig_ident", "x"});
        case LabelRole::donor:
            return table.find({"donor", "donor_id", "hash_id", "multi_id", "best", "best_guess", "assignment",
                               "feature_call", "sample_name", "sample_tag", "hto_classification",
                               "classification", "individual", "genotype", "hashtag", "tag", "x"});
        default:
            return table.find({"truth", "label", "doublet", "is_doublet", "class", "classification",
                               "droplet_type", "status", "hto_classification_global", "type", "call", "x"});
    }
}

bool groups_alike(const TextTable& table, std::size_t left, std::size_t right) {
    std::unordered_map<std::string_view, std::string_view> forth;
    std::unordered_map<std::string_view, std::string_view> back;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::string_view from = table.field(row, left);
        const std::string_view to = table.field(row, right);
        if (forth.try_emplace(from, to).first->second != to ||
            back.try_emplace(to, from).first->second != from)
            return false;
    }
    return true;
}

bool numbers_the_rows(const TextTable& table, std::size_t column) {
    std::unordered_set<std::string_view> seen;
    return std::ranges::all_of(table.column(column),
                               [&](std::string_view field) { return seen.insert(field).second; });
}

}  // namespace

CellTable::CellTable(TextTable given, std::span<const std::string> barcodes)
    : table(std::move(given)), barcodes_(barcodes) {
    const BarcodeTest is_barcode(barcodes, table);
    barcode_column_ = find_barcode_column(table, is_barcode);
    if (table.header.empty() && starts_with_header(table, barcode_column_, is_barcode)) table.take_header();
    if (table.rows() == 0)
        throw InputError(table.path, "", "has a header and no cells; check that it was saved whole");
    const auto fields = table.column(barcode_column_);
    if (std::ranges::all_of(fields, is_missing)) {
        const bool named = !table.header.empty() && !table.header[barcode_column_].empty();
        throw InputError(
            table.path,
            fmt::format("column {}",
                        named ? shown(table.header[barcode_column_]) : std::to_string(barcode_column_ + 1)),
            "is empty, and should hold the barcodes; export the table again with the names of its cells");
    }
}

std::size_t CellTable::label_column(LabelRole role, std::vector<std::string>& notes) const {
    constexpr std::array<std::string_view, 4> role_names{"cluster", "sample", "label", "donor"};
    const std::string_view wanted = role_names[static_cast<std::size_t>(role)];
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; column < table.columns(); ++column) {
        if (column != barcode_column_) columns.push_back(column);
    }
    if (columns.empty()) {
        throw InputError(
            table.path, "",
            fmt::format("has one column; give two, barcode and {}, with a tab or comma between", wanted));
    }
    if (columns.size() > 1 && columns[0] == 0 && numbers_the_rows(table, 0)) columns.erase(columns.begin());
    if (columns.size() == 1) return columns[0];
    if (const auto named = find_named_column(table, role); named && *named != barcode_column_) {
        notes.push_back(fmt::format("the column {} of {} is used", shown(table.header[*named]),
                                    table.path.filename().string()));
        return *named;
    }
    // ICGS's groups have no header: cell, group, and the group's name.
    const auto like_first = [&](std::size_t column) { return groups_alike(table, columns[0], column); };
    if (table.header.empty() || std::ranges::all_of(columns, like_first)) return columns[0];
    throw InputError(table.path, "header",
                     fmt::format("it is not clear which of {} to use; name that column '{}'",
                                 shown(table.header), wanted));
}

std::vector<std::int64_t> CellTable::rows(std::vector<std::string>& notes, const Labels& samples) const {
    const auto fields = table.column(barcode_column_);
    std::vector<std::string> names(fields.begin(), fields.end());
    std::vector<std::uint32_t> named = indices_of({0, names.size()});
    std::erase_if(named, [&](std::size_t row) { return names[row].empty(); });
    std::vector<std::string> keys;
    if (!samples.codes.empty()) {
        const Labels theirs = captures_of_rows(table, names);
        if (std::ranges::find_first_of(theirs.names, samples.names) != theirs.names.end()) {
            names = cell_keys(names, theirs);
            keys = cell_keys(barcodes_, samples);
        }
    }
    if (named.size() < names.size()) names = select_items(names, named);
    auto matches = match_barcodes(keys.empty() ? barcodes_ : keys, names, table.path, notes);
    for (auto& match : matches) match = match < 0 ? match : named[match];
    return matches;
}

Labels cell_labels_in(TextTable table, LabelRole role, std::span<const std::string> barcodes,
                      std::vector<std::string>& notes, const Labels& samples) {
    const CellTable cells(std::move(table), barcodes);
    const std::size_t label_column = cells.label_column(role, notes);
    const auto rows = cells.rows(notes, samples);
    std::vector<std::string> texts(barcodes.size());
    for (std::size_t cell = 0; cell < barcodes.size(); ++cell) {
        if (rows[cell] >= 0 && !is_missing(cells.table.field(rows[cell], label_column)))
            texts[cell] = cells.table.field(rows[cell], label_column);
    }
    Labels labels = Labels::from_texts(texts);
    if (labels.names.empty())
        throw InputError(cells.table.path, fmt::format("column {}", label_column + 1),
                         "has no label for any of the input's cells; export the table again");
    return labels;
}

}  // namespace untwin
