#include "untwin/pipeline/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "untwin/core/text.hpp"
#include "untwin/pipeline/input_checks.hpp"

namespace untwin {
namespace {

/// A group this large could be a capture of its own.
constexpr std::size_t capture_size = 100;
/// Stands for the nucleotides in a barcode's pattern.
constexpr char core = '*';

/// The barcode with `core` for each run of nucleotides, such as `s1_*-1`; empty if it has too few to be one.
std::string pattern_of(std::string_view barcode) {
    const auto is_base = [](char letter) {
        return letter == 'A' || letter == 'C' || letter == 'G' || letter == 'T' || letter == 'N';
    };
    std::string pattern;
    std::size_t nucleotides = 0;
    while (!barcode.empty()) {
        const std::size_t run = std::ranges::find_if_not(barcode, is_base) - barcode.begin();
        const std::size_t taken = std::max<std::size_t>(run, 1);
        pattern += run >= 6 ? std::string_view(&core, 1) : barcode.substr(0, taken);
        nucleotides += run >= 6 ? run : 0;
        barcode.remove_prefix(taken);
    }
    return nucleotides >= 10 ? pattern : std::string();
}

/// `-1`, `-2` and so on, also as R rewrites them.
bool is_cell_ranger_pattern(std::string_view pattern) {
    return pattern.size() > 2 && pattern[0] == core && (pattern[1] == '-' || pattern[1] == '.') &&
           pattern.find_first_not_of("0123456789", 2) == std::string_view::npos;
}

/// Names each pattern by what it has beside the nucleotides and a `-1` that all have.
Labels named_by_affix(Labels patterns) {
    const std::string usual = fmt::format("{}-1", core);
    const bool all_usual = std::ranges::all_of(patterns.names, [&](const std::string& name) {
        const std::size_t at = name.find(usual);
        return at != std::string::npos &&
               std::isdigit(static_cast<unsigned char>(name[at + usual.size()])) == 0;
    });
    std::vector<std::string> names = patterns.names;
    for (std::string& name : names) {
        if (all_usual) name.erase(name.find(usual), usual.size());
        std::erase(name, core);
        constexpr std::string_view separators = "-_.:#| ";
        name.erase(0, name.find_first_not_of(separators));
        name.erase(name.find_last_not_of(separators) + 1);
        if (name.empty()) name = "plain";
    }
    if (Labels::from_texts(names).names.size() == names.size()) patterns.names = names;
    return patterns;
}

bool has_several_captures(const Labels& labels) {
    return std::ranges::count_if(labels.sizes(), [](std::size_t size) { return size >= capture_size; }) >= 2;
}

bool names_captures(std::string_view column) {
    std::string key = name_key(column);
    for (const std::string_view ending : {"uuid", "id", "ids", "name", "s"}) {
        if (key.ends_with(ending)) key.resize(key.size() - ending.size());
    }
    constexpr std::array<std::string_view, 12> known{"sample",  "batch",   "origident", "library",
                                                     "capture", "channel", "gemwell",   "gemgroup",
                                                     "lane",    "run",     "pool",      "dataset"};
    return std::ranges::find(known, key) != known.end();
}

void refuse_pooling(const Capture& capture, const Labels& patterns) {
    std::string signs;
    std::string choices;
    for (const auto& [name, labels] : capture.columns) {
        if (!names_captures(name) || !has_several_captures(labels)) continue;
        signs +=
            fmt::format("{}column '{}' has {} groups", signs.empty() ? "" : "; ", name, labels.names.size());
        choices += fmt::format("--samples {}, ", name);
    }
    if (has_several_captures(patterns)) {
        signs +=
            fmt::format("{}the barcodes have {} patterns, such as '{}' and '{}'", signs.empty() ? "" : "; ",
                        patterns.names.size(), patterns.names[0], patterns.names[1]);
    }
    if (signs.empty()) return;
    throw InputError(
        capture.path, "",
        fmt::format("seems to hold several captures ({}), and pooling them gives wrong calls. Choose {}"
                    "--samples barcode to split by prefix or suffix, or --samples none if all cells "
                    "shared one channel",
                    signs, choices));
}

}  // namespace

std::string name_from_path(const std::filesystem::path& path) {
    constexpr std::array<std::string_view, 14> generic{
        "",     "counts",   "count",   "matrix", "outs", "filtered",   "raw",
        "gene", "genefull", "soloout", "alevin", "data", "expression", "countsfiltered"};
    for (auto at = std::filesystem::absolute(path).lexically_normal(); at.has_relative_path();
         at = at.parent_path()) {
        auto name = at.filename();
        if (!std::filesystem::is_directory(at))
            name = name.extension() == ".gz" ? name.stem().stem() : name.stem();
        std::string text = name.string();
        for (const std::string_view part : {"sample_filtered_feature_bc", "filtered_feature_bc",
                                            "raw_feature_bc", "filtered_gene_bc", "raw_gene_bc"}) {
            text = text.substr(0, text.find(part));
        }
        text.erase(text.find_last_not_of("_-.") + 1);
        if (std::ranges::find(generic, name_key(text)) == generic.end()) return text;
    }
    return "sample";
}

Labels assign_samples(const Capture& capture, const std::string& choice, const std::string& lone_name,
                      std::vector<std::string>& notes) {
    Labels lone{{lone_name}, std::vector<std::int32_t>(capture.barcodes.size(), 0)};
    if (choice == "none") return lone;
    if (!choice.empty() && choice != "barcode")
        return labels_from(capture, "--samples", choice, LabelRole::sample, notes);

    std::vector<std::string> texts;
    texts.reserve(capture.barcodes.size());
    for (const auto& barcode : capture.barcodes) texts.push_back(pattern_of(barcode));
    const Labels patterns = Labels::from_texts(texts);
    const bool all_nucleotides = std::ranges::find(patterns.codes, Labels::missing) == patterns.codes.end();
    if (choice == "barcode" && !all_nucleotides) {
        throw InputError(
            capture.path, "",
            fmt::format("barcode '{}' has no run of nucleotides to tell a prefix or suffix from; give "
                        "--samples a column or a file",
                        capture.barcodes[std::ranges::find(patterns.codes, Labels::missing) -
                                         patterns.codes.begin()]));
    }
    const bool by_suffix = all_nucleotides && std::ranges::all_of(patterns.names, is_cell_ranger_pattern);
    if (patterns.names.size() > 1 && (choice == "barcode" || by_suffix)) return named_by_affix(patterns);
    if (choice.empty()) refuse_pooling(capture, patterns);
    return lone;
}

}  // namespace untwin
