#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "data/names.hpp"
#include "io/formats/source.hpp"
#include "io/formats/tables/dense_text.hpp"
#include "io/formats/tables/long_text.hpp"
#include "io/store/text/records.hpp"

namespace untwin::io {
namespace {

using LabelLists = std::vector<std::vector<std::string>>;

/// The texts that begin the rows, and where among the rows each block begins.
struct RowIndex {
    LabelLists labels;
    std::map<std::uint64_t, std::size_t> first_rows;
};

/// Parses every block, and hands its values to `use`.
RowIndex parse_all(const DenseLayout& layout, LargeValues large,
                   const std::function<void(std::uint64_t, SparseCells)>& use) {
    std::mutex lock;
    std::map<std::uint64_t, LabelLists> blocks;
    std::atomic<std::size_t> row_count = 0;
    PerThread<DenseParser> parsers([&] { return DenseParser(layout, large); });
    for_each_block(layout.path, layout.body, 0, 1, [&](const TextBlock& block) {
        DenseRows rows = parsers.local().parse(block);
        const std::size_t so_far = std::max<std::size_t>(row_count += rows.values.size(), 1);
        const std::size_t columns = layout.column_names.size();
        const bool by_gene = layout.major == Major::genes;
        check_size(layout.path, "", by_gene ? columns : so_far, by_gene ? so_far : columns);
        use(block.position, std::move(rows.values));
        const std::lock_guard guard(lock);
        blocks[block.position] = std::move(rows.labels);
    });
    RowIndex index{LabelLists(layout.label_names.size()), {}};
    for (auto& [position, labels] : blocks) {
        index.first_rows[position] = index.labels[0].size();
        for (std::size_t label = 0; label < labels.size(); ++label) {
            std::ranges::move(labels[label], std::back_inserter(index.labels[label]));
        }
    }
    return index;
}

Labels labels_of(std::vector<std::string> texts) {
    std::ranges::replace_if(texts, is_missing, "");
    return Labels::from_texts(texts);
}

Labels prefixes_of(std::vector<std::string> names) {
    for (auto& name : names) name.resize(name.find(':') == std::string::npos ? 0 : name.find(':'));
    return Labels::from_texts(names);
}

void name_gene_rows(const DenseLayout& layout, RowIndex index, Capture& capture) {
    capture.barcodes = layout.column_names;
    capture.gene_names = std::move(index.labels[layout.name_label]);
    if (layout.name_label > 0 && (names_genes(layout.label_names[0]) || !are_numbers(index.labels[0])))
        capture.gene_ids = std::move(index.labels[0]);
    if (layout.has_prefixes) {
        capture.gene_clusters = prefixes_of(capture.gene_names);
        std::ranges::transform(capture.gene_names, capture.gene_names.begin(), without_prefix);
    }
    if (layout.has_row_clusters) capture.gene_clusters = labels_of(std::move(index.labels[1]));
    if (!layout.column_clusters.empty()) {
        capture.columns["column_clusters-flat"] = labels_of(layout.column_clusters);
    } else if (layout.label_names[0] == "UID" && all_have_prefix(capture.barcodes)) {
        capture.columns["column_clusters-flat"] = prefixes_of(capture.barcodes);
    }
    if (capture.gene_clusters || !capture.columns.empty()) capture.format = "icgs";
}

void name_cell_rows(const DenseLayout& layout, RowIndex index, Capture& capture) {
    capture.barcodes = std::move(index.labels[layout.name_label]);
    capture.gene_names = layout.column_names;
    for (std::size_t label = 0; label < index.labels.size(); ++label) {
        if (label == layout.name_label || layout.label_names[label].empty()) continue;
        offer_column(capture, layout.label_names[label], labels_of(std::move(index.labels[label])));
    }
}

RowIndex read_gene_rows(const DenseLayout& layout, LargeValues large, const Comm& comm, SparseCells& cells) {
    const Range mine = comm.share(layout.column_names.size());
    Pieces pieces;
    RowIndex index = parse_all(layout, large, [&](std::uint64_t position, SparseCells values) {
        if (comm.size() > 1) keep_entries(values, mine);
        pieces.add({position, {}, std::move(values)});
    });
    for (Piece& piece : pieces.sorted()) {
        const std::size_t first = index.first_rows[piece.order];
        piece.majors = indices_of({first, first + piece.runs.size()});
    }
    cells = pieces.assemble(Major::genes, mine.size(), index.labels[0].size());
    return index;
}

RowIndex read_cell_rows(const DenseLayout& layout, LargeValues large, const Comm& comm, SparseCells& cells) {
    // Which cells are this rank's is known only once the rows have been counted.
    RowIndex counted;
    if (comm.size() > 1) counted = parse_all(layout, large, [](std::uint64_t, const SparseCells&) {});
    Pieces pieces;
    RowIndex index = parse_all(layout, large, [&](std::uint64_t position, SparseCells values) {
        if (comm.size() > 1) {
            const Range mine = comm.share(counted.labels[0].size());
            const std::size_t first = counted.first_rows.at(position);
            const std::size_t begin = std::clamp(mine.begin, first, first + values.size());
            const std::size_t end = std::clamp(mine.end, first, first + values.size());
            values = select_cells(values, indices_of({begin - first, end - first}));
        }
        pieces.add({position, {}, std::move(values)});
    });
    std::size_t count = 0;
    for (Piece& piece : pieces.sorted()) {
        piece.majors = indices_of({count, count + piece.runs.size()});
        count += piece.runs.size();
    }
    cells = pieces.assemble(Major::cells, count, layout.column_names.size());
    return index;
}

/// Refuses a table that all its names do not show to be laid out as its first rows suggested.
void check_layout(const DenseLayout& layout, const Capture& capture) {
    const auto& rows = layout.major == Major::genes ? capture.gene_names : capture.barcodes;
    if (layout.witness == DenseLayout::Witness::user) return;
    const bool by_header = layout.witness == DenseLayout::Witness::header;
    if (!by_header && are_values(rows)) throw_no_row_names(layout.path);
    if (layout.column_names.size() < most_long_columns && share_distinct(rows) < 0.5) {
        throw InputError(
            layout.path, "header",
            "most rows share their name with others; if there is one for each gene of each cell, head "
            "the columns 'gene', 'cell' and 'count'");
    }
    const int leaning = leaning_to_cells(capture.barcodes) - leaning_to_cells(capture.gene_names);
    if (leaning > 0 || (leaning == 0 && by_header)) return;
    throw InputError(
        layout.path, "",
        fmt::format("its names do not show whether the rows, such as {}, or the columns, such as {}, are "
                    "the cells; give --layer genes-by-cells if the rows are genes, or --layer "
                    "cells-by-genes, or begin the header with 'gene' or 'cell' to name the rows",
                    shown(rows.front()), shown(layout.column_names.front())));
}

/// All but the values.
Capture describe(const DenseLayout& layout, RowIndex index) {
    Capture capture;
    capture.format = "text";
    capture.matrix = layout.major == Major::genes ? "genes by cells" : "cells by genes";
    capture.is_text = true;
    capture.by_gene = true;
    (layout.major == Major::genes ? name_gene_rows : name_cell_rows)(layout, std::move(index), capture);
    check_size(layout.path, "", capture.barcodes.size(), capture.gene_names.size());
    check_layout(layout, capture);
    return capture;
}

}  // namespace

Source read_dense_text(const DenseLayout& layout, LargeValues large, const Comm& comm) {
    const auto cells = std::make_shared<SparseCells>();
    Source source;
    source.capture = describe(layout, (layout.major == Major::genes ? read_gene_rows : read_cell_rows)(
                                          layout, large, comm, *cells));
    source.read = [cells](Range, LargeValues) { return std::move(*cells); };
    return source;
}

Source open_dense_text(const DenseLayout& layout) {
    std::atomic<std::uint64_t> nonzeros = 0;
    const auto count = [&](std::uint64_t /*position*/, const SparseCells& values) {
        nonzeros += values.nonzeros();
    };
    Source source;
    source.capture = describe(layout, parse_all(layout, LargeValues::rounded, count));
    source.nonzeros = nonzeros;
    return source;
}

}  // namespace untwin::io
