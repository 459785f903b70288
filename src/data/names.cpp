#include "data/names.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/text.hpp"

namespace untwin {
namespace {

bool most_are(std::span<const std::string> names, bool (*is_such)(const std::string&)) {
    names = names.first(std::min<std::size_t>(names.size(), 100));
    return static_cast<std::size_t>(std::ranges::count_if(names, is_such)) * 2 > names.size();
}

/// Whether a digit follows one of `prefixes` at the start of `name`.
bool is_numbered(std::string_view name, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
        return name.size() > prefix.size() && name.starts_with(prefix) && is_digit(name[prefix.size()]);
    });
}

/// For a word in lower case: a gene that most animal cells express, or one of a large family.
bool is_known_gene(std::string_view word) {
    constexpr std::size_t longest = 9;
    return word.size() <= longest &&
           (is_numbered(word, {"rpl", "rps",  "mrpl", "mrps",  "slc",   "znf",   "zfp", "tmem",
                               "krt", "ccl",  "cxcl", "s100a", "ndufa", "ndufb", "atp", "cox",
                               "eif", "psma", "psmb", "hspa",  "cd",    "il"}) ||
            is_named(word, {"actb", "gapdh", "malat1", "b2m",   "tmsb4x", "eef1a1", "fth1",
                            "ftl",  "vim",   "lyz",    "nkg7",  "gnly",   "ms4a1",  "xist",
                            "a1bg", "a2m",   "aaas",   "epcam", "ptprc",  "gata1",  "gata2"}));
}

/// In a list of genes each known one comes about once, while cells that are named after a marker share it.
bool has_known_genes(std::span<const std::string> names) {
    constexpr std::size_t plenty = 50;
    std::set<std::string, std::less<>> known;
    std::size_t mentions = 0;
    for (const std::string& name : names) {
        const std::string lower = lower_case(name);
        for (std::size_t at = 0, end = 0; at < lower.size(); at = end + 1) {
            end = std::min(lower.find_first_of("|_:. ", at), lower.size());
            const std::string_view word = std::string_view(lower).substr(at, end - at);
            if (!is_known_gene(word)) continue;
            known.emplace(word);
            ++mentions;
        }
        if (known.size() >= plenty) return true;
    }
    return known.size() >= 2 && mentions <= 3 * known.size();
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
    const auto is_id = [](const std::string& name) {
        const std::string key = name_key(name);
        const bool of_arabidopsis = is_numbered(key, {"at"}) && key.size() >= 9 && key[3] == 'g';
        return of_arabidopsis || is_numbered(key, {"gene", "feature", "fbgn", "wbgene", "loc"});
    };
    return look_like_gene_ids(names) || most_are(names, is_id) || has_known_genes(names);
}

int leaning_to_cells(std::span<const std::string> names) {
    const auto is_cell = [](const std::string& name) {
        return is_numbered(name_key(name), {"cell", "barcode", "bc", "sample", "srr", "err", "gsm"});
    };
    if (look_like_barcodes(names)) return 2;
    if (most_are(names, is_cell)) return 1;
    return look_like_genes(names) ? -1 : 0;
}

bool names_cells(std::string_view column) {
    return has_key(
        column, {"barcode", "barcodes", "cell", "cells", "cellid", "cellids", "cellbarcode", "cellbarcodes",
                 "cellname", "cellnames", "cellindex", "obsnames", "cb", "bcwells"});
}

bool names_genes(std::string_view column) {
    return has_key(column, {"gene", "genes", "geneid", "geneids", "genename", "genenames", "genesymbol",
                            "symbol", "feature", "features", "featureid", "featurename", "varnames",
                            "bioproduct", "ensemblid", "ensemblgeneid", "entrez", "entrezid", "uid"});
}

bool are_numbers(std::span<const std::string> names) {
    return std::ranges::all_of(names, [](const std::string& name) { return to_number(name).has_value(); });
}

double share_distinct(std::span<const std::string> names) {
    const std::unordered_set<std::string_view> distinct(names.begin(), names.end());
    return static_cast<double>(distinct.size()) / static_cast<double>(names.size());
}

bool are_values(std::span<const std::string> names) {
    const auto has_fraction = [](const std::string& name) { return name.find('.') != std::string::npos; };
    return are_numbers(names) && (share_distinct(names) < 0.9 || std::ranges::any_of(names, has_fraction));
}

bool counts_unassigned_reads(std::string_view name) {
    if (name.starts_with("X__")) name.remove_prefix(1);  // As R rewrites HTSeq's.
    while (name.starts_with('_')) name.remove_prefix(1);
    return name.starts_with("Unassigned_") ||
           is_named(name,
                    {"unmapped", "N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous", "no_feature",
                     "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"});
}

bool is_total(std::string_view name) {
    return is_named(
        name, {"total", "totals", "grand total", "sum", "total_counts", "n_counts", "nCount_RNA", "nUMI"});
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

bool has_column_name(std::span<const std::string> fields) {
    return std::ranges::any_of(fields, [](const std::string& field) {
        return is_named(
            field, {"barcode",    "barcodes",    "cell",     "cells", "cell_id", "cellid",   "cell_barcode",
                    "cell_name",  "index",       "gene",     "genes", "gene_id", "gene_ids", "gene_name",
                    "gene_names", "gene_symbol", "symbol",   "names", "feature", "features", "sample",
                    "path",       "cluster",     "clusters", "label", "uid",     "x",        "bc_wells"});
    });
}

}  // namespace untwin
