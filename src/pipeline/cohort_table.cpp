#include "untwin/pipeline/cohort_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "untwin/io/output.hpp"
#include "untwin/stats/order.hpp"

namespace untwin {
namespace {

/// Fewer captures say nothing of what is usual in their cohort.
constexpr std::size_t fewest_to_compare = 5;
constexpr std::size_t few_cells = 200;

bool has_calls(const CohortRow& row) {
    return row.status == CaptureStatus::done && row.cells > 0;
}

void add_flag(CohortRow& row, std::string_view text) {
    row.flag += fmt::format("{}{}", row.flag.empty() ? "" : "; ", text);
}

/// A positive figure of a capture, and the words for one that is far from the usual.
struct Measure {
    double (*of)(const CohortRow&);
    /// What is usual where the cohort is too small to tell; NaN for nothing.
    double otherwise;
    /// The least factor from the usual that counts.
    double factor;
    std::string_view low;
    std::string_view high;
};

/// The point added to both rates keeps small ones from making large ratios.
double rate_over_expected(const CohortRow& row) {
    const double rate = std::isnan(row.estimated_rate) ? row.called_rate : row.estimated_rate;
    return (rate + 0.01) / (row.expected_rate + 0.01);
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
    double usual = std::log(measure.otherwise);
    double reach = std::log(measure.factor);
    if (logs.size() >= fewest_to_compare) {
        usual = median(logs);
        reach = std::max(reach, 3 * robust_deviation(logs, usual));
    }
    for (CohortRow& row : rows) {
        const double distance = has_calls(row) ? std::log(measure.of(row)) - usual : 0;
        if (distance > reach) add_flag(row, measure.high);
        if (distance < -reach && !measure.low.empty()) add_flag(row, measure.low);
    }
}

std::string figure(double value, int decimals) {
    return std::isnan(value) ? "NA" : fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

std::size_t CohortTable::count(CaptureStatus status) const {
    return static_cast<std::size_t>(std::ranges::count(rows, status, &CohortRow::status));
}

void flag_outliers(std::vector<CohortRow>& rows) {
    for (CohortRow& row : rows)
        row.flag = row.status == CaptureStatus::done && row.cells == 0 ? "no calls" : "";
    flag_by({cell_count, CohortRow::unknown, 4, "few cells", "many cells"}, rows);
    for (CohortRow& row : rows) {
        if (has_calls(row) && row.cells < few_cells && row.flag.empty()) row.flag = "few cells";
    }
    flag_by({rate_over_expected, 1, 2, "low doublet rate", "high doublet rate"}, rows);
    flag_by({rescued_share, 0.02, 3, "", "many cells rescued"}, rows);
}

std::string cohort_tsv(const CohortTable& table) {
    std::string text =
        "sample\tstatus\tcells\tdoublets\tcalled_rate\testimated_rate\testimated_rate_low\testimated_rate_"
        "high\t"
        "expected_rate\trescued\tseconds\tflag\treason\tpath\n";
    for (const CohortRow& row : table.rows) {
        const auto count = [&](std::size_t number) {
            return row.status == CaptureStatus::done ? std::to_string(number) : "NA";
        };
        const std::array fields{tsv_field(row.sample),
                                std::string(capture_status_names[static_cast<std::size_t>(row.status)]),
                                count(row.cells),
                                count(row.doublets),
                                figure(row.called_rate, 4),
                                figure(row.estimated_rate, 4),
                                figure(row.estimated_rate_low, 4),
                                figure(row.estimated_rate_high, 4),
                                figure(row.expected_rate, 4),
                                count(row.rescued),
                                figure(row.seconds, 2),
                                tsv_field(row.flag),
                                tsv_field(row.reason),
                                tsv_field(row.path)};
        text += fmt::format("{}\n", fmt::join(fields, "\t"));
    }
    return text;
}

}  // namespace untwin
