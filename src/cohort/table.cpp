#include "cohort/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/order.hpp"
#include "output/column_of.hpp"
#include "output/pages/page.hpp"
#include "output/tsv.hpp"
#include "untwin/version.hpp"

namespace untwin {
namespace {

/// Fewer captures say nothing of what is usual in their cohort.
constexpr std::size_t fewest_to_compare = 5;

bool has_calls(const CohortRow& row) {
    return row.status == CaptureStatus::done && row.cells > 0;
}

/// A positive figure of a capture, and the flags for one that is far from the usual.
struct Measure {
    double (*of)(const CohortRow&);
    /// The least factor from the usual that counts.
    double factor;
    std::string_view name;
    std::string_view low;
    std::string_view high;
};

/// The point added to both rates keeps small ones from making large ratios. Where the scored method has no
/// estimate, its calls say nothing of the rate.
double rate_over_expected(const CohortRow& row) {
    const bool by_calls = std::isnan(row.estimated_rate) && row.no_estimate_reason.empty();
    return ((by_calls ? row.called_rate : row.estimated_rate) + 0.01) / (row.expected_rate + 0.01);
}

double rescued_share(const CohortRow& row) {
    return static_cast<double>(row.rescued) / static_cast<double>(row.cells) + 0.01;
}

double cell_count(const CohortRow& row) {
    return static_cast<double>(row.cells);
}

/// Flags what lies beyond both the measure's factor and three robust standard deviations, on the log scale.
void flag_by(const Measure& measure, std::vector<CohortRow>& rows) {
    std::vector<double> logs;
    for (const CohortRow& row : rows) {
        if (has_calls(row) && std::isfinite(measure.of(row))) logs.push_back(std::log(measure.of(row)));
    }
    if (logs.size() < fewest_to_compare) return;
    const double usual = median(logs);
    const double reach = std::max(std::log(measure.factor), 3 * robust_deviation(logs, usual));
    for (CohortRow& row : rows) {
        const double distance = has_calls(row) ? std::log(measure.of(row)) - usual : 0;
        const std::string_view flag = distance > reach ? measure.high : distance < -reach ? measure.low : "";
        const bool judged = std::ranges::any_of(row.warnings, [&](const Finding& warning) {
            return warning.flag == measure.low || warning.flag == measure.high;
        });
        if (flag.empty() || judged) continue;
        row.warnings.push_back({Finding::Kind::warning, std::string(flag),
                                fmt::format("{} is far {} that of the other captures.", measure.name,
                                            distance > 0 ? "above" : "below"),
                                ""});
    }
}

/// A type's cells in one capture, beside the other cells there.
struct Loss {
    CohortRow& row;
    ClusterTally& type;
    /// The share of the other cells that the calls keep.
    double others_kept;

    /// The factor by which removing the calls changes the type's abundance against the other cells.
    [[nodiscard]] double change() const {
        return (1 - static_cast<double>(type.doublets) / static_cast<double>(type.cells)) / others_kept;
    }
};

/// A capture that loses more of all types keeps their proportions, so each type is set against the others.
void flag_depleted_types(std::vector<CohortRow>& rows) {
    constexpr std::size_t fewest_cells = 20;
    constexpr double least_shrinkage = 0.15;
    constexpr double least_deviations = 4;
    std::map<std::string_view, std::vector<Loss>> losses;
    for (CohortRow& row : rows) {
        std::map<std::string_view, ClusterTally> totals;
        for (const ClusterTally& type : row.types) {
            totals[type.capture].cells += type.cells;
            totals[type.capture].doublets += type.doublets;
        }
        for (ClusterTally& type : row.types) {
            const std::size_t others = totals[type.capture].cells - type.cells;
            const std::size_t kept = others - (totals[type.capture].doublets - type.doublets);
            if (std::min(type.cells, kept) >= fewest_cells)
                losses[type.cluster].push_back(
                    {row, type, static_cast<double>(kept) / static_cast<double>(others)});
        }
    }
    for (const auto& [name, of_type] : losses) {
        std::vector<double> changes;
        std::ranges::transform(of_type, std::back_inserter(changes), &Loss::change);
        // The upper quartile, since a whole condition, and so half of the captures, may lose a type.
        const double usual = std::min(quantile(changes, 0.75), 1.0);
        for (const Loss& loss : of_type) {
            const auto cells = static_cast<double>(loss.type.cells);
            const auto called = static_cast<double>(loss.type.doublets);
            const double expected = cells * (1 - usual * loss.others_kept);
            if (loss.change() >= (1 - least_shrinkage) * usual ||
                called - expected < least_deviations * std::sqrt(expected + 1))
                continue;
            loss.type.depleted = true;
            const std::string where = loss.type.capture == loss.row.sample ? "" : loss.type.capture + ": ";
            loss.row.warnings.push_back(
                {Finding::Kind::warning, "cell type depleted",
                 fmt::format("{}{} of {} is called, where other captures suggest {}.", where,
                             percent_text(called / cells), name, percent_text(expected / cells)),
                 ""});
        }
    }
}

}  // namespace

std::size_t CohortTable::count(CaptureStatus status) const {
    return static_cast<std::size_t>(std::ranges::count(rows, status, &CohortRow::status));
}

void flag_outliers(std::vector<CohortRow>& rows) {
    flag_by({cell_count, 4, "The number of cells", few_cells_flag, "many cells"}, rows);
    flag_by({rate_over_expected, 2, "For its loading, the doublet rate", low_rate_flag, high_rate_flag},
            rows);
    flag_by({rescued_share, 3, "The share of cells rescued", "", "many cells rescued"}, rows);
    flag_depleted_types(rows);
    for (CohortRow& row : rows) {
        std::vector<std::string_view> flags;
        for (const Finding& warning : row.warnings) {
            if (std::ranges::find(flags, warning.flag) == flags.end()) flags.emplace_back(warning.flag);
        }
        row.flag = fmt::format("{}", fmt::join(flags, "; "));
    }
}

std::string cohort_tsv(const CohortTable& table) {
    const auto& rows = table.rows;
    const auto count = [&](const char* name, std::size_t CohortRow::*number) {
        return column_of(rows, name,
                         [&](auto& row) {
                             return row.status == CaptureStatus::done ? static_cast<double>(row.*number)
                                                                      : not_available;
                         },
                         {Notation::Style::whole});
    };
    const Notation remark{Notation::Style::remark};
    Frame frame{
        column_of(rows, "sample", &CohortRow::sample),
        column_of(rows, "status",
                  [](auto& row) { return capture_status_names[static_cast<std::size_t>(row.status)]; }),
        count("cells", &CohortRow::cells),
        count("doublets", &CohortRow::doublets),
        column_of(rows, "called_rate", &CohortRow::called_rate, decimals(4)),
        column_of(rows, "estimated_rate", &CohortRow::estimated_rate, decimals(4)),
        column_of(rows, "estimated_rate_low", &CohortRow::estimated_rate_low, decimals(4)),
        column_of(rows, "estimated_rate_high", &CohortRow::estimated_rate_high, decimals(4)),
        column_of(rows, "expected_rate", &CohortRow::expected_rate, decimals(4)),
        count("rescued", &CohortRow::rescued),
        column_of(rows, "seconds", &CohortRow::seconds, decimals(2)),
        column_of(rows, "flag", &CohortRow::flag, remark),
        column_of(rows, "reason", &CohortRow::reason, remark),
        column_of(rows, "path", &CohortRow::path),
        column_of(rows, "no_estimate_reason", &CohortRow::no_estimate_reason, remark),
        column_of(rows, "prior_rate", &CohortRow::prior_rate, decimals(4))};
    for (std::size_t at = 0; at < table.annotation_names.size(); ++at) {
        std::string name = table.annotation_names[at];
        while (std::ranges::count(frame, name, &Column::name) > 0) name.insert(0, "sheet_");
        frame.push_back(column_of(rows, name, [&](auto& row) { return row.annotations[at]; }));
    }
    return tsv_text(frame);
}

std::string cohort_page(const CohortTable& table) {
    using report::Json;
    Json rows = Json::array();
    for (const CohortRow& row : table.rows) {
        Json warnings = Json::array();
        for (const Finding& warning : row.warnings) warnings.push_back(warning.lead);
        Json types = Json::array();
        for (const ClusterTally& type : row.types)
            types.push_back({type.capture, type.cluster, type.cells, type.doublets, type.depleted});
        rows.push_back({{"sample", row.sample},
                        {"status", capture_status_names[static_cast<std::size_t>(row.status)]},
                        {"cells", row.cells},
                        {"doublets", row.doublets},
                        {"calledRate", row.called_rate},
                        {"rate", row.estimated_rate},
                        {"rateLow", row.estimated_rate_low},
                        {"rateHigh", row.estimated_rate_high},
                        {"expectedRate", row.expected_rate},
                        {"rescued", row.rescued},
                        {"noEstimateReason", row.no_estimate_reason},
                        {"priorRate", row.prior_rate},
                        {"flag", row.flag},
                        {"warnings", warnings},
                        {"notes", row.notes},
                        {"path", row.path},
                        {"reason", row.reason},
                        {"annotations", row.annotations},
                        {"types", std::move(types)},
                        {"hasReport", row.has_report}});
    }
    report::Page page(report::PageKind::cohort, std::numeric_limits<std::size_t>::max());
    page.add("cohort", {{"version", version()},
                        {"sheet", table.sheet.string()},
                        {"annotationNames", table.annotation_names},
                        {"rows", std::move(rows)}});
    return std::move(page).finish();
}

}  // namespace untwin
