#include "output/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "output/column_of.hpp"
#include "output/tsv.hpp"

namespace untwin {
namespace {

/// A row of a table that lists something of each capture in turn.
template <class Item>
struct Of {
    const SampleResult& sample;
    const Item& item;

    /// Lets column_of take a pointer to a member of the item.
    const Item& operator*() const { return item; }
    [[nodiscard]] std::string_view cluster(std::int32_t code) const { return sample.clusters.names[code]; }
};

/// `list` gives a pointer to a capture's items, or null.
template <class Item, class List>
std::vector<Of<Item>> rows_from(const CallResult& result, const List& list) {
    std::vector<Of<Item>> rows;
    for (const SampleResult& sample : result.samples) {
        if (const std::vector<Item>* items = list(sample)) {
            for (const Item& item : *items) rows.push_back({sample, item});
        }
    }
    return rows;
}

template <class Item>
Column sample_column(const std::vector<Of<Item>>& rows) {
    return column_of(rows, "sample", [](auto& row) { return row.sample.name; });
}

Column barcode_column(const CallResult& result, Range rows) {
    const std::string* barcodes = result.input->barcodes.data();
    return {"barcode", Column::Texts(barcodes + rows.begin, barcodes + rows.end)};
}

Frame calls(const CallResult& result, Range rows) {
    Frame frame = result.calls.columns(rows);
    frame.insert(frame.begin(), barcode_column(result, rows));
    return frame;
}

/// A lone capture has a column for each reference. Several would need columns for the references of all, and
/// so have a row for each reference that a cell has a part of.
Frame deconvolution(const CallResult& result, Range rows) {
    struct Part {
        std::size_t cell;
        const SampleResult& sample;
        std::size_t reference;
        double percent;
    };
    const bool lone = result.samples.size() == 1;
    Frame wide{barcode_column(result, rows)};
    if (lone && result.samples.front().decon) {
        for (const auto& name : result.samples.front().decon->reference_names)
            wide.push_back({name, Column::Numbers(rows.size(), not_available), decimals(2)});
    }
    std::vector<Part> parts;
    for (std::size_t cell = rows.begin; cell < rows.end; ++cell) {
        if (!result.calls.decon_doublet[cell]) continue;
        const SampleResult& sample = result.samples[result.calls.sample.codes[cell]];
        const auto place = std::ranges::lower_bound(sample.decon_cells, cell, {},
                                                    [&](CellId at) { return sample.cells[at]; });
        const auto profile = sample.decon ? sample.decon->profiles.row(place - sample.decon_cells.begin())
                                          : std::span<const Share>();
        for (std::size_t reference = 0; reference < profile.size(); ++reference) {
            const double percent = profile[reference] / 100.0;
            if (lone) std::get<Column::Numbers>(wide[reference + 1].values)[cell - rows.begin] = percent;
            if (!lone && percent > 0) parts.push_back({cell, sample, reference, percent});
        }
    }
    if (lone) return wide;
    return {column_of(parts, "barcode", [&](auto& part) { return result.input->barcodes[part.cell]; }),
            column_of(parts, "reference",
                      [](auto& part) { return part.sample.decon->reference_names[part.reference]; }),
            column_of(parts, "percent", &Part::percent, decimals(2)),
            column_of(parts, "sample", [](auto& part) { return part.sample.name; })};
}

Frame merges(const CallResult& result, Range /*all*/) {
    const auto rows = rows_from<MergeOutcome>(
        result, [](auto& sample) { return sample.decon ? &sample.decon->survey.merges : nullptr; });
    const auto if_examined = [&](const char* name, auto figure) {
        return column_of(
            rows, name,
            [&](auto& row) {
                return row.item.flags.empty() ? not_available : static_cast<double>(row.item.*figure);
            },
            significant(4));
    };
    const auto merge = [](auto& row) {
        return fmt::format("{}",
                           fmt::join(row.item.range.merge.names(row.sample.decon->clusters.names), ";"));
    };
    const auto chosen = [](auto& row) {
        return row.sample.decon->rho >= row.item.range.rho_from &&
               row.sample.decon->rho < row.item.range.rho_to;
    };
    return {column_of(
                rows, "rho_from", [](auto& row) { return row.item.range.rho_from; }, significant(6)),
            column_of(
                rows, "rho_to", [](auto& row) { return row.item.range.rho_to; }, significant(6)),
            column_of(rows, "references", [](auto& row) { return row.item.range.merge.references(); }),
            column_of(rows, "merge", merge),
            column_of(rows, "cells_examined", [](auto& row) { return row.item.flags.size(); }),
            if_examined("flagged", &MergeOutcome::flagged_cells),
            if_examined("flagged_share", &MergeOutcome::flagged_share),
            if_examined("random_pairs_flagged_share", &MergeOutcome::flagged_share_of_pairs),
            column_of(rows, "chosen", chosen),
            sample_column(rows)};
}

Frame markers(const CallResult& result, Range /*all*/) {
    const auto rows = rows_from<Marker>(result, [](auto& sample) { return &sample.markers.markers; });
    const auto cluster = [](auto& row) {
        return row.item.cluster == Labels::missing ? "" : row.sample.markers.cluster_names[row.item.cluster];
    };
    const auto detected = [&](const char* name, double Marker::*share) {
        return column_of(
            rows, name, [&](auto& row) { return std::round(1000 * row.item.*share) / 1000; }, significant(3));
    };
    return {column_of(rows, "cluster", cluster),
            column_of(rows, "gene", [&](auto& row) { return result.input->gene_names[row.item.gene]; }),
            column_of(rows, "avg_log2FC", &Marker::log2_fold_change, significant(5)),
            detected("pct.1", &Marker::detected_inside),
            detected("pct.2", &Marker::detected_outside),
            sample_column(rows)};
}

Frame unique_genes(const CallResult& result, Range /*all*/) {
    struct Row {
        std::string_view group, gene, method, sample;
        double replicates;
        bool rescued;
    };
    std::vector<Row> rows;
    for (const SampleResult& sample : result.samples) {
        for (const RescuedGroup& group :
             sample.score ? std::span(sample.score->rescued_groups) : std::span<const RescuedGroup>()) {
            for (const GeneId gene : group.unique_genes)
                rows.push_back(
                    {group.name, result.input->gene_names[gene], "scored", sample.name, not_available, true});
        }
        for (const DeconGroup& group :
             sample.decon ? std::span(sample.decon->groups) : std::span<const DeconGroup>()) {
            for (const auto& [gene, replicates] : group.unique_genes)
                rows.push_back({group.name, gene, "doubletdecon", sample.name,
                                static_cast<double>(replicates), group.times_rescued > 0});
        }
    }
    return {column_of(rows, "group", &Row::group),
            column_of(rows, "gene", &Row::gene),
            column_of(rows, "method", &Row::method),
            column_of(rows, "replicates", &Row::replicates, {Notation::Style::whole}),
            column_of(rows, "rescued", &Row::rescued),
            column_of(rows, "sample", &Row::sample)};
}

Frame pairs(const CallResult& result, Range /*all*/) {
    const auto rows = rows_from<ClusterPair>(
        result, [](auto& sample) { return sample.score ? &sample.score->pairs : nullptr; });
    return {column_of(rows, "cluster1", [](auto& row) { return row.cluster(row.item.first); }),
            column_of(rows, "cluster2", [](auto& row) { return row.cluster(row.item.second); }),
            column_of(rows, "doublets", &ClusterPair::doublets),
            column_of(rows, "expected", &ClusterPair::expected, decimals(2)),
            column_of(
                rows, "ratio",
                [](auto& row) { return static_cast<double>(row.item.doublets) / row.item.expected; },
                significant(3)),
            column_of(rows, "p_adjusted", &ClusterPair::adjusted_p, significant(3)),
            sample_column(rows)};
}

Frame pair_columns(const CallResult& result, const std::vector<Of<SourcePair>>& rows) {
    const auto best = [&](auto& row) {
        return std::isnan(row.item.best.log_adjusted_p) ? "" : result.input->gene_names[row.item.best.gene];
    };
    Notation tiny;
    for (const auto& row : rows) tiny.texts.push_back(format_log_p(row.item.best.log_adjusted_p));
    return {column_of(rows, "cluster", [](auto& row) { return row.cluster(row.item.query); }),
            column_of(rows, "source1", [](auto& row) { return row.cluster(row.item.source1); }),
            column_of(rows, "source2", [](auto& row) { return row.cluster(row.item.source2); }),
            column_of(rows, "num.de", &SourcePair::distinct_genes),
            column_of(rows, "best", best),
            column_of(
                rows, "p.value", [](auto& row) { return std::exp(row.item.best.log_adjusted_p); }, tiny),
            column_of(rows, "lib.size1", &SourcePair::library_ratio1, significant(10)),
            column_of(rows, "lib.size2", &SourcePair::library_ratio2, significant(10))};
}

Frame doublet_clusters(const CallResult& result, Range /*all*/) {
    const auto rows = rows_from<DoubletCluster>(result, [](auto& sample) {
        return sample.doublet_clusters ? &sample.doublet_clusters->clusters : nullptr;
    });
    std::vector<Of<SourcePair>> sources;
    sources.reserve(rows.size());
    for (const auto& row : rows) sources.push_back({row.sample, row.item.sources});
    Frame frame = pair_columns(result, sources);
    frame.insert(std::ranges::find(frame, "best", &Column::name),
                 column_of(rows, "median.de", &DoubletCluster::median_distinct_genes, significant(10)));
    frame.insert(frame.end(),
                 {column_of(rows, "prop", &DoubletCluster::share_of_cells, significant(10)),
                  column_of(rows, "outlier", &DoubletCluster::outlier),
                  column_of(rows, "likely_doublet", &DoubletCluster::likely_doublet), sample_column(rows)});
    return frame;
}

Frame all_pairs(const CallResult& result, Range /*all*/) {
    return pair_columns(
        result, rows_from<SourcePair>(result, [](auto& sample) { return &sample.doublet_clusters->pairs; }));
}

}  // namespace

std::vector<ResultTable> tables_of(const CallResult* result) {
    const auto has = [&](const auto& holds) {
        return result != nullptr && std::ranges::any_of(result->samples, holds);
    };
    std::vector<ResultTable> tables;
    if (result == nullptr || !result->clusters_only) {
        tables = {{"calls", true, calls},
                  {"deconvolution", true, deconvolution},
                  {"merges", false, merges},
                  {"markers", false, markers},
                  {"unique_genes", false, unique_genes}};
    }
    if (result == nullptr || has([](auto& sample) { return sample.score.has_value(); }))
        tables.push_back({"pairs", false, pairs});
    if (result == nullptr || has([](auto& sample) { return sample.doublet_clusters.has_value(); }))
        tables.push_back({"doublet_clusters", false, doublet_clusters});
    if (has([](auto& sample) { return sample.doublet_clusters && !sample.doublet_clusters->pairs.empty(); }))
        tables.push_back({"all_pairs", false, all_pairs});
    return tables;
}

Frame cell_columns_of(const CallResult& result) {
    Frame columns = result.calls.columns({0, result.input->barcodes.size()});
    // Users' data often have columns of these names, which must survive.
    const auto& given = result.input->columns;
    for (Column& column : columns) {
        // `donor` beside `donor2` is of an earlier call, and is replaced.
        const std::string first =
            column.name.ends_with('2') ? column.name.substr(0, column.name.size() - 1) : column.name;
        const bool taken =
            (first == "donor" || first == "tag") && given.contains(first) && !given.contains(first + '2');
        if (taken || column.name == "sample" || column.name == "cluster" || column.name == "note")
            column.name = "untwin_" + column.name;
    }
    return columns;
}

}  // namespace untwin
