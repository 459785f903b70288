#include "analysis/evidence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/call_sample.hpp"
#include "base/text.hpp"
#include "data/cell_flags.hpp"
#include "data/value_kind.hpp"
#include "methods/tags/demultiplex.hpp"
#include "numeric/cells/gene_filter.hpp"

namespace untwin {
namespace {

/// Without a copy where they are all of the features, as the peaks of a Multiome capture are.
Shard features_of(const PackedCells& cells, std::span<const GeneId> features, const Comm& comm) {
    return {comm, features.size() == cells.gene_count() ? cells : select_genes(cells, features)};
}

/// Antibodies and tags are often stored as centred log ratios, even beside raw counts of genes.
bool holds_counts(const Shard& shard) {
    bool negative = false;
    bool fractional = false;
    for (std::size_t cell = 0; cell < shard.cells().size(); ++cell) {
        if (shard.cells().is_packed(cell)) continue;
        const CellFlags flags = flags_of(shard.cells().plain(cell));
        negative |= flags.negative;
        fractional |= flags.fractional;
    }
    if (shard.comm().any(negative)) return false;
    return !shard.comm().any(fractional) ||
           is_counts(judge_values(shard.cells(), indices_of({0, shard.total_cells()}), shard.comm()));
}

class Planner {
public:
    Planner(const Capture& capture, const CallOptions& options, std::vector<std::string>& notes)
        : capture_(capture), options_(options), notes_(notes) {}

    /// Of a matrix that names none of its features as tags, all are. Collective.
    void read_tags(const Comm& comm) {
        const Capture file = options_.tags.matrix().read(
            {.layer = {}, .barcodes_may_repeat = true, .needs_genes = false, .tags_alone = true}, comm);
        const FeatureRoles roles = roles_of(file, {});
        const auto& tags = roles.tags.empty() ? roles.antibodies : roles.tags;
        if (tags.empty())
            throw AgreedInputError(
                file.path, "", "has no tags among its features; give --tags the matrix of the tags' counts");
        const Shard theirs = features_of(file.others.cells, tags, comm);
        if (!holds_counts(theirs))
            throw AgreedInputError(file.path, file.matrix,
                                   "holds normalised values; give the tags' raw counts");
        const auto rows = comm.all_or_none(
            [&] { return match_barcodes(capture_.barcodes, file.barcodes, file.path, notes_); });
        std::vector<CellId> wanted;
        for (const std::int64_t row : rows) {
            if (row >= 0) wanted.push_back(static_cast<CellId>(row));
        }
        std::ranges::sort(wanted);
        const SparseCells fetched = theirs.fetch(wanted);
        plan_.tags.emplace().gene_count = tags.size();
        for (const std::int64_t row : rows)
            plan_.tags->push_back(row < 0 ? CellView()
                                          : fetched[std::ranges::lower_bound(wanted, row) - wanted.begin()]);
        plan_.tag_names = select_items(file.others.names, tags);
    }

    EvidencePlan finish(Method method, const Labels& samples) && {
        use(Evidence::genes, capture_.gene_names.size());
        if (method == Method::scored) {
            FeatureRoles roles = roles_of(capture_, options_.listed_tags());
            FeatureRoles& used = plan_.features;
            if (use(Evidence::peaks, roles.peaks.size())) used.peaks = std::move(roles.peaks);
            if (!plan_.kinds.empty() && use(Evidence::antibodies, roles.antibodies.size())) {
                used.antibodies = std::move(roles.antibodies);
                used.isotype_controls = std::move(roles.isotype_controls);
            }
            if (use(Evidence::tags, plan_.tags ? plan_.tag_names.size() : roles.tags.size()) && !plan_.tags) {
                plan_.tag_names = select_items(capture_.others.names, roles.tags);
                used.tags = std::move(roles.tags);
            }
            if (!options_.donors.empty()) {
                plan_.donors = donors_from(capture_, options_.donors, notes_, samples);
                use(Evidence::donors, plan_.donors->first.names.size());
            }
        }
        check(method);
        tell();
        return std::move(plan_);
    }

private:
    /// Returns whether the kind is there, and wanted.
    bool use(Evidence kind, std::size_t count) {
        if (count == 0 || !(options_.evidence.empty() || options_.evidence.contains(kind))) return false;
        plan_.kinds.insert(kind);
        const std::string_view name = name_of(kind);
        const std::string_view one =
            kind == Evidence::antibodies ? "antibody" : name.substr(0, name.size() - 1);
        used_.push_back(fmt::format("{} {}", count, count == 1 ? one : name));
        return true;
    }

    void check(Method method) const {
        const auto refuse = [&](const std::string& problem) { throw InputError(capture_.path, "", problem); };
        const bool more_than_genes = !options_.tags.empty() || !options_.donors.empty() ||
                                     options_.evidence.size() > options_.evidence.count(Evidence::genes);
        if (method == Method::doubletdecon && more_than_genes)
            throw InputError(
                "DoubletDecon uses genes alone; leave out --evidence, --tags and --donors, or use the scored "
                "method on raw counts");
        for (const Evidence kind : options_.evidence) {
            if (plan_.uses(kind)) continue;
            if (kind == Evidence::antibodies && !plan_.uses(Evidence::genes) && !plan_.uses(Evidence::peaks))
                throw InputError(
                    "antibodies count only beside genes or peaks; add one of those to --evidence");
            refuse(fmt::format("has no {} for --evidence; {}", name_of(kind),
                               kind == Evidence::tags
                                   ? "name them or their matrix with --tags"
                                   : "leave them out of it, or give the matrix that has them"));
        }
        if (plan_.kinds.empty()) {
            refuse(fmt::format(
                "has no Gene Expression features, only {}; give the matrix of RNA counts{}",
                shown(Labels::from_texts(capture_.others.types).names),
                method == Method::scored ? ", or name the hashtags among these with --tags" : ""));
        }
        if (plan_.tag_names.size() > max_tags) {
            refuse(fmt::format("has {} tags, and the limit is {}; name those of this pool with --tags",
                               plan_.tag_names.size(), max_tags));
        }
        if (!plan_.uses(Evidence::genes) &&
            (!options_.markers.empty() || options_.removes_cell_cycle() || !options_.full.empty()))
            throw InputError(
                "--markers, --full and the options of the cell cycle need genes; leave them out");
    }

    void tell() {
        if (capture_.others.names.empty() && plan_.kinds == std::set{Evidence::genes}) return;
        std::vector<std::string> types = capture_.others.types;
        const FeatureRoles& used = plan_.features;
        for (const GeneId control : used.isotype_controls) types[control] = "isotype controls";
        for (const auto* features : {&used.peaks, &used.antibodies, &used.tags}) {
            for (const GeneId feature : *features) types[feature].clear();
        }
        const Labels unused = Labels::from_texts(types);
        const auto sizes = unused.sizes();
        std::vector<std::string> left;
        for (std::size_t type = 0; type < std::min<std::size_t>(sizes.size(), 8); ++type)
            left.push_back(fmt::format("{} ({})", unused.names[type], sizes[type]));
        notes_.push_back(fmt::format("the evidence used is {}{}{}", fmt::join(used_, ", "),
                                     left.empty() ? "" : "; left out: ", fmt::join(left, ", ")));
    }

    const Capture& capture_;
    const CallOptions& options_;
    std::vector<std::string>& notes_;
    EvidencePlan plan_;
    std::vector<std::string> used_;
};

}  // namespace

EvidencePlan plan_evidence(const Capture& capture, const CallOptions& options, Method method,
                           const Labels& samples, const Comm& comm, std::vector<std::string>& notes) {
    Planner planner(capture, options, notes);
    if (options.tags.source && method == Method::scored) planner.read_tags(comm);
    return comm.all_or_none([&] { return std::move(planner).finish(method, samples); });
}

EvidenceCounts counts_of(SampleResult& sample, const Shard& genes, const Shard& others,
                         const CallPlan& plan) {
    const Comm& comm = genes.comm();
    const auto take = [&](Evidence kind, std::span<const GeneId> features) -> std::optional<Shard> {
        if (features.empty()) return std::nullopt;
        Shard shard = features_of(others.cells(), features, comm);
        const bool empty = !comm.any(shard.cells().nonzeros() > 0);
        if (!empty && holds_counts(shard)) return shard;
        if (!empty && (plan.options.evidence.contains(kind) ||
                       (kind == Evidence::tags && !plan.options.tags.empty()))) {
            throw AgreedInputError(
                plan.capture.path, "",
                fmt::format("its {} hold normalised values; give their raw counts", name_of(kind)));
        }
        sample.notes.push_back(fmt::format("{}: the {} hold {}, and are not used", sample.name, name_of(kind),
                                           empty ? "only zeros" : "normalised values"));
        return std::nullopt;
    };
    const FeatureRoles& features = plan.evidence.features;
    EvidenceCounts counts{take(Evidence::peaks, features.peaks),
                          take(Evidence::antibodies, features.antibodies),
                          take(Evidence::tags, features.tags)};
    if (plan.evidence.tags)
        counts.tags = Shard(comm, select_cells(*plan.evidence.tags, genes.mine(sample.cells)));
    return counts;
}

}  // namespace untwin
