#include <fmt/format.h>

#include "analysis/call.hpp"
#include "analysis/input_checks.hpp"
#include "numeric/cells/gene_filter.hpp"

namespace untwin {
namespace {

void keep_listed_genes(Capture& capture, const TextTable& list, std::vector<std::string>& notes) {
    std::set<GeneId> listed;
    for (const auto gene : match_genes(capture, genes_in(list), list.path, notes)) {
        if (gene >= 0) listed.insert(static_cast<GeneId>(gene));
    }
    const std::vector genes(listed.begin(), listed.end());
    capture.cells = packed_copy(select_genes(capture.cells, genes));
    capture.gene_names = select_items(capture.gene_names, genes);
}

/// A cell without counts has no size factor.
Labels without_empty_cells(Labels clusters, std::span<const double> totals, std::vector<std::string>& notes) {
    std::size_t empty = 0;
    for (std::size_t cell = 0; cell < totals.size(); ++cell) {
        if (totals[cell] == 0 && std::exchange(clusters.codes[cell], Labels::missing) != Labels::missing)
            ++empty;
    }
    if (empty > 0)
        notes.push_back(fmt::format("{} cells have no counts in the genes used, and are left out", empty));
    return clusters.select(indices_of({0, totals.size()}));
}

}  // namespace

CallResult find_doublet_clusters(Capture capture, const ClusterOptions& options, const Comm& comm,
                                 Progress& progress) {
    require_counts(capture, "give the counts (--layer picks among a file's matrices)");
    CallResult result;
    result.clusters_only = true;
    result.settings = options.values_json();
    auto& notes = result.notes = capture.notes;
    SampleResult& sample = result.samples.emplace_back();
    sample.name = capture.name;
    comm.all_or_none([&] {
        sample.clusters = labels_from(capture, "--clusters", options.clusters, LabelRole::cluster, notes);
        if (!options.genes.empty()) keep_listed_genes(capture, options.genes.table(), notes);
    });

    progress.start("cluster totals");
    sample.totals = comm.gather_all(cell_totals(capture.cells));
    sample.clusters = without_empty_cells(std::move(sample.clusters), sample.totals, notes);
    for (const auto& note : notes) progress.say("note: " + note);
    check_cluster_count(sample.clusters, options.clusters.name);
    if (sample.clusters.names.size() < 3) {
        throw InputError(
            options.clusters.name, "",
            fmt::format("gives {} clusters, and findDoubletClusters needs three; cluster more finely",
                        sample.clusters.names.size()));
    }
    const ClusterStatistics statistics =
        cluster_statistics(Shard(comm, capture.cells), sample.totals, sample.clusters);
    sample.here.genes = statistics.genes_here;

    progress.start("findDoubletClusters");
    sample.doublet_clusters = find_doublet_clusters(statistics, sample.clusters, sample.totals,
                                                    {options.fdr, options.all_pairs}, comm);
    progress.finish();
    result.input = std::make_shared<Capture>(std::move(capture));
    return result;
}

}  // namespace untwin
