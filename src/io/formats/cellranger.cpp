#include <algorithm>
#include <charconv>

#include "io/formats/stored_formats.hpp"
#include "io/store/tiles.hpp"

namespace untwin::io {
namespace {

/// The groups that hold a matrix: one since Cell Ranger 3, and before that one for each genome.
std::vector<std::string> matrix_groups(const Node& root) {
    auto names = root->children();
    std::erase_if(names, [&](const std::string& name) {
        return !root->has(name + "/barcodes") || !root->has(name + "/indptr");
    });
    if (std::ranges::count(names, "matrix") > 0) return {"matrix"};
    return names;
}

void undo_percent_encoding(std::string& text) {
    for (std::size_t at = 0; (at = text.find('%', at)) != std::string::npos && at + 3 <= text.size(); ++at) {
        unsigned char byte = 0;
        const char* digits = text.data() + at + 1;
        if (std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2)
            text.replace(at, 3, 1, static_cast<char>(byte));
    }
}

std::vector<std::string> read_names(const Node& list, std::size_t expected, std::string_view items) {
    if (list) check_length(list->file, list->name, list->length(), expected, items);
    return list ? list->texts() : std::vector<std::string>();
}

Source open_group(const Node& root, const std::string& name) {
    const Node group = root / name;
    const Node shape_list = group / "shape";
    std::array<std::int64_t, 2> shape{};
    check_length(root->file, shape_list->name, shape_list->length(), shape.size(), "dimensions");
    NumberList(shape_list).read({0, shape.size()}, shape.data());
    const auto genes = static_cast<std::uint64_t>(shape[0]);
    const auto cells = static_cast<std::uint64_t>(shape[1]);

    const bool cellbender = root->has("droplet_latents") || group->has("latent_cell_probability");
    Source source =
        source_of({group, Major::cells, cells, genes}, cellbender ? "cellbender" : "cellranger-h5", name);
    Capture& capture = source.capture;
    capture.barcodes = read_names(group / "barcodes", cells, "cells");
    // DropletUtils writes once what all features share.
    const auto read_property = [&](const char* path) {
        const auto list = group->find({path});
        if (!list || list->length() > 1) return read_names(list, genes, "features");
        const auto shared = list->texts();
        return shared.empty() ? shared : std::vector(genes, shared[0]);
    };
    capture.gene_names = read_names(group->find({"features/name", "gene_names"}), genes, "features");
    capture.gene_ids = read_names(group->find({"features/id", "genes"}), genes, "features");
    if (capture.gene_names.empty()) std::swap(capture.gene_names, capture.gene_ids);
    if (capture.gene_names.empty()) group->fail("has no list of genes; export the file again");
    capture.genomes = read_property("features/genome");
    if (!name.starts_with("matrix")) capture.genomes.assign(genes, name);
    source.feature_types = read_property("features/feature_type");
    if (!root->attribute_text(percent_encoding_mark).empty()) {
        for (auto* list : {&capture.barcodes, &capture.gene_names, &capture.gene_ids, &capture.genomes,
                           &source.feature_types})
            std::ranges::for_each(*list, undo_percent_encoding);
    }
    capture.chemistry = root->attribute_text("chemistry_description");
    if (group->has("features/probe_region"))
        capture.notes.emplace_back("the rows are probes, and each is taken for a gene");
    return source;
}

}  // namespace

bool is_cellranger(const Node& root) {
    return !matrix_groups(root).empty();
}

Source open_cellranger(const Node& root, const ReadOptions& options) {
    const auto names = matrix_groups(root);
    if (!options.layer.empty() && options.layer != "X") {
        if (std::ranges::count(names, options.layer) == 0) throw_no_layer(root->file, options.layer, names);
        return open_group(root, options.layer);
    }
    std::vector<Source> genomes;
    genomes.reserve(names.size());
    for (const auto& name : names) genomes.push_back(open_group(root, name));
    return join_genomes(std::move(genomes));
}

}  // namespace untwin::io
