#include "output/r_package_files.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"

namespace untwin {
namespace {

std::vector<std::string> r_texts(const std::vector<std::string>& texts) {
    std::vector<std::string> quoted;
    std::ranges::transform(texts, std::back_inserter(quoted), r_text);
    return quoted;
}

std::string percentages(std::span<const Share> profile) {
    std::string text;
    for (const Share share : profile) text += fmt::format("\t{}", share / 100.0);
    return text;
}

std::string safe_in_file_name(const std::string& name) {
    std::string plain = name.substr(0, 150);
    const auto is_unsafe = [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '.' && letter != '-';
    };
    std::ranges::replace_if(plain, is_unsafe, '_');
    return plain;
}

/// Numbers a name that is already `taken`, as R's make.unique does, and takes it.
std::string unique_name(const std::string& name, std::set<std::string>& taken) {
    std::string unique = name;
    for (int copy = 1; !taken.insert(unique).second; ++copy) unique = fmt::format("{}.{}", name, copy);
    return unique;
}

std::string file_name(std::string_view stem, std::string_view tag) {
    return fmt::format("{}_{}.txt", stem, tag);
}

/// R leaves `filename` out of this one name, which will not do for several captures.
constexpr const char* lone_profiles_name = "resultsreadable_synths.txt";

/// A cell's row in a groups file.
struct GroupRow {
    /// An index into SampleResult::cells.
    CellId cell = 0;
    /// From 1; 0 for a cell that was not deconvolved.
    std::size_t number = 0;
    std::string_view name;
};

/// One capture's files.
class SampleFiles {
public:
    SampleFiles(const Capture& capture, const CallResult& result, const SampleResult& sample,
                const TakeRTable& take, std::string tag)
        : capture_(capture), sample_(sample), result_(result), take_(take), tag_(std::move(tag)) {}

    [[nodiscard]] const Capture& capture() const { return capture_; }
    [[nodiscard]] const SampleResult& sample() const { return sample_; }
    [[nodiscard]] std::string name(std::string_view stem) const { return file_name(stem, tag_); }
    void write(std::string file, std::span<const std::string> header, std::size_t rows,
               std::function<std::string(std::size_t)> row) const {
        take_({std::move(file), header, rows, std::move(row)});
    }
    [[nodiscard]] const std::string& barcode(CellId cell) const {
        return capture_.barcodes[sample_.cells[cell]];
    }

    /// Those of `rows` whose cell the run calls a doublet, or all others.
    [[nodiscard]] std::vector<GroupRow> called(std::vector<GroupRow> rows, bool doublet) const {
        std::erase_if(rows, [&](const GroupRow& row) {
            return result_.calls.predicted_doublet[sample_.cells[row.cell]].value_or(false) != doublet;
        });
        return rows;
    }

    void write_groups(std::string_view stem, std::span<const GroupRow> rows,
                      std::string (*quote)(std::string_view)) const {
        write(name(stem), r_texts({"V2", "V3"}), rows.size(), [&](std::size_t at) {
            const auto& [cell, number, name] = rows[at];
            return fmt::format("{}\t{}\t{}", r_text(barcode(cell)),
                               number == 0 ? "NA" : std::to_string(number),
                               name.empty() ? "NA" : quote(name));
        });
    }

    /// Scripts delete the cells that these two leave out, so cells that were not deconvolved are added.
    void write_final_groups(std::vector<GroupRow> rows) const {
        for (CellId cell = 0; cell < sample_.cells.size(); ++cell) {
            if (sample_.decon && std::ranges::binary_search(sample_.decon_cells, cell)) continue;
            rows.push_back({cell, 0, sample_.clusters.codes.empty() ? "" : sample_.clusters.of(cell)});
        }
        write_groups("Final_doublets_groups", called(rows, true), r_text);
        write_groups("Final_nondoublets_groups", called(rows, false), r_text);
    }

private:
    const Capture& capture_;
    const SampleResult& sample_;
    const CallResult& result_;
    const TakeRTable& take_;
    std::string tag_;
};

/// The files of a capture that DoubletDecon ran on.
class DeconFiles {
public:
    /// `markers` holds all deconvolved cells.
    DeconFiles(const SampleFiles& files, const DeconResult& decon, const DeconDetail& detail,
               const SparseCells& markers)
        : files_(files),
          cells_(files.sample().decon_cells),
          decon_(decon),
          detail_(detail),
          markers_(markers),
          by_gene_(transposed(markers)),
          numbers_(decon.groups.size()) {
        // As in R, clusters are numbered first, then the doublet groups that have cells, by name.
        std::set<std::pair<std::string_view, GroupId>> doublet_groups;
        for (const GroupId group : detail.groups) {
            if (is_synthetic(group)) doublet_groups.emplace(decon.groups[group].name, group);
        }
        std::size_t number = 0;
        for (; number < decon.clusters.names.size(); ++number) numbers_[number] = number + 1;
        for (const auto& [name, group] : doublet_groups) numbers_[group] = ++number;
    }

    void write(const CallOptions& options, const std::string& synthetic_profiles) const {
        const auto given = group_rows(false);
        auto reclustered = group_rows(true);
        std::ranges::stable_sort(reclustered, {}, &GroupRow::number);

        files_.write_groups("groups_processed", given, r_label);
        files_.write_groups("groups_processed_reclust", reclustered, r_text);
        files_.write_final_groups(reclustered);
        write_expression("data_processed", {r_text("row_clusters.flat")}, given, r_text);
        write_expression("data_processed_reclust", {"", "row_clusters.flat"}, reclustered, tsv_field);
        const std::string corner = r_text("og_processed_data[, 1]");
        write_expression("Final_doublets_exp", {corner}, files_.called(given, true), r_text);
        write_expression("Final_nondoublets_exp", {corner}, files_.called(given, false), r_text);
        write_remove_step();
        write_synthetic_doublets(options.only50 ? 1 : mixtures.size(), synthetic_profiles);
        write_kept_groups(options.unique_genes_needed());
    }

private:
    [[nodiscard]] bool is_synthetic(std::size_t group) const { return group >= decon_.clusters.names.size(); }
    [[nodiscard]] std::string cell_name(std::size_t at) const { return r_text(files_.barcode(cells_[at])); }

    [[nodiscard]] std::vector<GroupRow> group_rows(bool reclustered) const {
        std::vector<GroupRow> rows;
        for (std::size_t at = 0; at < cells_.size(); ++at) {
            const bool moved = reclustered && is_synthetic(detail_.groups[at]);
            const std::size_t group = moved ? detail_.groups[at] : decon_.clusters.codes[at];
            rows.push_back({cells_[at], numbers_[group], decon_.groups[group].name});
        }
        return rows;
    }

    /// In ICGS's layout: the first row numbers the cells' groups, and the first column the genes'.
    void write_expression(std::string_view stem, std::vector<std::string> header,
                          std::span<const GroupRow> columns, std::string (*quote)(std::string_view)) const {
        std::string first_row = quote("column_clusters-flat") + "\tNA";
        std::vector<std::size_t> places;
        for (const GroupRow& column : columns) {
            header.push_back(quote(files_.barcode(column.cell)));
            first_row += fmt::format("\t{}", column.number);
            places.push_back(std::ranges::lower_bound(cells_, column.cell) - cells_.begin());
        }
        const auto genes = gene_rows();
        files_.write(files_.name(stem), header, genes.size() + 1, [&](std::size_t row) {
            if (row == 0) return first_row;
            const auto& [name, cluster] = genes[row - 1];
            const CellView gene = by_gene_[row - 1];
            std::vector<float> values(cells_.size());
            for (std::size_t at = 0; at < gene.size(); ++at) values[gene.genes[at]] = gene.values[at];
            std::string text =
                quote(name) + '\t' + (cluster == Labels::missing ? "NA" : std::to_string(cluster + 1));
            for (const std::size_t place : places) {
                fmt::format_to(std::back_inserter(text), FMT_COMPILE("\t{}"), values[place]);
            }
            return text;
        });
    }

    /// Each marker's name and first gene cluster. R refuses a row name that comes twice, so repeats are
    /// numbered.
    [[nodiscard]] std::vector<std::pair<std::string, std::int32_t>> gene_rows() const {
        const MarkerSet& set = files_.sample().markers;
        std::map<GeneId, std::int32_t> cluster_of;
        for (const Marker& marker : set.markers) cluster_of.try_emplace(marker.gene, marker.cluster);
        std::set<std::string> taken;
        std::vector<std::pair<std::string, std::int32_t>> rows;
        rows.reserve(cluster_of.size());
        for (const auto& [gene, cluster] : cluster_of)
            rows.emplace_back(unique_name(files_.capture().gene_names[gene], taken), cluster);
        return rows;
    }

    void write_remove_step() const {
        files_.write(files_.name("DRS_results"), r_texts(decon_.reference_names), cells_.size(),
                     [&](std::size_t at) { return cell_name(at) + percentages(decon_.profiles.row(at)); });
        const auto header = r_texts({"Distance", "Cell_Types", "isADoublet", "Group_Cluster"});
        files_.write(files_.name("DRS_doublet_table"), header, cells_.size(), [&](std::size_t at) {
            const GroupId best = detail_.groups[at];
            // The package names a cluster by its number here.
            const std::string name =
                is_synthetic(best) ? decon_.groups[best].name : std::to_string(numbers_[best]);
            const double likeness = similarity(decon_.profiles.row(at), detail_.group_profiles.row(best));
            return fmt::format("{}\t{}\t{}\t{}\t{}", cell_name(at),
                               std::isnan(likeness) ? "NA" : fmt::format("{:.10g}", likeness), r_text(name),
                               is_synthetic(best) ? "TRUE" : "FALSE", r_label(decon_.clusters.of(at)));
        });
    }

    void write_synthetic_doublets(std::size_t mixture_count, const std::string& profiles_name) const {
        std::vector<CellPair> pairs;
        std::vector<const ParentSet*> set_of;
        for (const ParentSet& set : detail_.parents) {
            pairs.insert(pairs.end(), set.pairs.begin(), set.pairs.end());
            set_of.resize(pairs.size(), &set);
        }
        const auto references = r_texts(decon_.reference_names);
        files_.write(files_.name("Synth_doublet_info"), r_texts({"V1", "V2", "V3", "V4"}), pairs.size(),
                     [&](std::size_t at) {
                         return fmt::format("\"{}\"\t{}\t{}\t{}\t{}", at + 1, cell_name(pairs[at].first),
                                            cell_name(pairs[at].second), references[set_of[at]->reference1],
                                            references[set_of[at]->reference2]);
                     });

        multiply_pairs(markers_.views(), markers_.gene_count, {pairs});
        const Deconvolver model(detail_.references);
        const CellSummaries summaries = summarise(markers_.views(), detail_.references);
        Deconvolver::Worker worker(model);
        std::vector<Share> profile(references.size());
        files_.write(profiles_name, references, mixture_count * pairs.size(), [&](std::size_t at) {
            const CellPair& pair = pairs[at % pairs.size()];
            worker.mix(summaries[pair.first], summaries[pair.second], pair.product,
                       mixtures[at / pairs.size()].weight, SimplexSolver::Start::afresh, profile);
            return fmt::format("\"{}\"{}", at + 1, percentages(profile));
        });
    }

    /// The numbers of the groups that hold singlets after rescue: the rescued ones, then the clusters.
    void write_kept_groups(std::size_t min_unique) const {
        std::vector<std::size_t> kept;
        for (std::size_t group = decon_.clusters.names.size(); group < numbers_.size(); ++group) {
            if (numbers_[group] != 0 && detail_.unique_gene_counts[group] >= min_unique)
                kept.push_back(numbers_[group]);
        }
        std::ranges::sort(kept);
        for (std::size_t number = 1; number <= decon_.clusters.names.size(); ++number) kept.push_back(number);
        files_.write(files_.name("new_PMF_results"), r_texts({"V1", "V2"}), kept.size(),
                     [&](std::size_t at) { return fmt::format("\"{}\"\tNA\t\"{}\"", at + 1, kept[at]); });
    }

    const SampleFiles& files_;
    /// The deconvolved cells, as indices into SampleResult::cells.
    const std::vector<CellId>& cells_;
    const DeconResult& decon_;
    const DeconDetail& detail_;
    const SparseCells& markers_;
    SparseCells by_gene_;
    /// Each group's number in the files; 0 for a synthetic set that no cell matched.
    std::vector<std::size_t> numbers_;
};

}  // namespace

std::vector<std::string> r_package_file_names(std::span<const std::string> samples) {
    std::vector<std::string> names;
    if (samples.size() <= 1) names.emplace_back(lone_profiles_name);
    std::set<std::string> tags;
    for (const auto& sample : samples) {
        const std::string tag = unique_name(safe_in_file_name(sample), tags);
        for (const char* stem : {"Final_doublets_groups", "Final_nondoublets_groups", "Final_doublets_exp",
                                 "Final_nondoublets_exp", "groups_processed", "groups_processed_reclust",
                                 "data_processed", "data_processed_reclust", "DRS_results",
                                 "DRS_doublet_table", "Synth_doublet_info", "new_PMF_results"}) {
            names.push_back(file_name(stem, tag));
        }
        if (samples.size() > 1) names.push_back(file_name("resultsreadable_synths", tag));
    }
    return names;
}

void write_r_package_files(const Capture& capture, const CallResult& result, const CallOptions& options,
                           const TakeRTable& take, const Comm& comm) {
    std::set<std::string> tags;
    for (const SampleResult& sample : result.samples) {
        const SampleFiles files(capture, result, sample, take,
                                unique_name(safe_in_file_name(sample.name), tags));
        if (!sample.decon || !sample.decon->detail) {
            comm.on_root([&] { files.write_final_groups({}); });
            continue;
        }
        const DeconDetail& detail = *sample.decon->detail;
        const SparseCells markers =
            detail.markers.fetch(indices_of({0, comm.is_root() ? sample.decon_cells.size() : 0}));
        const auto synthetic_profiles =
            result.samples.size() == 1 ? lone_profiles_name : files.name("resultsreadable_synths");
        comm.on_root(
            [&] { DeconFiles(files, *sample.decon, detail, markers).write(options, synthetic_profiles); });
    }
}

}  // namespace untwin
