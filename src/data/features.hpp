#pragma once

#include "data/capture.hpp"

namespace untwin {

/// Whether a feature type, or the name of a modality, stands for genes. None at all does too.
[[nodiscard]] bool is_gene_type(const std::string& type);
/// Some tools keep other things in that list, such as biotypes.
[[nodiscard]] bool are_feature_types(std::span<const std::string> types);

/// Which of a matrix's features are genes, and which not.
struct FeatureSplit {
    std::vector<GeneId> genes;
    std::vector<GeneId> others;

    [[nodiscard]] CellValues apply(SparseCells cells) const;
};

/// Moves the names of the features that are not genes to `capture.others`. They are known by their `types`,
/// which may be none, and by their names.
FeatureSplit set_other_features_aside(Capture& capture, std::vector<std::string> types,
                                      const ReadOptions& options);

/// The column of a table of features that has the first of some names; empty where none is there.
using FeatureColumn = std::function<std::vector<std::string>(std::initializer_list<std::string_view>)>;

/// Sets the capture's lists of genes from AnnData's `var` and its `index`. Returns the features' types, or
/// none.
[[nodiscard]] std::vector<std::string> name_features(Capture& capture, std::vector<std::string> index,
                                                     const FeatureColumn& column);

/// The type of the features of a MuData modality, Seurat assay or altExp of this name. Empty for genes, and
/// for a name that says nothing.
[[nodiscard]] std::string_view type_of_modality(std::string_view name);

/// Appends `more` features of the same cells.
void add_features(OtherFeatures& features, OtherFeatures more);

}  // namespace untwin
