#include "data/samples.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "data/barcode_patterns.hpp"
#include "data/cell_keys.hpp"

namespace untwin {
namespace {

/// A group this large could be a capture of its own.
constexpr std::size_t capture_size = 100;

/// A level that only sorting one capture's cells by tag or genotype gives; null where there is none.
const std::string* level_of_donors(const Labels& labels) {
    const bool by_marker = std::ranges::any_of(
        labels.names, [](const std::string& name) { return has_key(name, {"positive"}); });
    const auto level = std::ranges::find_if(labels.names, [&](const std::string& name) {
        return has_key(name, {"doublet", "doublets", "multiplet", "multiplets", "dbl", "unassigned",
                              "undetermined"}) ||
               (!by_marker && has_key(name, {"negative", "negatives"}));
    });
    return level == labels.names.end() ? nullptr : &*level;
}

bool has_several_captures(const Labels& labels) {
    return level_of_donors(labels) == nullptr &&
           std::ranges::count_if(labels.sizes(), [](std::size_t size) { return size >= capture_size; }) >= 2;
}

/// What in their barcodes shows that `cells` are of several captures, if anything.
std::optional<std::string> sign_in_barcodes(const BarcodePatterns& barcodes, std::span<const CellId> cells,
                                            std::string_view whose) {
    if (!has_several_captures(barcodes.captures.select(cells)) ||
        level_of_donors(barcodes.affixes) != nullptr)
        return std::nullopt;
    Labels kinds = barcodes.patterns.select(cells);
    if (kinds.names.size() < 2) kinds = barcodes.captures.select(cells);
    return fmt::format("the barcodes{} have {} patterns, such as '{}' and '{}'", whose, kinds.names.size(),
                       kinds.names[0], kinds.names[1]);
}

[[noreturn]] void throw_pooled(const Capture& capture, const std::vector<std::string>& signs,
                               std::string_view choices) {
    throw InputError(
        capture.path, "",
        fmt::format("seems to hold several captures ({}), and pooling them gives wrong calls. Choose {}"
                    "--samples barcode to split by prefix or suffix, or --samples none if all cells "
                    "shared one channel",
                    fmt::join(signs, "; "), choices));
}

/// Refuses to pool `cells` whose columns or barcodes show several captures. `choices` are remedies to offer
/// beside the columns found.
void refuse_if_pooled(const Capture& capture, const BarcodePatterns& barcodes, std::span<const CellId> cells,
                      std::string_view whose, std::string choices) {
    std::vector<std::string> signs;
    for (const auto& [name, column] : capture.columns) {
        if (!names_captures(name)) continue;
        const Labels labels = column.select(cells);
        if (!has_several_captures(labels)) continue;
        signs.push_back(fmt::format("column '{}'{} has {} groups", name, whose, labels.names.size()));
        choices += fmt::format("--samples {}, ", name);
    }
    if (const auto sign = sign_in_barcodes(barcodes, cells, whose)) signs.push_back(*sign);
    if (!signs.empty()) throw_pooled(capture, signs, choices);
}

Labels lone_capture(const Capture& capture, const std::string& name) {
    return {{name.empty() ? capture.name : name}, std::vector<std::int32_t>(capture.barcodes.size(), 0)};
}

/// For --samples barcode, or where the user has not chosen.
Labels samples_by_barcodes(const Capture& capture, bool chosen, const std::string& lone_name) {
    BarcodePatterns barcodes(capture);
    if (const auto odd = barcodes.first_without(); odd && chosen) {
        throw InputError(
            capture.path, "",
            fmt::format("barcode '{}' has no run of nucleotides to tell a prefix or suffix from; give "
                        "--samples a column or a file",
                        capture.barcodes[*odd]));
    }
    if (barcodes.captures.names.size() > 1 && (chosen || barcodes.are_certain()))
        return std::move(barcodes.captures);
    if (!chosen) refuse_if_pooled(capture, barcodes, indices_of({0, capture.barcodes.size()}), "", "");
    return lone_capture(capture, lone_name);
}

/// The layers that an object's counts are split into, unless they are donors; else null.
const Labels* split_layers(const Capture& capture) {
    const auto column = capture.columns.find("split_layer");
    return column == capture.columns.end() || level_of_donors(column->second) != nullptr ? nullptr
                                                                                         : &column->second;
}

/// People also split by condition, so each layer may itself pool captures.
Labels samples_by_layers(const Capture& capture, const Labels& layers, std::vector<std::string>& notes) {
    const BarcodePatterns barcodes(capture);
    const auto members = layers.members();
    for (std::size_t layer = 0; layer < members.size(); ++layer) {
        refuse_if_pooled(capture, barcodes, members[layer], " of the layer " + shown(layers.names[layer]),
                         "--samples split_layer if each layer is one capture, ");
    }
    notes.push_back(fmt::format("each of the {} split layers is taken as a capture", members.size()));
    return layers;
}

/// For --samples with a column or a file.
Labels samples_by_labels(const Capture& capture, const Attachment& given, std::vector<std::string>& notes) {
    const std::string& choice = given.name;
    Labels samples = labels_from(capture, "--samples", given, LabelRole::sample, notes);
    if (const std::string* level = level_of_donors(samples)) {
        throw InputError(
            fmt::format("--samples {} has the level {}, and so holds the donors or tags of one capture, "
                        "between which doublets "
                        "form too. Leave out --samples, or name the column of channels",
                        shown(choice), shown(*level)));
    }
    const BarcodePatterns barcodes(capture);
    const auto members = samples.members();
    if (members.size() == 1 && barcodes.are_certain() &&
        barcodes.captures.select(members[0]).names.size() > 1) {
        for (const CellId cell : members[0]) samples.codes[cell] = barcodes.captures.codes[cell];
        samples.names = barcodes.captures.names;
        notes.push_back(
            fmt::format("--samples {} has one value, and so the barcodes tell the captures", shown(choice)));
        return samples.select(indices_of({0, samples.codes.size()}));
    }
    for (std::size_t sample = 0; sample < members.size(); ++sample) {
        const auto sign = sign_in_barcodes(barcodes, members[sample], " of " + shown(samples.names[sample]));
        if (!sign) continue;
        // A lone label, or the one that Seurat gives for lack of any, is nobody's word that this is one
        // capture.
        if (members.size() == 1 || samples.names[sample] == "SeuratProject")
            throw_pooled(capture, {*sign}, "");
        notes.push_back(*sign + ", and are called as one capture");
    }
    return samples;
}

}  // namespace

Labels assign_samples(const Capture& capture, const Attachment& given, const std::string& lone_name,
                      std::vector<std::string>& notes) {
    const std::string& choice = given.name;
    const Labels* layers = choice.empty() ? split_layers(capture) : nullptr;
    Labels samples = choice == "none"    ? lone_capture(capture, lone_name)
                     : layers != nullptr ? samples_by_layers(capture, *layers, notes)
                     : choice.empty() || choice == "barcode"
                         ? samples_by_barcodes(capture, !choice.empty(), lone_name)
                         : samples_by_labels(capture, given, notes);
    const auto repeat =
        capture.barcodes_repeat ? find_repeat(cell_keys(capture.barcodes, samples)) : std::nullopt;
    if (!repeat) return samples;
    throw InputError(
        capture.path, fmt::format("cell {}", *repeat + 1),
        fmt::format("the barcode {} is a duplicate within one capture; give --samples the column or file "
                    "that tells such cells apart, or give each cell a name of its own",
                    shown(capture.barcodes[*repeat])));
}

}  // namespace untwin
