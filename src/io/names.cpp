#include "io/names.hpp"

#include <algorithm>
#include "io/records.hpp"
#include "untwin/core/text.hpp"

namespace untwin::io {
namespace {

bool most_are(std::span<const std::string> names, bool (*is_such)(const std::string&)) {
    names = names.first(std::min<std::size_t>(names.size(), 100));
    return static_cast<std::size_t>(std::ranges::count_if(names, is_such)) * 2 > names.size();
}

}  // namespace

bool look_like_barcodes(std::span<const std::string> names) {
    return most_are(names, [](const std::string& name) {
        constexpr std::size_t shortest = 8;
        const auto is_base = [](char letter, char /*unused*/) {
            return std::string_view("ACGT").find(letter) != std::string_view::npos;
        };
        return std::search_n(name.begin(), name.end(), shortest, 'N', is_base) != name.end();
    });
}

bool look_like_gene_ids(std::span<const std::string> names) {
    return most_are(names,
                    [](const std::string& name) { return name.starts_with("ENS") && name.size() >= 15; });
}

bool look_like_genes(std::span<const std::string> names) {
    const auto is_common_gene = [](const std::string& name) {
        const std::string lower = lower_case(name);
        const bool ribosomal = (lower.starts_with("rpl") || lower.starts_with("rps")) && lower.size() > 3 &&
                               lower.size() < 8 && is_digit(lower[3]);
        return ribosomal || is_named(lower, {"actb", "gapdh", "malat1", "b2m", "tmsb4x", "eef1a1", "fth1",
                                             "mt-co1", "vim", "cd74", "lyz", "s100a6"});
    };
    return look_like_gene_ids(names) || std::ranges::count_if(names, is_common_gene) >= 2;
}

bool is_summary(std::string_view name) {
    return is_named(name, {"total", "totals", "grand total", "sum", "__no_feature", "__ambiguous",
                           "__too_low_aQual", "__not_aligned", "__alignment_not_unique"});
}

bool all_have_prefix(std::span<const std::string> names) {
    return std::ranges::all_of(names,
                               [](const std::string& name) { return name.find(':') != std::string::npos; });
}

std::vector<std::string> numerals(std::size_t count) {
    std::vector<std::string> names(count);
    for (std::size_t item = 0; item < count; ++item) names[item] = std::to_string(item);
    return names;
}

}  // namespace untwin::io
