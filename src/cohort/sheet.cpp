#include "cohort/sheet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/text.hpp"
#include "cohort/own_files.hpp"
#include "io/store/text/read_table.hpp"
#include "untwin/core/error.hpp"

namespace untwin {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_captures = 100'000;
constexpr std::size_t most_name_bytes = 200;
constexpr std::size_t most_problems_shown = 20;

/// Whether one letter added, dropped, changed or swapped with the next makes `typed` of `name`.
bool is_slip_for(std::string_view typed, std::string_view name) {
    constexpr std::size_t shortest_name = 6;
    if (name.size() < shortest_name) return false;
    while (!typed.empty() && !name.empty() && typed.front() == name.front()) {
        typed.remove_prefix(1);
        name.remove_prefix(1);
    }
    while (!typed.empty() && !name.empty() && typed.back() == name.back()) {
        typed.remove_suffix(1);
        name.remove_suffix(1);
    }
    return (typed.size() <= 1 && name.size() <= 1) ||
           (typed.size() == 2 && std::ranges::equal(typed, std::string(name.rbegin(), name.rend())));
}

std::size_t required_column(const TextTable& table, std::initializer_list<std::string_view> names) {
    if (const auto column = table.find(names)) return *column;
    throw InputError(table.path, "",
                     fmt::format("has no column '{}', only '{}'; start the sheet with a row that names the "
                                 "columns 'sample' and 'path'",
                                 *names.begin(), fmt::join(table.header, "', '")));
}

struct Columns {
    std::size_t sample = 0;
    std::size_t path = 0;
    std::map<std::size_t, Option> options;
    std::vector<std::size_t> others;
};

Columns find_columns(const TextTable& table, std::span<const Option> options) {
    Columns columns;
    columns.sample = required_column(table, {"sample", "sample_id", "sampleid", "sample_name", "capture"});
    columns.path = required_column(table, {"path", "file", "file_path", "matrix", "input"});
    for (std::size_t column = 0; column < table.header.size(); ++column) {
        const std::string& title = table.header[column];
        const std::string name = name_key(title);
        const auto option =
            std::ranges::find(options, name, [](const Option& known) { return name_key(known.name); });
        if (column == columns.sample || column == columns.path || option != options.end()) {
            if (std::ranges::count(table.header, name, name_key) > 1)
                throw InputError(table.path, "", fmt::format("has two columns '{}'; keep one", title));
            if (column != columns.sample && column != columns.path) columns.options.emplace(column, *option);
            continue;
        }
        // A misspelt option must not pass for an annotation. These few are usual annotations.
        for (const Option& known : options) {
            if (has_key(name, {"replicate", "sample", "donor", "tag"}) ||
                !is_slip_for(name, name_key(known.name)))
                continue;
            throw InputError(
                table.path, fmt::format("column '{}'", title),
                fmt::format("is close to the option '{}'; spell it so, or give it another name", known.name));
        }
        if (!name.empty()) columns.others.push_back(column);
    }
    return columns;
}

void check_sample_name(const std::string& name) {
    if (name.empty()) throw InputError("the sample has no name; give it one");
    const auto is_unfit = [](unsigned char letter) {
        return letter == '/' || letter == '\\' || std::iscntrl(letter) != 0;
    };
    std::string why;
    if (std::ranges::any_of(name, is_unfit)) why = "holds a slash or a control character";
    if (name.starts_with('.')) why = "starts with a dot";
    if (name.size() > most_name_bytes) why = fmt::format("is over {} bytes long", most_name_bytes);
    if (std::ranges::count(own_files, lower_case(name), &OwnFile::name) > 0)
        why = "is the name of one of the cohort's own files";
    if (why.empty()) return;
    throw InputError(
        fmt::format("the sample {} cannot name a folder, as it {}; rename it", shown(name), why));
}

fs::path resolve(const fs::path& folder, const std::string& text) {
    const char* home = std::getenv("HOME");
    return home != nullptr && text.starts_with("~/") ? fs::path(home + text.substr(1)) : folder / text;
}

/// A value that names a file, as an absolute path; any other as it is.
std::string as_path_if_file(const Option& option, const std::string& text, const fs::path& folder) {
    if (option.type < Option::Type::labels || text.empty()) return text;
    std::error_code ignored;
    const fs::path file = resolve(folder, text);
    const bool is_file = option.type == Option::Type::table ||
                         (option.type == Option::Type::matrix ? fs::exists(file, ignored)
                                                              : fs::is_regular_file(file, ignored)) ||
                         is_named(file.extension().string(), {".tsv", ".csv", ".txt", ".gz", ".h5", ".h5ad"});
    return is_file ? file.string() : text;
}

/// Undoes what spreadsheets and data frames do to a number, where that has one reading only.
std::string plain_number(std::string text) {
    const std::size_t comma = text.find(',');
    if (comma != std::string::npos && (text.starts_with("0,") || text.size() - comma != 4)) text[comma] = '.';
    if (text.ends_with(".0")) text.resize(text.size() - 2);
    return text;
}

std::string option_value(const Option& option, const std::string& text, const fs::path& folder) {
    if (option.name == "min-counts" && text.size() > 4 && text.find('.') == text.size() - 4)
        throw InputError(fmt::format("min-counts '{}' has two readings; write it without the point", text));
    if (option.type == Option::Type::whole || option.type == Option::Type::number) return plain_number(text);
    return as_path_if_file(option, text, folder);
}

CohortCapture read_row(const std::vector<std::string>& fields, const Columns& columns, Values settings,
                       const fs::path& folder) {
    const std::string& sample = fields[columns.sample];
    check_sample_name(sample);
    if (fields[columns.path].empty())
        throw InputError(fmt::format("the sample '{}' has no path; give its matrix", sample));
    for (const auto& [column, option] : columns.options) {
        if (fields[column] != "-" && !is_named(fields[column], {"", "na", "n/a", "#n/a", "nan", "null"}))
            settings[option.name] = option_value(option, fields[column], folder);
    }
    settings.emplace("sample-name", sample);
    // Unless it picks the cell-cycle genes, a species only describes the sample.
    if (!CallOptions(settings).remove_cell_cycle) settings.erase("species");
    CohortCapture capture{sample, resolve(folder, fields[columns.path]), settings, CallOptions(settings),
                          select_items(fields, columns.others)};
    capture.options.check();
    return capture;
}

}  // namespace

void read_sheet(CohortJob& job, Values given) {
    const fs::path& path = job.sheet;
    if (given.contains("sample-name"))
        throw InputError("--sample-name would give all captures one name; leave it to the sheet");
    const auto options = options_of<CallOptions>();
    for (const Option& option : options) {
        const auto value = given.find(option.name);
        if (auto* text = value == given.end() ? nullptr : std::get_if<std::string>(&value->second))
            *text = as_path_if_file(option, *text, fs::current_path());
    }
    const TextTable table = read_table(path);
    const Columns columns = find_columns(table, options);
    if (table.rows() > most_captures) {
        throw InputError(path, "",
                         fmt::format("has over {} rows, the limit; split the sheet", most_captures));
    }
    const fs::path folder = fs::absolute(path).parent_path();
    job.annotation_names = select_items(table.header, columns.others);
    std::vector<std::string> problems;
    std::map<std::string, std::size_t> line_of_name;
    for (std::size_t at = 0; at < table.rows(); ++at) {
        if (table.field(at, 0).starts_with('#')) continue;
        const std::size_t line = table.line(at);
        try {
            CohortCapture row = read_row(table.row(at), columns, given, folder);
            if (const auto [first, is_new] = line_of_name.emplace(lower_case(row.sample), line); !is_new) {
                throw InputError(fmt::format(
                    "the sample '{}' is also on line {}; give each capture a name that differs in more than "
                    "letter case",
                    row.sample, first->second));
            }
            job.captures.push_back(std::move(row));
        } catch (const InputError& error) {
            problems.emplace_back(InputError(path, fmt::format("line {}", line), error.what()).what());
        }
    }
    if (problems.size() > most_problems_shown) {
        problems[most_problems_shown] = fmt::format("and {} more", problems.size() - most_problems_shown);
        problems.resize(most_problems_shown + 1);
    }
    if (!problems.empty()) throw InputError(fmt::format("{}", fmt::join(problems, "\n  ")));
    if (job.captures.empty()) throw InputError(path, "", "lists no capture; add a row for each");
}

}  // namespace untwin
