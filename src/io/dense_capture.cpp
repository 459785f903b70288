#include <algorithm>
#include <atomic>
#include <map>

#include "io/dense_text.hpp"
#include "io/names.hpp"
#include "io/records.hpp"
#include "io/source.hpp"
#include "untwin/core/parallel.hpp"

namespace untwin::io {
namespace {

using LabelLists = std::vector<std::vector<std::string>>;

/// The texts that begin the rows, and where among the rows each block begins.
struct RowIndex {
    LabelLists labels;
    std::map<std::uint64_t, std::size_t> first_rows;
};

/// Parses every block, and hands its values to `use`.
RowIndex parse_all(const DenseLayout& layout, const std::function<void(std::uint64_t, SparseCells)>& use) {
    std::mutex lock;
    std::map<std::uint64_t, LabelLists> blocks;
    std::atomic<std::size_t> row_count = 0;
    PerThread<DenseParser> parsers([&] { return DenseParser(layout); });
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

void read_gene_rows(const DenseLayout& layout, const Comm& comm, Capture& capture) {
    capture.barcodes = layout.column_names;
    const Range mine = comm.share(capture.barcodes.size());
    Pieces pieces;
    RowIndex index = parse_all(layout, [&](std::uint64_t position, SparseCells values) {
        if (comm.size() > 1) keep_entries(values, mine);
        pieces.add({position, {}, std::move(values)});
    });
    for (Piece& piece : pieces.sorted()) {
        const std::size_t first = index.first_rows[piece.order];
        piece.majors = indices_of({first, first + piece.runs.size()});
    }
    capture.gene_names = std::move(index.labels[layout.name_label]);
    capture.cells = pieces.assemble(Major::genes, mine.size(), capture.gene_names.size());

    if (layout.name_label > 0) capture.gene_ids = std::move(index.labels[0]);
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

void read_cell_rows(const DenseLayout& layout, const Comm& comm, Capture& capture) {
    // Which cells are this rank's is known only once the rows have been counted.
    RowIndex counted;
    if (comm.size() > 1) counted = parse_all(layout, [](std::uint64_t, const SparseCells&) {});
    Pieces pieces;
    RowIndex index = parse_all(layout, [&](std::uint64_t position, SparseCells values) {
        if (comm.size() > 1) {
            const Range mine = comm.share(counted.labels[0].size());
            const std::size_t first = counted.first_rows.at(position);
            const std::size_t begin = std::clamp(mine.begin, first, first + values.size());
            const std::size_t end = std::clamp(mine.end, first, first + values.size());
            values = select_cells(values, indices_of({begin - first, end - first}));
        }
        pieces.add({position, {}, std::move(values)});
    });
    std::size_t cells = 0;
    for (Piece& piece : pieces.sorted()) {
        piece.majors = indices_of({cells, cells + piece.runs.size()});
        cells += piece.runs.size();
    }
    capture.barcodes = std::move(index.labels[0]);
    capture.gene_names = layout.column_names;
    capture.cells = pieces.assemble(Major::cells, cells, capture.gene_names.size());
    for (std::size_t label = 1; label < index.labels.size(); ++label) {
        offer_column(capture, layout.label_names[label], labels_of(std::move(index.labels[label])));
    }
}

}  // namespace

Capture read_dense_text(const DenseLayout& layout, const Comm& comm) {
    Capture capture;
    capture.format = "text";
    capture.matrix = layout.major == Major::genes ? "genes by cells" : "cells by genes";
    capture.is_text = true;
    (layout.major == Major::genes ? read_gene_rows : read_cell_rows)(layout, comm, capture);
    check_size(layout.path, "", capture.barcodes.size(), capture.gene_names.size());
    if (capture.format == "text" && !look_like_barcodes(capture.barcodes) &&
        !look_like_genes(capture.gene_names)) {
        capture.notes.push_back("the names do not show which way the table lies, and it is read as " +
                                capture.matrix + "; transpose it if that is wrong");
    }
    return capture;
}

}  // namespace untwin::io
