#include <fmt/format.h>

#include <algorithm>
#include "base/text.hpp"
#include "data/limits.hpp"
#include "data/names.hpp"
#include "io/formats/folders.hpp"
#include "io/formats/market/matrix_market.hpp"
#include "io/store/text/records.hpp"
#include "io/store/text/text_stream.hpp"

namespace untwin::io {
namespace {

using Texts = std::vector<std::string>;

/// A list of cells or genes, by column: a raw matrix has millions of rows.
struct NameList {
    explicit NameList(std::filesystem::path file) : path(std::move(file)) {
        constexpr std::size_t sampled_bytes = 1U << 16U;
        constexpr std::size_t most_columns = 32;
        const std::string text = read_text(path);
        const Dialect dialect = find_dialect(std::string_view(text).substr(0, sampled_bytes));
        // Spaces and bars are part of a name, unless R has quoted the names.
        const bool in_names =
            dialect.separator == '|' || (dialect.separator == ' ' && !text.starts_with('"'));
        RecordReader reader(text, in_names ? '\t' : dialect.separator);
        const std::size_t start = in_names || dialect.first_rows.empty() ? 0 : dialect.first_rows[0].position;
        for (Record record; reader.next(record, path);) {
            if (record.position < start) continue;
            if (columns.empty() && dialect.short_header && !in_names)
                record.fields.emplace(record.fields.begin());
            if (columns.empty()) columns.resize(std::min(record.fields.size(), most_columns));
            if (size() > limits::barcodes)
                throw InputError(
                    path, "",
                    fmt::format("has over {} rows, the limit; give one capture at a time", limits::barcodes));
            record.fields.resize(columns.size());
            for (std::size_t column = 0; column < columns.size(); ++column)
                columns[column].push_back(std::move(record.fields[column]));
        }
        for (const Texts& column : columns) header.push_back(column[0]);
        if (columns.empty()) throw InputError(path, "", "is empty; export the matrix and its lists again");
    }

    [[nodiscard]] std::size_t size() const { return columns[0].size(); }

    /// Whether it has `count` names, perhaps under a header.
    [[nodiscard]] bool fits(std::size_t count) const {
        if (size() != count + 1) return size() == count;
        const bool above_barcodes =
            look_like_barcodes(std::span(columns[0]).subspan(1)) && !look_like_barcodes({header.data(), 1});
        return above_barcodes || header[0].empty() || header[0] == "0" || has_column_name(header);
    }

    /// Takes off any header, and a first column that numbers the rows.
    void trim_to(std::size_t count, std::string_view items) {
        if (!fits(count)) check_length(path, "", size(), count, items);
        if (size() == count) {
            header.assign(columns.size(), "");
            return;
        }
        for (Texts& column : columns) column.erase(column.begin());
        if (columns.size() > 1 && header[0].empty() && to_number(columns[0][0])) {
            columns.erase(columns.begin());
            header.erase(header.begin());
        }
    }

    /// The column with one of `names`, or else the one at `place`; empty where there is neither.
    [[nodiscard]] Texts take(std::initializer_list<std::string_view> names, std::size_t place) {
        const auto named =
            std::ranges::find_if(header, [&](const auto& name) { return is_named(name, names); });
        if (named != header.end()) place = named - header.begin();
        return place < columns.size() ? std::exchange(columns[place], {}) : Texts();
    }

    std::filesystem::path path;
    std::vector<Texts> columns;
    Texts header;
};

void take_cells(NameList list, Capture& capture) {
    capture.barcodes = list.take({"barcode", "barcodes", "bc_wells"}, 0);
    for (std::size_t column = 0; column < list.columns.size(); ++column) {
        if (!list.header[column].empty())
            offer_column(capture, list.header[column], Labels::from_texts(list.columns[column]));
    }
}

void take_features(NameList list, const MarketFiles& files, Source& source) {
    Capture& capture = source.capture;
    if (list.path.filename().string().find(".bed") != std::string::npos && list.columns.size() >= 3) {
        for (std::size_t peak = 0; peak < list.size(); ++peak)
            capture.gene_names.push_back(
                fmt::format("{}:{}-{}", list.columns[0][peak], list.columns[1][peak], list.columns[2][peak]));
        return source.feature_types.assign(list.size(), "Peaks");
    }
    const std::size_t none = list.columns.size();
    const bool has_header = !list.header.back().empty();
    capture.gene_names = list.take({"gene_name", "gene_symbol", "symbol"}, 1);
    capture.gene_ids = list.take({"gene_id", "gene_ids"}, 0);
    source.feature_types = list.take({"feature_type", "feature_types"}, has_header ? none : 2);
    capture.genomes = list.take({"genome"}, none);
    if (!files.gene_names.empty()) {
        NameList symbols(files.gene_names);
        symbols.trim_to(capture.gene_ids.size(), "genes");
        capture.gene_names = std::move(symbols.columns[0]);
    }
    const bool ids_come_second = look_like_gene_ids(capture.gene_names) && !capture.gene_ids.empty() &&
                                 !look_like_gene_ids(capture.gene_ids);
    if (capture.gene_names.empty() || ids_come_second) std::swap(capture.gene_names, capture.gene_ids);
    for (std::size_t gene = 0; gene < capture.gene_ids.size(); ++gene) {
        if (capture.gene_names[gene].empty()) capture.gene_names[gene] = capture.gene_ids[gene];
    }
}

/// alevin-fry's USA mode lists each gene three times: spliced, then `-U` unspliced, then `-A` ambiguous.
bool is_usa_mode(const Texts& genes) {
    const std::size_t third = genes.size() / 3;
    return genes.size() % 3 == 0 && genes[third] == genes[0] + "-U" && genes[2 * third] == genes[0] + "-A";
}

void add_usa_blocks(const std::filesystem::path& path, const std::string& layer, Source& source) {
    Capture& capture = source.capture;
    capture.matrix = layer.empty() || layer == "X" ? "S+A" : layer;
    const Texts choices{"S+A", "S+U+A", "S", "U", "A"};
    if (std::ranges::count(choices, capture.matrix) == 0) throw_no_layer(path, layer, choices);
    if (layer.empty())
        capture.notes.emplace_back("spliced and ambiguous counts are added; for nuclei give --layer S+U+A");
    const auto genes = static_cast<GeneId>(capture.gene_names.size() / 3);
    capture.gene_names.resize(genes);
    capture.gene_ids.clear();
    capture.genomes.clear();
    source.feature_types.clear();
    source.nonzeros_exact = false;
    source.read = [read = std::move(source.read), genes, blocks = capture.matrix](Range range,
                                                                                  LargeValues large) {
        SparseCells cells = read(range, large);
        cells.gene_count = genes;
        for (std::size_t at = 0; at < cells.nonzeros(); ++at) {
            if (blocks.find("SUA"[cells.genes[at] / genes]) == std::string::npos) cells.values[at] = 0;
            cells.genes[at] %= genes;
        }
        return cells;
    };
}

/// What the matrix's rows are, by the lengths of the lists; by the names of the files where that leaves it
/// open.
Major find_major(const MarketHeader& header, const NameList& cells, const NameList& features,
                 bool cells_are_rows) {
    const int for_cells = (cells.fits(header.rows) ? 1 : 0) + (features.fits(header.columns) ? 1 : 0);
    const int for_genes = (cells.fits(header.columns) ? 1 : 0) + (features.fits(header.rows) ? 1 : 0);
    return for_cells > for_genes || (for_cells == for_genes && cells_are_rows) ? Major::cells : Major::genes;
}

}  // namespace

Source open_matrix_market(const std::filesystem::path& matrix, const ReadOptions& options) {
    const MarketHeader header = read_market_header(matrix);
    const MarketFiles files = find_lists(matrix);
    NameList cell_list(files.barcodes);
    NameList feature_list(files.features);
    const Major major = find_major(header, cell_list, feature_list, files.cells_are_rows);
    const std::uint64_t cells = major == Major::cells ? header.rows : header.columns;
    const std::uint64_t genes = major == Major::cells ? header.columns : header.rows;
    check_size(matrix, "", cells, genes);
    cell_list.trim_to(cells, "cells");
    feature_list.trim_to(genes, "features");

    Source source;
    Capture& capture = source.capture;
    capture.format = "mtx";
    capture.matrix = matrix.filename();
    take_cells(std::move(cell_list), capture);
    take_features(std::move(feature_list), files, source);
    if (cells == genes) {
        capture.notes.push_back(
            fmt::format("the matrix is square, and by the names of its files its rows are taken for {}",
                        major == Major::cells ? "cells" : "genes"));
    }
    source.nonzeros = header.entries;
    const auto order = header.order(major);
    capture.by_gene = order != Major::cells;
    capture.in_any_order = !order;
    source.read = [header, major](Range range, LargeValues large) {
        return read_market_entries(header, major, range, large);
    };
    if (is_usa_mode(capture.gene_names)) {
        add_usa_blocks(matrix, options.layer, source);
    } else if (!options.layer.empty() && options.layer != "X") {
        throw InputError(
            matrix, "",
            "has no layers; leave out --layer, and give another .mtx file of the folder as the input");
    }
    return source;
}

}  // namespace untwin::io
