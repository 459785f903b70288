#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>

#include "data/cell_keys.hpp"
#include "data/names.hpp"
#include "io/formats/anndata/data_frame.hpp"
#include "io/formats/stored_formats.hpp"

namespace untwin::io {
namespace {

StoredMatrix open_matrix(const Node& matrix) {
    const auto shape = matrix->shape();
    if (shape.size() != 2) matrix->fail("is not a matrix of genes by cells; export the file again");
    return {matrix, Major::genes, shape[1], shape[0]};
}

/// Version 2 of the format spells letters beyond ASCII as `&#233;`.
void undo_references(std::string& text) {
    for (std::size_t at = 0; (at = text.find("&#", at)) != std::string::npos; ++at) {
        std::uint32_t code = 0;
        const char* end = std::from_chars(text.data() + at + 2, text.data() + text.size(), code).ptr;
        if (*end != ';' || code < 0x80 || code > 0x10FFFF) continue;
        text.replace(at, end + 1 - (text.data() + at),
                     boost::locale::conv::utf_to_utf<char>(&code, &code + 1));
    }
}

bool are_numbers_that_repeat(const std::vector<std::string>& names) {
    return are_numbers(names) && find_repeat(names);
}

/// The first attribute that holds such names, whatever it is called.
std::vector<std::string> find_names(const DataFrame& attributes,
                                    bool (*are_such)(std::span<const std::string>)) {
    for (const auto& column : attributes.columns()) {
        const auto labels = attributes.labels(column);
        if (labels && labels->names.size() * 2 > labels->codes.size() && are_such(labels->names))
            return attributes.texts(column);
    }
    return {};
}

}  // namespace

bool is_loom(const Node& root) {
    return root->has("matrix") && root->has("col_attrs") && root->has("row_attrs");
}

Source open_loom(const Node& root, const ReadOptions& options) {
    std::vector<Layer> layers{{"matrix"}};
    for (const auto& name : extra_layers(root)) layers.push_back({name});
    std::vector<std::string> notes;
    const auto open = [&](const std::string& name) { return open_matrix(root / name); };
    const std::string name = choose_layer(root, layers, "matrix", options, open, notes);
    StoredMatrix matrix = open(name);

    const DataFrame cells(root, "col_attrs", matrix.cells(), "cells");
    const DataFrame genes(root, "row_attrs", matrix.genes(), "genes");
    auto barcodes = cells.find_texts({"CellID", "obs_names", "cell_id", "barcode", "barcodes", "cell_names",
                                      "CellName", "Cell", "colnames", "index", "_index"});
    auto gene_names = genes.find_texts({"Gene", "var_names", "gene_names", "gene_name", "GeneName", "symbol",
                                        "rownames", "Accession", "gene_id", "index", "_index"});
    if (barcodes.empty()) barcodes = find_names(cells, look_like_barcodes);
    if (gene_names.empty()) gene_names = find_names(genes, look_like_genes);
    if (are_numbers_that_repeat(barcodes)) barcodes.clear();
    if (barcodes.empty())
        notes.emplace_back("the cells have no names, and so each is named by its place, from 0");
    if (gene_names.empty())
        notes.emplace_back("the genes have no names, and so each is named by its place, from 0");

    const std::size_t cell_count = matrix.cells();
    const std::size_t gene_count = matrix.genes();
    Source source = source_of(std::move(matrix), "loom", name);
    Capture& capture = source.capture;
    capture.notes = notes;
    capture.barcodes = barcodes.empty() ? numerals(cell_count) : std::move(barcodes);
    capture.gene_names = gene_names.empty() ? numerals(gene_count) : std::move(gene_names);
    capture.gene_ids = genes.find_texts({"Accession", "gene_ids", "gene_id", "ensembl_id"});
    source.feature_types = genes.find_texts({"feature_types", "feature_type"});
    offer_columns(cells, capture);
    capture.umap =
        read_embedding(root->find({"col_attrs/X_umap", "col_attrs/UMAP", "col_attrs/umap"}), cell_count);
    if (!root->has("attrs")) {
        std::ranges::for_each(capture.barcodes, undo_references);
        std::ranges::for_each(capture.gene_names, undo_references);
        for (auto& [column, labels] : capture.columns) std::ranges::for_each(labels.names, undo_references);
    }
    return source;
}

}  // namespace untwin::io
