#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/features.hpp"
#include "data/layers.hpp"
#include "data/names.hpp"
#include "data/value_kind.hpp"
#include "io/formats/anndata/data_frame.hpp"
#include "io/formats/stored_formats.hpp"
#include "io/store/tiles.hpp"

// Antibodies, tags and peaks that lie apart from the genes: in MuData's modalities, or in AnnData's `obsm`.

namespace untwin::io {
namespace {

/// Judged at a few places, since whole captures may lack a modality.
bool holds_counts(const Source& source) {
    const std::size_t places = source.capture.by_gene ? 1 : 4;
    for (std::size_t place = 0; place < places; ++place) {
        Range cells = even_share(source.capture.barcodes.size(), place, places);
        cells.end = std::min(cells.end, cells.begin + dense_cells_sampled);
        SparseCells some = source.read(cells, LargeValues::rounded);
        std::ranges::replace_if(
            some.values, [](float value) { return std::isnan(value); }, 0.0F);
        if (!is_counts(judge_values(some, indices_of({0, some.size()}), Comm()))) return false;
    }
    return true;
}

/// A modality's name knows better than Cell Ranger, which calls hashtags antibodies.
void set_types(Source& source, std::string_view by_name, std::string_view otherwise) {
    if (by_name == "Multiplexing Capture" || !are_feature_types(source.feature_types))
        source.feature_types.assign(source.capture.gene_names.size(),
                                    std::string(by_name.empty() ? otherwise : by_name));
}

void add_if_counts(Source& source, Source more, const std::string& name) {
    auto& notes = source.capture.notes;
    if (!holds_counts(more))
        return notes.push_back(fmt::format("{} holds no raw counts, and is left out", name));
    const std::size_t cells = source.capture.barcodes.size();
    const std::size_t found = add_modality(source, std::move(more));
    if (found == 0) {
        notes.push_back(fmt::format("{} has none of the barcodes, and is left out", name));
    } else if (found < cells) {
        notes.push_back(fmt::format("{} lacks {} of the {} cells, which have no counts of its features", name,
                                    cells - found, cells));
    }
}

/// The columns of numbers of a data frame.
Source open_frame(const Node& frame, std::size_t cells) {
    Source source;
    auto names = frame->attribute_texts("column-order");
    std::vector<Node> columns;
    for (const std::string& name : names.empty() ? frame->children() : names) {
        const Node column = frame->find({name});
        if (!column || column->type("") < ItemType::int8 || column->shape() != Sizes{cells} ||
            name == frame->attribute_text("_index") || is_total(name))
            continue;
        columns.push_back(column);
        source.capture.gene_names.push_back(name);
    }
    source.nonzeros = cells * columns.size();
    source.read = [columns](Range range, LargeValues large) {
        auto by_column = SparseCells::with_lengths(
            range.size(), std::vector(columns.size(), narrow<std::uint32_t>(range.size())));
        for (std::size_t column = 0; column < columns.size(); ++column) {
            NumberList(columns[column]).read(range, by_column.values.data() + column * range.size(), large);
            std::ranges::copy(indices_of({0, range.size()}), by_column.genes.data() + column * range.size());
        }
        return transposed(by_column);
    };
    return source;
}

/// A matrix has no names of its own. scvi-tools kept them in `uns`.
Source open_unnamed(const Node& root, const std::string& key, std::size_t cells) {
    const Node array = root / ("obsm/" + key);
    if (array->is_group() ? array->attribute_numbers("shape").size() != 2
                          : array->shape().size() != 2 || item_bytes(array->type("")) == 0)
        return {};
    const auto [rows, columns] = anndata_shape(array);
    if (rows != cells || columns == 0) return {};
    Source source = source_of(open_anndata_matrix(array), "", "");
    const Node names =
        root->find({"uns/" + key + "_names", key.starts_with("protein") ? "uns/protein_names" : ""});
    if (names && names->type("") == ItemType::text && names->shape() == std::vector{columns})
        source.capture.gene_names = names->texts();
    while (source.capture.gene_names.size() < columns)
        source.capture.gene_names.push_back(fmt::format("{}_{}", key, source.capture.gene_names.size() + 1));
    return source;
}

bool has_matrix(const Node& modality) {
    const Node main = modality->find({"X"});
    return is_h5ad(modality) &&
           ((main && main->attribute_text("encoding-type") != "null" && anndata_shape(main)[1] > 0) ||
            !extra_layers(modality).empty());
}

bool has_genes(const Source& source) {
    return are_genes(source.capture.gene_names, source.feature_types);
}

void offer_shared_columns(const Node& root, Capture& capture) {
    const Node index = root->find({"obs/" + (root / "obs")->attribute_text("_index")});
    if (!index) return;
    const DataFrame obs(
        root, "obs",
        (index->is_group() ? index / (index->has("codes") ? "codes" : "values") : index)->length(), "cells");
    const auto rows = places_among(capture.barcodes, obs.texts(obs.index_name()));
    if (std::ranges::count(rows, no_place) > 0) return;
    for (const auto& column : obs.columns()) {
        if (const auto labels = obs.labels(column)) offer_column(capture, column, labels->select(rows));
    }
}

}  // namespace

void add_obsm_features(const Node& root, Source& source) {
    const std::size_t cells = source.capture.barcodes.size();
    for (const std::string& key :
         root->has("obsm") ? (root / "obsm")->children() : std::vector<std::string>()) {
        const std::string_view type = type_of_modality(key);
        if (type.empty() || std::ranges::count(source.feature_types, type) > 0) continue;
        const Node element = root / ("obsm/" + key);
        Source more = element->attribute_text("_index").empty() ? open_unnamed(root, key, cells)
                                                                : open_frame(element, cells);
        if (more.capture.gene_names.empty()) continue;
        more.capture.barcodes = source.capture.barcodes;
        set_types(more, type, "");
        add_if_counts(source, std::move(more), "obsm/" + key);
    }
}

Source open_mudata(const Node& root, const ReadOptions& options) {
    const Node modalities = root / "mod";
    auto names = modalities->children();
    std::erase_if(names, [&](const std::string& name) { return !has_matrix(modalities / name); });
    if (names.empty()) modalities->fail("has no modality with a matrix; save the file with its counts");
    std::string layer = options.layer.substr(options.layer.starts_with("mod/") ? 4 : 0);
    std::string main = layer.substr(0, layer.find('/'));
    if (std::ranges::count(names, main) > 0) {
        layer.erase(0, main.size() + 1);
    } else {
        const auto of_genes = [&](std::size_t at) {
            return has_genes(open_h5ad(modalities / names[at], {}));
        };
        main = names[main_modality(root->file, names, of_genes)];
    }
    Source source = open_h5ad(modalities / main, {layer});
    Capture& capture = source.capture;
    capture.format = "mudata";
    capture.matrix = fmt::format("mod/{}/{}", main, capture.matrix);
    set_types(source, type_of_modality(main), "Gene Expression");
    if (root->has("obs")) offer_shared_columns(root, capture);
    for (const std::string& name : names) {
        if (name == main) continue;
        Source more = open_h5ad(modalities / name, {});
        const std::string_view type = type_of_modality(name);
        if (type.empty() && has_genes(more)) {
            capture.notes.push_back(
                fmt::format("mod/{} holds genes too, and is left out; --layer picks it", name));
            continue;
        }
        set_types(more, type, name);
        std::ranges::replace_if(more.feature_types, is_gene_type, std::string(type));
        add_if_counts(source, std::move(more), "mod/" + name);
    }
    return source;
}

}  // namespace untwin::io
