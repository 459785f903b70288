#include "data/features.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "data/modalities.hpp"
#include "data/names.hpp"
#include "numeric/cells/gene_filter.hpp"

namespace untwin {
namespace {

/// A plate of tags. More features than this are genes, whatever the user took them for.
constexpr std::size_t most_unnamed_tags = 385;

/// A list that the file lacks stays empty.
std::vector<std::string> select(const std::vector<std::string>& texts, std::span<const GeneId> chosen) {
    return texts.empty() ? texts : select_items(texts, chosen);
}

/// Empty for a gene. BD ends its antibodies in `pAbO` and its sample tags in `stAbO`.
std::string_view type_by_name(const std::string& name) {
    const std::string lower = lower_case(name);
    if (lower.ends_with("stabo") || is_named_as_tag(name)) return tag_type;
    if (is_named_as_peak(name)) return peak_type;
    if (lower.ends_with("pabo") || lower.ends_with("(ab)") || lower.find("totalseq") != std::string::npos)
        return "Antibody Capture";
    return counts_unassigned_reads(name) ? "Unassigned Reads" : "";
}

/// Gives a type to the features that are listed as genes and are none. Those of genes become empty.
void complete_types(const Capture& capture, std::vector<std::string>& types, const ReadOptions& options) {
    const auto is_listed = [&](std::size_t feature) {
        return std::ranges::any_of(options.tags, [&](const std::string& name) {
            return is_named(capture.gene_names[feature], {name}) ||
                   (!capture.gene_ids.empty() && capture.gene_ids[feature] == name);
        });
    };
    parallel_ranges(types.size(), 4096, [&](Range features) {
        for (std::size_t feature = features.begin; feature < features.end; ++feature) {
            if (is_gene_type(types[feature]))
                types[feature] = is_listed(feature) ? tag_type : type_by_name(capture.gene_names[feature]);
        }
    });
    const auto untyped = std::ranges::count(types, "") + std::ranges::count(types, "Unassigned Reads");
    const bool all_tags =
        options.tags_alone && std::cmp_equal(untyped, types.size()) && types.size() <= most_unnamed_tags;
    if (!all_tags && std::ranges::count(types, tag_type) == 0) return;
    for (std::size_t feature = 0; feature < types.size(); ++feature) {
        if (!types[feature].empty()) continue;
        if (all_tags) types[feature] = tag_type;
        if (is_tally_of_reads(capture.gene_names[feature])) types[feature] = "Unassigned Reads";
    }
}

/// A Rhapsody panel names each gene as `symbol|transcript|place`.
void take_panel_symbols(Capture& capture) {
    const auto is_amplicon = [](const std::string& name) {
        return name.ends_with("|Reference_end") || name.find("|PolyA_") != std::string::npos;
    };
    if (!is_amplicon(capture.gene_names.front()) && !is_amplicon(capture.gene_names.back())) return;
    if (capture.gene_ids.empty()) capture.gene_ids = capture.gene_names;
    for (std::string& name : capture.gene_names) name.resize(std::min(name.find('|', 1), name.size()));
}

}  // namespace

bool is_gene_type(const std::string& type) {
    return type.empty() || is_named(type, {"Gene Expression", "GEX", "RNA", "mRNA"});
}

bool are_feature_types(std::span<const std::string> types) {
    return std::ranges::any_of(types, [](const std::string& type) {
        return (!type.empty() && is_gene_type(type)) || type == "Peaks" || type.ends_with(" Capture");
    });
}

CellValues FeatureSplit::apply(SparseCells cells) const {
    if (others.empty()) return {std::move(cells), {}};
    const PackedCells all(std::move(cells));
    return {select_genes(all, genes), select_genes(all, others)};
}

FeatureSplit set_other_features_aside(Capture& capture, std::vector<std::string> types,
                                      const ReadOptions& options) {
    if (!are_feature_types(types)) types.assign(capture.gene_names.size(), "");
    complete_types(capture, types, options);
    FeatureSplit split;
    auto& genes = split.genes;
    auto& others = split.others;
    for (GeneId feature = 0; feature < types.size(); ++feature)
        (types[feature].empty() ? genes : others).push_back(feature);
    if (!others.empty() && options.needs_genes) {
        const std::string other_types = shown(Labels::from_texts(types).names);
        if (genes.empty()) {
            throw InputError(
                capture.path, "",
                fmt::format("has no Gene Expression features, only {}; give the matrix of RNA counts",
                            other_types));
        }
        capture.notes.push_back(
            fmt::format("only the {} Gene Expression features are used, and not the {} of {}", genes.size(),
                        others.size(), other_types));
    }
    if (!others.empty()) {
        capture.others = {
            select(capture.gene_names, others), select(capture.gene_ids, others), select(types, others), {}};
        for (auto* list : {&capture.gene_names, &capture.gene_ids, &capture.genomes})
            *list = select(*list, genes);
    }
    if (!genes.empty()) take_panel_symbols(capture);
    return split;
}

std::vector<std::string> name_features(Capture& capture, std::vector<std::string> index,
                                       const FeatureColumn& column) {
    capture.gene_names = std::move(index);
    if (look_like_gene_ids(capture.gene_names)) {
        capture.gene_ids = capture.gene_names;
        const auto symbols =
            column({"gene_symbols", "gene_symbol", "feature_name", "gene_name", "gene_names", "symbol"});
        for (std::size_t gene = 0; gene < symbols.size(); ++gene) {
            if (!symbols[gene].empty()) capture.gene_names[gene] = symbols[gene];
        }
    } else {
        capture.gene_ids = column({"gene_ids", "gene_id", "ensembl_id"});
    }
    capture.genomes = column({"genome"});
    return column({"feature_types", "feature_type"});
}

std::string_view type_of_modality(std::string_view name) {
    if (has_key(name, {"adt", "adts", "prot", "protein", "proteins", "proteinexpression", "proteincounts",
                       "cite", "citeseq", "abseq", "ab", "antibody", "antibodies", "antibodycapture"}))
        return "Antibody Capture";
    if (has_key(name, {"hto", "htos", "hash", "hashing", "hashtag", "hashtags", "tags", "cmo", "lmo", "multi",
                       "multiseq", "cellplex", "multiplexingcapture"}))
        return "Multiplexing Capture";
    return has_key(name, {"atac", "peaks", "peak", "chromatin"}) ? "Peaks" : "";
}

void add_features(OtherFeatures& features, OtherFeatures more) {
    if (more.names.empty()) return;
    if (features.names.empty()) return std::swap(features, more);
    features.ids = concatenated(features.ids.empty() ? features.names : features.ids,
                                more.ids.empty() ? more.names : more.ids);
    features.names = concatenated(features.names, more.names);
    features.types = concatenated(features.types, more.types);
    SparseCells both{features.names.size(), {0}, {}, {}};
    both.genes.reserve(features.cells.nonzeros() + more.cells.nonzeros());
    both.values.reserve(both.genes.capacity());
    CellScratch scratch;
    for (std::size_t cell = 0; cell < more.cells.size(); ++cell) {
        both.push_back(features.cells.view(cell, scratch));
        both.offsets.pop_back();
        both.push_back(more.cells.view(cell, scratch));
        for (GeneId& feature : std::span(both.genes).last(more.cells.length(cell)))
            feature += static_cast<GeneId>(features.cells.gene_count());
    }
    features.cells = std::move(both);
}

}  // namespace untwin
