#include "data/features.hpp"
#include "io/formats/anndata/data_frame.hpp"
#include "io/formats/stored_formats.hpp"

namespace untwin::io {

std::array<std::uint64_t, 2> anndata_shape(const Node& matrix) {
    auto sizes = matrix->attribute_numbers("shape");
    if (sizes.empty()) sizes = matrix->attribute_numbers("h5sparse_shape");
    const auto shape = matrix->is_group() ? Sizes(sizes.begin(), sizes.end()) : matrix->shape();
    if (shape.size() != 2) matrix->fail("is not a matrix of cells by genes; export the file again");
    return {shape[0], shape[1]};
}

StoredMatrix open_anndata_matrix(const Node& matrix) {
    const auto [cells, genes] = anndata_shape(matrix);
    const auto encoding = matrix->attribute_text("encoding-type") + matrix->attribute_text("h5sparse_format");
    const bool by_gene = encoding.starts_with("csc");
    if (matrix->is_group() && !by_gene && !encoding.starts_with("csr"))
        matrix->fail("is neither CSR, CSC nor dense; save it as one of those");
    return {matrix, by_gene ? Major::genes : Major::cells, cells, genes};
}

bool is_h5ad(const Node& root) {
    return root->has("obs") && root->has("var");
}

Source open_h5ad(const Node& root, const ReadOptions& options) {
    auto names = extra_layers(root);
    names.insert(names.begin(), {"X", "raw/X", "raw.X"});
    std::vector<Layer> layers;
    for (const auto& name : names) {
        if (root->has(name) && (root / name)->attribute_text("encoding-type") != "null")
            layers.push_back({name, anndata_shape(root / name)[1]});
    }
    std::vector<std::string> notes;
    const auto open = [&](const std::string& name) { return open_anndata_matrix(root / name); };
    const std::string name = choose_layer(root, layers, "X", options, open, notes);
    const auto [cells, genes] = anndata_shape(root / name);

    Source source = source_of(open(name), "h5ad", name);
    Capture& capture = source.capture;
    capture.notes = notes;
    const DataFrame obs(root, "obs", cells, "cells");
    capture.barcodes = obs.texts(obs.index_name());
    offer_columns(obs, capture);
    const DataFrame var(root, name.starts_with("raw") ? name.substr(0, 4) + "var" : "var", genes, "genes");
    source.feature_types = name_features(capture, var.texts(var.index_name()),
                                         [&](auto wanted) { return var.find_texts(wanted); });
    capture.umap =
        read_embedding(root->find({"obsm/X_umap", "obsm/X_UMAP", "obsm/umap", "obsm/UMAP"}), cells);
    if (const auto chemistry = root->find({"uns/chemistry_description"});
        chemistry && chemistry->type("") == ItemType::text && chemistry->length() == 1) {
        capture.chemistry = chemistry->texts()[0];
    }
    return source;
}

}  // namespace untwin::io
