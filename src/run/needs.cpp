#include "run/needs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/call_sample.hpp"
#include "analysis/input_checks.hpp"
#include "base/parallel.hpp"
#include "data/annotations/donors.hpp"
#include "data/samples.hpp"
#include "io/atlas.hpp"
#include "io/attachments.hpp"
#include "methods/scored/parameters.hpp"

// The factors are bytes and seconds for each item, as measured; docs/slurm.md says how well they fit.

namespace untwin {
namespace {

constexpr double megabyte = 1e6;
/// A gene's index and its count.
constexpr double value_bytes = 8;
/// Over the measured peaks, for what differs among data and allocators.
constexpr double margin = 1.3;

/// One capture of the matrix.
struct Part {
    double cells = 0;
    double values = 0;
    double clusters = 0;
};

struct Workload {
    const Capture& capture;
    const CallOptions& options;
    double barcodes = 0;
    double genes = 0;
    double values = 0;
    /// For each of those as it is held.
    double held_bytes = value_bytes;
    /// Of the matrix of --full, where that is held.
    double full_values = 0;
    std::vector<Part> parts = {};

    [[nodiscard]] bool scores() const {
        return options.method.value_or(is_icgs() ? Method::doubletdecon : Method::scored) == Method::scored;
    }
    [[nodiscard]] bool is_icgs() const { return capture.format == "icgs"; }
    [[nodiscard]] bool writes_matrix() const {
        return std::ranges::any_of(std::array{Export::singlets, Export::h5ad, Export::nf_core},
                                   [&](Export kind) { return options.write.contains(kind); });
    }
    [[nodiscard]] double references(const Part& part) const { return std::min(part.clusters, 100.0); }
    [[nodiscard]] double synthetic_pairs(const Part& part) const {
        return references(part) * (references(part) - 1) / 2 *
               static_cast<double>(options.synthetic_per_pair);
    }
};

/// About as many as a rich tissue gives.
double clusters_to_expect(double cells, double resolution) {
    const double usual = std::clamp(0.3 * std::sqrt(cells), 4.0, 28.0);
    return std::min(usual * std::pow(resolution / CommunityOptions().resolution, 0.35),
                    double{most_clusters});
}

std::vector<Part> parts_of(const Workload& work, const Labels& samples, const std::optional<Labels>& clusters,
                           std::span<const double> totals) {
    auto members = samples.members();
    double kept = 0;
    for (auto& cells : members) {
        if (!totals.empty())
            std::erase_if(cells,
                          [&](CellId cell) { return totals[cell] < work.options.min_counts.value_or(0); });
        kept += static_cast<double>(cells.size());
    }
    std::vector<Part> parts;
    for (const auto& cells : members) {
        if (cells.empty()) continue;
        const auto count = static_cast<double>(cells.size());
        Part part{count, work.values * count / kept, clusters_to_expect(count, work.options.resolution)};
        if (clusters) {
            const Labels own = clusters->select(cells);
            check_cluster_count(
                own, work.options.clusters.empty() ? work.capture.path.string() : work.options.clusters.name);
            part.clusters = static_cast<double>(own.names.size());
        }
        parts.push_back(part);
    }
    return parts;
}

/// The most that one of a capture's stages adds to the matrix, on a rank that holds `share` of the cells.
double stage_bytes(const Workload& work, const Part& part, double share) {
    const double cells = part.cells;
    const double grouping_peaks = 400 * static_cast<double>(work.capture.others.names.size());
    const double embedding = 8 * megabyte + 1.5 * std::min(part.values, 11e6) + 400 * cells;
    const double networks = 0.17 * megabyte * static_cast<double>(work.options.replicates);
    const double rows = 3 * std::min<double>(work.genes, scoring::parameters.genes) *
                        (std::min(cells, static_cast<double>(ScoreOptions().max_sample_cells)) +
                         std::min<double>(cells, scoring::parameters.doublets));
    const double droplets = 6 * megabyte + rows + 12 * std::min(part.values, 4e6);
    const double scoring = work.scores() ? networks + droplets + 500 * cells : 0;
    const double cluster_tables = 20 * megabyte * std::min(1.0, work.genes / 30'000) +
                                  36 * work.genes * part.clusters + 20 * std::pow(part.clusters, 3);
    const double markers = part.clusters * static_cast<double>(work.options.markers_per_cluster);
    const double marker_values =
        part.values * (work.is_icgs() ? 1 : std::min(1.0, 0.8 * markers / work.genes));
    const double decon = share * (18 * marker_values + 12 * work.full_values) +
                         (300 + 8 * part.clusters) * cells + 290 * work.synthetic_pairs(part);
    const double others = std::max({embedding, cluster_tables, decon});
    const bool is_branched = thread_count() > 1;
    const bool is_copied = cells < work.barcodes;
    return grouping_peaks + (is_copied ? share * value_bytes * part.values : 0) +
           (is_branched ? scoring + others : std::max(scoring, others));
}

double reading_bytes(const Workload& work) {
    const Capture& capture = work.capture;
    // Entries in no order have a run each.
    if (capture.by_gene) return (capture.in_any_order ? 23 : value_bytes) * work.values;
    // Other inputs are read at once, and then packed a batch at a time.
    const bool is_split = !io::reads_in_parts(capture) && !capture.others.names.empty();
    return value_bytes * (is_split ? work.values : std::min(work.values, 4e6));
}

double peak_bytes(const Workload& work, double share) {
    // Of an atlas, one block is held at a time, and written in batches.
    const bool streams = work.parts.size() > 1 && io::reads_in_parts(work.capture);
    const double values = streams ? std::min(work.values, 8e6) : share * work.values;
    double stages = 0;
    double results = 0;
    double most_clusters_in_one = 0;
    for (const Part& part : work.parts) {
        const auto together =
            std::min(captures_at_once(static_cast<std::size_t>(part.cells)), work.parts.size());
        stages = std::max(stages, static_cast<double>(together) * stage_bytes(work, part, share));
        results += 0.3 * megabyte + (300 + 12 * part.clusters) * part.cells;
        most_clusters_in_one = std::max(most_clusters_in_one, part.clusters);
    }
    const double writing =
        (90 + 8 * most_clusters_in_one) * work.barcodes + (work.writes_matrix() ? value_bytes * values : 0);
    const double thread = megabyte + std::min(work.values / 6, 1.5 * megabyte);
    const double program = 23 * megabyte + thread * static_cast<double>(thread_count());
    const double held = program + 160 * work.barcodes + 120 * work.genes + work.held_bytes * values;
    const double beside_earlier = work.parts.size() > 1 ? results : 0;
    return margin * (held + std::max({streams ? 0 : share * reading_bytes(work), beside_earlier + stages,
                                      results + writing}));
}

double core_seconds(const Workload& work) {
    const auto replicates = static_cast<double>(work.options.replicates);
    double seconds = 0.1 + 6e-7 * work.barcodes + 4e-8 * work.values;
    if (work.writes_matrix()) seconds += 1e-7 * work.values;
    for (const Part& part : work.parts) {
        // Models are fitted to samples of bounded size.
        const double sampled_cells = std::min(part.cells, 10'000.0);
        seconds += 0.05 + 4e-5 * sampled_cells;
        if (work.scores()) seconds += 0.1 + 4e-5 * sampled_cells + (0.008 + 1e-6 * part.cells) * replicates;
        seconds += 2e-9 * work.genes * part.clusters * part.clusters +
                   5e-7 * replicates * work.synthetic_pairs(part);
    }
    return seconds;
}

}  // namespace

std::size_t Needs::ranks_for(std::uint64_t rank_memory) const {
    constexpr std::size_t most_ranks = 4096;
    for (std::size_t ranks = 1; ranks <= most_ranks; ranks *= 2) {
        if (least_rank_bytes + (memory_bytes - least_rank_bytes) / ranks <= rank_memory) return ranks;
    }
    return 0;
}

Forecast forecast_call(const Capture& capture, const ValueCounts& values, const CallOptions& options) {
    Forecast forecast;
    std::vector<std::string> notes;
    Labels samples{{""}, std::vector<std::int32_t>(capture.barcodes.size(), 0)};
    try {
        samples = assign_samples(capture, options.samples, options.sample_name, notes);
    } catch (const InputError& error) {
        if (!options.samples.empty()) throw;
        forecast.problem = error.what();
    }
    if (!options.donors.empty()) static_cast<void>(donors_from(capture, options.donors, notes, samples));
    const std::size_t features = capture.gene_names.size() + capture.others.names.size();
    Workload work{capture, options, static_cast<double>(capture.barcodes.size()),
                  static_cast<double>(capture.gene_names.size()), static_cast<double>(values.nonzeros)};
    if (values.are_small) work.held_bytes = sizeof(GeneCount);
    if (!options.full.empty() && !is_text_matrix(options.full.name))
        work.full_values = static_cast<double>(survey_input(options.full.name).values.nonzeros);
    work.parts =
        parts_of(work, samples, given_clusters(capture, options.clusters, notes, samples), values.totals);
    forecast.needs = {capture.barcodes.size(),
                      features,
                      values.nonzeros,
                      static_cast<std::uint64_t>(peak_bytes(work, 1)),
                      static_cast<std::uint64_t>(peak_bytes(work, 0)),
                      core_seconds(work),
                      work.parts.size()};
    return forecast;
}

}  // namespace untwin
