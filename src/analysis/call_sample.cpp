#include "analysis/call_sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "analysis/input_checks.hpp"
#include "analysis/scoring.hpp"
#include "base/parallel.hpp"
#include "methods/cluster/communities.hpp"
#include "methods/decon/full_matrix.hpp"
#include "methods/decon/rescue.hpp"
#include "methods/scored/input/peak_groups.hpp"
#include "numeric/graph/umap.hpp"

namespace untwin {
namespace {

/// The stages of one capture, which hand their results on through the SampleResult.
class SampleRun {
public:
    /// `shard` has the genes, or without them the grouped peaks.
    SampleRun(SampleResult& sample, const Shard& shard, const CallPlan& plan, Progress& progress)
        : sample_(sample),
          shard_(shard),
          plan_(plan),
          options_(plan.options),
          progress_(progress),
          expression_{shard, sample.totals} {}

    void run(const EvidenceCounts& counts) {
        const bool has_genes = plan_.evidence.uses(Evidence::genes);
        sample_.display.cells = display_cells(sample_.cells.size(), plan_.captures, options_.seed);
        std::promise<void> promise;
        const std::shared_future<void> clustered = promise.get_future();
        const auto clusters = [&]() -> const Labels& {
            clustered.get();
            return sample_.clusters;
        };
        const auto branch = [&](std::size_t number) {
            if (number == 0) return follow_clusters(has_genes, std::move(promise));
            score_sample(sample_, has_genes ? &shard_ : nullptr, counts, plan_, clusters);
        };
        // Their loops are short, so threads that take a branch each seldom wait for each other.
        const std::size_t branches = plan_.method == Method::scored ? 2 : 1;
        if (shard_.comm().size() == 1) {
            side_by_side(branches, branch);
        } else {
            for (std::size_t number = 0; number < branches; ++number) branch(number);
        }
        std::ranges::move(notes_, std::back_inserter(sample_.notes));
        if (plan_.method == Method::doubletdecon) sample_.problem = sample_.decon_problem;
        if (options_.no_report) return;
        progress_.start("cells for the report");
        collect_expression(sample_.display, expression_, display_genes(sample_, plan_.capture.gene_names));
    }

private:
    /// All steps but scoring, whose stage is then what is left of it. A failure breaks the promise.
    void follow_clusters(bool has_genes, std::promise<void> clustered) {
        if (plan_.clusters) {
            clustered.set_value();
        } else {
            cluster(clustered);
        }
        if (has_genes) describe_clusters();
        if (has_genes) deconvolve();
        if (plan_.clusters) {
            map_cells([&](std::span<const CellId> cells) {
                return fit_cluster_space(expression_, community_options()).locate(expression_, cells);
            });
        }
        if (plan_.method == Method::scored) progress_.start("scoring");
    }

    [[nodiscard]] CommunityOptions community_options() const {
        return {.resolution = options_.resolution, .seed = options_.seed};
    }

    /// The last rank lays out the map while the root finds communities. A lone rank does that afterwards,
    /// since scoring may be waiting for the clusters.
    void cluster(std::promise<void>& clustered) {
        progress_.start("embedding");
        const Table<float> places = fit_cluster_space(expression_, community_options())
                                        .locate(expression_, indices_of({0, shard_.cells().size()}));
        const auto map = [&] {
            map_cells([&](std::span<const CellId> cells) { return select_rows(places, cells); });
        };
        const bool is_alone = shard_.comm().size() == 1;
        sample_.clusters = find_clusters(shard_, places, community_options(), [&] {
            if (!is_alone) map();
            progress_.start("clustering");
        });
        clustered.set_value();
        if (is_alone) map();
    }

    /// `locate` gives the coordinates of some of this rank's cells.
    void map_cells(const std::function<Table<float>(std::span<const CellId>)>& locate) {
        if (options_.no_report) return;
        progress_.start("map");
        Display& display = sample_.display;
        take_own_map(display, plan_.capture.umap, select_items(sample_.cells, display.cells));
        if (display.own_map) return;
        display.map = umap(gather_all(shard_.comm(), locate(shard_.local_indices(display.cells))),
                           community_options().components, {.seed = options_.seed}, shard_.comm());
    }

    /// Markers and findDoubletClusters, from one pass over the values.
    void describe_clusters() {
        if (plan_.markers) sample_.markers = *plan_.markers;
        const std::size_t count = sample_.clusters.names.size();
        const bool seeks_doublet_clusters = expression_.from_counts() && count >= 3;
        if (count < 2 || (plan_.markers && !seeks_doublet_clusters)) return;
        progress_.start("cluster totals");
        const ClusterStatistics statistics = cluster_statistics(shard_, sample_.totals, sample_.clusters);
        sample_.here.genes = statistics.genes_here;
        if (seeks_doublet_clusters) {
            progress_.start("findDoubletClusters");
            sample_.doublet_clusters =
                find_doublet_clusters(statistics, sample_.clusters, sample_.totals, {}, shard_.comm());
            doublet_clusters_ = sample_.doublet_clusters->likely_doublets();
        }
        if (plan_.markers) return;
        progress_.start("markers");
        sample_.markers = {
            find_markers(statistics, {.per_cluster = options_.markers_per_cluster}, shard_.comm()),
            sample_.clusters.names};
        std::erase_if(sample_.markers.markers,
                      [&](const Marker& marker) { return is_no_reference(marker.cluster); });
    }

    /// By itself, a numeric rho' is the R package's method exactly, which knows nothing of doublet clusters.
    [[nodiscard]] bool is_no_reference(std::int32_t cluster) const {
        return (!options_.rho || options_.skip_doublet_clusters) &&
               std::ranges::find(doublet_clusters_, cluster) != doublet_clusters_.end();
    }

    void deconvolve() {
        progress_.start("marker expression");
        if (plan_.cell_cycle_genes) {
            notes_.push_back(
                fmt::format("{}: {}", sample_.name,
                            remove_cell_cycle(sample_.markers, plan_.capture, *plan_.cell_cycle_genes)));
        }
        const auto genes = sample_.markers.genes();
        DeconInput input;
        input.markers = Shard(shard_.comm(), expression_.of(indices_of({0, shard_.cells().size()}), genes));
        std::vector<CellId> usable;
        for (std::size_t at = 0, cell = shard_.owned().begin; at < shard_.cells().size(); ++at, ++cell) {
            if (sample_.clusters.codes[cell] != Labels::missing &&
                !is_flat(input.markers.cells().plain(at), genes.size()))
                usable.push_back(static_cast<CellId>(cell));
        }
        usable = shard_.comm().gather_all(usable);
        input.clusters = sample_.clusters.select(usable);
        for (std::int32_t cluster = 0; cluster < std::ssize(input.clusters.names); ++cluster) {
            const auto& all = sample_.clusters.names;
            if (is_no_reference(static_cast<std::int32_t>(
                    std::ranges::find(all, input.clusters.names[cluster]) - all.begin())))
                input.doublet_clusters.push_back(cluster);
        }
        if (sample_.clusters.names.size() >= 2 && genes.size() < 3) {
            sample_.decon_problem = "DoubletDecon needs three marker genes";
        } else if (input.clusters.names.size() < input.doublet_clusters.size() + 2) {
            sample_.decon_problem = "DoubletDecon needs two clusters";
        }
        if (!sample_.decon_problem.empty()) return;

        if (usable.size() < shard_.total_cells()) input.markers = input.markers.select(usable);
        sample_.decon_cells = std::move(usable);
        if (!options_.synthetic_pairs.empty()) input.barcodes = decon_barcodes();
        input.find_unique_genes = [&](const Shard& markers, const Grouping& grouping) {
            return test_genes(markers, genes, grouping);
        };
        try {
            sample_.decon = run_doubletdecon(std::move(input), decon_options(), progress_);
        } catch (const OneReferenceLeft& error) {
            // A rho' that suits one capture must not cost it its results by failing another.
            if (plan_.captures == 1) throw;
            sample_.decon_problem = error.what();
            sample_.decon_cells.clear();
            return;
        }
        if (const std::size_t fits = sample_.decon->unconverged_fits; fits > 0) {
            notes_.push_back(
                fmt::format("{}: {} deconvolutions stopped short of the best fit", sample_.name, fits));
        }
    }

    [[nodiscard]] DeconOptions decon_options() const {
        return {
            .replicates = options_.decon_replicates(),
            .seed = options_.seed,
            .rho = options_.rho,
            .centre = options_.medoids ? Centre::medoid : Centre::centroid,
            .only50 = options_.only50,
            .synthetic_per_pair = options_.synthetic_per_pair,
            .synthetic_pairs = options_.synthetic_pairs.empty() ? nullptr : &options_.synthetic_pairs.table(),
            .rescue = !options_.no_rescue,
            .min_unique = options_.unique_genes_needed(),
            .keep_detail = options_.write.contains(Export::doubletdecon)};
    }

    [[nodiscard]] std::vector<std::string> decon_barcodes() const {
        return select_items(plan_.capture.barcodes, select_items(sample_.cells, sample_.decon_cells));
    }

    NamedUniqueGenes test_genes(const Shard& markers, std::span<const GeneId> marker_genes,
                                const Grouping& grouping) {
        const Comm& comm = shard_.comm();
        const auto& names = plan_.capture.gene_names;
        if (!options_.full.empty())
            return find_unique_genes_in(options_.full, decon_barcodes(), grouping, comm, notes_);
        if (!options_.rescues_on_all_genes()) {
            return {find_unique_genes({markers, {}}, grouping), select_items(names, marker_genes),
                    comm.share(marker_genes.size()).size()};
        }
        const bool whole = sample_.decon_cells.size() == shard_.total_cells();
        const Shard some = whole ? Shard() : shard_.select(sample_.decon_cells);
        const auto totals = expression_.from_counts() ? select_items(sample_.totals, sample_.decon_cells)
                                                      : std::vector<double>();
        return {find_unique_genes({whole ? shard_ : some, totals}, grouping), names,
                comm.share(names.size()).size()};
    }

    SampleResult& sample_;
    const Shard& shard_;
    const CallPlan& plan_;
    const CallOptions& options_;
    Progress& progress_;
    Expression expression_;
    /// They follow those of scoring, whichever branch ends first.
    std::vector<std::string> notes_;
    std::vector<std::int32_t> doublet_clusters_;
};

}  // namespace

std::size_t captures_at_once(std::size_t cells) {
    // More would take much memory, and a large capture keeps all threads busy by itself.
    constexpr std::size_t most_captures = 4;
    constexpr std::size_t most_cells = 40'000;
    return std::clamp<std::size_t>(most_cells / (cells + 1), 1, std::min(most_captures, thread_count()));
}

void call_sample(SampleResult& sample, const Shard& genes, const Shard& others, const CallPlan& plan,
                 Progress& progress) {
    sample.here = {genes.cells().size(), genes.cells().nonzeros()};
    if (plan.clusters) {
        sample.clusters = plan.clusters->select(sample.cells);
        check_cluster_count(sample.clusters, plan.options.clusters.empty() ? plan.capture.path.string()
                                                                           : plan.options.clusters.name);
    }
    const std::size_t cells = sample.cells.size();
    if (cells == 0 || (cells < min_scored_cells && (plan.method == Method::scored || !plan.clusters))) {
        sample.problem = fmt::format("fewer than {} cells in the capture", min_scored_cells);
        return;
    }
    EvidenceCounts counts = counts_of(sample, genes, others, plan);
    if (counts.peaks) {
        progress.start("grouping peaks");
        counts.peaks = group_peaks(*counts.peaks);
    }
    if (plan.evidence.uses(Evidence::genes)) {
        SampleRun(sample, genes, plan, progress).run(counts);
    } else if (counts.peaks) {
        sample.totals = genes.comm().gather_all(cell_totals(counts.peaks->cells()));
        SampleRun(sample, *counts.peaks, plan, progress).run(counts);
    } else {
        sample.totals.clear();
        sample.clusters.codes.resize(cells, Labels::missing);
        progress.start("scoring");
        score_sample(sample, nullptr, counts, plan, {});
    }
    progress.finish();
}

}  // namespace untwin
