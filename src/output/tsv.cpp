#include "output/tsv.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/parallel.hpp"
#include "base/text.hpp"

namespace untwin {
namespace {

using Style = Notation::Style;

/// Several times faster than fmt, for tables of millions of numbers.
void add_decimals(std::string& row, double number, int digits) {
    std::array<char, 32> text;
    char* first = text.end();
    double scaled = std::abs(number);
    for (int digit = 0; digit < digits; ++digit) scaled *= 10;
    for (auto rest = static_cast<std::uint64_t>(std::lrint(scaled)); digits >= 0 || rest > 0; rest /= 10) {
        *--first = static_cast<char>('0' + rest % 10);
        if (--digits == 0) *--first = '.';
    }
    if (number < 0) *--first = '-';
    row.append(first, static_cast<std::size_t>(text.end() - first));
}

/// These add nothing for NA.
void add_field(std::string& row, const Column::Numbers& numbers, std::size_t at, const Notation& notation) {
    const double number = numbers[at];
    if (!std::isfinite(number)) {
        if (std::isinf(number)) row += number > 0 ? "Inf" : "-Inf";
    } else if (notation.style == Style::significant) {
        fmt::format_to(std::back_inserter(row), "{:.{}g}", number, notation.digits);
    } else if (notation.style == Style::shortest) {
        std::array<char, 32> text;
        row.append(text.data(), fmt::format_to(text.data(), FMT_COMPILE("{}"), static_cast<float>(number)));
    } else {
        add_decimals(row, number, notation.digits);
    }
}

void add_field(std::string& row, const Column::Flags& flags, std::size_t at, const Notation& /*unused*/) {
    if (const auto flag = flags[at]) row += *flag ? "TRUE" : "FALSE";
}

/// The names are fields already.
void add_field(std::string& row, const Labels& labels, std::size_t at, const Notation& /*unused*/) {
    row += labels.of(at);
}

void add_field(std::string& row, const Column::Texts& texts, std::size_t at, const Notation& /*unused*/) {
    add_tsv_field(row, texts[at]);
}

void add_row(std::string& text, const Frame& frame, std::size_t at) {
    for (const Column& column : frame) {
        const std::size_t before = text.size();
        if (column.notation.texts.empty()) {
            std::visit([&](const auto& values) { add_field(text, values, at, column.notation); },
                       column.values);
        } else {
            text += column.notation.texts[at];
        }
        if (text.size() == before && column.notation.style != Style::remark) text += "NA";
        text += '\t';
    }
    text.back() = '\n';
}

std::string tsv_header(const Frame& frame) {
    std::string header;
    for (const Column& column : frame) header += tsv_field(column.name) + '\t';
    header.back() = '\n';
    return header;
}

std::string tsv_rows(Frame frame) {
    constexpr std::size_t rows_per_task = 512;
    for (Column& column : frame) {
        if (auto* labels = std::get_if<Labels>(&column.values))
            std::ranges::transform(labels->names, labels->names.begin(), tsv_field);
    }
    const std::size_t rows = frame.front().size();
    std::vector<std::string> parts(divide_up(rows, rows_per_task));
    parallel_ranges(rows, rows_per_task, [&](Range range) {
        std::string part;
        part.reserve(range.size() * (32 + 8 * frame.size()));
        for (std::size_t at = range.begin; at < range.end; ++at) add_row(part, frame, at);
        parts[range.begin / rows_per_task] = std::move(part);
    });
    std::string text;
    for (const auto& part : parts) text += part;
    return text;
}

}  // namespace

std::string tsv_text(const Frame& frame) {
    return tsv_header(frame) + tsv_rows(frame);
}

void stream_tsv(std::size_t rows, const std::function<Frame(Range)>& make, const Comm& comm,
                const std::function<void(std::string_view)>& take) {
    // Bounds a message, and the frame.
    constexpr std::size_t rows_per_round = 8192;
    take(tsv_header(make({})));
    for (std::size_t first = 0; first < rows; first += rows_per_round) {
        const Range mine = comm.share(std::min(rows_per_round, rows - first));
        take(comm.gather_to_root(tsv_rows(make({first + mine.begin, first + mine.end}))));
    }
}

std::string format_log_p(double log_p) {
    if (std::isnan(log_p)) return "NA";
    if (log_p > -700) return fmt::format("{:.9g}", std::exp(log_p));
    const double decimal = log_p / std::numbers::ln10;
    return fmt::format("{:.8g}e{:.0f}", std::pow(10, decimal - std::floor(decimal)), std::floor(decimal));
}

}  // namespace untwin
