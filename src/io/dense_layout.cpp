#include <fmt/format.h>

#include <algorithm>
#include "io/dense_text.hpp"
#include "io/names.hpp"
#include "io/records.hpp"
#include "untwin/core/error.hpp"
#include "untwin/core/text.hpp"

namespace untwin::io {
namespace {

constexpr std::size_t lines_sampled = 16;
constexpr std::size_t most_labels = 16;

bool is_value(std::string text) {
    std::ranges::replace(text, ',', '.');
    return is_missing(text) || to_number(text);
}

/// The fields that begin each row and are no values.
std::size_t count_labels(std::span<const std::string> header, std::span<const Record> rows) {
    if (header.size() > 1 && is_named(header[1], {"row_clusters-flat"})) return 2;
    std::size_t labels = 1;
    const auto has_text = [&](const Record& row) {
        return labels < row.fields.size() && !is_value(row.fields[labels]);
    };
    while (labels < std::min(header.size(), most_labels) &&
           (static_cast<std::size_t>(std::ranges::count_if(rows, has_text)) * 2 > rows.size() ||
            is_named(header[labels], {"gene_id", "entrez", "entrez_id", "entrezid", "length", "gene_length",
                                      "start", "end", "cluster"}))) {
        ++labels;
    }
    return labels;
}

std::vector<std::string> column_of(std::span<const Record> rows, std::size_t column) {
    std::vector<std::string> texts;
    for (const Record& row : rows) texts.push_back(column < row.fields.size() ? row.fields[column] : "");
    return texts;
}

/// Genes are the rows, unless the names say otherwise.
Major find_major(const DenseLayout& layout, std::span<const std::string> row_names) {
    if (layout.has_row_clusters || !layout.column_clusters.empty() || look_like_barcodes(layout.column_names))
        return Major::genes;
    if (look_like_barcodes(row_names) || look_like_genes(layout.column_names)) return Major::cells;
    const bool says_cells = is_named(layout.label_names[0],
                                     {"barcode", "barcodes", "cell", "cell_id", "cell_barcode", "cell_name"});
    return says_cells && !look_like_genes(row_names) ? Major::cells : Major::genes;
}

std::size_t find_name_label(const DenseLayout& layout, std::span<const Record> rows) {
    if (layout.major == Major::cells || layout.has_row_clusters) return 0;
    for (std::size_t label = 0; label < layout.label_names.size(); ++label) {
        if (is_named(layout.label_names[label], {"gene_name", "gene_symbol", "symbol"})) return label;
    }
    return layout.label_names.size() == 2 && look_like_gene_ids(column_of(rows, 0)) ? 1 : 0;
}

/// Where semicolons part the fields, a spreadsheet may have written 1200 as `1.200`.
void refuse_thousands(const DenseLayout& layout, std::span<const Record> rows) {
    const Record* first = nullptr;
    std::string example;
    for (const Record& row : rows) {
        for (std::size_t column = layout.label_names.size(); column < row.fields.size(); ++column) {
            const std::string& field = row.fields[column];
            const std::size_t point = field.find('.');
            if (point == std::string::npos) continue;
            if (point > 3 || field.size() != point + 4 || field.starts_with('0')) return;
            if (first == nullptr) example = field;
            if (first == nullptr) first = &row;
        }
    }
    if (first == nullptr) return;
    throw InputError(layout.path, fmt::format("line {}", first->line),
                     fmt::format("the point in {} may mark thousands; save the numbers without such marks, "
                                 "and with commas or tabs between them",
                                 shown(example)));
}

[[noreturn]] void throw_no_matrix(const std::filesystem::path& path, std::string_view lack) {
    throw InputError(
        path, "",
        fmt::format("is no matrix: {}. Give a .h5, .h5ad or .loom file, a MatrixMarket folder, or a table "
                    "with a header of cell names and a row for each gene",
                    lack));
}

}  // namespace

DenseLayout read_dense_layout(const std::filesystem::path& path) {
    const TextHead head = read_head(path, lines_sampled);
    Dialect dialect = find_dialect(head.text);
    if (dialect.first_rows.size() < 2)
        throw_no_matrix(path, head.text.empty() ? "it is empty" : "it has no rows of values");
    DenseLayout layout;
    layout.path = path;
    layout.separator = dialect.separator;

    Record& top = dialect.first_rows[0];
    if (dialect.short_header) top.fields.emplace(top.fields.begin());
    const std::span<const std::string> header(top.fields.data(), top.width());
    std::span<const Record> rows = std::span(dialect.first_rows).subspan(1);
    const Record* cluster_row = is_named(rows[0].fields[0], {"column_clusters-flat"}) ? rows.data() : nullptr;
    if (cluster_row != nullptr) rows = rows.subspan(1);
    const std::size_t labels = count_labels(header, rows);
    if (rows.empty() || header.size() <= labels) throw_no_matrix(path, "it has no columns of numbers");
    layout.label_names.assign(header.data(), header.data() + labels);
    layout.column_names.assign(header.data() + labels, header.data() + header.size());
    if (std::ranges::count_if(layout.column_names, [](const auto& name) { return to_number(name) == 0.0; }) >
        1) {
        throw_no_matrix(path, "its first row holds values, not names");
    }
    if (is_summary(layout.column_names.back())) {
        throw InputError(path, "header",
                         fmt::format("the last column, {}, is neither a cell nor a gene; remove it",
                                     shown(layout.column_names.back())));
    }
    if (layout.separator == ';') refuse_thousands(layout, rows);
    layout.has_row_clusters = labels > 1 && is_named(header[1], {"row_clusters-flat"});
    if (cluster_row != nullptr) {
        if (cluster_row->fields.size() < header.size() || cluster_row->width() > header.size()) {
            throw InputError(path, fmt::format("line {}", cluster_row->line),
                             fmt::format("has {} fields, but the header has {}; give each cell a cluster",
                                         cluster_row->fields.size(), header.size()));
        }
        layout.column_clusters.assign(cluster_row->fields.data() + labels,
                                      cluster_row->fields.data() + header.size());
    }

    const auto row_names = column_of(rows, 0);
    layout.major = find_major(layout, row_names);
    layout.name_label = find_name_label(layout, rows);
    const bool is_icgs = layout.has_row_clusters || cluster_row != nullptr || header[0] == "UID";
    layout.has_prefixes = is_icgs && layout.major == Major::genes && all_have_prefix(row_names);
    layout.body = rows[0].position;

    std::size_t nonzeros = 0;
    for (const Record& row : rows) {
        nonzeros += std::ranges::count_if(
            row.fields, [](const auto& field) { return field != "0" && to_number(field).value_or(0) != 0; });
    }
    layout.density = std::min(
        1.0, static_cast<double>(nonzeros) / static_cast<double>(rows.size() * layout.column_names.size()));
    const std::string_view sampled = std::string_view(head.text).substr(layout.body);
    const auto lines =
        std::max({std::ranges::count(sampled, '\n'), std::ranges::count(sampled, '\r'), std::ssize(rows)});
    const double body_bytes =
        head.scale * static_cast<double>(head.text.size()) - static_cast<double>(layout.body);
    layout.rows = static_cast<double>(lines) * body_bytes / static_cast<double>(sampled.size());
    return layout;
}

std::string without_prefix(const std::string& name) {
    return name.substr(name.find(':') + 1);
}

}  // namespace untwin::io
