#include "output/for_others.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/call_options.hpp"
#include "analysis/findings.hpp"
#include "base/order.hpp"
#include "base/text.hpp"

namespace untwin {
namespace {

using Json = nlohmann::ordered_json;
using Texts = std::set<std::string>;

/// Such as "12,345 cells".
std::string counted(std::size_t count, std::string_view noun) {
    std::string digits = std::to_string(count);
    for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(digits.begin() + at, ',');
    return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

/// What several runs did, and found.
struct Study {
    void add(const Json& summary) {
        ++runs;
        versions.insert(summary.at("untwin_version").get<std::string>());
        methods.insert(summary.at("method").get<std::string>());
        add_settings(summary.at("settings"));
        for (const Json& sample : summary.at("samples")) {
            if (sample.at("cells") == 0) continue;
            ++captures;
            cells += sample.at("cells").get<std::size_t>();
            doublets += sample.at("doublets").get<std::size_t>();
            rescued += sample.at("rescued").get<std::size_t>();
            if (sample.at("estimated_rate").is_number()) rates.push_back(sample.at("estimated_rate"));
            if (summary.at("method") != "scored") continue;
            thresholds.insert(summary.at("settings").at("threshold").get<double>());
            const Json weights = sample.value("evidence_weights", Json{{"genes", 1}});
            for (const auto& [kind, weight] : weights.items()) {
                if (weight > 0) evidence.insert(kind);
            }
        }
    }

    void add_settings(const Json& settings) {
        static const Json usual = Json::parse(CallOptions().to_json());
        for (const auto& [name, value] : settings.items()) {
            const bool follows = name == "min-votes" && value == settings.at("replicates");
            if (follows || value == usual.value(name, Json()) ||
                is_named(name, {"sample-name", "method", "write", "no-report"}))
                continue;
            // The folders of a path mean nothing to a reader.
            const std::string text =
                value.is_string()  ? std::filesystem::path(value.get<std::string>()).filename().string()
                : value.is_array() ? fmt::format("{}", fmt::join(value.get<std::vector<std::string>>(), ","))
                : value.is_number_float() ? fmt::format("{}", value.get<double>())
                                          : value.dump();
            changes[name].push_back(value.is_boolean() ? "" : ' ' + text);
        }
    }

    [[nodiscard]] std::string settings_clause() const {
        std::vector<std::string> flags;
        for (const auto& [name, values] : changes) {
            const bool alike = Texts(values.begin(), values.end()).size() == 1;
            flags.push_back(fmt::format("--{}{}{}", name, alike ? values.front() : "",
                                        !alike                 ? " (set for each capture)"
                                        : values.size() < runs ? " (for some captures)"
                                                               : ""));
        }
        return fmt::format("with its default settings{}{}", flags.empty() ? "" : " except for ",
                           fmt::join(flags, ", "));
    }

    [[nodiscard]] std::string scoring_clause() const {
        const std::map<std::string, std::string_view> in_words{{"genes", "gene expression"},
                                                               {"antibodies", "antibody counts"},
                                                               {"peaks", "chromatin accessibility"},
                                                               {"tags", "sample tags"},
                                                               {"donors", "donor assignments"}};
        std::vector<std::string_view> kinds;
        for (const auto& kind : evidence) kinds.push_back(in_words.contains(kind) ? in_words.at(kind) : kind);
        std::string text = kinds.empty() ? "" : fmt::format(" from its {}", fmt::join(kinds, " and "));
        if (evidence.contains("genes") || evidence.contains("peaks")) {
            text +=
                ", with classifiers trained on synthetic doublets of the capture's own cells and a "
                "deconvolution into cell states that builds on DoubletDecon (DePasquale et al., 2019)";
        }
        return text + (thresholds.size() == 1 ? fmt::format(", and was called a doublet if that exceeded {}.",
                                                            *thresholds.begin())
                                              : ".");
    }

    [[nodiscard]] std::string rate_sentence() const {
        if (rates.empty()) return "";
        constexpr std::string_view subject =
            "The estimated doublet rate, which includes doublets of alike cells that were not called,";
        if (captures == 1) return fmt::format(" {} was {}.", subject, percent_text(rates.front()));
        const auto [least, most] = std::ranges::minmax(rates);
        return fmt::format(" {} had a median of {} (range {} to {}) over {}.", subject,
                           percent_text(median(rates)), percent_text(least), percent_text(most),
                           counted(rates.size(), "capture"));
    }

    std::size_t runs = 0;
    std::size_t captures = 0;
    std::size_t cells = 0;
    std::size_t doublets = 0;
    std::size_t rescued = 0;
    std::vector<double> rates;
    Texts versions;
    Texts methods;
    Texts evidence;
    std::set<double> thresholds;
    /// For each option, its value in each run where that is not the default.
    std::map<std::string, std::vector<std::string>> changes;
};

}  // namespace

std::string methods_text(std::span<const std::string> summaries) {
    Study study;
    for (const auto& summary : summaries) study.add(Json::parse(summary));
    if (study.cells == 0) return "Doublets were identified with untwin in no capture: no cell has a call.\n";
    std::string text =
        fmt::format("Doublets were identified with untwin {}{}, {}.", fmt::join(study.versions, " and "),
                    study.captures > 1 ? ", separately in each capture" : "", study.settings_clause());
    const std::string_view some = study.methods.size() > 1 ? "In some captures, each" : "Each";
    if (study.methods.contains("scored"))
        text += fmt::format(" {} droplet was given a probability of being a doublet{}", some,
                            study.scoring_clause());
    if (study.methods.contains("doubletdecon"))
        text += fmt::format(
            " {} droplet was called by the consensus of repeated runs of untwin's implementation of "
            "DoubletDecon (DePasquale et al., 2019).",
            some);
    text += fmt::format(" Of {} in {}, untwin called {} ({}).", counted(study.cells, "droplet"),
                        counted(study.captures, "capture"), counted(study.doublets, "doublet"),
                        percent_text(static_cast<double>(study.doublets) / static_cast<double>(study.cells)));
    if (study.rescued > 0)
        text += fmt::format(" Expression of genes of their own kept {} that resembled doublets.",
                            counted(study.rescued, "cell"));
    return text + study.rate_sentence() +
           "\n\nDePasquale EAK, Schnell DJ, Van Camp PJ, Valiente-Alandí Í, Blaxall BC, Grimes HL, Singh H, "
           "Salomonis N (2019). DoubletDecon: "
           "Deconvoluting Doublets from Single-Cell RNA-Sequencing Data. Cell Reports 29, 1718. "
           "doi:10.1016/j.celrep.2019.09.082\n";
}

std::string multiqc_json(std::span<const std::string> summaries) {
    struct Figure {
        const char* key;
        const char* title;
        const char* description;
    };
    constexpr std::array<Figure, 6> figures{
        {{"cells", "Cells", "Droplets with a call"},
         {"doublets", "Doublets", "Droplets called doublets"},
         {"called_rate", "Called", "The share of droplets called doublets"},
         {"estimated_rate", "Estimated",
          "The doublet rate that the data suggest, with doublets of alike cells"},
         {"expected_rate", "Expected", "The doublet rate that the loading predicts"},
         {"rescued", "Rescued", "Cells that resembled doublets, and were kept for genes of their own"}}};
    Json content{{"id", "untwin"},
                 {"section_name", "untwin"},
                 {"description", "finds doublets in single-cell RNA-seq."},
                 {"plot_type", "table"},
                 {"pconfig",
                  {{"id", "untwin_table"},
                   {"title", "untwin: doublets"},
                   {"namespace", "untwin"},
                   {"col1_header", "Capture"}}},
                 {"data", Json::object()}};
    const auto is_rate = [](std::string_view key) { return key.ends_with("_rate"); };
    for (const auto& [key, title, description] : figures) {
        content["headers"][key] = {{"title", title},
                                   {"description", description},
                                   {"min", 0},
                                   {"format", is_rate(key) ? "{:,.1f}" : "{:,.0f}"},
                                   {"suffix", is_rate(key) ? "%" : ""}};
    }
    for (const auto& text : summaries) {
        const Json summary = Json::parse(text);
        const Json& whole = summary.at("settings").at("sample-name");
        for (const Json& sample : summary.at("samples")) {
            std::string name = sample.at("sample");
            if (whole.is_string() && whole != name)
                name = fmt::format("{}: {}", whole.get<std::string>(), name);
            // MultiQC writes a name into its page as it is.
            for (const char markup : std::string_view("<>&\"'")) std::ranges::replace(name, markup, '_');
            for (const Figure& figure : figures) {
                const Json& value = sample.at(figure.key);
                if (value.is_number())
                    content["data"][name][figure.key] =
                        is_rate(figure.key) ? Json(std::round(1e4 * value.get<double>()) / 100) : value;
            }
        }
    }
    return content.dump(2) + '\n';
}

}  // namespace untwin
