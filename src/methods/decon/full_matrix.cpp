#include "methods/decon/full_matrix.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "base/parallel.hpp"
#include "methods/decon/rescue.hpp"

namespace untwin {
namespace {

/// The groups of the cells `cells` of all ranks; none is -1. Collective.
Grouping grouping_of(const Grouping& grouping, std::span<const std::int64_t> cells, const Comm& comm) {
    Grouping result{{}, grouping.singlet_groups, grouping.group_count};
    for (const auto& mine : grouping.groups) {
        const auto all = comm.gather_all(mine);
        auto& groups = result.groups.emplace_back();
        for (const auto cell : cells) groups.push_back(all[cell]);
    }
    return result;
}

/// For each of the other matrix's barcodes, our cell or -1.
std::vector<std::int64_t> cells_of_columns(std::span<const std::string> barcodes,
                                           std::span<const std::string> columns,
                                           const std::filesystem::path& path,
                                           std::vector<std::string>& notes) {
    const auto column_of = match_barcodes(barcodes, columns, path, notes);
    std::vector<std::int64_t> cells(columns.size(), -1);
    for (std::int64_t cell = 0; cell < std::ssize(column_of); ++cell) {
        if (column_of[cell] >= 0) cells[column_of[cell]] = cell;
    }
    return cells;
}

NamedUniqueGenes test_capture(const Attachment& given, std::span<const std::string> barcodes,
                              const Grouping& grouping, const Comm& comm, std::vector<std::string>& notes) {
    Capture full = given.matrix().read({}, comm);
    const Range mine = comm.place_of(full.cells.size());
    const auto cell_of =
        comm.all_or_none([&] { return cells_of_columns(barcodes, full.barcodes, given.name, notes); });
    const auto all_totals = cell_totals(full.cells);
    std::vector<CellId> rows;
    std::vector<std::int64_t> cells;
    std::vector<double> totals;
    for (CellId row = 0; row < full.cells.size(); ++row) {
        const auto cell = cell_of[mine.begin + row];
        if (cell < 0) continue;
        rows.push_back(row);
        cells.push_back(cell);
        if (is_counts(full.kind)) totals.push_back(std::max(all_totals[row], 1.0));
    }
    const Shard shard(comm, rows.size() == full.cells.size() ? std::move(full.cells)
                                                             : packed_copy(select_cells(full.cells, rows)));
    totals = comm.gather_all(totals);
    return {find_unique_genes({shard, totals}, grouping_of(grouping, cells, comm)),
            std::move(full.gene_names), comm.share(shard.gene_count()).size()};
}

/// This rank's genes of a text matrix. Counts need their cells' totals before any test, which takes a first
/// pass; a sparse matrix is kept from that pass, and any other is read again.
class TextGenes {
public:
    TextGenes(const MatrixSource& matrix, std::size_t columns, Comm comm)
        : matrix_(matrix), comm_(std::move(comm)) {
        std::vector<std::int64_t> sums(columns);
        const bool whole_here = comm_.all_or_none([&] { return add_up_counts(sums); });
        if (comm_.any(!whole_here)) return;
        comm_.sum(sums);
        totals_.assign(sums.begin(), sums.end());
    }

    /// Empty unless the values are whole counts.
    [[nodiscard]] std::span<const double> totals() const { return totals_; }

    void for_each(const std::function<void(const GeneRows&)>& visit) const {
        comm_.all_or_none([&] {
            if (all_kept_) return parallel_for(kept_.size(), [&](std::size_t block) { visit(kept_[block]); });
            matrix_.stream(comm_.rank(), comm_.size(), visit);
        });
    }

private:
    static constexpr std::size_t most_kept_values = 20'000'000;
    struct NotCounts {};

    bool add_up_counts(std::span<std::int64_t> sums) {
        PerThread<std::vector<std::int64_t>> partials([&] { return std::vector<std::int64_t>(sums.size()); });
        std::atomic<std::size_t> seen = 0;
        std::mutex lock;
        try {
            matrix_.stream(comm_.rank(), comm_.size(), [&](const GeneRows& rows) {
                auto& partial = partials.local();
                for (std::size_t at = 0; at < rows.values.nonzeros(); ++at) {
                    const float value = rows.values.values[at];
                    const auto whole = static_cast<std::int64_t>(std::clamp(value, 0.0F, 1e9F));
                    if (static_cast<float>(whole) != value) throw NotCounts();
                    partial[rows.values.genes[at]] += whole;
                }
                if ((seen += rows.values.nonzeros()) > most_kept_values) return;
                GeneRows copy = rows;
                const std::lock_guard guard(lock);
                kept_.push_back(std::move(copy));
            });
            all_kept_ = seen <= most_kept_values;
        } catch (const NotCounts&) {
            kept_.clear();
            return false;
        }
        if (!all_kept_) kept_.clear();
        partials.for_each(
            [&](const auto& partial) { std::ranges::transform(partial, sums, sums.begin(), std::plus()); });
        return true;
    }

    const MatrixSource& matrix_;
    Comm comm_;
    std::vector<double> totals_;
    std::vector<GeneRows> kept_;
    bool all_kept_ = false;
};

/// A unique gene of a streamed matrix, placed by its block and its row there.
struct Finding {
    std::uint64_t position;
    UniqueGene gene;
};

/// Numbers the genes in the order of the file. `names` has a name for each finding.
NamedUniqueGenes in_file_order(const std::vector<Finding>& findings, std::span<const std::string> names) {
    std::map<std::pair<std::uint64_t, GeneId>, std::pair<std::string_view, GeneId>> genes;
    for (std::size_t at = 0; at < findings.size(); ++at)
        genes[{findings[at].position, findings[at].gene.gene}].first = names[at];
    NamedUniqueGenes result;
    for (auto& [place, gene] : genes) {
        gene.second = static_cast<GeneId>(result.names.size());
        result.names.emplace_back(gene.first);
    }
    for (const Finding& finding : findings) {
        result.genes.push_back({finding.gene.replicate, finding.gene.group,
                                genes[{finding.position, finding.gene.gene}].second});
    }

    return result;
}

NamedUniqueGenes test_text(const Attachment& given, std::span<const std::string> columns,
                           std::span<const std::string> barcodes, const Grouping& grouping, const Comm& comm,
                           std::vector<std::string>& notes) {
    auto cell_of = comm.all_or_none([&] { return cells_of_columns(barcodes, columns, given.name, notes); });
    std::vector<std::int64_t> matched;
    for (auto& cell : cell_of) {
        if (cell >= 0) matched.push_back(std::exchange(cell, std::ssize(matched)));
    }
    const Grouping of_columns = grouping_of(grouping, matched, comm);
    const GeneRowTester tester(of_columns, of_columns.tests(Comm()), cell_of);

    const TextGenes text(given.matrix(), cell_of.size(), comm);
    std::vector<Finding> findings;
    std::vector<std::string> names;
    std::size_t tested = 0;
    std::mutex lock;
    text.for_each([&](const GeneRows& rows) {
        const auto unique = tester.test(rows.values, text.totals());
        const std::lock_guard guard(lock);
        tested += rows.names.size();
        for (const UniqueGene& gene : unique) {
            findings.push_back({rows.position, gene});
            names.push_back(rows.names[gene.gene]);
        }
    });
    findings = comm.gather_all(findings);
    NamedUniqueGenes result = in_file_order(findings, comm.gather_texts(names));
    result.tested_here = tested;
    return result;
}

}  // namespace

NamedUniqueGenes find_unique_genes_in(const Attachment& full, std::span<const std::string> barcodes,
                                      const Grouping& grouping, const Comm& comm,
                                      std::vector<std::string>& notes) {
    const auto columns = comm.all_or_none([&] { return full.matrix().streamed_cells(); });
    return columns.empty() ? test_capture(full, barcodes, grouping, comm, notes)
                           : test_text(full, columns, barcodes, grouping, comm, notes);
}

}  // namespace untwin
